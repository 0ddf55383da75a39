# One robot against a scripted enemy, turn by turn, from opposite corners. The rules shown are the defaults.
seed: 2
duel:
  size: 6                 # tiles across, the walls included
  rounds: 100
  view: 5                 # tiles; or 14
  turning: with-steps     # or apart
  shots: 4
  misses: free            # or spent: a shot at nobody uses one up
  health: 100
  hit: 25
  bump: 10

groups:                   # in the order of their turns
  robot: {start: [4, 4], facing: up, brain: duellist}
  enemy: {start: [1, 1], facing: down}     # with no brain, it follows the script
