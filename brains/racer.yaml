# Drives from waypoint to waypoint without touching the other cars. Its scene is car-race.
body: vehicle
period: 1/6
senses:
  rays: {count: 8, angle: 360, reach: 15, agents: true}
  motion:
  target: {scale: 15}
objectives:
  collisions: 1
  distance_left: 2
training:
  preset: wang
  practice: {layouts: 6}
