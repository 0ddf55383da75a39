# Keeps its place in the ranks, and in a melee stays at a weapon's reach and circles. Its scene is skirmish.
body: {pedestrian: {forward: 1.2, reverse: 0.7, sidestep: 0.7, lag: 0.35}}
period: 0.2
senses:
  route:
  motion:
  crowding:
  headway:
  walls:
  opponent:
  fallen:
actions: {press: }
objectives:
  sparring: 1
  marching: 2
  blow: -2
  trampling: 1.5
  contact: 1
  smoothness: 0.03
training:
  algorithm: cma
  generations: 120
  population: 20
  symmetric: true
  cma: {step: 0.25, half_life: 50}
  practice: {layouts: 2}
