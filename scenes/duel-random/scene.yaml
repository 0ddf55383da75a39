# The duel, with both fighters on random tiles.
duel:

groups:
  robot: {start: random, facing: up, brain: skirmisher}
  enemy: {start: random, facing: down}
