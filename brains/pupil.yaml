# Talks for as long as it can, and is in its room at the bell. Its scene is school.
body: pedestrian
period: 0.2
senses:
  route:
  motion:
  leader:
  urgency: {scale: 25}
  sight: {of: anyone, angle: 360, reach: 50, scale: 3}
  nearby: {reach: 2, full: 1}
objectives:
  at_goal: -80
  distance_left: 1
  socialised: -15
  enough_talk: {use: socialised, weight: -200, up_to: 0.35}
  # Staying out pays a little until 80 s, and then costs, so that a crowd has time to get through a door.
  time: 2
  lingering: {use: time, weight: -2.2, up_to: 80}
  contact: 1.5
  time_gap: 1
  effort: 0.1
  turning: 0.15
  sidestep: 0.3
training:
  algorithm: cma
  symmetric: true
  generations: 140
  warm_up: 100
  patience: 15
  population: 24
  cma: {hidden: 0, step: 0.5, half_life: 70}
  practice: {layouts: 6}
