# Runs through a crowd. It follows more closely than the walker, and may swerve and brake harder.
like: walker
body: {pedestrian: {forward: 1.05}}
objectives:
  measured: false
  scraping: false
  pace: 2
  contact: 3
  space: 0.5
  time_gap: {weight: 0.3, seconds: 0.4}
  smoothness: 0.05
  turning: 0.25
  sidestep: 1
training:
  generations: 100
  practice: {seconds: 4, density: [0.25, 0.8]}
