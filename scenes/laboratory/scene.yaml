# Where the bundled walker is trained: yards like those in which people have been measured, side by side.
#   crowdforge train laboratory
duration: 18
fps: 10
reroute: false

set:
  floor: {box: [[0, 0], [96, 52]]}
  obstacles:
    # Walls between the yards
    - {box: [[0, 10], [80, 11]]}
    - {box: [[12.5, 0], [13, 10]]}
    - {box: [[34, 0], [34.5, 10]]}
    - {box: [[57, 0], [58, 10]]}
    - {box: [[0, 15.1], [80, 16]]}
    - {box: [[0, 20.1], [80, 21]]}
    - {box: [[0, 23.4], [80, 24]]}
    - {box: [[39.5, 21], [40.5, 52]]}
    # Corridors of 1.8 m: before a 0.7 m door, after a 1 m door, after a room, and before a 1.2 m door
    - {box: [[0, 0], [10, 4.1]]}
    - {box: [[0, 5.9], [10, 10]]}
    - {box: [[10, 0], [10.2, 4.65]]}
    - {box: [[10, 5.35], [10.2, 10]]}
    - {box: [[19, 0], [19.2, 4.5]]}
    - {box: [[19, 5.5], [19.2, 10]]}
    - {box: [[22, 0], [31, 4.1]]}
    - {box: [[22, 5.9], [31, 10]]}
    - {box: [[42, 0], [51, 4.1]]}
    - {box: [[42, 5.9], [51, 10]]}
    - {box: [[58, 0], [75, 4.1]]}
    - {box: [[58, 5.9], [75, 10]]}
    - {box: [[75, 0], [75.2, 4.4]]}
    - {box: [[75, 5.6], [75.2, 10]]}
    # A doorway that is used both ways
    - {box: [[60, 21], [60.2, 21.7]]}
    - {box: [[60, 22.9], [60.2, 23.4]]}
    # A hall with a 1 m door, where a large crowd has to wait without pressing
    - {box: [[80, 0], [80.5, 52]]}
    - {box: [[80, 18], [96, 52]]}
    - {box: [[91, 0], [91.2, 8.5]]}
    - {box: [[91, 9.5], [91.2, 18]]}
    # Pillars
    - {circle: {centre: [16, 40], radius: 1}}
    - {box: [[23, 33], [25, 35]]}
    - {circle: {centre: [62, 38], radius: 1.5}}

areas:
  room_1: {box: [[0, 4], [10, 6]]}
  past_1: {box: [[10.2, 0], [12.5, 10]]}
  exit_1: {box: [[12, 0], [12.5, 10]]}
  room_2: {box: [[14.5, 1.5], [19, 8.5]]}
  past_2: {box: [[19.2, 0], [34, 10]]}
  passage: {box: [[22, 4], [31, 6]]}
  exit_2: {box: [[32, 0], [34, 10]]}
  room_3: {box: [[36.5, 1], [42, 9]]}
  past_3: {box: [[44, 0], [57, 10]]}
  neck: {box: [[42, 4], [51, 6]]}
  exit_3: {box: [[52, 0], [57, 10]]}
  room_4: {box: [[61, 4], [75, 6]]}
  queue: {box: [[69, 4], [75, 6]]}
  past_4: {box: [[75.2, 0], [80, 10]]}
  exit_4: {box: [[79, 0], [80, 10]]}
  hall: {box: [[84, 2], [91, 16]]}
  past_hall: {box: [[91.2, 0], [96, 18]]}
  exit_hall: {box: [[94, 0], [96, 18]]}
  mixed: {box: [[33, 11], [47, 15.1]]}
  mixed_west: {box: [[26, 11], [27, 15.1]]}
  mixed_east: {box: [[53, 11], [54, 15.1]]}
  west_front: {box: [[28, 16], [39, 20.1]]}
  east_front: {box: [[41, 16], [52, 20.1]]}
  front_west: {box: [[27, 16], [28, 20.1]]}
  front_east: {box: [[52, 16], [53, 20.1]]}
  alley: {box: [[14, 21], [26, 23.4]]}
  alley_west: {box: [[9, 21], [10, 23.4]]}
  alley_east: {box: [[30, 21], [31, 23.4]]}
  inside: {box: [[53, 21], [59, 23.4]]}
  outside: {box: [[61, 21], [67, 23.4]]}
  far_inside: {box: [[54, 21], [55, 23.4]]}
  far_outside: {box: [[65, 21], [66, 23.4]]}
  crossing: {box: [[12, 30], [26, 43]]}
  crossing_west: {box: [[5, 24], [6, 52]]}
  crossing_east: {box: [[32, 24], [33, 52]]}
  crossing_north: {box: [[0, 49], [39, 50]]}
  audience: {box: [[32, 24], [35, 29]]}
  latecomers: {box: [[27, 24], [31, 28]]}
  front_row: {box: [[38.5, 24], [39.5, 28]]}
  field_left: {box: [[48, 33], [59, 43]]}
  field_right: {box: [[63, 33], [74, 43]]}
  meadow: {box: [[41, 44], [60, 51]]}
  lane: {box: [[50, 26], [56, 31]]}
  south_wall: {box: [[53, 24], [68, 24.45]]}
  north_wall: {box: [[53, 51.55], [68, 52]]}
  field_west: {box: [[47, 24], [48, 52]]}
  field_east: {box: [[74, 24], [75, 52]]}

