# Where the bundled walker is trained: yards like those in which people have been measured. Each experiment runs by
# itself, against the figures of such people; docs/results/validation.md gives their sources.
#   crowdforge train laboratory
duration: 72
fps: 10
reroute: false

set:
  floor: {box: [[0, 0], [62, 50]]}
  obstacles:
    # Walls between the yards
    - {box: [[0, 18], [62, 19]]}
    - {box: [[0, 28], [62, 29]]}
    - {box: [[5.6, 0], [6, 18]]}
    - {box: [[26, 0], [26.4, 18]]}
    - {box: [[34.8, 0], [35.2, 18]]}
    - {box: [[48.2, 0], [50, 28]]}
    - {box: [[20, 19], [21, 28]]}
    - {box: [[24, 29], [25, 50]]}
    - {box: [[46, 29], [47, 50]]}
    - {box: [[47, 37], [62, 44]]}
    # A door of 0.5 m, and a gate of 3 m
    - {polygon: [[0, 4], [2.4, 4], [2.55, 3.85], [2.55, 2.9], [0, 2.9]]}
    - {polygon: [[6, 4], [3.2, 4], [3.05, 3.85], [3.05, 2.9], [6, 2.9]]}
    - {box: [[6, 9.5], [14.5, 10.5]]}
    - {box: [[17.5, 9.5], [26, 10.5]]}
    # A corner and a junction of 2.4 m, and a corridor of 3.6 m
    - {box: [[28.8, 2.4], [39.8, 18]]}
    - {box: [[42.2, 2.4], [50, 18]]}
    - {box: [[50, 5], [54, 13]]}
    - {box: [[57.6, 5], [62, 13]]}
    # Corridors of 1.8 m: before a 0.7 m door, and after a lobby
    - {box: [[6, 19], [14, 22.6]]}
    - {box: [[6, 24.4], [14, 28]]}
    - {box: [[14, 19], [14.2, 23.15]]}
    - {box: [[14, 23.85], [14.2, 28]]}
    - {box: [[29, 19], [29.2, 22.6]]}
    - {box: [[29, 24.4], [29.2, 28]]}
    - {box: [[29.2, 19], [33.7, 21.6]]}
    - {box: [[29.2, 25.4], [33.7, 28]]}
    - {box: [[33.7, 19], [41.7, 22.6]]}
    - {box: [[33.7, 24.4], [41.7, 28]]}
    # A door of 1 m
    - {box: [[56, 19], [56.2, 23]]}
    - {box: [[56, 24], [56.2, 28]]}
    # A door of 0.8 m and an alley of 1.5 m, which are used both ways
    - {box: [[54.4, 29], [54.6, 32.6]]}
    - {box: [[54.4, 33.4], [54.6, 37]]}
    - {box: [[51, 44], [58, 46.25]]}
    - {box: [[51, 47.75], [58, 50]]}
    # Pillars
    - {circle: {centre: [9, 41], radius: 1}}
    - {box: [[15, 36], [16.5, 37.5]]}

