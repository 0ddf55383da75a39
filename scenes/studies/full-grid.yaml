# The whole of Wang, Gain and Nitschke's experiment: 4,500 runs, which is work for a cluster.
scenes: [car-race, bridge, battle]
crossovers: all
probabilities: [0.2, 0.4, 0.6, 0.8, 1]
layout: fixed
seeds: 30
