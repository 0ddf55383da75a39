# Whether the crossovers that can take more parents do better with them, beside Laplace's two.
scenes: [car-race, bridge]
crossovers: [laplace, arithmetic, undx, pcx]
esp: {parents: [2, 3, 5, 8]}
generations: 60
layout: fixed
seeds: 8