areas:
  before_door: {polygon: [[1.6, 4.1], [4, 4.1], [5.2, 6], [4.9, 9.9], [0.6, 9.9], [0.3, 6]]}
  door: {box: [[0.1, 2.9], [5.5, 8.9]]}
  past_door: {box: [[0.8, 0], [4.8, 1]]}
  before_gate: {polygon: [[9.2, 9.5], [10.1, 6.1], [12.6, 3.6], [16, 2.7], [19.4, 3.6], [21.9, 6.1], [22.8, 9.5]]}
  gate: {box: [[13, 6], [19, 12]]}
  past_gate: {box: [[6, 17], [26, 18]]}
  before_corner: {box: [[31.9, 0], [32.7, 2.4]]}
  corner: {box: [[26.4, 0], [32.4, 6]]}
  past_corner: {box: [[26.4, 8.4], [28.8, 9.4]]}
  junction_west: {box: [[37.4, 0], [38.2, 2.4]]}
  junction_east: {box: [[45.2, 0], [46, 2.4]]}
  junction: {box: [[38, 0], [45.8, 6]]}
  past_junction: {box: [[39.8, 8.4], [42.2, 9.4]]}
  # People come into the corridor on the side by which they will leave it.
  south_by_west: {box: [[54.7, 2.5], [55.9, 3.1]]}
  south_by_east: {box: [[55.7, 2.5], [56.9, 3.1]]}
  north_by_west: {box: [[54.7, 14.9], [55.9, 15.5]]}
  north_by_east: {box: [[55.7, 14.9], [56.9, 15.5]]}
  corridor: {box: [[53.4, 3], [58.2, 15]]}
  north_west: {box: [[51, 15.5], [52.5, 17]]}
  north_east: {box: [[59.1, 15.5], [60.6, 17]]}
  south_west: {box: [[51, 1], [52.5, 2.5]]}
  south_east: {box: [[59.1, 1], [60.6, 2.5]]}
  before_queue: {box: [[0, 19], [5.8, 28]]}
  queue: {box: [[8.5, 22.6], [11, 24.4]]}
  past_queue: {box: [[17, 19], [18, 28]]}
  before_stream: {box: [[21.5, 19], [28.7, 28]]}
  stream: {box: [[35.7, 22.6], [38.7, 24.4]]}
  past_stream: {box: [[44, 19], [45, 28]]}
  before_exit: {box: [[52, 20], [55.7, 27]]}
  exit: {box: [[50, 19], [57, 28]]}
  past_exit: {box: [[60, 19], [61, 28]]}
  inside: {box: [[48, 30], [52, 36]]}
  outside: {box: [[57, 30], [61, 36]]}
  far_inside: {box: [[47, 29], [49, 37]]}
  far_outside: {box: [[60, 29], [62, 37]]}
  alley_west: {box: [[47, 45], [49, 49]]}
  alley_east: {box: [[60, 45], [62, 49]]}
  square: {box: [[4, 33], [20, 46]]}
  square_west: {box: [[0, 29], [1, 50]]}
  square_east: {box: [[23, 29], [24, 50]]}
  square_north: {box: [[0, 49], [24, 50]]}
  well: {circle: {centre: [12, 39], radius: 0.5}}
  along_wall: {box: [[6, 29], [18, 29.45]]}
  audience: {box: [[18, 44], [21, 50]]}
  latecomers: {box: [[14, 45], [17, 49]]}
  road: {box: [[27, 33], [38, 46]]}
  road_west: {box: [[25, 29], [26, 50]]}
  road_east: {box: [[45, 29], [46, 50]]}

