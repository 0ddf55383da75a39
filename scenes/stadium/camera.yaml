# From the pitch.
position: [-9, -7, 1.7]
target: [12, 13, 3]
lens: 24
