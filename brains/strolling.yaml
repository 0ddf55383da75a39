# A temperament: ambles at two thirds of its pace, and gives others a wide berth.
like: walker
body: {pedestrian: {forward: 0.75}}
objectives:
  measured: {share: 0.65}
  pace: {share: 0.65}
  space: {weight: 0.4, gap: 0.6}
  effort: 0.1
training: {rival: true}
