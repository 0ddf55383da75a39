# A shopping street on a Saturday, with people of all ages. make_set.py wrote its set.
duration: 10
preroll: 10               # so that the shot opens on a crowd in motion
seed: 1

set:
  file: street.glb
  crop: {box: [[-14, -8.5], [73, 8.5]]}
  obstacles:
    - {circle: {centre: [2, 0], radius: 2}, height: [0, 0.4]}   # keeps people off the camera

areas:
  street: {box: [[12, -7.5], [66, 7.5]]}
  near_end: {box: [[-13, -7.5], [40, 7.5]]}
  square: {box: [[-14, -8], [-12, 8]]}
  hall: {box: [[68, -8], [72, 8]]}

groups:
  shoppers:
    count: 160
    spawn: street
    goal: square
    speed: 1.2
    people: {woman: 5, man: 4, old_woman: 1, old_man: 1}
    companions: {pairs: 0.4}
  families:
    count: 70
    spawn: street
    goal: square
    speed: 1.1
    people: {woman: 3, man: 2, child: 4}
    companions: {pairs: 0.4, threes: 0.6}
  passing:
    count: 80
    spawn: near_end
    goal: hall
