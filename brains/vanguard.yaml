# The front pair of a team. Its scene is duel-teams.
like: marksman
objectives:
  tiles: {up_to: 8}
training:
  generations: 300
  restarts: false                   # teams do not settle short, as a lone marksman does
  population: 32
  practice: {layouts: 48}
