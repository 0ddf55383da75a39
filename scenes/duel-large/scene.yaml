# A larger board and a wider view. Turning takes a turn of its own, and every shot uses ammunition.
duel: {size: 10, view: 14, turning: apart, shots: 4, misses: spent}

groups:
  robot: {start: [8, 8], facing: up, brain: marksman}
  enemy: {start: [1, 1], facing: down}
