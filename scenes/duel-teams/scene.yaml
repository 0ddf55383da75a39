# Four against four on the larger board. The robots are two pairs, each with a brain of its own.
duel: {size: 10, view: 14, turning: apart, shots: 8, misses: spent}

groups:
  leaders: {side: robots, start: [[3, 7], [6, 7]], facing: up, brain: vanguard}
  backers: {side: robots, start: [[2, 8], [7, 8]], facing: up, brain: rearguard}
  enemies: {start: [[1, 1], [3, 1], [6, 1], [8, 1]], facing: down}