groups:
  door: {count: 75, spawn: before_door, goal: past_door}
  gate: {count: 170, spawn: before_gate, goal: past_gate}
  corner: {count: 100, emit: 4, spawn: before_corner, goal: past_corner}
  corner_late: {count: 61, emit: {rate: 3, start: 25}, spawn: before_corner, goal: past_corner}
  from_west: {count: 88, emit: 1.8, spawn: junction_west, goal: past_junction}
  from_east: {count: 107, emit: 2.2, spawn: junction_east, goal: past_junction}
  north_west: {count: 55, emit: 1.28, spawn: south_by_west, goal: north_west}
  north_east: {count: 55, emit: 1.28, spawn: south_by_east, goal: north_east}
  south_west: {count: 55, emit: 1.28, spawn: north_by_west, goal: south_west}
  south_east: {count: 55, emit: 1.28, spawn: north_by_east, goal: south_east}
  queue: {count: 110, spawn: before_queue, goal: past_queue}
  stream: {count: 140, spawn: before_stream, goal: past_stream}
  exit: {count: 56, spawn: before_exit, goal: past_exit}
  leaving: {count: 8, spawn: inside, goal: far_outside}
  entering: {count: 8, spawn: outside, goal: far_inside}
  alley_eastbound: {count: 8, emit: 0.8, spawn: alley_west, goal: alley_east}
  alley_westbound: {count: 8, emit: 0.8, spawn: alley_east, goal: alley_west}
  eastbound: {count: 16, spawn: square, goal: square_east}
  westbound: {count: 16, spawn: square, goal: square_west}
  northbound: {count: 16, spawn: square, goal: square_north}
  strolling_east: {count: 12, spawn: square, goal: square_east, speed: {mean: 1, sd: 0.1}}
  strolling_west: {count: 12, spawn: square, goal: square_west, speed: {mean: 1, sd: 0.1}}
  dawdlers: {count: 16, spawn: square, goal: square_east, speed: {mean: 0.65, sd: 0.05}}
  drawn_to_the_well: {count: 4, spawn: square_west, goal: well, facing: 180}
  # Two who meet at a wall and both turn to it would stand there for ever.
  wall_eastbound: {count: 6, spawn: along_wall, goal: square_east}
  wall_westbound: {count: 6, spawn: along_wall, goal: square_west}
  # One who only ever queues would stand for ever behind someone who stands.
  audience: {count: 20, spawn: audience}
  latecomers: {count: 10, spawn: latecomers, goal: square_east}
  road_eastbound: {count: 20, spawn: road, goal: road_east}
  road_westbound: {count: 12, spawn: road, goal: road_west}

movers:
  van:
    size: [5, 2, 2]
    loop: true
    keys: [{time: 0, at: [40, 31]}, {time: 7, at: [40, 48]}]
  cart:
    size: [2.5, 1.2, 1.6]
    loop: true
    keys: [{time: 0, at: [43, 38]}, {time: 10, at: [27, 38]}]

