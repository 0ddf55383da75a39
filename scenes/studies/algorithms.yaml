# The three optimisers, each with 60 networks a generation for 200 generations.
scenes: [car-race, bridge]
algorithms: [neat, esp, cma]
crossovers: laplace
probabilities: 0.6
layout: fixed
seeds: 8
