"""Who falls as a ragdoll, and from what pose and with what momentum. K counts falls.

It is worked out for the whole trace, so no range of frames or choice of agents changes it. Nor does an edit
change anyone else: those whom edits touch fall afterwards, among the rest.
"""

from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from crowdforge.chance import uniform
from crowdforge.characters.mannequin.bones import HEIGHT_M
from crowdforge.characters.quaternions import (
    IDENTITY,
    Z,
    about,
    continuous,
    inverse,
    length,
    mix,
    multiply,
    rotate,
)
from crowdforge.characters.ragdoll import BODIES, FEET, FOREARMS, PELVIS, ragdoll_of, relative
from crowdforge.characters.skeleton import Pose
from crowdforge.motion import tumbling
from crowdforge.motion.calls import Call, from_events, from_state
from crowdforge.motion.cast import Cast, deal
from crowdforge.motion.cueing import cue_blocks
from crowdforge.motion.cues import Cues
from crowdforge.motion.falls import TICKS_PER_S, Falls, Rows, Runs
from crowdforge.motion.momentum import Momentum, momentum_of
from crowdforge.motion.plays import Plays
from crowdforge.motion.rising import with_sequels
from crowdforge.motion.seats import Seats
from crowdforge.motion.spells import LONG, spells_of
from crowdforge.motion.tumbling import PROP_BALLS, SPRAWL, Felled, Tumbled, padded
from crowdforge.trace import Trace
from crowdforge.trace.edited import EditedTrace
from crowdforge.trace.extended import ExtendedTrace

# One who is already down fell this long before.
EARLIER_S = 20.0
# A push carries the hips, and this share of it the feet, so the body topples; but by no more than this.
FEET_SHARE, MOST_TOPPLING_M_S = 0.15, 2.2
FASTEST_LIMB_M_S, FASTEST_SPIN_RAD_S = 4.0, 10.0
FEET_RELAX_S = 0.3


class _Outset(NamedTuple):
    """K of each: what the kernel does not record."""

    extremities: NDArray  # the turns of the hands and feet
    hips: NDArray  # from the pelvis's middle
    grips: NDArray  # K × 2 × 3, from each prop's middle


class _Known(NamedTuple):
    inputs: tuple
    falls: Falls
    tumbled: Tumbled | None = None
    agent: NDArray = np.zeros(0, int)  # K, index along N


# For traces without edits, and with.
_known: tuple[WeakKeyDictionary[Trace, _Known], ...] = (WeakKeyDictionary(), WeakKeyDictionary())


def falls_of(trace: Trace, cast: Cast, calls: Sequence[Call]) -> Falls:
    """`cast` may be of any agents: those who fall are dealt again."""
    plain, changes = trace.unedited, trace.changes if isinstance(trace, EditedTrace) else {}
    if not (usual := _known[0].get(plain)) or usual.inputs != (cast.troupe,):
        agents = _candidates(plain, cast, ())
        nobody = _Known((cast.troupe,), Falls.none())
        usual = _known[0][plain] = (
            _with_falls(nobody, plain, agents, deal(plain, agents, cast.troupe), ())
            if len(agents)
            else nobody
        )
    if not (edited := [*changes, *cast.recast, *(call.agent for call in calls)]):
        return usual.falls
    inputs = cast.troupe, cast.recast, tuple(calls)
    if not (found := _known[1].get(trace)) or found.inputs != inputs:
        kept, runs, earlier = ~np.isin(usual.agent, edited), usual.falls.runs, usual.tumbled
        if earlier:
            earlier = Tumbled(
                earlier.felled.take(kept), earlier.first[kept], earlier.count[kept], earlier.rows
            )
        others = Falls(runs.take(~np.isin(runs.agent, edited)), usual.falls.rows, usual.falls.owner)
        found = _Known(inputs, others, earlier)
        if len(agents := np.intersect1d(_candidates(trace, cast, calls), edited)):
            found = _with_falls(found, trace, agents, deal(trace, agents, cast.troupe, cast.recast), calls)
        _known[1][trace] = found
    return found.falls


def _candidates(trace: Trace, cast: Cast, edits: Sequence[Call]) -> NDArray:
    """Places along N of all who are asked for a fall, or for what may lead to one."""
    actions = (each for actors in cast.troupe.characters.values() for each in actors[0].actions)
    names, header = (
        {"fall", "dead", *(each.name for each in actions if each.then)},
        ExtendedTrace(trace).header,
    )
    calls = [*edits, *from_events(trace, cast, names)]
    for state in header.states:
        if any(own.states.get(state) in names for own in cast.triggers):
            calls += from_state(header, spells_of(trace), cast, state)
    return np.unique(
        np.array([call.agent for call in calls if call.action in names and call.agent >= 0], int)
    )


