# Talks for as long as it can, and is in its room at the bell. Its scene is school.
body: pedestrian
period: 0.2
senses:
  route:
  motion:
  leader:
  slack: {scale: 8}
  sight: {of: anyone, angle: 360, reach: 50, scale: 3}
  nearby: {reach: 2, full: 1}
objectives:
  at_goal: -80
  distance_left: 1
  socialised: -30
  enough_talk: {use: socialised, weight: -140, up_to: 0.35}
  contact: 1.5
  time_gap: 1
  time: -0.2
  turning: 0.15
  sidestep: 0.3
training:
  generations: 150
  population: 48
  symmetric: true
  neat: {hidden: 3, power: 0.3, final_power: 0.1, half_life: 50}
  practice: {layouts: 6}
