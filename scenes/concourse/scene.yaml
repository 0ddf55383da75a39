# A station hall. People queue for tickets, pass the turnstiles, sit, talk and listen to a busker.
duration: 40
preroll: 70
set: {file: concourse.glb}

areas:
  south: {box: [[18.5, -3.7], [26.5, -2]]}
  west: {box: [[-3.7, 12.5], [-2, 17.5]]}
  east: {box: [[47, 12.5], [48.7, 17.5]]}
  platform: {box: [[6, 33], [39, 34.7]]}
  hall: {box: [[6, 14], [42, 20]]}
  pitch: {circle: {centre: [22.5, 12], radius: 0.3}}
  near_busker: {circle: {centre: [22.5, 12], radius: 3.6}}
  wet_floor: {box: [[24, 3], [27, 6]]}

spots:
  machines: {kind: counter, object: ticket_machines, serves: party}
  windows: {kind: counter, object: ticket_windows, serves: party, queue: shared, wait: [12, 20]}
  turnstiles: {kind: counter, along: [[19.35, 23.4], [25.65, 23.4]], spacing: 0.9, facing: 90, wait: 1}
  benches: {kind: seat, object: benches}
  till: {kind: counter, object: cafe_counter, serves: party, queue: shared}
  cafe: {kind: seat, object: cafe_chairs, wait: [40, 90]}

groups:
  commuters:
    spawn: south
    emit: 0.7
    route:
      - {use: machines, chance: 0.6}
      - {use: turnstiles}
    goal: platform
  families:
    spawn: west
    emit: 0.35
    party: {woman: 1, man: 1, child: [1, 3]}
    route:
      - {use: windows}
      - {use: benches, chance: 0.5}
      - {use: turnstiles}
    goal: platform
  early:
    spawn: west
    emit: 0.3
    route: [{use: benches, wait: [40, 90]}, {use: turnstiles}]
    goal: platform
  customers:
    spawn: east
    emit: 0.3
    companions: {pairs: 0.6}
    route: [{use: till}, {use: cafe}]
    goal: east
  friends:
    count: 18
    spawn: hall
    companions: {pairs: 0.3, threes: 0.4, fours: 0.3}
    route: [{gather: hall, wait: [70, 120]}]
    goal: south
  busker: {count: 1, spawn: pitch, facing: -90}
  passers:
    spawn: east
    emit: 0.9
    companions: {pairs: 0.4}
    route: [{watch: pitch, wait: [30, 70], chance: 0.4}]
    goal: west

regions:
  - {area: wet_floor, closed: true}
  - {groups: busker, start: 0, do: {action: wave, lasts: 18}}
  - {groups: passers, area: near_busker, start: 18, stagger: 0.8, do: {action: clap, lasts: [3, 5]}}
