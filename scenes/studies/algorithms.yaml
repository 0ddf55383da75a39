# The three optimisers, each with 60 networks a generation.
scenes: [car-race, bridge]
algorithms: [neat, esp, cma]
crossovers: laplace
probabilities: 0.6
generations: 60
layout: fixed
seeds: 8
