# Keeps a launch on station, with Penrod, Louis, Carr and Bryant's senses, network and optimiser. Its scene is boats.
body: boat
period: 1
senses:
  three_points: {radius: 100}
objectives:
  # Their fitness alone pays for any lunge toward the exact spot. A flat top and a price on acceleration steady it.
  maintain: {function: 3, near_enough: 8}
  smoothness: 0.3
  remoteness: {weight: 1, scale: 300}     # or else lying still is a local optimum
training:
  preset: penrod
  generations: 150
  population: 120
  practice: {layouts: 4}
