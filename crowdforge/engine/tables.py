"""Every table that kernels see. Lengths are metres from the set's origin, and times are as in the scene."""

import numpy as np

from crowdforge.brain import packing
from crowdforge.engine.spots import tables as spots
from crowdforge.scene.schema import MAX_REGIONS

VECTOR = ("f4", (2,))
FLOAT, INT = np.dtype("f4"), np.dtype("i4")
NONE = -1
# Kernels assume that no number is infinite, so this stands in.
HUGE = 1e9
NEVER = 2**30  # as a tick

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
        ("section", "i4"),  # the nearest of any narrow, or NONE
    ]
)
# A patch as a ray enters it by one edge: the corner ahead, and the door to take if that is on either hand.
DOOR = np.dtype([("corner", *VECTOR), ("if_left", "i4"), ("if_right", "i4")])
VERTEX = np.dtype([("wall", *VECTOR), ("incline", *VECTOR)])  # toward the nearest wall; uphill, rise over run
# As in `ground.narrows`. A narrow has room for so many people, both ways at once.
SECTION = np.dtype(
    [
        ("middle", *VECTOR),
        ("axis", *VECTOR),
        ("width", "f4"),
        ("along", "f4"),
        ("vertex", "i4"),
        ("narrow", "i4"),
    ]
)
NARROW = np.dtype([("length", "f4"), ("room", "f4")])
# One way through a narrow.
TURN = np.dtype(
    [
        *((name, "i4") for name in ("calling", "claiming", "staying")),  # counted in this step
        *((name, "i4") for name in ("calls", "claims", "stays")),  # and in the last
        ("has_turn", "i4"),
        ("lasted", "f4"),  # seconds for which its turn has kept others waiting
        ("open", "i4"),  # whether it may be claimed
        ("shared", "i4"),  # whether both ways may
    ]
)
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
REACH, FLEE, CHASE, VISIT = range(4)
# One step of a group's orders, or of a region's.
LEG = np.dtype(
    [
        ("kind", "i4"),
        ("first_way", "i4"),  # of its goal's route, among a world's ways
        ("first_area", "i4"),
        ("end_area", "i4"),
        ("then", "i4"),  # the first of `choices` legs that can follow, or NONE
        ("choices", "i4"),
        ("wait", *VECTOR),  # least and most
        ("stays", "i4"),
        ("chance", "f4"),  # of walking it
        ("instead", "i4"),  # the leg for those who do not
        ("facility", "i4"),  # to visit, or NONE
        ("first_approach", "i4"),  # to its rows, or NONE
        ("goal", "i4"),
        ("stayers", "i4"),  # how many, of all groups, are to stay at that goal; or as many as it holds
        ("due", "f4"),  # when to be at the end of the last leg, less the waits between; or HUGE
        ("onward", "f4"),  # metres from this leg's goal to there
    ]
)
SPEED = ("speed", "f4", (4,))  # mean, standard deviation, least, most
GROUP = np.dtype([("first_share", "i4"), SPEED, ("roams", "i4"), ("last_leg", "i4")])
# Steps between decisions; and whether it senses the route. If not, nothing that it feels may depend on that.
BRAIN = np.dtype([("period", "i4"), ("routed", "i4")])
# One of a group's brains. It goes to those whose draw, from 0 to 1, is below this and no earlier one.
SHARE = np.dtype([("brain", "i4"), ("up_to", "f4")])
REGION = np.dtype(
    [
        ("area", "i4"),  # NONE for everywhere
        ("source", *VECTOR),  # of the ripple
        ("circles", "i4"),  # whether that goes round a place, and does not spread
        ("around", *VECTOR),
        ("ripple", "f4"),  # seconds a metre
        ("reaction", "f4"),  # the longest
        ("latch", "i4"),
        ("closed", "i4"),
        ("blast", "f4", (3,)),  # where
        *((f"blast_{name}", "f4") for name in ("radius", "kills", "push")),  # m, m and m/s
        ("cues", "i4"),  # whether it has an action to play
        # NONE or zeros change nothing.
        ("brain", "i4"),
        SPEED,
    ]
)
SUBJECT = np.dtype([("applies", "i4"), ("leg", "i4")])  # a region, for one group
SPAN = np.dtype([("start", "f4"), ("end", "f4")])
MOVER = np.dtype(
    [
        ("half_size", *VECTOR),  # of a box with its corners rounded
        ("rounding", "f4"),
        ("extent", "f4"),  # from its middle to its farthest point, and its longest move in a step
        ("spin", "f4"),  # rad/s
        ("repeats", "i4"),  # whether a world's head start applies to it
    ]
)
POSE = np.dtype(
    [
        ("position", *VECTOR),
        ("elevation", "f4"),
        ("facing", *VECTOR),
        ("velocity", *VECTOR),
        ("continues", "i4"),  # whether it came here from the tick before, and did not jump
    ]
)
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
        *((name, "f4") for name in ("step", "preroll", "duration", "entry_room")),
        *((name, "i4") for name in ("ticks", "regions", "movers", "lanes", "items")),
        *((name, "i4") for name in ("groups", "brains", "vertices", "ways", "tallies", "narrows", "goals")),
        *((name, "i4") for name in ("spots", "facilities", "circles")),
    ]
)
# A sum over a world's agents: of a fact, or of those for whom it is not 0.
TALLY = np.dtype([("fact", "i4"), ("up_to", "f4"), ("brain", "i4"), ("area", "i4"), ("is_count", "i4")])
# A locked take is at frame `at_start` at tick 0. Its `frames` from `first_frame` on are held.
REPLAY = np.dtype(
    [("first_frame", "i4"), ("at_start", "f4"), ("frames_a_step", "f4"), ("frames", "i4"), ("agents", "i4")]
)
# What someone in it is doing: nothing that ties it, coming to a spot or from it, using one, or lying
# dead. The kind of facility is added to IN_USE.
FREE, IN_LINE, IN_USE, DEAD = 0, 1, 2, 9
TAKEN = np.dtype(
    [
        *(("position", *VECTOR), ("elevation", "f4"), ("velocity", *VECTOR), ("heading", "f4")),
        *((name, "i4") for name in ("active", "doing", "seat")),
    ]
)