# A map's rows run from north to south, and its numbers say how much walking each cell has.
experiments:
  door:
    groups: door
    view: door
    time: 32.8
    flow: 1.15
    order: {min: 0.85}
    weight: 1.5
    where:
      - [0, 0, 1, 2, 1, 2, 1, 0, 0]
      - [1, 1, 2, 2, 3, 2, 2, 1, 1]
      - [1, 1, 2, 3, 4, 3, 2, 1, 1]
      - [0, 2, 3, 5, 6, 5, 3, 2, 0]
      - [0, 3, 4, 7, 8, 7, 4, 3, 0]
      - [0, 2, 5, 8, 9, 8, 5, 2, 0]
      - [0, 2, 5, 10, 13, 10, 5, 2, 0]
      - [0, 0, 2, 11, 23, 11, 2, 0, 0]
      - [0, 0, 0, 0, 40, 0, 0, 0, 0]
      - [0, 0, 0, 0, 8, 0, 0, 0, 0]
  gate:
    groups: gate
    view: gate
    flow: [6.6, 7.1]
    weight: 2
    where:
      - [0, 0, 0, 1, 1, 1, 1, 1, 0, 0]
      - [0, 0, 3, 7, 8, 8, 8, 5, 0, 0]
      - [0, 0, 3, 8, 9, 9, 8, 5, 0, 0]
      - [0, 0, 2, 8, 9, 8, 8, 3, 0, 0]
      - [1, 3, 5, 8, 9, 8, 9, 5, 1, 1]
      - [2, 3, 5, 7, 7, 7, 6, 5, 2, 1]
      - [2, 3, 4, 5, 6, 6, 5, 4, 3, 2]
      - [2, 3, 4, 4, 4, 4, 4, 3, 3, 2]
      - [2, 2, 3, 3, 3, 3, 3, 3, 2, 1]
      - [1, 2, 2, 2, 2, 2, 2, 2, 2, 1]
  corner:
    groups: [corner, corner_late]
    view: corner
    time: [9.7, 10.6]
    flow: [3.2, 3.65]
    gap: [0.52, 0.61]
    weight: 2
    where:
      - [0, 0, 0, 0, 0, 0, 0, 0, 0, 0]
      - [5, 6, 6, 6, 0, 0, 0, 0, 0, 0]
      - [5, 7, 7, 7, 0, 0, 0, 0, 0, 0]
      - [6, 7, 7, 7, 0, 0, 0, 0, 0, 0]
      - [5, 6, 8, 6, 0, 0, 0, 0, 0, 0]
      - [5, 7, 8, 6, 0, 0, 0, 0, 0, 0]
      - [3, 7, 7, 9, 7, 6, 6, 6, 6, 2]
      - [1, 5, 7, 7, 7, 7, 7, 7, 7, 2]
      - [0, 2, 5, 7, 8, 6, 7, 7, 6, 1]
      - [0, 0, 1, 3, 5, 6, 7, 5, 6, 1]
  junction:
    groups: [from_west, from_east]
    view: junction
    time: [9, 9.8]
    flow: [3.6, 4]
    gap: [0.52, 0.61]
    where:
      - [0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0]
      - [0, 0, 0, 5, 8, 7, 6, 0, 0, 0, 0, 0, 0]
      - [0, 0, 0, 6, 8, 9, 7, 0, 0, 0, 0, 0, 0]
      - [0, 0, 0, 5, 8, 8, 6, 0, 0, 0, 0, 0, 0]
      - [0, 0, 0, 5, 8, 8, 6, 0, 0, 0, 0, 0, 0]
      - [0, 0, 0, 6, 8, 8, 6, 0, 0, 0, 0, 0, 0]
      - [2, 3, 4, 7, 7, 7, 6, 4, 3, 3, 3, 3, 0]
      - [2, 5, 5, 5, 4, 5, 6, 5, 5, 5, 4, 3, 0]
      - [1, 4, 4, 4, 1, 1, 4, 5, 6, 5, 6, 3, 0]
      - [1, 2, 1, 0, 0, 0, 0, 1, 1, 1, 2, 1, 0]
  two_way:
    groups: [north_west, north_east, south_west, south_east]
    view: corridor
    time: [12.2, 13.4]
    flow: [4.2, 4.6]
    gap: [0.58, 0.66]
    weight: 1.5
    where:
      - [1, 4, 6, 5, 5, 4, 5, 0]
      - [0, 7, 9, 7, 7, 8, 7, 0]
      - [0, 7, 9, 7, 7, 7, 7, 0]
      - [0, 7, 7, 7, 7, 7, 7, 0]
      - [0, 7, 7, 7, 8, 7, 7, 0]
      - [1, 5, 5, 5, 5, 5, 5, 0]
  queue: {groups: queue, view: queue, flow: [1.5, 1.64], density: [2.5, 3.8], weight: 1.5}
  stream: {groups: stream, view: stream, flow: 2.87, density: [1.4, 2], weight: 2}
  exit: {groups: exit, view: exit, flow: 2.4}
  # Nobody has been measured in the rest. People have to get there, and in the open to keep their own pace.
  # Speeds include setting off.
  turns: {groups: [leaving, entering, alley_eastbound, alley_westbound], arrived: 1}
  square: {groups: [eastbound, westbound, northbound], arrived: 1, speed: [1.2, 1.3], weight: 2}
  stroll: {groups: [strolling_east, strolling_west], arrived: 1, speed: 0.93, weight: 3}
  dawdle: {groups: dawdlers, arrived: 1, speed: 0.62, weight: 2}
  walls: {groups: [drawn_to_the_well, wall_eastbound, wall_westbound], arrived: 1}
  audience: {groups: [audience, latecomers], arrived: 1}
  road: {groups: [road_eastbound, road_westbound]}

brains:
  walker:
    objectives:
      measured: {speeds: [1.38, 1.26, 0.9, 0.46, 0.35, 0.24, 0.1, 0.03]}
      contact: 3
      struck: 40
      smoothness: 1
      turning: 0.8
    training: {warm_up: 90, generations: 175, population: 28, cma: {half_life: 55}}
