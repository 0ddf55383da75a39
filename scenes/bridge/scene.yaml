# Thirty giant mice have 10 s to cross a narrow bridge without touching.
duration: 10
fps: 30
step: 1/30
reroute: false
coordinates: set
set:
  scale: 1                # the size of the set: 2 has room for four times the mice
  floor: {polygon: [[0, -18], [28, -18], [44, -4], [64, -4], [64, -18], [72, -18],
                    [72, 18], [64, 18], [64, 4], [44, 4], [28, 18], [0, 18]]}

areas:
  bank: {box: [[0, -15], [20, 15]]}
  far_end: {box: [[65, -4], [66, 4]]}

groups:
  mice:
    count: 30
    spawn: bank
    facing: 0
    goal: far_end
    body: mouse
    brain: scurrier
    speed: {mean: 15, sd: 0}
    radius: {mean: 0.3, sd: 0, max: 0.3}
    height: {mean: 0.4, sd: 0}

task:
  controls:
    untrained: {untrained: true}
    straight: {script: {push: 3, turn: {gate.left_left: 1.5, gate.right_left: 1.5}}}
