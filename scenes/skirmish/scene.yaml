# Where the soldier is evolved: two small companies march, wheel, charge and fight.
duration: 28
reroute: false
set: {floor: {box: [[0, 0], [44, 24]]}}

areas:
  west: {box: [[1, 2], [8, 12]]}
  east: {box: [[32, 9], [39, 19]]}
  middle: {box: [[15, 4], [27, 18]]}
  west_edge: {box: [[0, 10], [1, 14]]}
  east_edge: {box: [[43, 14], [44, 20]]}

groups:
  reds: &company
    count: 18
    spawn: west
    formation: {columns: 6, spacing: [1.1, 1.3], holds: true}
    facing: -20
    goal: east_edge
    side: reds
    brain: soldier
  blues: {<<: *company, spawn: east, facing: 180, goal: west_edge, side: blues}
  bodies: {count: 40, spawn: middle, side: reds, brain: soldier}   # to learn to step round

regions:
  - {start: 0, groups: bodies, blast: {at: middle, radius: 12, kills: 12, push: 1.5}}
  - {start: 6, speed: 3}

# Blows do no harm here. If they did, soldiers would learn to stay just out of reach.
rules: {melee: {damage: 0, floors: 0}}

task:
  groups: [reds, blues]
  success: {blow: {min: 1}}
  controls:
    untrained: {untrained: true}
    straight: {script: {push: 3, turn: {route.left: 3}}}