# What kernels only read.
FIXED = {
    "shot": SHOT,
    "patches": PATCH,
    "doors": DOOR,  # patches × edges
    "vertices": VERTEX,
    "sections": SECTION,
    "narrows": NARROW,
    "usual_ways": WAY,  # goals × vertices, with no jams
    "areas": AREA,
    "sides": SIDE,
    "legs": LEG,
    "groups": GROUP,
    "shares": SHARE,
    "brains": BRAIN,
    "regions": REGION,
    "subjects": SUBJECT,  # groups × regions
    "movers": MOVER,
    "poses": POSE,  # ticks × movers
    "lanes": LANE,
    "supplies": SUPPLY,  # one for each of a world's items
    "places": PLACE,  # where items can turn up
    "sensed": INT,  # brains × the kit's senses: whether the brain has it
    "acted": INT,  # brains × the kit's actions: which of the brain's outputs is its first, or NONE
    "ruled": INT,  # groups × the kit's rules: whether the rule applies
    "rule_areas": INT,  # by rule; NONE for everywhere
    "tallies": TALLY,  # each brain's endings, the regions' conditions, and the outcomes
    "tallied": INT,  # tallies × groups: whether the group counts
    "replay": REPLAY,
    "take": TAKEN,  # frames × locked agents
    **spots.FIXED,
    "row_ways": WAY,  # rows of spots × their hubs' windows
}

