"""From an agent's travel to its gait: a blend of clips by speed, and a phase by distance walked."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.chance import uniform
from crowdforge.motion.blend_space import ON_THE_SPOT, SLOWEST, STILL, BlendSpace
from crowdforge.motion.cast import Cast
from crowdforge.motion.cues import Cues
from crowdforge.motion.plays import Plays
from crowdforge.motion.schedule import BODY, UPPER
from crowdforge.motion.seats import Seats
from crowdforge.motion.sidestepping import sidling
from crowdforge.motion.travel import STEPPING_M_S, Travel, afoot, smoothing_frames, travel_of
from crowdforge.trace import Frames, Trace

# Slower than this backward is noise in a turn on the spot, which must not reverse the steps.
BACKING_M_S = 0.03
# Below the slowest gait, cadence falls with this power of speed, and shorter steps do the rest.
SHUFFLE_POWER = 0.25
# On stairs a step is about one tread long, and between these speeds it comes to be two.
TREAD_M, TWO_AT_A_TIME_M_S = 0.29, (1.05, 1.25)
# Idle clips play up to this much faster or slower, so that two agents never sway together for long.
IDLE_TEMPO_SPREAD = 0.15
BLOCK_AGENT_FRAMES = 400_000

# From a run of frames to the agents who are wanted in it, as indices along n. A longer run has no fewer.
Choice = Callable[[range], NDArray]


class Walked(NamedTuple):
    """A run of frames of some agents."""

    frames: Frames
    effort: NDArray  # as in `Travel`
    level: NDArray
    side: NDArray
    cycles: NDArray  # since the trace began


def cue_blocks(
    trace: Trace, agents: NDArray, cast: Cast, plays: Plays, seats: Seats, choose: Choice, indices: range
) -> Iterator[tuple[range, NDArray, Frames, Cues]]:
    """Runs of the frames in `indices`, each with its chosen among `agents`, who are places along N.

    Phase sums all the way walked, so this always starts at an agent's entrance. Any range therefore gets the
    very numbers that the whole shot does.
    """
    header, everyone = trace.header, choose(indices)
    ids, seed = header.agents.id[agents], header.agents.seed[agents]
    idle, idle_cycle = np.empty(len(ids), int), np.empty(len(ids))
    for role, who in cast.by_role(np.arange(len(ids))):
        idle[who] = uniform(seed[who], "idle clip", ids[who]) * len(role.blend_space.idles)
        idle_cycle[who] = np.array([clip.cycle for clip in role.blend_space.idles])[idle[who]]
    idle_rate = (1 + IDLE_TEMPO_SPREAD * (2 * uniform(seed, "idle tempo", ids) - 1)) / idle_cycle
    idle_phase = uniform(seed, "idle phase", ids)

    # An agent has its own phase at the first frame of its take, however many frames come before that.
    zero, phase = header.agents.first_frame[agents] - header.start_frame, uniform(seed, "gait phase", ids)

    def due(run: range) -> NDArray:
        return everyone[(zero[everyone] >= run.start) & (zero[everyone] < run.stop)]

    for run, chosen, walked in _walk(trace, agents, cast, everyone, due, range(zero.max(initial=0) + 1)):
        phase[chosen] -= walked.cycles[zero[chosen] - run.start, np.arange(len(chosen))]

    for run, chosen, (frames, effort, level, side, cycles) in _walk(
        trace, agents, cast, everyone, choose, indices
    ):
        seconds = (np.array(run)[:, None] - zero[chosen]) / header.fps
        weights = np.zeros((len(cast.clip_names), *level.shape), np.float32)
        for role, who in cast.by_role(chosen):
            for name, weight in _weights(role.blend_space, level[:, who], effort[:, who], idle[chosen[who]]):
                weights[cast.clip_names.index(name)][:, who] = weight
        body = plays.at(run, chosen, BODY)
        cues = Cues(
            level,
            phase[chosen] + cycles,
            np.broadcast_to(idle[chosen], level.shape),
            idle_phase[chosen] + seconds * idle_rate[chosen],
            np.moveaxis(weights, 0, -1),
            side,
            seats.shifts(cast, chosen, frames, body),
            *body,
            *plays.at(run, chosen, UPPER),
        )
        yield run, chosen, frames, cues


def _walk(
    trace: Trace, agents: NDArray, cast: Cast, everyone: NDArray, choose: Choice, indices: range
) -> Iterator[tuple[range, NDArray, Walked]]:
    """Runs of the frames in `indices`. Only the chosen, and those who may be stepping, are worked out."""
    header = trace.header
    margin = smoothing_frames(header.fps)
    context = 3 * margin + 1  # `travel_of` filters three times
    length = max(context, BLOCK_AGENT_FRAMES // max(1, len(header.agents.id)))
    stepping = trace.presence.take(agents[everyone]).widened(margin)
    so_far = np.zeros(len(agents))
    for first in range(0, indices.stop, length):
        run, read_from = range(first, min(first + length, indices.stop)), max(0, first - context)
        wanted = range(max(first, indices.start), run.stop)
        chosen = choose(wanted) if wanted else everyone[:0]
        worked = np.append(chosen, np.setdiff1d(everyone[stepping.during(run)], chosen, assume_unique=True))
        if not (wanted or len(worked)):
            continue
        around = trace.frames(read_from, run.stop + context, agents[worked])
        own_fps = header.fps * np.sqrt(cast.scale[worked])  # frames in a second of the clips' time
        block = slice(first - read_from, run.stop - read_from)
        travel = travel_of(
            around.position, around.heading, afoot(header, around), cast.scale[worked], header.fps
        )
        travel = Travel(*(part[block] for part in travel))
        level, side, advance = np.empty((3, *travel.step.shape))
        for role, who in cast.by_role(worked):
            own = Travel(*(part[:, who] for part in travel))
            level[:, who], side[:, who], advance[:, who] = _gait(
                role.blend_space, own, own_fps[who], cast.scale[worked][who]
            )
        cycles = so_far[worked] + np.cumsum(advance, axis=0)
        so_far[worked] = cycles[-1]
        if wanted:
            cut = np.s_[wanted.start - first :, : len(chosen)]
            frames = Frames(*(part[block][cut] for part in around))
            yield wanted, chosen, Walked(frames, travel.effort[cut], level[cut], side[cut], cycles[cut])


def _gait(blend_space: BlendSpace, travel: Travel, fps: NDArray, scale: NDArray) -> tuple[NDArray, ...]:
    """The level, the sidestep, and the cycles since the frame before."""
    slowest = blend_space.gaits[0]
    stepping = np.interp(travel.effort, STEPPING_M_S, (0, 1))
    shuffle_cadence = np.clip(travel.effort / slowest.speed, 1e-9, 1) ** SHUFFLE_POWER / slowest.cycle
    side, shuffle_cadence = sidling(blend_space.skeleton, travel, shuffle_cadence)
    direction = np.where((travel.forward < -BACKING_M_S) & (side == 0), -1.0, 1.0)
    speed = np.maximum(travel.forward * direction, 0)

    shuffling = speed < slowest.speed
    climb = np.where(
        shuffling,
        speed / (shuffle_cadence * slowest.stride),
        blend_space.level(speed) - ON_THE_SPOT,
    )
    level = travel.alert * STILL + stepping * (ON_THE_SPOT - STILL + climb)
    if on_stairs := blend_space.skeleton.legs and (stairs := travel.stairs).any():
        treads = np.interp(speed, TWO_AT_A_TIME_M_S, (1, 2))
        level -= stairs * np.maximum(level - blend_space.level_for(2 * TREAD_M * treads / scale), 0)
    stride = blend_space.stride(level)

    cadence = np.where(shuffling, shuffle_cadence, speed / np.maximum(stride, 1e-9))
    if on_stairs:
        cadence = np.where(
            (stairs > 0) & (stepping == 1), np.maximum(cadence, speed / np.maximum(stride, 1e-9)), cadence
        )
    # What smoothing left out keeps the feet gripping, but very short steps would flutter with it.
    remainder = (travel.step - travel.forward / fps) / np.maximum(stride, slowest.stride / 2)
    return level, side * stepping * shuffling, stepping * (direction * cadence / fps + remainder)


def _weights(
    blend_space: BlendSpace, level: NDArray, effort: NDArray, idle: NDArray
) -> Iterator[tuple[str, NDArray]]:
    """The level in terms of the actor's own clips, for rigs that blend them by themselves."""
    moving = np.ones(level.shape)
    if blend_space.standing:
        moving = np.where(level < SLOWEST, np.minimum(effort / blend_space.gaits[0].speed, 1), 1) * (
            level > STILL
        )
    gait = np.maximum(level, SLOWEST) - SLOWEST
    for number, clip in enumerate(blend_space.standing):
        yield clip.name, (1 - moving) * (idle == number)
    for number, clip in enumerate(blend_space.gaits):
        yield clip.name, moving * np.maximum(1 - np.abs(gait - number), 0)
