# Takes a boat along its route, or holds its course. It leads in boats, convoy, fleet and coast.
body: boat
period: 1
senses:
  route:
  motion:
  helm:
objectives:
  pace: 1
  turning: 10
training:
  scene: pilotage
  algorithm: cma
  generations: 25
  population: 16
  symmetric: true
  keep: 1
  practice: {layouts: 4}
