# Slips past a turning bar. Its scene is rotating-bar.
body: pedestrian
period: 0.2
senses:
  route:
  motion:
  mover:
  rays: {count: 3, angle: 120, reach: 6}
  headway:
objectives:
  remoteness: 0.5
  arrived: -15
  hit: 15
  struck: 3
  contact: 1
  turning: 0.1
  sidestep: 0.5
training:
  generations: 60
  warm_up: 30
  population: 48
  neat: {hidden: 2, power: 0.25, final_power: 0.06}
  practice: {layouts: 6}
