# A predator and its prey, in a building of three floors. Each plans its way with a genetic algorithm.
duration: 120
reroute: false
set:
  file: building.obj
  obstacles: [pool, sculpture, planters, counter]

areas:
  anywhere: {box: [[0, 0], [52, 40]]}     # on any floor

groups:
  predator: &runner
    count: 1
    spawn: anywhere
    brain: runner
    speed: {mean: 3, sd: 0}
    side: predators
    plan: {chase: prey}
  prey:
    <<: *runner
    side: prey
    plan: {flee: predator}

rules:
  catch: {groups: prey, reach: 1}         # two half bodies and an arm

brains:
  runner: {training: {scene: drills}}

task:
  groups: prey
  success: {caught: 1}
  controls:
    prey_wanders:
      groups: {prey: {plan: wander}}
    both_wander:
      groups: {prey: {plan: wander}, predator: {plan: wander}}
    field:                                # the predator takes the shortest way to the prey
      groups: {predator: {plan: {chase: prey, method: field}}}
    field_prey_wanders:
      groups: {prey: {plan: wander}, predator: {plan: {chase: prey, method: field}}}
