# Pupils chat in the hallway, and must be in their own rooms when the bell rings, as the shot ends.
duration: 90
coordinates: set
set:
  scale: 1                # the size of the school
  floor:
    polygon: [[0, 0], [46, 0], [46, 21], [0, 21]]
  obstacles:
    # The hallway's walls, with a door to each room
    - {box: [[0, 7.8], [2, 8]], height: [0, 1.3]}
    - {box: [[4, 7.8], [29, 8]], height: [0, 1.3]}
    - {box: [[31, 7.8], [46, 8]], height: [0, 1.3]}
    - {box: [[0, 13], [15, 13.2]], height: [0, 1.3]}
    - {box: [[17, 13], [42, 13.2]], height: [0, 1.3]}
    - {box: [[44, 13], [46, 13.2]], height: [0, 1.3]}
    # Between the rooms
    - {box: [[12, 0], [24, 8]], height: [0, 1.3]}
    - {box: [[36, 0], [46, 8]], height: [0, 1.3]}
    - {box: [[0, 13], [10, 21]], height: [0, 1.3]}
    - {box: [[22, 13], [34, 21]], height: [0, 1.3]}

areas:
  hallway: {box: [[0, 8], [46, 13]]}
  art: {box: [[0, 0], [12, 7]]}
  history: {box: [[10, 14], [22, 21]]}
  maths: {box: [[24, 0], [36, 7]]}
  music: {box: [[34, 14], [46, 21]]}

groups:
  art_class: &class {count: 3, spawn: hallway, goal: art, on_arrival: stay, brain: pupil}
  history_class: {<<: *class, goal: history}
  maths_class: {<<: *class, goal: maths}
  music_class: {<<: *class, goal: music}

reroute: false
rules:
  socialise:

task:
  step: 0.2
  agents: 5
  crowd: 24
  success: {at_goal: 1, socialised: {min: 0.3}}
  controls:
    untrained: {untrained: true}
    straight: {script: {push: 3, turn: {route.left: 3}}}
