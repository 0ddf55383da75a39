# Fights so that the battle ends as the scene's outcomes ask. Its scene is battle.
body: robot
period: 1/6
senses:
  rays: {count: 8, angle: 360, reach: 8, agents: true, kinds: true}
  speed:
  target: {scale: 40}
objectives:
  collisions: 1
training:
  preset: wang
  practice: {layouts: 2}