groups:
  narrow_door: {count: 40, spawn: room_1, goal: exit_1}
  door: {count: 52, spawn: room_2, goal: exit_2}
  neck: {count: 62, spawn: room_3, goal: exit_3}
  queue: {count: 54, spawn: room_4, goal: exit_4}
  hall: {count: 190, spawn: hall, goal: exit_hall}
  mixed_eastbound: {count: 30, spawn: mixed, goal: mixed_east}
  mixed_westbound: {count: 30, spawn: mixed, goal: mixed_west}
  front_eastbound: {count: 25, spawn: west_front, goal: front_east}
  front_westbound: {count: 25, spawn: east_front, goal: front_west}
  alley_eastbound: {count: 8, spawn: alley, goal: alley_east}
  alley_westbound: {count: 8, spawn: alley, goal: alley_west}
  leaving: {count: 4, spawn: inside, goal: far_outside}
  entering: {count: 4, spawn: outside, goal: far_inside}
  crossing_eastbound: {count: 14, spawn: crossing, goal: crossing_east}
  crossing_westbound: {count: 12, spawn: crossing, goal: crossing_west}
  crossing_northbound: {count: 14, spawn: crossing, goal: crossing_north}
  bystanders: {count: 6, spawn: crossing}
  # One who only ever queues would stand for ever behind someone who stands.
  audience: {count: 16, spawn: audience}
  latecomers: {count: 10, spawn: latecomers, goal: front_row}
  dawdlers: {count: 36, spawn: meadow, goal: field_east, speed: {mean: 0.65, sd: 0.15, min: 0.3}}
  processing: {count: 24, spawn: lane, goal: field_east, speed: 1.0}
  field_eastbound: {count: 22, spawn: field_left, goal: field_east}
  field_westbound: {count: 22, spawn: field_right, goal: field_west}
  # Two who meet at a wall and both turn to it would stand there for ever.
  south_eastbound: {count: 6, spawn: south_wall, goal: field_east}
  south_westbound: {count: 6, spawn: south_wall, goal: field_west}
  north_eastbound: {count: 6, spawn: north_wall, goal: field_east}
  north_westbound: {count: 6, spawn: north_wall, goal: field_west}

movers:
  van:
    size: [5, 2, 2]
    loop: true
    keys: [{time: 0, at: [3, 44]}, {time: 13, at: [36, 44]}]
  cart:
    size: [2.5, 1.2, 1.6]
    loop: true
    keys: [{time: 0, at: [12, 50]}, {time: 15, at: [12, 26]}]
  lorry:
    size: [4, 2, 2]
    keys: [{time: 0, at: [70, 28.5]}, {time: 11, at: [42.5, 28.5]}]

# People pass such places at 1.6 to 2.9 a second. They fill the two open corridors to 1.1 and 1.5 per m², and
# queue at 2.1 before the wider door.
outcomes:
  through_narrow_door: {groups: narrow_door, area: past_1, count: [28, 30], weight: 200}
  through_door: {groups: door, area: past_2, count: [41, 43], weight: 200}
  through_neck: {groups: neck, area: past_3, count: [43, 46], weight: 60}
  through_queue: {groups: queue, area: past_4, count: [42, 44], weight: 180}
  through_hall: {groups: hall, area: past_hall, count: [43, 47], weight: 90}
  out_of_passage: {groups: door, who: arrived, count: {min: 14}, weight: 120}
  out_of_neck: {groups: neck, who: arrived, count: {min: 24}, weight: 150}
  in_passage: {groups: door, area: passage, count: {max: 16}, weight: 75}
  in_neck_early: {groups: neck, area: neck, by: 14, count: {max: 24}, weight: 200}
  in_neck_late: {groups: neck, area: neck, count: {max: 24}, weight: 200}
  in_queue_early: {groups: queue, area: queue, by: 8, count: {max: 24}, weight: 75}
  in_queue_late: {groups: queue, area: queue, by: 12, count: {max: 24}, weight: 75}

task:
  layout: fresh

brains:
  walker:
    objectives:
      struck: 40
      measured: {against: 0.23, speeds: [1.38, 1.26, 0.9, 0.46, 0.35, 0.24, 0.1, 0.03]}
    training: {generations: 170, population: 24, practice: {layouts: 1}}
