"""A practice layout: a few dozen agents from the streams that pass one footprint."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from crowdforge.ground.areas import Area
from crowdforge.staging.itinerary import END
from crowdforge.staging.placement import ROUND_SPACINGS, Slots, find_slots
from crowdforge.staging.starts import Starts
from crowdforge.training.footprints import STRIDE_M, Footprints

# Streams that pass within this of a layout's focus take part in it.
MEETING_M = 2.5
MOST_STREAMS = 3
# Streams start up to this far short of the focus.
LEAD_M = 3.0
ALONG_WALL_M = 0.45
CLEAR_OF_MOVERS_M = 1.0
# Slots on a square whose side is their least spacing.
PACKING = 0.63


class Situation(NamedTuple):
    focus: int  # a footprint
    time: float
    density: float  # people per m²
    along_wall: bool = False


class Layout(NamedTuple):
    starts: Starts
    launch: float  # the starting speed, as a share of each agent's pace
    tick: int  # the moment of the shot, which matters to timed regions and movers


def build_layout(prints: Footprints, situation: Situation, agents: int, random: Generator) -> Layout:
    stage, spec = prints.stage, prints.stage.scene.spec
    focus, time, density, along_wall = situation
    streams = _streams(prints, focus, random)
    shares = random.multinomial(agents, random.dirichlet(np.full(len(streams), 6)))
    lead = round(random.uniform(0, LEAD_M) / STRIDE_M)
    tick = max(0, round((time + spec.preroll) / spec.step))

    site = Area.around(prints.locations.position[focus], LEAD_M + 1.8 * np.sqrt(agents / density / np.pi))
    slots = find_slots(stage.ground, site, stage.scene.seed)
    free = np.ones(len(slots.key), bool)
    if along_wall:
        free = (prints.wall_distance(slots.locations.position) < ALONG_WALL_M) & (slots.round < 3)
    for track in stage.movers:
        free &= track.distance(slots.locations.position, tick * spec.step - spec.preroll) > CLEAR_OF_MOVERS_M

    chosen, like = [], []  # each agent's slot, and the footprint whose orders it has
    for stream, share in zip(streams, shares, strict=True):
        middle = stream - min(lead, prints.stride[stream])
        near = _nearest_slots(prints, slots, middle, share, agents / density)
        near = near[free[near]]
        picked = near[np.argsort(slots.round[near] + random.uniform(0, 1.5, len(near)))[:share]]
        free[picked] = False
        chosen += picked.tolist()
        like += [middle] * len(picked)
    if chosen:
        locations = slots.locations.take(np.array(chosen))
    else:
        locations, like = prints.locations.take(np.array([focus])), [focus]

    ids = random.choice(2**31, len(like), replace=False)
    starts = Starts.at_once(stage, ids, prints.group[like], locations, prints.leg[like])
    askew = random.normal(0, 0.5 if along_wall else 0.15, len(ids))
    # Most set off at a walk, as they would arrive in the shot; some from standing, as when it opens.
    launch = random.uniform(0, 0.8) / max(density, 1)
    return Layout(starts._replace(heading=starts.heading + askew), launch, tick)


def _streams(prints: Footprints, focus: int, random: Generator) -> list[int]:
    """The focus, and a footprint near it for each of a few other groups."""
    islands, near = prints.stage.ground.islands, prints.around(focus, MEETING_M)
    near = near[islands[prints.locations.patch[near]] == islands[prints.locations.patch[focus]]]
    streams = [focus]
    for _ in range(MOST_STREAMS - 1):
        if len(near := near[prints.group[near] != prints.group[streams[-1]]]):
            streams.append(random.choice(near))
    return streams


def _nearest_slots(prints: Footprints, slots: Slots, middle: int, least: int, floor_m2: float) -> NDArray:
    """The slots on that much floor around a footprint."""
    ground, location = prints.stage.ground, prints.locations.take(slice(middle, middle + 1))
    apart = np.linalg.norm(slots.locations.position - location.position, axis=1)
    usable = ground.islands[slots.locations.patch] == ground.islands[location.patch]
    if (leg := prints.leg[middle]) != END:
        # A slot behind a wall is near as the crow flies, but not along the route.
        route = prints.stage.orders.goal_of(leg).route
        left = route.left(ground, slots.locations.take(usable))
        apart[usable] = np.maximum(apart[usable], abs(left - route.left(ground, location)))
        usable[usable] = left > 0
    count = round(floor_m2 * PACKING / (ROUND_SPACINGS[-1] * ground.clearance) ** 2)
    return np.flatnonzero(usable)[np.argsort(apart[usable])][: max(least, count)]
