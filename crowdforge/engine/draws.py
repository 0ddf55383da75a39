"""Where each kind of random draw is numbered from, far apart so that no two share a number.

An agent's legs count up from 0, in `orders/itinerary.py`.
"""

BRAIN_DRAW = 2**28
SPACING_DRAW = 2**28 + 1
STRAY_DRAW, PACE_DRAW, LAG_DRAW = (2**28 + k * 2**26 for k in (1, 2, 3))  # and up, by turn
SPOT_DRAW, STANCE_DRAW = 2**28 + 2**24, 2**28 + 2**25  # and up, by spot
CHANCE_DRAW = 2**28 + 2**23  # and up, by leg
AIM_DRAW = 2**29  # and up, by tick
BLOW_DRAW, FALL_DRAW, CIRCLING_DRAW = (2**29 + k * 2**27 for k in (1, 2, 3))  # and up, by tick or turn
NOISE_DRAW = 2**30  # and up, by turn
REACTION_DRAW = -1  # and down, by region
ITEM_DRAW = -1000  # and down, by item
