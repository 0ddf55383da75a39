# Fights the scripted enemy from its corner. Its scene is duel.
body: grid
senses:
  view:
  health:
objectives:               # costs, so the first three add up to minus the fitness
  health: -0.2
  hits: -12
  tiles: -2
  # Without it, evolution stops at a robot that never leaves its corner, and scores 55.
  setting_out: {use: tiles, weight: -25, up_to: 3}
training:
  preset: katz
  population: 100
  generations: 300
  # Half of all runs settle on a plan that wins only 65 to 80%.
  restarts: true
  stall_below: 0.9
  patience: 15
  # The preset's ten battles are too few to tell a good fighter from a lucky one.
  practice: {layouts: 80}
  neat: {species: 5, final_power: 0.3}
