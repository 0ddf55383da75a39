# Waits for a gap, and crosses. Its scene is road-crossing.
body: pedestrian
period: 0.2
senses:
  route:
  motion:
  gap:
  threat:
  headway:
  leader:
  crowding:
objectives:
  # Getting there has to pay for a hit, or else never leaving the kerb is a local optimum.
  arrived: -100
  distance_left: 3
  hit: 1200
  remoteness: 0.05
  contact: 2
  time_gap: 10
  smoothness: 0.02
  turning: 0.2
  sidestep: 0.5
training:
  algorithm: cma
  symmetric: true
  generations: 135
  warm_up: 75
  patience: 10
  population: 18
  cma: {hidden: 0, step: 0.5, half_life: 70}
  practice: {layouts: 2}
