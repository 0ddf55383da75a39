# A launch finds its leader on the open sea, and keeps station on her quarter.
duration: 180
fps: 12
step: 0.2
reroute: false
coordinates: set
set:
  scale: 1                # the size of the sea
  floor: {box: [[-1700, -1700], [1700, 1700]]}

areas:
  middle: {box: [[-150, -150], [150, 150]]}

groups:
  leader: &boat
    count: 1
    spawn: middle
    roam: true            # holds the heading that it starts with
    body: boat
    brain: pilot
    speed: {mean: 5, sd: 1.6, min: 2.5, max: 7.5}     # 25 to 75% of the follower's
    radius: {mean: 4, sd: 0, max: 4}
    height: {mean: 2.67, sd: 0}
  follower:
    <<: *boat
    roam: false
    station: {leader: leader, at: [-40, 30]}
    brain: keeper
    speed: {mean: 10, sd: 0}

task:
  step: 0.5
  groups: follower
  success: {follows: 1}
  controls:
    untrained: {untrained: true}
