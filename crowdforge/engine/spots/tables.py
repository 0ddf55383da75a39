"""The tables that only a scene with spots fills."""

import numpy as np

VECTOR = ("f4", (2,))

SPOT = np.dtype(
    [
        ("stand", *VECTOR),  # on the ground; in a mover's audience, from the mover
        ("elevation", "f4"),
        ("patch", "i4"),
        ("island", "i4"),
        ("feet", "f4", (3,)),  # while in use
        ("facing", *VECTOR),
        ("tuck", *VECTOR),  # of a sitter
        ("focus", "f4", (3,)),  # those of neighbours are near each other
        ("sight", "f4"),  # from within this, people go straight to it if it is in view
        ("row", "i4"),
        ("facility", "i4"),
        ("line", "i4"),  # that it is a place in, or NONE
        ("first_closure", "i4"),
        ("end_closure", "i4"),
    ]
)
ROW = np.dtype([("first", "i4"), ("end", "i4")])
LINE = np.dtype([(name, "i4") for name in ("first", "end", "first_counter", "end_counter")])
FACILITY = np.dtype(
    [
        *((name, "i4") for name in ("kind", "first", "end", "first_line", "end_line", "first_row")),
        ("serves_party", "i4"),
        ("centre", "f4", (3,)),  # of an audience
        ("mover", "i4"),  # which is then its centre; or NONE
    ]
)
# The way to a row: its hub's route among a world's ways, its hub's `windows`, and its own `row_ways`.
APPROACH = np.dtype([("first_way", "i4"), ("window", "i4"), ("row_way", "i4")])
CLAIM = np.dtype(
    [
        ("bid", "i4"),  # the highest of this round, or 0
        ("holders", "i4"),  # one; or for a ring, its party
        ("users", "i4"),  # those of them who have reached it
        ("coming", "i4"),  # at the head of a line: how many are about to join that
        ("booked", "i4"),  # one more than the tick at which a locked take next needs it; or 0
    ]
)
# A ring or an audience, for others to walk round.
CIRCLE = np.dtype([("centre", *VECTOR), ("elevation", "f4"), ("radius", "f4")])

FIXED = {
    "spots": SPOT,
    "closures": np.dtype("i4"),  # the closed regions that each spot lies in
    "spot_rows": ROW,
    "lines": LINE,
    "facilities": FACILITY,
    "approaches": APPROACH,
    "windows": np.dtype("i4"),  # hubs × vertices: each one's place among a row's ways, or NONE
    "tight_rows": np.dtype("i4"),  # by patch, or NONE
}
STATE = {"claims": CLAIM, "circles": CIRCLE}  # worlds × spots, and as many as there can be

# How far an agent is with a visit. It holds a spot from GOING on, and is anchored while it settles or rises.
IDLE, SEEKING, WAITING, GOING, SETTLING, USING, RISING, LEAVING = range(8)
# What an agent's record gains.
VISITOR = np.dtype(
    [
        ("visit", "i4"),
        ("visit_s", "f4"),  # seconds in that phase, or in seeking and waiting together
        ("tail", "i4"),  # the end of the line that it is making for, or NONE
        ("bound_for", "i4"),  # the head of that, while it counts as coming; or NONE
        ("wanted", "i4"),  # the spot that it has bid for, or NONE
        ("bid", "i4"),
        ("unserved", "i4"),  # whether it has found no spot for it, or has had to stand in line
        ("offset", *VECTOR),  # from its spot to its own place
        ("close", "i4"),  # whether it is within a shuffle of that
        ("stepping", "i4"),  # and has yet to reach it
        ("free_s", "f4"),  # seconds for which the spot ahead in its line has been free
        ("served_for", "i4"),  # whether a companion is being served for it
        ("restless", "i4"),  # whether it wants to rise
        ("hemmed_in", "i4"),  # and cannot yet
        ("edging", *VECTOR),  # the way to face as it passes sitters; or zero
        ("opposed", "i4"),  # whether it has to let someone by in a tight row
        ("pressed_s", "f4"),  # seconds for which it has pressed back to do so
        ("lane", *VECTOR),  # where it then comes back to
        ("circle", "f4", (3,)),  # that it walks round: the centre, and the radius or 0
        ("passing_hand", "f4"),  # 1 to pass on the left of that, and −1 on the right
    ]
)
VISIT_STATES = ("queueing", "served", "sitting", "waiting_for_seat", "talking", "watching")
