# A pupil that must work out when to leave from the clock and the distance. Its scene is school-clock.
body: pedestrian
period: 0.2
senses:
  route:
  motion:
  leader:
  clock:
  distance:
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
  algorithm: cma
  generations: 150
  population: 24
  symmetric: true
  cma: {hidden: 2, recurrent: true, step: 0.4, half_life: 50}
  practice: {layouts: 6}
