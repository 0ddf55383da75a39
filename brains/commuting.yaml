# A temperament: brisk and even. It holds its line, and falls in behind others sooner than overtake.
like: walker
body: {pedestrian: {forward: 1.3}}
objectives:
  measured: {share: 1.12}
  pace: {share: 1.12}
  turning: 0.8
  sidestep: 1
training: {rival: true}
