# Two armies of 520. The attackers wheel toward the ridge and charge, and break when they have lost too many.
duration: 72
reroute: false
set: {file: field.obj, up: z}

areas:
  camp: {polygon: [[54, 25], [73.8, 79.5], [59.7, 84.6], [39.9, 30.1]]}
  ridge: {box: [[98, 24], [112, 84]]}
  beyond: {box: [[128, 50], [132, 70]]}
  home: {box: [[0, 0], [3, 120]]}

groups:
  attackers:
    count: 520
    spawn: camp
    formation: {columns: 52, spacing: [1.05, 1.3], holds: true}
    facing: -20
    speed: 1.6
    goal: beyond
    side: attackers
    brain: soldier
  defenders:
    count: 520
    spawn: ridge
    formation: {columns: 52, spacing: [1.05, 1.3], holds: true}
    facing: 180
    side: defenders
    brain: soldier

regions:
  - {groups: attackers, start: 17, speed: 3.2}
  - {start: 19, blast: {at: [82, 44], radius: 5, kills: 2}}
  - {start: 21, blast: {at: [88, 66], radius: 5, kills: 2}}
  - {groups: attackers, when: {event: die, groups: attackers, count: 160}, stagger: 5, goal: home, speed: 3.5}

rules: {melee: }
