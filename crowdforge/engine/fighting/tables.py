"""What an agent's record gains in a melee, and where people can be knocked down."""

import numpy as np

VECTOR = ("f4", (2,))

# Others read the second half before the move, so it changes only after it.
FIGHTER = np.dtype(
    [
        ("sighted", "i4"),  # the number of the nearest foe in view, or NONE
        ("room", "f4"),  # metres to the friend that it is behind
        ("alarmed", "i4"),  # whether the fight has reached it
        ("challenged", "i4"),  # the number of the foe that it has bid for, or NONE
        ("stood", "i4"),  # whether it was on its feet as this step began
        ("vigour", "f4"),  # and how hard it pressed then, less its wounds
        ("struck_by", "i4"),  # in this step, or NONE
        ("foe", "i4"),  # the number of the one that it has claimed, or NONE
        ("engaged", "i4"),  # whether it has left its own orders for the fight
        ("front", "f4"),  # metres to the nearest foe
        ("wind_up", "f4"),  # seconds until it can strike
        ("recovery", "f4"),  # and until it can be struck
    ]
)
FALLER = np.dtype(
    [
        ("lies", *VECTOR),  # the way that it fell
        ("down_s", "f4"),  # until it is on its feet again
    ]
)
# Numbers that rules keep, and that senses and objectives read.
FOE = ("has_foe", "foe_gap", "foe_closing", "circling")
UNDERFOOT = ("trampling", "off_body_x", "off_body_y")
KNOCK = ("knock_x", "knock_y", "floored")
