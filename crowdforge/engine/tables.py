"""Every table that kernels see. Lengths are metres from the set's origin, and times are as in the scene."""

import numpy as np

from crowdforge.brain import packing
from crowdforge.scene.schema import MAX_REGIONS

VECTOR = ("f4", (2,))
FLOAT, INT = np.dtype("f4"), np.dtype("i4")
NONE = -1
# Kernels assume that no number is infinite, so this stands in.
HUGE = 1e9

PATCH = np.dtype(
    [
        # Corner k's weight at p is slope_k · (p − corner); the first has the rest. Edge k faces corner k.
        ("corner", *VECTOR),
        ("slope_1", *VECTOR),
        ("slope_2", *VECTOR),
        ("heights", "f4", (3,)),
        ("vertices", "i4", (3,)),
        ("neighbours", "i4", (3,)),  # NONE at a wall
        ("doors", "i4", (3,)),  # by edge: the row of `doors` that it leads to, or NONE
        ("open", "f4"),  # no wall is nearer to any of its points
    ]
)
# A patch as a ray enters it by one edge: the corner ahead, and the door to take if that is on either hand.
DOOR = np.dtype([("corner", *VECTOR), ("if_left", "i4"), ("if_right", "i4")])
VERTEX = np.dtype([("wall", *VECTOR), ("incline", *VECTOR)])  # toward the nearest wall; uphill, rise over run
WAY = np.dtype([("way", *VECTOR), ("distance", "f4")])
AREA = np.dtype(
    [
        ("low", "f4", (3,)),  # of the bounding box
        ("high", "f4", (3,)),
        ("radius", "f4"),  # around the outline
        ("first_side", "i4"),
        ("end_side", "i4"),
    ]
)
SIDE = np.dtype([("start", *VECTOR), ("end", *VECTOR)])
REACH, FLEE, CHASE = range(3)
GOAL = np.dtype([("kind", "i4"), ("first_way", "i4"), ("first_area", "i4"), ("end_area", "i4")])
LEG = np.dtype(
    [
        ("goal", "i4"),
        ("then", "i4"),  # the first of `choices` legs that can follow, or NONE
        ("choices", "i4"),
        ("wait", *VECTOR),  # least and most
        ("stays", "i4"),
        ("due", "f4"),  # when to be at the end of the last leg, less the waits between; or HUGE
        ("onward", "f4"),  # metres from this leg's goal to there
    ]
)
SPEED = ("speed", "f4", (4,))  # mean, standard deviation, least, most
GROUP = np.dtype([("first_share", "i4"), SPEED, ("roams", "i4")])
# One of a group's brains. It goes to those whose draw, from 0 to 1, is below this and no earlier one.
SHARE = np.dtype([("brain", "i4"), ("up_to", "f4")])
REGION = np.dtype(
    [
        ("area", "i4"),  # NONE for everywhere
        ("start", "f4"),
        ("end", "f4"),
        ("source", *VECTOR),  # of the ripple
        ("ripple", "f4"),  # seconds a metre
        ("reaction", "f4"),  # the longest
        ("latch", "i4"),
        # NONE or zeros change nothing.
        ("brain", "i4"),
        SPEED,
        ("leg", "i4"),
    ]
)
MOVER = np.dtype(
    [
        ("half_size", *VECTOR),  # of a box with its corners rounded
        ("rounding", "f4"),
        ("extent", "f4"),  # from its middle to its farthest point
        ("spin", "f4"),  # rad/s
        ("repeats", "i4"),  # whether a world's head start applies to it
    ]
)
POSE = np.dtype([("position", *VECTOR), ("elevation", "f4"), ("facing", *VECTOR), ("velocity", *VECTOR)])
LANE = np.dtype(
    [
        ("start", *VECTOR),
        ("elevation", "f4"),
        ("along", *VECTOR),
        ("length", "f4"),
        ("speed", "f4"),
        ("half_car", *VECTOR),
        ("first_mover", "i4"),
        ("end_mover", "i4"),
    ]
)
SUPPLY = np.dtype(
    [("first_place", "i4"), ("places", "i4"), ("needs", "i4"), ("within", "f4"), ("energy", "f4")]
)
PLACE = np.dtype([("position", *VECTOR), ("elevation", "f4")])
SHOT = np.dtype(
    [
        *((name, "f4") for name in ("step", "preroll", "duration")),
        *((name, "i4") for name in ("seed", "ticks", "regions", "movers", "lanes", "items")),
    ]
)

# What kernels only read.
FIXED = {
    "shot": SHOT,
    "patches": PATCH,
    "doors": DOOR,  # patches × edges
    "vertices": VERTEX,
    "ways": WAY,  # goals × vertices
    "areas": AREA,
    "sides": SIDE,
    "goals": GOAL,
    "legs": LEG,
    "groups": GROUP,
    "shares": SHARE,
    "regions": REGION,
    "subjects": INT,  # groups × regions: whether the region applies
    "movers": MOVER,
    "poses": POSE,  # ticks × movers
    "lanes": LANE,
    "supplies": SUPPLY,  # one for each of a world's items
    "places": PLACE,  # where items can turn up
    "sensed": INT,  # brains × the kit's senses: whether the brain has it
    "acted": INT,  # brains × the kit's actions: which of the brain's outputs is its first, or NONE
    "ruled": INT,  # groups × the kit's rules: whether the rule applies
    "rule_areas": INT,  # by rule; NONE for everywhere
}

# An agent's presence. The locked are seen and touched, but moved from outside. The fallen lie
# where they fell, and others take no notice of them.
ABSENT, WALKING, LOCKED, FALLEN = range(4)
# In place of a quarry's row, when none of that group is in the shot.
NO_QUARRY_LEFT = -2
# Why an agent goes to its mark ahead of its other orders: its group's plan, or an order from outside.
# It runs on through the mark, unless it is stopping.
NOT_SENT, PLANNED, ORDERED, STOPPING = range(4)

