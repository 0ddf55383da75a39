# All ten crossovers at one probability.
scenes: [car-race, bridge, battle]
crossovers: all
probabilities: 0.6
generations: 60
layout: fixed
seeds: 8
