"""A small chase that needs the same kernels as the bundled one."""

# Two rooms, with a wall 0.1 m thick between them and a door at its north end.
ROOMS = """
duration: 20
fps: 10
navigation_points: 120
set:
  floor: {box: [[0, 0], [24, 12]]}
  obstacles: [{box: [[12, 0], [12.1, 9.5]]}]
areas:
  west: {box: [[1, 1], [4, 4]]}
  east: {box: [[20, 1], [23, 4]]}
  before_wall: {box: [[11.6, 2], [11.8, 2.2]]}
  behind_wall: {box: [[12.3, 2], [12.5, 2.2]]}
rules:
  catch: {groups: prey, reach: 1.25}
brains:
  runner: {training: {scene: drills}}
task: {groups: prey, success: {caught: 1}}
"""
RUNNER = "brain: runner, speed: {mean: 3, sd: 0}"


def pair(predator="spawn: west", prey="spawn: east", count=1):
    return f"""
    groups:
      predator: {{count: 1, side: predators, {RUNNER}, {predator}}}
      prey: {{count: {count}, {RUNNER}, {prey}}}
    """