# An agent's presence. The locked are seen and touched, but follow an earlier take. The fallen lie
# where they fell, and others take no notice of them.
ABSENT, ALIVE, LOCKED, FALLEN = range(4)
# Its activity. One who stands keeps to its mark, one who stops makes for it however long that takes, and one
# who runs goes on through it. One who travels follows the route of its target. A seat or a counter
# holds one who is anchored.
STANDING, STOPPING, RUNNING, ROAMING, TRAVELLING, KEEPING_STATION, ANCHORED, FIGHTING = range(8)
# Where that comes from. `orders/precedence.py` says which overrides which.
ITINERARY, PLAN, DELAY, STATION, REGIONAL, OUTSIDE, TAKE, MELEE = range(8)
# In place of a quarry's number, when none of that group is in the shot.
NO_QUARRY_LEFT = -2

# How an agent begins. Agents are numbered through all of a run's worlds; here, from their layout's first.
START = np.dtype(
    [
        ("id", "i4"),
        ("party", "i4"),  # the id of its party's first member, which keys the choices that they share
        ("group", "i4"),  # NONE for the locked
        ("side", "f4"),  # those with another are foes
        ("radius", "f4"),
        ("pace_score", "f4"),  # standard deviations above the mean speed, whatever that is
        ("variation", "f4"),  # of its way and pace; 1 as people do
        ("deal", "f4"),  # 0 to 1: picks one of a brain's networks
        ("tick", "i4"),  # steps since the pre-roll began
        ("due", "i4"),  # the tick at which an emitter may let it in, or NONE
        ("turn", "i4"),  # its place in the emitters' queue
        ("column", "i4"),  # in the locked take, or NONE
        ("released", "i4"),  # if it is in that and in a group: the tick from which it is redone
        ("last_visit", "i4"),  # the tick at which it last uses a spot in the take
        ("rejoins", "i4"),  # and from which it goes back to the take
        ("patch", "i4"),
        ("island", "i4"),
        ("spot", "i4"),  # that it holds, or NONE
        ("position", *VECTOR),
        ("elevation", "f4"),
        ("velocity", *VECTOR),  # at first as a share of its pace
        ("heading", "f4"),  # radians anticlockwise from +X, unwrapped
        ("facing", *VECTOR),  # the heading as a unit vector; in a shuffle, the way of the step
        ("leg", "i4"),  # of its own itinerary, or NONE
        ("rests_until", "f4"),
        ("rank", "i4"),  # in its party, whose numbers are consecutive
        ("party_size", "i4"),
        ("pace_share", "f4"),  # of the pace that it would have alone
        ("courteous", "i4"),  # whether it takes turns and makes way
        ("leader", "i4"),  # its number, NONE, or a mover as `staging.stations` numbers them
        ("station", *VECTOR),  # ahead and left of the leader
        ("middle", *VECTOR),  # of its formation, if that holds and so is its leader
        ("middle_patch", "i4"),
        ("span", "f4"),  # from there to the farthest member
    ]
)
# A kit adds the numbers that its parts keep, and their sums, outputs and costs.
AGENT = np.dtype(
    [
        *START.descr,
        # Who it is.
        ("number", "i4"),
        ("world", "i4"),
        ("world_seed", "i4"),  # a copy, which a block of agents reads at once
        ("own_brain", "i4"),  # outside any region
        ("own_pace", "f4"),  # before regions, slopes and turns have changed it
        # Where it is.
        ("presence", "i4"),
        ("in_step", "i4"),  # whether it was alive as this step began
        ("entered", "i4"),  # the tick of each, or NONE
        ("arrived", "i4"),
        ("exited", "i4"),
        ("anchored", "i4"),  # whether something other than its brain and contacts places it
        ("tuck", *VECTOR),  # from its feet to its body, as others see and touch it
        ("spin", "f4"),  # rad/s
        ("last_patch", "i4"),  # before this step; others may read these three
        ("last_position", *VECTOR),
        ("last_velocity", *VECTOR),
        # A copy of what it needs of its patch, since it stays on one for many steps.
        ("copied_patch", "i4"),
        ("copied_way", "i4"),  # the first of the route that was copied, or NONE
        *PATCH.descr[:4],
        *((f"{name}_{k}", *VECTOR) for name in ("wall", "incline", "way") for k in range(3)),
        ("distances", "f4", (3,)),
        ("wall", *VECTOR),  # where it stands
        ("incline", *VECTOR),
        ("section", "i4"),
        ("cell", "i4"),  # of the grid, or NONE
        ("slot", "i4"),  # where it is published
        # What has touched it.
        ("wary", "i4"),  # whether someone is close enough to be touched in this step
        ("squeeze", "f4"),  # summed depth of contacts with agents in this step
        ("struck", "f4"),  # and with movers
        ("wedged", "f4"),  # seconds for which others have held it from the sides alone
        ("shoved_by", "i4"),  # the mover, while it waits to be moved out of the way; else NONE
        ("trapped", "i4"),  # the first tick at which a mover left it no room, or NONE
        ("trapped_by", "i4"),
        ("stalled", "f4"),  # seconds for which a jam has stopped it; NONE if it is not held up
        # Others add the damage that they do to `harm`, as whole numbers, so their order does not matter.
        ("harm", "i4"),
        ("harm_felt", "i4"),  # a copy from before this step's blows, which is safe to read
        ("aim", "i4"),  # the number of the last one that it aimed at, or NONE
        # What each source of orders has for it.
        ("legs_done", "i4"),
        ("regions", "i4", (MAX_REGIONS // 32,)),  # a bit for each region that holds it
        ("region_leg", "i4"),  # or NONE
        ("region_leg_done", "i4"),
        ("planned", "i4"),  # RUNNING, or NONE
        ("planned_mark", *VECTOR),
        ("ordered", "i4"),  # from outside: RUNNING, STOPPING or NONE
        ("ordered_mark", *VECTOR),
        # What they come to.
        ("source", "i4"),
        ("activity", "i4"),
        ("target", "i4"),  # a leg; or NONE, when the target is the mark
        ("first_way", "i4"),  # of the target's route, in `ways`; or NONE
        ("window", "i4"),  # with `row_way`, the route to its spot's row, where that holds; or NONE
        ("row_way", "i4"),
        ("mark", *VECTOR),
        ("patience", "f4"),  # seconds left to reach the mark, before settling where it is
        ("quarry", "i4"),  # the number of the one that it chases, or NONE
        # Its dealings with others.
        ("claim", "i4"),  # the row of `turns` that it holds, or NONE
        ("waits", "i4"),  # and that it waits for
        ("held", "f4"),  # seconds for which it has hardly got on
        ("asked", "i4"),  # for room in this step, as `making_way` packs that; or 0
        ("aside", *VECTOR),  # the way that it was last asked to step
        ("firm", "i4"),  # whether it is in a ring, which opens only for someone who is stuck
        ("relays", "i4"),  # how many more times that may be passed on
        ("aside_s", "f4"),  # seconds until it is done with that
        ("fullness", "f4"),  # the share of its goal's stayers who are there already
        ("throng", "f4"),  # people to the square metre around it
        ("front_way", *VECTOR),  # that its formation faces
        ("marching", "f4"),  # and that one's speed
        ("fold", "f4"),  # of its party: 0 abreast, and 1 in file
        ("awaits", "i4"),  # whether it is waiting for a companion
        ("awaited_s", "f4"),
        ("barred", "i4"),  # or for a closed area to open
        # Its desired velocity.
        ("look", *VECTOR),  # during a shuffle, the way for its body to face; else zero
        ("way", *VECTOR),  # unit vector along the route
        ("pace", "f4"),  # m/s
        ("throttle", "f4"),  # 1 on the way, fading to 0 on its mark
        ("to_target", "f4"),  # metres on foot to the end of this leg
        ("to_go", "f4"),  # and to the end of its orders
        ("turn_room", "f4"),  # metres in which it has to come round to its way; NONE for no need to slow
        # Its brain.
        ("brain", "i4"),
        ("next_brain", "i4"),  # takes over as the step ends
        ("routed", "i4"),  # as in BRAIN, of the next
        ("period", "i4"),
        ("network", "i4"),
        ("thought", "i4"),  # steps until the next decision
    ]
)
# With a locked take, it adds these.
REPLAYER = np.dtype(
    [
        ("replays", "i4"),  # whether it follows the take now
        ("footing", *VECTOR),  # then the point of its `patch` that it would be released on
        ("old_doing", "i4"),  # in the take, a step ago
        ("old_region_leg", "i4"),  # before it could be released
    ]
)
UNSET_AT_FIRST = (
    *("entered", "arrived", "exited", "cell", "shoved_by", "trapped", "stalled", "aim"),
    *("region_leg", "planned", "ordered", "target", "first_way", "quarry", "brain", "copied_patch"),
    *("claim", "waits", "window"),
)

WORLD = np.dtype(
    [
        ("first_start", "i4"),
        ("first_number", "i4"),
        ("agents", "i4"),
        ("first_row", "i4"),  # its records are consecutive, and start a task
        ("cast", "i4"),  # its first row in `roles`, which has one for each brain
        ("seed", "i4"),
        ("key", "i4"),  # the same for all casts on one layout; keys its chances
        ("head_start", "i4"),  # ticks by which movers that repeat are ahead
        ("first_way", "i4"),
        ("first_tick", "i4"),
        ("tick", "i4"),
        ("first_waiting", "i4"),  # its emitters' queue
        ("end_waiting", "i4"),
        ("shoved", "i4"),  # how many a mover has struck in this step
        ("circles", "i4"),  # how many rings and audiences stand
        ("spare", "i4"),  # to a line of the cache, which no two threads then share
    ]
)
ITEM = np.dtype(
    [
        ("position", *VECTOR),
        ("elevation", "f4"),
        ("collected", "i4"),  # how many times
        ("fresh", "i4"),  # whether that happened in the last step
        ("was", "f4", (3,)),  # and where
    ]
)
RUN = np.dtype(
    [
        *((name, "i4") for name in ("row_length", "columns", "rows", "first_spare_cell", "chunk")),
        ("grid_low", *VECTOR),
        ("cells_a_metre", *VECTOR),
        ("cell", "f4"),  # the height of a row of the grid, or 0 when there is no grid
    ]
)

# What agents see of each other, by slot: a table for each number, so that neighbour loops vectorise.
SEEN = ("seen_x", "seen_y", "seen_z", "seen_vx", "seen_vy", "seen_radius", "seen_side")
# What the move changes of that. With two sets, an agent can be published while others still look at it.
MOVED = {name: name.replace("seen", "moved") for name in ("seen_x", "seen_y", "seen_vx", "seen_vy")}

# What changes from step to step, or from one run to the next.
STATE = {
    "run": RUN,
    "worlds": WORLD,
    "starts": START,  # the layouts, end to end
    "roles": packing.ROLE,
    **packing.TABLES,
    "agents": AGENT,  # blocked
    "row_of": INT,  # by number
    "values": FLOAT,  # blocked, row_length for each row of `agents`
    "costs": FLOAT,  # numbers × brains × as in the record, for brains that have handed over
    "totals": FLOAT,  # worlds × (brains × as in the record, then tallies)
    "facts": FLOAT,  # by number
    "items": ITEM,  # worlds × items
    "ways": WAY,  # as `usual_ways`: once, or for each world if they are rerouted
    "held_up": INT,  # worlds × vertices: in shares of a person, now
    "jams": FLOAT,  # the same in people, over the last few seconds
    "jammed": INT,  # by world: the sum of `held_up`
    "turns": TURN,  # worlds × narrows × both ways
    "stayed": INT,  # worlds × goals
    "spans": SPAN,  # worlds × regions
    **spots.STATE,
    "opponents": spots.CLAIM,  # by number, in a melee
    "waiting": INT,  # numbers: the emitters' queues
    "shoving": INT,  # rows: those who are to be moved out of a mover's way
    **dict.fromkeys((*SEEN, *MOVED.values()), FLOAT),
    "sorted": INT,  # by slot: its row
    # The grid.
    "cell_count": INT,
    "cell_start": INT,
    "chunk_start": INT,
    "unsorted": INT,  # by slot: numbers, grouped by cell
    "spare": INT,  # room for reordering
}
