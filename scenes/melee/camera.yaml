# From behind the defenders' left, at the height of a crane.
position: [104, 16, 7]
target: [94, 42, 3]
lens: 35
