# Both kinds of mutation, at the paper's rate of 0.02 and above it.
scenes: [car-race, bridge]
esp:
  mutation: [gaussian, exponential]
  mutation_rate: [0.02, 0.05, 0.15]
generations: 60
layout: fixed
seeds: 8
