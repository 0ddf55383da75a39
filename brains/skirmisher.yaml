# Wins from anywhere on the board. Its scene is duel-random.
body: grid
senses:
  walls:
  foes:
  health:
  compass:
  position:
objectives:
  fitness: -1
  won: -100
training:
  algorithm: cma
  generations: 250
  population: 48
  keep: 1
  practice: {layouts: 96}
  cma: {hidden: 4, step: 0.3}
