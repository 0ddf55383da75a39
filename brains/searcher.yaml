# Roams until it sees an item, and fetches it. Its scene is search.
body: pedestrian
period: 0.2
senses:
  sight: {of: items, angle: 100, reach: 7}
  noise:
  motion:
  rays: {count: 3, angle: 80, reach: 4}
objectives:
  collect: -15
  pace: 0.3
  scraping: 0.5
  turning: 0.05
  sidestep: 0.5
training:
  generations: 100
  warm_up: 50
  population: 48
  neat: {power: 0.3, final_power: 0.06}
  practice: {layouts: 10}
