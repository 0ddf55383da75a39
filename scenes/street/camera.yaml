# At eye level, looking up the street.
position: [0.5, 0, 1.8]
target: [20, 0.4, 1.85]
lens: 40
