# Cross three two-way roads without being touched. Each lane has its own speed.
duration: 70
coordinates: set
set:
  scale: 1                # 2 has room for four times the agents
  floor: {box: [[0, -2], [16, 56]]}

areas:
  south: {box: [[0, -2], [16, 9]]}
  north: {box: [[0, 45], [16, 56]]}

roads:
  first: {line: [[-40, 15], [56, 15]], speed: [5, 8]}
  second: {line: [[-40, 27], [56, 27]], speed: [8, 12]}
  third: {line: [[-40, 39], [56, 39]], speed: [4, 10]}

groups:
  northbound: {count: 25, spawn: south, goal: north, brain: crosser, speed: &hurry {mean: 2.0, sd: 0.2}}
  southbound: {count: 25, spawn: north, goal: south, brain: crosser, speed: *hurry}

reroute: false
rules:
  hits:

task:
  step: 0.2
  agents: 24
  crowd: 300
  success: {arrived: 1, hit: 0}
  controls:
    untrained: {untrained: true}
    straight: {script: {push: 3, turn: {route.left: 3}}}
