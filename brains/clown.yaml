# Runs at the nearest foe. Its scene is clowns, where it evolves against those who flee it.
body: pedestrian
period: 0.2
senses:
  sight: {of: foes, angle: 360, reach: 40}
  motion:
objectives:
  pursuit: 1
  turning: 0.02
  sidestep: 0.2
training:
  rival: true
  generations: 15
  warm_up: 8
  population: 24
  symmetric: true
  neat: {power: 0.4, final_power: 0.1}
  practice: {layouts: 2}
