# A stand of 2,098 seats. Latecomers find theirs, a wave runs round it, and at the whistle all go home.
duration: 60
preroll: 20
set: {file: stadium.glb}

areas:
  west_gate: {box: [[-30, 6], [-28, 8.5]], height: [-1, 1]}
  south_gate: {box: [[6, -30], [8.5, -28]], height: [-1, 1]}
  north_door: {box: [[-14.8, 26], [-12.3, 27.8]], height: [6, 8]}
  corner_door: {circle: {centre: [19, 19], radius: 1}, height: [6, 8]}
  east_door: {box: [[26, -14.8], [27.8, -12.3]], height: [6, 8]}

spots:
  seats: {kind: seat, object: seats}

groups:
  fans: {seated: seats, fill: 0.8, companions: {pairs: 0.4, threes: 0.2, fours: 0.1}}
  families: {seated: seats, count: 120, party: {adult: 2, child: [1, 3]}}
  latecomers:
    spawn: corner_door
    emit: {rate: 1.5, end: 10}
    companions: {pairs: 0.6}
    route: [{use: seats}]

regions:
  - {start: 3, stagger: {source: [15, -28], around: [-10, -10], speed: 12, reaction: 0.3}, do: cheer}
  - {start: 22, stagger: 1, do: {action: clap, lasts: [4, 8]}}
  - {start: 32, stagger: 20, goal: [west_gate, south_gate, north_door, corner_door, east_door]}
