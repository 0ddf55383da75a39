# Wang, Gain and Nitschke's three scenes, with their ESP settings and their best operator.
scenes: [car-race, bridge, battle]
crossovers: laplace
probabilities: 0.6
layout: fixed
seeds: 10
