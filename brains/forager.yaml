# Finds food by sight, and calls and follows others, since nobody can eat alone. Its scene is food.
body: pedestrian
period: 0.2
senses:
  sight: {of: items, angle: 120, reach: 10}
  hearing:
  nearby:
  noise:
  motion:
  rays: {count: 2, angle: 50, reach: 4}
actions:
  call:
objectives:
  collect: -10
  closeness: {weight: -0.02, reach: 6}
  contact: 0.6
  scraping: 0.1
  turning: 0.05
  sidestep: 0.2
training:
  generations: 110
  population: 48
  neat: {power: 0.3, final_power: 0.08}
  practice: {layouts: 3}
