# Keeps away from foes. Its scene is clowns.
body: pedestrian
period: 0.2
senses:
  sight: {of: foes, angle: 360, reach: 10}
  motion:
  rays: {count: 3, angle: 100, reach: 6}
  headway:
objectives:
  caught: 60
  closeness: {weight: 2, to: foes, reach: 3}
  contact: 1
  scraping: 0.5
  smoothness: 0.05
  turning: 0.05
  sidestep: 0.5
training:
  generations: 40
  warm_up: 20
  population: 40
  neat: {power: 0.25, final_power: 0.06}
  practice: {layouts: 2}
