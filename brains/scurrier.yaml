# Finds a gap in the rush for a bridge. Its scene is bridge.
body: mouse
period: 1/6
senses:
  rays: {count: 8, angle: 140, reach: 5, agents: true}
  motion:
  gate: {scale: 100}
objectives:
  collisions: 1
  distance_left: 1
training:
  preset: wang
  practice: {layouts: 2}
