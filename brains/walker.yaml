# Walks to its goal at the speeds and spacing of measured people, keeping clear of others.
body: {pedestrian: {forward: 1.2}}
period: 0.2
senses:
  route:
  motion:
  crowding:
  headway:
  leader:
  threat:
  oncoming:
  stream:
  walls:
  clearance:
  corridor:
  traffic:
objectives:
  measured: {weight: 1.5, spacing: 1}
  pace: 0.3
  contact: 1
  struck: 15
  scraping: 0.35
  smoothness: 0.48
  turning: 0.4
  sidestep: 0.5
training:
  algorithm: cma
  generations: 100
  population: 32
  symmetric: true
  cma: {step: 0.12, half_life: 50}
  neat: {hidden: 2, max_connections: 150}
  practice: {layouts: 8, agents: 32, seconds: 7, density: [0.5, 2.0]}
