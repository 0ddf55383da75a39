# A sign at the start of a moving walkway says which door to take, and is out of sight for the next ten seconds.
# Nobody steers on the walkway, so no place, pace or neighbour can stand in for remembering it.
duration: 60
set:
  floor: {box: [[0, 0], [36, 12]]}
  obstacles:
    # Beside the walkway
    - {polygon: [[7, 0], [23, 0], [23, 5], [9, 5]], height: [0, 1.3]}
    - {polygon: [[7, 12], [23, 12], [23, 7], [9, 7]], height: [0, 1.3]}
    # The far wall with its two doors, and the wall between the rooms
    - {box: [[31, 0], [31.2, 1.5]], height: [0, 1.3]}
    - {box: [[31, 4], [36, 8]], height: [0, 1.3]}
    - {box: [[31, 10.5], [31.2, 12]], height: [0, 1.3]}

areas:
  lobby: {box: [[0, 0], [7, 12]]}
  walkway: {box: [[9, 5], [23, 7]]}
  under_the_sign: {box: [[9.5, 5], [11, 7]]}
  shop: {box: [[31.2, 8], [36, 12]]}
  post_office: {box: [[31.2, 0], [36, 4]]}
  till: {box: [[34, 8], [36, 12]]}
  counter: {box: [[34, 0], [36, 4]]}

# Both groups have the same route, to the nearer room, so it gives nothing away.
groups:
  shopping: &errand {count: 16, spawn: lobby, goal: [till, counter], brain: messenger}
  posting: *errand

reroute: false
rules:
  conveyor: {area: walkway, speed: 1.1}
  to_the_shop: {use: sign, area: under_the_sign, groups: shopping, says: left}
  to_the_post: {use: sign, area: under_the_sign, groups: posting, says: right}
  not_the_post: {use: trespass, area: post_office, groups: shopping}
  not_the_shop: {use: trespass, area: shop, groups: posting}

task:
  step: 0.2
  agents: 16
  success: {arrived: 1, trespass: 0}
  controls:
    untrained: {untrained: true}
    straight: {script: {push: 3, turn: {route.left: 3}}}
    no_memory: {memory: false}
    no_sign: {without: sign}