def _with_falls(known: _Known, trace: Trace, agents: NDArray, cast: Cast, calls: Sequence[Call]) -> _Known:
    plays, extended = Plays(trace, agents, cast, calls), ExtendedTrace(trace)
    header, presence = extended.header, extended.presence.take(agents)
    last = (presence.stop - 1 - header.handles) / header.fps
    limps = [each for each in plays.limp if each.start < last[each.column] and presence.stop[each.column]]
    if not limps:
        return known
    column, start, stop = (np.array(each) for each in list(zip(*limps, strict=True))[:3])
    index = np.floor(np.round(start * header.fps, 6)).astype(int) + header.handles
    is_down = (index < presence.first[column]) | [each.lies for each in limps]
    index = np.maximum(index, presence.first[column])
    origin = (index - header.handles) / header.fps - EARLIER_S * is_down
    order = np.lexsort((header.agents.id[agents[column]], origin))
    limps, (column, start, stop, index, origin) = (
        [limps[k] for k in order],
        (each[order] for each in (column, start, stop, index, origin)),
    )
    momentum = momentum_of(extended, agents[column], index, stop)
    cues = _cues(
        extended,
        agents,
        cast,
        plays,
        column,
        np.array([np.maximum(index - 1, presence.first[column]), index]),
    )
    drops = (stop > LONG / 2) & (cast.held[column] >= 0).any(axis=1)
    draws = uniform(
        header.agents.seed[agents[column], None],
        "relaxing",
        header.agents.id[agents[column], None],
        np.arange(3 * BODIES),
    )

    found, places = [], []
    for _, who in cast.by_role(column):
        places.append(own := np.arange(len(column))[who])
        times = np.column_stack([origin[own], stop[own]])
        felled, outset = _felled(
            cast, column[own], cues.of(own), momentum.take(own), times, drops[own], draws[own], header.fps
        )
        found.append((*felled, *outset))
    tables = [np.concatenate(each)[np.argsort(np.concatenate(places))] for each in zip(*found, strict=True)]
    felled, outset = Felled(*tables[: len(Felled._fields)]), _Outset(*tables[len(Felled._fields) :])
    tumbled = tumbling.tumbled(felled, header.set, known.tumbled)

    before = known.falls
    first = len(before.owner) + tumbled.count.cumsum() - tumbled.count
    fades = np.column_stack([np.ones(len(column), bool), stop < LONG / 2])
    runs = Runs(
        agents[column],
        start,
        stop,
        origin,
        first,
        tumbled.count,
        fades,
        drops,
        momentum.settled,
        momentum.rest,
    )
    rows = Rows(
        *(np.concatenate(pair, dtype="f4") for pair in zip(before.rows, _rows(tumbled, outset), strict=True))
    )
    own = with_sequels(
        Falls(runs, rows, np.append(before.owner, runs.agent.repeat(runs.count))), limps, cast, extended
    )
    runs = Runs(*map(np.concatenate, zip(before.runs, own.runs, strict=True)))
    return _Known(known.inputs, Falls(runs, own.rows, own.owner), tumbled, agents[column])


def _cues(trace: Trace, agents: NDArray, cast: Cast, plays: Plays, column: NDArray, index: NDArray) -> Cues:
    """2 × K: for these indices along n, in these frames."""

    def due(run: range) -> NDArray:
        return np.unique(column[((index >= run.start) & (index < run.stop)).any(axis=0)])

    found: list[NDArray] = []
    for run, chosen, _, cues in cue_blocks(
        trace, agents, cast, plays, Seats(trace.header), due, range(index.min(), index.max() + 1)
    ):
        found = found or [np.zeros((*index.shape, *part.shape[2:]), part.dtype) for part in cues]
        row, fall = np.nonzero((index >= run.start) & (index < run.stop))
        for whole, part in zip(found, cues, strict=True):
            whole[row, fall] = part[index[row, fall] - run.start, np.searchsorted(chosen, column[fall])]
    return Cues(*found)


