# Waits for a gap, and crosses. Its scene is road-crossing.
body: pedestrian
period: 0.2
senses:
  route:
  motion:
  road:
  headway:
  leader:
  crowding:
  threat: {reach: 3.5}
objectives:
  remoteness: 0.3
  arrived: -20
  hit: 30
  contact: 1
  time_gap: 0.6
  smoothness: 0.02
  turning: 0.2
  sidestep: 0.5
training:
  symmetric: true
  generations: 60
  population: 48
  neat: {power: 0.4, final_power: 0.1}
  practice: {layouts: 4}
