# Gets through a maze by its walls alone. Its scene is maze.
body: pedestrian
period: 0.2
senses:
  motion:
  rays: {count: 7, angle: 210, reach: 5}
  headway:
objectives:
  remoteness: 0.3
  time: 0.3
  arrived: -120
  scraping: 0.3
  contact: 1
  turning: 0.1
  sidestep: 0.5
training:
  generations: 80
  warm_up: 40
  population: 48
  neat: {power: 0.3, final_power: 0.08}
  practice: {layouts: 8}
