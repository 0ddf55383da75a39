# Turns apart from stepping, and cannot afford a miss. Its scene is duel-large.
body: grid
senses:
  walls:
  foes:
  health:
  ammunition:
  compass:
  position:
objectives:
  health: -0.2
  hits: -12
  tiles: {weight: -2, up_to: 16}    # or touring the larger board would pay better than fighting
  won: -150
training:
  algorithm: cma
  generations: 1800                 # room for several restarts
  population: 40
  keep: 1
  # Half of all runs settle at about 55%. A sound one takes up to a hundred generations to pass that.
  stall_below: 0.72
  patience: 50
  practice: {layouts: 80}
  cma: {hidden: 4, step: 0.3}
