# An escort that also sees the shore, and leaves its station to go round it. Its scene is coast.
like: escort
senses:
  shore:
objectives:
  scraping: {weight: 30, gap: 25}
  aground: 1500
  off_station: {weight: 4, up_to: 100}
  follows: -100
  heading_error: false
  speed_error: false
  steady: false
training:
  generations: 70
  cma: {half_life: 30}
