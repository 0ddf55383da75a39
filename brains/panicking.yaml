# A temperament: runs flat out, swerves hard, and shoves sooner than wait.
like: walker
body: {pedestrian: {forward: 2.4, sidestep: 0.8, turn: 4}}
objectives:
  measured: false
  scraping: false
  pace: {weight: 2, share: 2.4}
  contact: 0.5
  smoothness: 0.02
  turning: 0.03
  sidestep: 0.1
training: {rival: true, practice: {seconds: 5, density: [0.3, 1.5]}}
