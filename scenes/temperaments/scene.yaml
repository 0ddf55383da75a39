# The four temperaments, each in a street of its own, and all of them mixed in a fifth. They are trained here.
# Each also leaves a room by a 1 m door, so that it learns not to pour through one.
duration: 56
fps: 24
preroll: 4

set:
  floor: {box: [[0, 0], [106, 54]]}
  obstacles:
    # The rooms
    - {polygon: [[90, 0], [91, 0], [91, 43], [106, 43], [106, 54], [90, 54]], height: [0, 1]}
    - {box: [[91, 10], [106, 11]], height: [0, 1]}
    - {box: [[91, 21], [106, 22]], height: [0, 1]}
    - {box: [[91, 32], [106, 33]], height: [0, 1]}
    - {box: [[100, 0], [100.2, 4.5]]}
    - {box: [[100, 5.5], [100.2, 15.5]]}
    - {box: [[100, 16.5], [100.2, 26.5]]}
    - {box: [[100, 27.5], [100.2, 37.5]]}
    - {box: [[100, 38.5], [100.2, 43]]}
    # Walls between the streets
    - {box: [[0, 10], [90, 11]], height: [0, 1]}
    - {box: [[0, 21], [90, 22]], height: [0, 1]}
    - {box: [[0, 32], [90, 33]], height: [0, 1]}
    - {box: [[0, 43], [90, 44]], height: [0, 1]}
    # A pillar in each, and a gate near its east end
    - {circle: {centre: [30, 5], radius: 1}}
    - {box: [[80, 0], [80.2, 4]]}
    - {box: [[80, 6], [80.2, 10]]}
    - {circle: {centre: [30, 16], radius: 1}}
    - {box: [[80, 11], [80.2, 15]]}
    - {box: [[80, 17], [80.2, 21]]}
    - {circle: {centre: [30, 27], radius: 1}}
    - {box: [[80, 22], [80.2, 26]]}
    - {box: [[80, 28], [80.2, 32]]}
    - {circle: {centre: [30, 38], radius: 1}}
    - {box: [[80, 33], [80.2, 37]]}
    - {box: [[80, 39], [80.2, 43]]}
    - {circle: {centre: [30, 49], radius: 1}}
    - {box: [[80, 44], [80.2, 48]]}
    - {box: [[80, 50], [80.2, 54]]}

areas:
  west: {box: [[0, 0], [1, 54]]}
  east: {box: [[89, 0], [90, 54]]}
  strolling: {box: [[4, 0], [78, 10]]}
  commuting: {box: [[4, 11], [78, 21]]}
  hurrying: {box: [[4, 22], [78, 32]]}
  panicking: {box: [[4, 33], [78, 43]]}
  mixed: {box: [[4, 44], [78, 54]]}
  strolling_room: {box: [[91, 0], [99.7, 10]]}
  commuting_room: {box: [[91, 11], [99.7, 21]]}
  hurrying_room: {box: [[91, 22], [99.7, 32]]}
  panicking_room: {box: [[91, 33], [99.7, 43]]}
  way_out: {box: [[104, 0], [106, 43]]}

groups:
  strolling_east: {count: 150, spawn: strolling, goal: east, brain: strolling}
  strolling_west: {count: 90, spawn: strolling, goal: west, brain: strolling}
  commuting_east: {count: 150, spawn: commuting, goal: east, brain: commuting}
  commuting_west: {count: 90, spawn: commuting, goal: west, brain: commuting}
  hurrying_east: {count: 150, spawn: hurrying, goal: east, brain: hurrying}
  hurrying_west: {count: 90, spawn: hurrying, goal: west, brain: hurrying}
  panicking_east: {count: 150, spawn: panicking, goal: east, brain: panicking}
  panicking_west: {count: 90, spawn: panicking, goal: west, brain: panicking}
  mixed_east: {count: 150, spawn: mixed, goal: east, brain: &mix {strolling: 3, commuting: 4, hurrying: 1}}
  mixed_west: {count: 90, spawn: mixed, goal: west, brain: *mix}
  strolling_out: {count: 110, spawn: strolling_room, goal: way_out, brain: strolling}
  commuting_out: {count: 150, spawn: commuting_room, goal: way_out, brain: commuting}
  hurrying_out: {count: 150, spawn: hurrying_room, goal: way_out, brain: hurrying}
  panicking_out: {count: 150, spawn: panicking_room, goal: way_out, brain: panicking}

movers:
  cart_1: {size: [2.5, 1.2, 1.6], keys: [{time: 0, at: [70, 2]}, {time: 40, at: [4, 2]}]}
  cart_2: {size: [2.5, 1.2, 1.6], keys: [{time: 0, at: [70, 13]}, {time: 40, at: [4, 13]}]}
  cart_3: {size: [2.5, 1.2, 1.6], keys: [{time: 0, at: [70, 24]}, {time: 40, at: [4, 24]}]}
  cart_4: {size: [2.5, 1.2, 1.6], keys: [{time: 0, at: [70, 35]}, {time: 40, at: [4, 35]}]}

# People pass a 1 m door at 2.4 a second. Haste gains a little, and no more.
experiments:
  strolling_door: {groups: strolling_out, flow: [1.6, 2.3]}
  commuting_door: {groups: commuting_out, flow: [2.3, 2.7]}
  hurrying_door: {groups: hurrying_out, flow: [2.5, 2.9]}
  panicking_door: {groups: panicking_out, flow: [2.7, 3.1], weight: 3}

brains:
  strolling: {training: {warm_up: 50, generations: 110}}
  commuting: {training: {warm_up: 50, generations: 110}}
  hurrying: {training: {warm_up: 50, generations: 110}}
  panicking: {training: {warm_up: 50, generations: 110}}
