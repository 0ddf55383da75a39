# Keeps a launch on station among other boats, behind a leader who turns. It plays in convoy and fleet.
body: boat
period: 1
senses:
  three_points: {radius: 100}
  relative_speed:
  helm:
  speed:
  threat: {reach: 180, horizon: 14, berth: 25}
  crowding: {reach: 45}
  headway: {reach: 70, width: 14}
objectives:
  maintain: {function: 3, near_enough: 8}
  smoothness: 1.2
  remoteness: {weight: 1, scale: 300}
  space: {weight: 12, gap: 18}
  contact: 120
  bump: 600
training:
  algorithm: cma
  generations: 200
  population: 24
  symmetric: true
  keep: 1
  practice: {layouts: 4}
