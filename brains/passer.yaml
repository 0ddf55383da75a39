# Gets through a neck against a stream. Unlike the walker, it is free to favour a side. Its scene is keep-side.
body: pedestrian
period: 0.2
senses:
  route:
  motion:
  crowding:
  headway:
  threat: {reach: 3.5}
  walls:
objectives:
  pace: 1
  contact: 2
  space: 0.5
  time_gap: {weight: 0.7, seconds: 0.8}
  smoothness: 0.2
  turning: 0.2
  sidestep: 1
training:
  generations: 40
  population: 48
  practice: {layouts: 2}
