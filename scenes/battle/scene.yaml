# Forty robots against forty, of whom about ten a side are to survive. Change the outcomes, and train again.
duration: 10
fps: 30
step: 1/30
reroute: false
coordinates: set
set:
  scale: 1                # the size of the field, which has room for 2,000 robots
  floor: {box: [[0, 0], [44, 64]]}
  obstacles:              # the city
    - {box: [[24, 8], [27, 12]]}
    - {box: [[24, 23], [27, 27]]}
    - {box: [[24, 37], [27, 41]]}
    - {box: [[24, 52], [27, 56]]}

areas:
  field: {box: [[0, 0], [16, 64]]}
  behind_city: {box: [[28, 0], [44, 64]]}
  west: {box: [[0, 0], [1, 64]]}
  east: {box: [[43, 0], [44, 64]]}

groups:
  attackers: &robots
    count: 40
    spawn: field
    facing: 0
    goal: east
    on_arrival: stay
    side: attackers
    brain: attacker
    body: robot
    speed: {mean: 4, sd: 0}
    radius: {mean: 0.35, sd: 0, max: 0.35}
    height: {mean: 1.5, sd: 0}
  defenders: {<<: *robots, spawn: behind_city, facing: 180, goal: west, side: defenders, brain: defender}

rules:
  shooting: {reach: 12, angle: 60, reload: 0.5, damage: 25}
  health: {health: 100}

outcomes:
  attackers_left: {groups: attackers, count: [9, 11], weight: 20}
  defenders_left: {groups: defenders, count: [9, 11], weight: 20}

task:
  controls:
    untrained: {untrained: true}
    straight: {script: {push: 3, turn: {target.left: 3}}}
