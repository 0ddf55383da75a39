# Reads a sign once, and remembers which way it said. Its scene is errand.
body: pedestrian
period: 0.2
senses:
  route:
  motion:
  leader:
  sign:
objectives:
  arrived: -200
  trespass: 180
  remoteness: 1
  scraping: 2
  contact: 3
  time_gap: 1
  turning: 1
  sidestep: 2
training:
  generations: 130
  population: 48
  # A run can settle on guessing, which already succeeds for half of the agents.
  patience: 20
  stall_below: 0.75
  symmetric: true
  # Only large weights let a node hold its value, so mutations start large. NEAT keeps the rare network that
  # does, where CMA-ES often averages it away.
  neat: {recurrent: true, hidden: 1, power: 0.5, final_power: 0.1, half_life: 40}
  practice: {layouts: 1}
