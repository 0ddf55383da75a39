# Two hundred boats, scattered over a square kilometre, form up behind a flagship.
duration: 330
fps: 6
step: 0.2
reroute: false
coordinates: set
set:
  scale: 1                # the size of the sea
  floor: {box: [[-1400, -900], [1800, 900]]}

areas:
  anchorage: {box: [[-700, -500], [300, 500]]}
  van: {circle: {centre: [350, 0], radius: 30}}

groups:
  flagship:
    <<: &boat
      body: boat
      radius: {mean: 4, sd: 0, max: 4}
      height: {mean: 2.67, sd: 0}
    count: 1
    spawn: van
    facing: 0
    roam: true
    brain: pilot
    speed: {mean: 4, sd: 0}
  launches:
    <<: *boat
    count: 159
    spawn: anchorage
    station: {leader: flagship, formation: {shape: staggered, columns: 16, spacing: 45}}
    brain: escort
    speed: {mean: 10, sd: 0}
  trawlers:
    <<: *boat
    count: 40
    spawn: anchorage
    station: {leader: flagship, at: [-560, 0], formation: {columns: 10, spacing: 60}}
    brain: hauler
    speed: {mean: 8, sd: 0}

brains:
  escort: {training: {scene: convoy}}
  hauler: {training: {scene: convoy}}

task:
  groups: [launches, trawlers]
  success: {follows: 1, bump: 0}
  controls:
    blind: {without: [threat, crowding, headway]}
