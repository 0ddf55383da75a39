"""Habits that can score well, and that nobody wants: walking backwards, spinning and standing still."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.engine.objectives.walking import Facing, Pace, Turning
from crowdforge.engine.senses.own import Gate, Route, Target
from crowdforge.engine.wiring import Wiring
from crowdforge.training.playback import Samples

# Above this share, a habit is warned of.
MOSTLY = 0.5
# Slower than this share of the pace that it wants, an agent is still. Walking backwards reaches 0.3.
STILL_PACE = 0.1
# One who moves for less than this share of the time that it wants to is only jostled, whichever way it faces.
LEAST_MOVING = 0.15
# A turn tighter than this many of the body's radii can be a spin: about 2 m for a person. Others are bends.
SPIN_RADII = 10.0
# One who waits for a gap walks sooner or later. One who is still for this share of its time is not waiting.
IDLE = 0.8


class Habits(NamedTuple):
    """Shares, from 0 to 1."""

    backwards: float  # of the agents who want to move
    spinning: float  # of all the time
    standing: float  # of the agents with somewhere to go, and nobody in their way


def moving(samples: Samples) -> NDArray:
    """Samples × agents, as are the next two. One who is only pushed about on its mark does not count."""
    speed = np.linalg.norm(samples.velocity, axis=2)
    return samples.own & (samples.pace > 0) & (speed > STILL_PACE * samples.pace)


def backwards(samples: Samples) -> NDArray:
    facing = np.dstack([np.cos(samples.heading), np.sin(samples.heading)])
    return moving(samples) & ((facing * samples.velocity).sum(axis=2) < 0)


def spinning(samples: Samples) -> NDArray:
    """In a tight turn that goes on to one side for a full circle. Turning round takes only half of one."""
    turn = np.diff(samples.heading, axis=0, prepend=samples.heading[:1])
    way = np.linalg.norm(np.diff(samples.position, axis=0, prepend=samples.position[:1]), axis=2)
    side = np.sign(turn) * samples.own * (way < SPIN_RADII * samples.radius * abs(turn))
    # Number each agent's stretches of turning to one side, and add up each.
    begins = np.diff(side, axis=0, prepend=np.full_like(side[:1], 2)) != 0
    stretch = begins.T.cumsum()
    angles = np.bincount(stretch, (turn * side).T.ravel())
    return (angles[stretch] >= math.tau).reshape(side.T.shape).T


def backing(samples: Samples) -> tuple[NDArray, NDArray]:
    """By agent: whether it covers most of its way backwards, and whether it wants to move at all.

    By distance, since people who talk or make room shuffle back for a long time and get nowhere.
    """
    speed, moves = np.linalg.norm(samples.velocity, axis=2), moving(samples)
    wishes = (samples.own & (samples.pace > 0)).sum(axis=0)
    is_mostly = (speed * backwards(samples)).sum(axis=0) > MOSTLY * (speed * moves).sum(axis=0)
    return is_mostly & (moves.sum(axis=0) > LEAST_MOVING * wishes), wishes > 0


def idle(samples: Samples) -> tuple[NDArray, NDArray]:
    """By agent: whether it stands though it is free to go, and whether it is free to go at all.

    One who reaches a stop in the end was waiting on purpose, and one who mostly queues is not free.
    """
    free = samples.bound & ~samples.queues
    is_free = free.sum(axis=0) > MOSTLY * samples.bound.sum(axis=0)
    is_still = (free & ~moving(samples)).sum(axis=0) > IDLE * free.sum(axis=0)
    return is_free & is_still & (samples.stops_reached[-1] == samples.stops_reached[0]), is_free


def habits_of(episodes: Sequence[Samples]) -> Habits:
    counts = [
        [mask.sum() for mask in (*backing(each), spinning(each), each.own, *idle(each))] for each in episodes
    ]
    back, walkers, spins, time, stand, free = np.sum(counts, axis=0).tolist()
    return Habits(back / max(walkers, 1), spins / max(time, 1), stand / max(free, 1))


def habit_warnings(name: str, wiring: Wiring, episodes: Sequence[Samples]) -> list[str]:
    """Each says how to mend the recipe, going by what it has already."""
    habits, warnings = habits_of(episodes), []
    has_goal = any(each.bound.any() for each in episodes)
    senses = [type(sense) for _, sense in wiring.senses]
    is_lost = has_goal and not {Route, Target, Gate} & set(senses)

    def advice(objective: str, kind: type) -> str:
        has_it = any(isinstance(part, kind) for _, part, _ in wiring.objectives)
        mend = (
            f'Give the objective "{objective}" more weight' if has_it else f'Add the objective "{objective}"'
        )
        if is_lost:
            return f'{mend}, or add the sense "route", which tells it the way.'
        return f"{mend}, or train for more generations."

    if habits.backwards > MOSTLY:
        fault = f"walks backwards: {habits.backwards:.0%} of its agents cover most of their way like that"
        warnings.append(f'"{name}" {fault}. {advice("facing", Facing)}')
    if habits.spinning > MOSTLY:
        fault = f"spins or walks in small circles for {habits.spinning:.0%} of the time"
        warnings.append(f'"{name}" {fault}. {advice("turning", Turning)}')
    elif habits.standing > MOSTLY:
        fault = f"stands still: {habits.standing:.0%} of its agents with a goal and a clear way hardly move"
        warnings.append(f'"{name}" {fault}. {advice("pace", Pace)}')
    return warnings
