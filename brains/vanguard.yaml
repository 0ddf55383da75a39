# The front pair of a team. Its scene is duel-teams.
like: marksman
objectives:
  tiles: {up_to: 8}
training:
  generations: 150
  population: 32
  practice: {layouts: 12}