AGENT = np.dtype(
    [
        # Who it is.
        ("id", "i4"),
        ("party", "i4"),  # the id of its party's first member, which keys the choices that they share
        ("world", "i4"),
        ("group", "i4"),
        ("side", "f4"),  # those with another are foes
        ("radius", "f4"),
        ("pace_score", "f4"),  # standard deviations above the mean speed, whatever that is
        ("own_brain", "i4"),  # outside any region
        ("deal", "f4"),  # 0 to 1: picks one of a brain's networks
        # Where it is.
        ("presence", "i4"),
        ("tick", "i4"),  # steps since the pre-roll began
        ("entered", "i4"),  # the tick of each, or NONE
        ("arrived", "i4"),
        ("left", "i4"),
        ("patch", "i4"),
        ("position", *VECTOR),
        ("elevation", "f4"),
        ("velocity", *VECTOR),
        ("heading", "f4"),  # radians anticlockwise from +X, unwrapped
        ("facing", *VECTOR),  # the heading as a unit vector
        ("spin", "f4"),  # rad/s
        ("last_position", *VECTOR),  # before this step; others may read these two
        ("last_velocity", *VECTOR),
        ("wary", "i4"),  # whether someone is close enough to be touched in this step
        ("squeeze", "f4"),  # summed depth of contacts with agents in this step
        ("struck", "f4"),  # and with movers
        # Others add the damage that they do to `harm`, as whole numbers, so their order does not matter.
        ("harm", "i4"),
        ("harm_felt", "i4"),  # a copy from before this step's blows, which is safe to read
        ("aim", "i4"),  # the row of its latest target, or NONE
        # Its orders.
        ("leg", "i4"),  # of its own route, or NONE
        ("legs_done", "i4"),
        ("rests_until", "f4"),
        ("regions", "i4", (MAX_REGIONS // 32,)),  # a bit for each region that holds it
        ("detour", "i4"),  # the leg that a region has ordered, or NONE
        ("served", "i4"),  # the last such leg that it finished
        ("walking", "i4"),  # the leg that all this comes to, or NONE to keep to its mark
        ("mark", *VECTOR),
        ("sent", "i4"),
        ("patience", "f4"),  # seconds left to reach the mark, before settling where it is
        ("mate", "i4"),  # the row of the companion to keep beside, or NONE
        ("beside", "f4"),  # how far to its left that companion belongs
        ("leader", "i4"),  # its row, NONE, or a mover as `ground.stations` numbers them
        ("station", *VECTOR),  # ahead and left of the leader
        ("quarry", "i4"),  # the row of the one that it chases, or NONE
        # What it wants.
        ("way", *VECTOR),  # unit vector along the route
        ("to_go", "f4"),  # metres on foot to the end of its orders
        ("pace", "f4"),  # m/s
        ("urge", "f4"),  # 1 on the way, fading to 0 on its mark
        ("brain", "i4"),
        ("network", "i4"),
        ("thought", "i4"),  # steps until the next decision
    ]
)
# A kit's parts add the numbers that they keep.
# The fields that hold another agent's row.
LINKS = ("mate", "leader", "quarry", "aim")

# A world's agents are consecutive. `cast` is its first row in `roles`, which has one for each brain.
# `key` is the same for all casts on one layout, and keys its chances. Movers that repeat are `head_start`
# ticks ahead.
WORLD = np.dtype([(name, "i4") for name in ("first_agent", "end_agent", "cast", "key", "head_start")])
ITEM = np.dtype(
    [
        ("position", *VECTOR),
        ("elevation", "f4"),
        ("collected", "i4"),  # how many times
        ("fresh", "i4"),  # whether that happened in the last step
        ("was", "f4", (3,)),  # and where
    ]
)
ROLE = np.dtype(
    [
        ("first_network", "i4"),
        ("networks", "i4"),
        ("period", "i4"),  # steps
        ("routed", "i4"),  # whether it senses the route. If not, nothing that it feels may depend on that.
    ]
)
RUN = np.dtype(
    [
        *((name, "i4") for name in ("row_length", "brains", "columns", "rows")),
        ("grid_low", *VECTOR),
        ("cell", "f4"),  # the height of a row of the grid, or 0 when there is no grid
    ]
)

# What agents see of each other, a table for each number so that neighbour loops vectorise.
SEEN = ("seen_x", "seen_y", "seen_z", "seen_vx", "seen_vy", "seen_radius", "seen_side")
# The same after the move. With two sets, an agent can be published while others still look at it.
MOVED = tuple(f"moved_{name}" for name in SEEN)

# What changes from step to step, or from one run to the next.
STATE = {
    "run": RUN,
    "worlds": WORLD,
    "roles": ROLE,
    **packing.TABLES,
    "agents": AGENT,
    "items": ITEM,  # worlds × items
    "values": FLOAT,  # agents × row_length: senses, then nodes
    "costs": FLOAT,  # agents × brains × (objectives, then seconds in charge), summed over time
    **dict.fromkeys(SEEN + MOVED, FLOAT),
    # The crowd driver's sorted grid.
    "cell_of": INT,  # by agent
    "arrival_order": INT,  # by agent: its place within its cell, as the threads happened to come
    "slot_of": INT,  # by agent
    "cell_count": INT,
    "cell_start": INT,
    "row_start": INT,
    "unsorted": INT,  # by slot: agents grouped by cell
    "sorted": INT,  # by slot: the same, and by index within a cell. Both drivers have this one.
}
