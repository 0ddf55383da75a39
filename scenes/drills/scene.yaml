# The training ground of the bundled runner, which learns there beside a walker. It has a yard for each thing
# that a crowd meets.
#   crowdforge train drills
duration: 60
fps: 10
seed: 1

set:
  floor: {box: [[0, 0], [100, 81]]}
  obstacles:
    # Two rooms with a 1 m door, for runners
    - {polygon: [[0, 70], [100, 70], [100, 81], [33, 81], [33, 71], [0, 71]]}
    - {box: [[16, 71], [17, 81]]}
    - {box: [[10, 71], [10.2, 75.5]]}
    - {box: [[10, 76.5], [10.2, 81]]}
    - {box: [[27, 71], [27.2, 75.5]]}
    - {box: [[27, 76.5], [27.2, 81]]}
    # Walls between the yards
    - {box: [[0, 14], [100, 15]]}
    - {box: [[0, 34], [100, 35]]}
    - {box: [[24, 0], [25, 14]]}
    - {box: [[49, 0], [50, 14]]}
    - {box: [[74, 0], [75, 14]]}
    - {box: [[49, 15], [50, 70]]}
    # Rooms with a 0.8 m door, a 1.2 m door, a 1.8 m neck, and a corner before a 1 m door
    - {box: [[14, 0], [14.2, 6.6]]}
    - {box: [[14, 7.4], [14.2, 14]]}
    - {box: [[39, 0], [39.2, 6.4]]}
    - {box: [[39, 7.6], [39.2, 14]]}
    - {box: [[62, 0], [70, 6.1]]}
    - {box: [[62, 7.9], [70, 14]]}
    - {box: [[87, 2], [87.2, 14]]}
    - {box: [[89.2, 0], [89.4, 9]]}
    - {box: [[89.2, 10], [89.4, 14]]}
    # Two-way corridors, 4 m and 7 m wide
    - {box: [[10, 15], [39, 22.5]]}
    - {box: [[10, 26.5], [39, 34]]}
    - {box: [[60, 15], [90, 21]]}
    - {box: [[60, 28], [90, 34]]}
    # Pillars in the crossing and by the road
    - {circle: {centre: [18, 57], radius: 1}}
    - {box: [[30, 46], [32, 48]]}
    - {circle: {centre: [66, 48], radius: 1.5}}

areas:
  room_1: {box: [[4, 0], [14, 14]]}
  exit_1: {box: [[22, 0], [24, 14]]}
  room_2: {box: [[28, 0], [39, 14]]}
  exit_2: {box: [[47, 0], [49, 14]]}
  room_3: {box: [[50, 0], [62, 14]]}
  exit_3: {box: [[73, 0], [74, 14]]}
  room_4: {box: [[77, 0], [87, 14]]}
  exit_4: {box: [[98, 0], [100, 14]]}
  lane: {box: [[2, 15], [47, 34]]}
  lane_west: {box: [[0, 15], [1, 34]]}
  lane_east: {box: [[48, 15], [49, 34]]}
  street: {box: [[52, 15], [98, 34]]}
  street_west: {box: [[50, 15], [51, 34]]}
  street_east: {box: [[99, 15], [100, 34]]}
  crossing: {box: [[4, 38], [45, 67]]}
  crossing_west: {box: [[0, 35], [1, 70]]}
  crossing_east: {box: [[48, 35], [49, 70]]}
  crossing_north: {box: [[0, 69], [49, 70]]}
  field: {box: [[52, 35], [98, 70]]}
  field_west: {box: [[50, 35], [51, 70]]}
  field_east: {box: [[99, 35], [100, 70]]}
  field_south: {box: [[50, 35], [100, 36]]}
  room_5: {box: [[4, 71], [9.7, 81]]}
  exit_5: {box: [[14, 71], [16, 81]]}
  room_6: {box: [[21, 71], [26.7, 81]]}
  exit_6: {box: [[31, 71], [33, 81]]}
  road: {box: [[68, 35], [82, 70]]}

groups:
  narrow_door: {count: 110, spawn: room_1, goal: exit_1}
  door: {count: 140, spawn: room_2, goal: exit_2}
  neck: {count: 170, spawn: room_3, goal: exit_3}
  corner: {count: 100, spawn: room_4, goal: exit_4}
  lane_eastbound: {count: 110, spawn: lane, goal: lane_east}
  lane_westbound: {count: 110, spawn: lane, goal: lane_west}
  street_eastbound: {count: 170, spawn: street, goal: street_east}
  street_westbound: {count: 170, spawn: street, goal: street_west}
  crossing_eastbound: {count: 250, spawn: crossing, goal: crossing_east}
  crossing_westbound: {count: 200, spawn: crossing, goal: crossing_west}
  crossing_northbound: {count: 250, spawn: crossing, goal: crossing_north}
  bystanders: {count: 60, spawn: crossing}
  field_eastbound: {count: 300, spawn: field, goal: field_east}
  field_westbound: {count: 300, spawn: field, goal: field_west}
  field_southbound: {count: 100, spawn: field, goal: field_south}
  rush: {count: 100, spawn: room_5, goal: exit_5, brain: runner, speed: 3.5}
  jog: {count: 60, spawn: room_6, goal: exit_6, brain: runner, speed: 1.8}

movers:
  van:
    size: [5, 2, 2]
    loop: true
    keys: [{time: 0, at: [3, 62]}, {time: 18, at: [46, 62]}]
  cart:
    size: [2.5, 1.2, 1.6]
    loop: true
    keys: [{time: 0, at: [10, 68]}, {time: 20, at: [10, 38]}]
  car:
    size: [4.4, 1.8, 1.5]
    loop: true
    keys: [{time: 0, at: [75, 38]}, {time: 6, at: [75, 67]}]
  hero:
    loop: true
    keys: [{time: 0, at: [44, 40]}, {time: 25, at: [16, 52]}]

regions:
  - {area: road, brain: runner, speed: 3.0}

# People pass a 1 m door at 2.4 a second. Haste gains a little, and no more.
experiments:
  rush: {groups: rush, flow: [2.6, 3.1], weight: 3}
  jog: {groups: jog, flow: [2.3, 2.9], weight: 2}

brains:
  runner: {training: {warm_up: 50, generations: 130}}