def _felled(
    cast: Cast,
    column: NDArray,
    cues: Cues,
    momentum: Momentum,
    times: NDArray,
    drops: NDArray,
    draws: NDArray,
    fps: float,
) -> tuple[Felled, _Outset]:
    """For falls of one role. `times` are when each starts and ends."""
    role, scale, count = cast.role_of(column[0]), cast.scale[column], len(column)
    ragdoll, height = ragdoll_of(role.actor), role.actor.character.height * scale
    pose = role.steady_poses(Cues(*(part.reshape(2 * count, *part.shape[2:]) for part in cues)))
    hips, turns = ragdoll.read(pose)
    at, turned = ragdoll.bodies(hips, turns)
    at, turned = (
        np.pad(at, [(0, 0), (0, 2), (0, 0)]),
        np.concatenate([turned, np.tile(IDENTITY, (2 * count, 2, 1))], 1),
    )
    corners = np.zeros((count, 2, PROP_BALLS, 3))
    for hand, grip in enumerate(role.grips):
        for row in np.flatnonzero(cast.held[column, hand] >= 0):
            corners[row, hand] = grip.scale * tumbling.corners_of(
                cast.props[cast.held[column[row], hand]].model
            )
        fist, turned[:, BODIES + hand] = grip.placed(role.skeleton, pose)
        at[:, BODIES + hand] = fist + rotate(
            turned[:, BODIES + hand], np.tile(corners[:, hand].mean(axis=1), (2, 1))
        )
    corners *= scale[:, None, None, None]
    middles, facing = corners.mean(axis=2), about(Z, momentum.heading)[:, None]
    at = rotate(facing, at.reshape(2, count, -1, 3) * scale[:, None, None])
    turned = continuous(multiply(facing, turned.reshape(2, count, -1, 4)))
    own = _at_most((at[1] - at[0]) * fps, FASTEST_LIMB_M_S)
    spin = _at_most(2 * fps * multiply(turned[1], inverse(turned[0]))[..., :3], FASTEST_SPIN_RAD_S)
    at, turned = at[1], turned[1]

    toppling = (1 - FEET_SHARE) * _at_most(momentum.velocity * (1, 1, 0), MOST_TOPPLING_M_S)[:, None]
    middle = 0.55 * height[:, None, None]
    velocity = own + momentum.velocity[:, None] + toppling * (at[..., 2:] / middle - 1)
    spin = spin + np.cross(Z, toppling) / middle + momentum.twist[:, None, None] * Z
    at, size = at + (momentum.position - momentum.rest)[:, None], height / HEIGHT_M
    starts = np.stack([padded(at), turned, padded(velocity), padded(spin), tumbling.masses(size)], axis=2)
    flesh = padded(ragdoll.local(*ragdoll.balls[:2]), ragdoll.balls.radius) * scale[:, None, None]
    held = [
        tumbling.prop_balls(
            corners[:, hand] - middles[:, hand, None],
            Pose(at, turned).take(np.s_[:, BODIES + hand]),
            Pose(at, turned),
            hand,
            drops,
        )
        for hand in range(len(FOREARMS))
    ]
    balls, owners = (
        np.concatenate(each, axis=1)
        for each in zip((flesh, np.tile(ragdoll.balls.body, (count, 1))), *held, strict=True)
    )
    goal = np.column_stack([momentum.goal[:, :2] - momentum.rest[:, :2], momentum.seconds, times[:, 1]])
    ends = (
        np.sort([momentum.position, momentum.goal], axis=0)
        + np.multiply.outer([-SPRAWL, SPRAWL], height)[..., None]
    )
    joints = tumbling.jointed(ragdoll, turns[count:], scale, size, draws.reshape(count, BODIES, 3))
    falls = np.stack([padded(momentum.rest, times[:, 0]), goal], axis=1)
    outset = _Outset(turns[count:, BODIES:], joints[:, PELVIS, 0, :3], -middles)
    return Felled(falls, starts, joints, balls, owners, ends.swapaxes(0, 1)), outset


def _rows(tumbled: Tumbled, outset: _Outset) -> Rows:
    fall = np.repeat(np.arange(len(tumbled.count)), tumbled.count)
    tick = np.arange(len(fall)) - (tumbled.count.cumsum() - tumbled.count)[fall]
    recorded = tumbled.rows[tumbled.first[fall] + tick]
    at, turned = recorded[:, :, 0, :3] + tumbled.felled.falls[fall, :1, :3], recorded[:, :, 1]
    turned = turned / length(turned)[..., None]
    turns = np.concatenate([relative(turned[:, :BODIES]), outset.extremities[fall]], axis=1)
    turns[:, FEET] = mix(turns[:, FEET], IDENTITY, (tick[:, None] / (FEET_RELAX_S * TICKS_PER_S)).clip(max=1))
    props = at[:, BODIES:] + rotate(turned[:, BODIES:], outset.grips[fall])
    return Rows(
        at[:, PELVIS] + rotate(turned[:, PELVIS], outset.hips[fall]), turns, props, turned[:, BODIES:]
    )


def _at_most(vectors: NDArray, longest: float) -> NDArray:
    return vectors * (longest / np.maximum(length(vectors), longest))[..., None]
