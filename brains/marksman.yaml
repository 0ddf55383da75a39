# Turns apart from stepping, and cannot afford a miss. Its scene is duel-large.
body: grid
senses:
  walls:
  foes:
  health:
  ammunition:
objectives:
  health: -0.2
  hits: -12
  tiles: {weight: -2, up_to: 16}    # or touring the larger board would pay better than fighting
  won: -50
training:
  algorithm: cma
  generations: 300
  population: 40
  keep: 1
  practice: {layouts: 24}
  cma: {hidden: 0, step: 0.3}
