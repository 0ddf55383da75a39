# A temperament: half as quick again, on the edge of a jog. It weaves past others, and takes small gaps.
like: walker
body: {pedestrian: {forward: 1.55, sidestep: 0.6}}
objectives:
  measured: {weight: 0.4, share: 1.5, spacing: 0}
  pace: {weight: 1.5, share: 1.5}
  smoothness: 0.15
  turning: 0.1
  sidestep: 0.2
training: {rival: true}
