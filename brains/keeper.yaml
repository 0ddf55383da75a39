# Keeps a launch on station, with Penrod, Louis, Carr and Bryant's senses, network and fitness. Its scene is boats.
body: boat
period: 1
senses:
  three_points: {radius: 100}
objectives:
  maintain: {function: 3}
training:
  preset: penrod
  generations: 200
  population: 150
  practice: {layouts: 4}
