# Selection by rank, as in the paper, against tournaments.
scenes: [car-race, bridge]
esp:
  selection: [rank, tournament]
  tournament: [3, 5, 8]
generations: 60
layout: fixed
seeds: 8
