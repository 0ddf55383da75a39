# From the middle of the hall, toward the turnstiles.
position: [12, 8, 1.7]
target: [24, 22, 1.4]
