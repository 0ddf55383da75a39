# Launches keep station along a coast, whose headlands and islands lie across their places.
# Their leader goes from nearly still to nearly their top speed.
duration: 320
fps: 12
step: 0.2
reroute: false
coordinates: set
set:
  scale: 1                # the size of the sea
  floor: {box: [[-350, -350], [2050, 550]]}
  obstacles:
    - polygon: [[-350, 260], [60, 230], [150, 150], [200, 60], [235, 40], [270, 55], [300, 140], [350, 240],
                [480, 300], [620, 280], [700, 200], [745, 150], [785, 142], [815, 175], [860, 280],
                [1100, 380], [1600, 340], [2050, 400], [2050, 550], [-350, 550]]      # the mainland
    - polygon: [[70, -70], [88, -84], [112, -78], [118, -55], [98, -38], [76, -46]]
    - polygon: [[400, -30], [425, -62], [480, -60], [525, -20], [520, 14], [480, 20], [430, 4]]
    - polygon: [[790, 20], [820, -5], [865, 0], [885, 35], [860, 62], [815, 55]]

areas:
  roads: {circle: {centre: [-110, 0], radius: 110}}
  van: {circle: {centre: [0, 0], radius: 15}}
  buoy_1: {circle: {centre: [290, 0], radius: 20}}
  buoy_2: {circle: {centre: [590, 105], radius: 20}}
  buoy_3: {circle: {centre: [850, 103], radius: 20}}
  offing: {box: [[2000, 80], [2040, 130]]}

groups:
  leader:
    <<: &boat
      body: boat
      radius: {mean: 4, sd: 0, max: 4}
      height: {mean: 2.67, sd: 0}
    count: 1
    spawn: van
    facing: 0
    route: [buoy_1, buoy_2, buoy_3]
    goal: offing
    brain: pilot
    speed: {mean: 0.5, sd: 0}
  launches:
    <<: *boat
    count: 8
    spawn: roads
    station: {leader: leader, formation: {columns: 4, spacing: [55, 60]}}
    brain: coaster
    speed: {mean: 10, sd: 0}

regions:
  - {groups: leader, start: 60, speed: {mean: 3, sd: 0.4, min: 2.4, max: 3.6}}
  - {groups: leader, start: 110, speed: {mean: 6, sd: 0.4, min: 5.4, max: 6.6}}
  - {groups: leader, start: 170, speed: {mean: 9, sd: 0}}

rules:
  station: {lag: 30}      # a wide formation has to wheel slowly
  grounding:

task:
  step: 0.5
  groups: launches
  success: {follows: 1, bump: 0, aground: 0}
  controls:
    blind_to_shore: {without: shore}
    blind_to_boats: {without: [threat, crowding, headway]}
    untrained: {untrained: true}
