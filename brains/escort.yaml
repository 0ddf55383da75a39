# Keeps a launch on station among other boats, behind a leader who turns. It plays in convoy and fleet.
body: boat
period: 0.5
senses:
  station:
  helm:
  threat: {reach: 180, horizon: 14, berth: 25}
  crowding: {reach: 45}
  headway: {reach: 70, width: 14}
objectives:
  maintain: {function: 3, near_enough: 4}
  smoothness: 1
  remoteness: {weight: 1, scale: 300}
  space: {weight: 24, gap: 18}
  contact: 360
  bump: 1000
  # Penrod's fitness hardly minds a boat that is 10° off its course, or a little too quick.
  heading_error: {weight: 30, up_to: 20}
  speed_error: {weight: 600, up_to: 1}
  steady: -150
training:
  algorithm: cma
  generations: 170
  population: 24
  symmetric: true
  keep: 1
  cma: {hidden: 0, step: 0.4, half_life: 70}
  practice: {layouts: 3}
