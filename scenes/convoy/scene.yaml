# Trawlers and launches form up on a leader, and follow her as she turns from buoy to buoy.
duration: 180
fps: 12
step: 0.2
reroute: false
coordinates: set
set:
  scale: 1                # the size of the sea
  floor: {box: [[-900, -900], [900, 900]]}

areas:
  roads: {circle: {centre: [-350, -300], radius: 150}}
  van: {circle: {centre: [-300, -300], radius: 30}}
  buoy_1: {circle: {centre: [-50, -300], radius: 40}}
  buoy_2: {circle: {centre: [130, -130], radius: 40}}
  buoy_3: {circle: {centre: [130, 120], radius: 40}}
  buoy_4: {circle: {centre: [330, 320], radius: 40}}

groups:
  leader:
    <<: &boat
      spawn: roads
      body: boat
      radius: {mean: 4, sd: 0, max: 4}
      height: {mean: 2.67, sd: 0}
    count: 1
    spawn: van
    facing: 0
    route: [buoy_1, buoy_2, buoy_3]
    goal: buoy_4
    brain: pilot
    speed: {mean: 4, sd: 0.5, min: 3, max: 4.5}
  launches:
    <<: *boat
    count: 10
    station: {leader: leader, at: [40, 0], formation: {columns: 5, spacing: [40, 80]}}
    brain: escort
    speed: {mean: 10, sd: 0}
  trawlers:
    <<: *boat
    count: 5
    station: {leader: leader, at: [-90, 0], formation: {columns: 5, spacing: 40}}
    brain: hauler
    speed: {mean: 8, sd: 0}

rules:
  station: {lag: 30}      # a wide formation has to wheel slowly

task:
  step: 0.5
  groups: [launches, trawlers]
  success: {follows: 1, bump: 0}
  controls:
    blind: {without: [threat, crowding, headway]}
    untrained: {untrained: true}
