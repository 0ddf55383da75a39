# The training ground of the pilot, who leads in the other scenes with boats: a round of buoys, and an island.
duration: 120
fps: 12
step: 0.2
reroute: false
coordinates: set
set:
  scale: 1                # the size of the bay
  floor: {box: [[-400, -400], [400, 400]]}
  obstacles:
    - {circle: {centre: [60, 40], radius: 50}}

areas:
  bay: {box: [[-300, -300], [300, 300]]}
  north: {circle: {centre: [0, 260], radius: 50}}
  east: {circle: {centre: [260, 0], radius: 50}}
  south: {circle: {centre: [0, -260], radius: 50}}
  west: {circle: {centre: [-260, 0], radius: 50}}

groups:
  boats:
    count: 4
    spawn: bay
    wander: {among: [north, east, south, west], wait: 0}
    body: boat
    brain: pilot
    speed: {mean: 5, sd: 1.6, min: 2.5, max: 7.5}
    radius: {mean: 4, sd: 0, max: 4}
    height: {mean: 2.67, sd: 0}

task:
  step: 0.5
