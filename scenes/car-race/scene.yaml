# Four cars race round four corners, and must finish in 15 s without touching.
duration: 15
fps: 30
step: 1/30
reroute: false
coordinates: set
set:
  scale: 1                # the size of the track
  file: track.wkt

areas:
  grid: {box: [[-5, -5], [8, 5]]}
  corner_1: {circle: {centre: [50, 0], radius: 9}}
  corner_2: {circle: {centre: [50, 30], radius: 9}}
  corner_3: {circle: {centre: [14, 30], radius: 9}}
  corner_4: {circle: {centre: [14, 60], radius: 9}}
  finish: {box: [[64, 54], [70, 66]]}

groups:
  cars:
    count: 4
    spawn: grid
    facing: 0
    route: [corner_1, corner_2, corner_3, corner_4]
    goal: finish
    body: vehicle
    brain: racer
    speed: {mean: 15, sd: 0}
    radius: {mean: 0.9, sd: 0, max: 0.9}
    height: {mean: 1.1, sd: 0}

task:
  controls:
    untrained: {untrained: true}
    straight: {script: {push: 3, turn: {target.left: 3}}}
