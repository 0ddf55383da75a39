# Waits for a gap, and crosses. Its scene is road-crossing.
body: pedestrian
period: 0.2
senses:
  route:
  motion:
  gap:
  headway:
  crowding:
objectives:
  # Even one who is hit must gain by getting there, or else never leaving the kerb is a local optimum.
  arrived: -100
  distance_left: 3
  hit: {weight: 200, up_to: 1}
  remoteness: 0.05
  contact: 1
  time_gap: 0.6
  smoothness: 0.02
  turning: 0.2
  sidestep: 0.5
training:
  algorithm: cma
  symmetric: true
  generations: 70
  warm_up: 20
  patience: 15
  population: 16
  cma: {hidden: 0, step: 0.5, half_life: 45}
  practice: {layouts: 2}
