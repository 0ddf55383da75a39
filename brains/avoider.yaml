# Feels its way round obstacles toward a goal that it knows only as the crow flies. Its scene is obstacles.
body: pedestrian
period: 0.2
senses:
  target:
  motion:
  rays: {count: 5, angle: 140, reach: 3}
  headway:
  leader:
objectives:
  remoteness: 1
  arrived: -30
  scraping: 1
  contact: 2
  time_gap: 2
  turning: 0.2
  sidestep: 1
training:
  generations: 50
  warm_up: 25
  population: 48
  neat: {hidden: 2, power: 0.3, final_power: 0.08}
  practice: {layouts: 6}
