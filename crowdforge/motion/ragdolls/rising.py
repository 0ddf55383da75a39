"""What follows a tumble: getting up, or easing into the pose that an artist gave the dead."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from crowdforge.characters.action import Action
from crowdforge.characters.quaternions import Z, about, dot, inverse, mix, multiply, rotate
from crowdforge.characters.ragdoll import FOREARMS, PELVIS, UPPER_ARMS, Ragdoll, ragdoll_of
from crowdforge.motion.cast import Cast
from crowdforge.motion.plays import Limp
from crowdforge.motion.ragdolls.falls import TICKS_PER_S, Falls, Rows, Runs
from crowdforge.motion.spells import LONG
from crowdforge.motion.treads import Treads
from crowdforge.trace.extended import ExtendedTrace

# As shares of getting up: by when the limbs are the clip's, and between when the body turns and shifts to
# where the trace has it, which is while it is on its knees or squats.
GATHERED, TURNING = 0.3, (0.25, 0.92)
SETTLING_S = 0.6
# A rising body is lifted until no ball is further than this share of its radius into the ground.
SINKING, GROUND_REACH_M = 0.4, 0.5
# An arm that swings under it may go in this much further, which shows less than a body that hovers.
ARM_SINKING_M = 0.1


def with_sequels(falls: Falls, limps: Sequence[Limp], cast: Cast, trace: ExtendedTrace) -> Falls:
    """`limps` go with its runs."""
    header, runs = trace.header, Runs(*map(np.copy, falls.runs))
    surfaces = lru_cache(lambda: (Treads(header.set.scenery), Treads(header.set.floor)))
    index = np.rint(np.array([[limp.risen for limp in limps]]).clip(max=LONG) * header.fps).astype(int)
    stands = trace.sampled((index + header.handles).clip(0, trace.presence.stop[runs.agent] - 1), runs.agent)
    added, rows, count = list[Runs](), [falls.rows], len(falls.owner)
    for fall, limp in enumerate(limps):
        role, scale, rises = cast.role_of(limp.column), cast.scale[limp.column], limp.risen < LONG / 2
        numbers = role.takes["get_up"] if rises else [cast.repertoire(limp.column)["dead"]]
        actions, run = [role.actor.actions[number] for number in numbers], runs.take(np.array([fall]))
        if actions[0].limp or (not rises and limp.stop < LONG / 2):
            continue
        start = limp.stop if rises else run.origin[0] + run.length[0] / TICKS_PER_S
        ticks = max(1, round(((limp.risen - start) if rises else SETTLING_S) * TICKS_PER_S))
        lies = falls.rows.take(
            run.first + np.clip(np.rint((start - run.origin) * TICKS_PER_S), 0, run.length - 1).astype(int)
        )
        ragdoll, progress = ragdoll_of(role.actor), np.linspace(0, 1, ticks + 1)
        position, heading = (
            (stands.position[0, fall], stands.heading[0, fall]) if rises else (run.anchor[0], None)
        )
        hips, turns = _eased(ragdoll, actions, lies, scale, position, heading, ticks)
        centres = hips[:, None] + scale * ragdoll.ball_centres(0 * hips, turns)
        in_arm = np.isin(ragdoll.balls.body, UPPER_ARMS + FOREARMS)
        clearance = (1 - SINKING) * scale * ragdoll.balls.radius - ARM_SINKING_M * in_arm
        hips[:, 2] += _lift(surfaces(), centres, clearance) * _ramp(progress, 0, 0.1)
        rows.append(Rows(hips, turns, *(part.repeat(ticks + 1, axis=0) for part in lies[2:])))
        begun = start < run.start[0]
        own = {
            "start": max(start, run.start[0]),
            "stop": limp.until,
            "origin": start,
            "first": count,
            "length": ticks + 1,
        }
        own |= {
            "fades": (begun, rises and limp.until >= limp.risen),
            "settled": LONG if rises else run.settled[0],
        }
        added.append(run._replace(**{name: np.array([value]) for name, value in own.items()}))
        runs.stop[fall], runs.fades[fall, 1], count = start, False, count + ticks + 1
    owner = np.concatenate([falls.owner, *(run.agent.repeat(run.length) for run in added)])
    return replace(
        falls,
        runs=Runs(*map(np.concatenate, zip(runs, *added, strict=True))),
        rows=Rows(*(np.concatenate(parts, dtype="f4") for parts in zip(*rows, strict=True))),
        owner=owner,
    )


@lru_cache(maxsize=256)
def _read(ragdoll: Ragdoll, action: Action, ticks: int) -> tuple[NDArray, NDArray]:
    return ragdoll.read(action.sample(np.linspace(0, 1, ticks + 1)))


def _eased(
    ragdoll: Ragdoll,
    actions: Sequence[Action],
    lies: Rows,
    scale: float,
    position: NDArray,
    heading: float | None,
    ticks: int,
) -> tuple[NDArray, NDArray]:
    """Into whichever action starts most as the body lies. With a heading, it ends at `position`."""
    pelvis, progress = lies.turns[0, PELVIS], np.linspace(0, 1, ticks + 1)
    clips = [_read(ragdoll, action, ticks) for action in actions]
    # These two numbers are the turn about the vertical that brings a clip's pelvis nearest to the body's.
    apart = [multiply(pelvis, inverse(turns[0, PELVIS]))[2:] for _, turns in clips]
    best = int(np.argmax([dot(each, each) for each in apart]))
    (hips, turns), yaw = clips[best], np.full(ticks + 1, 2 * np.arctan2(*apart[best]))
    turning = _ramp(progress, *TURNING) * (heading is not None)
    yaw += turning * (((heading or 0) - yaw + np.pi) % (2 * np.pi) - np.pi)
    path = rotate(about(Z, yaw), scale * hips)
    shift = (lies.hips[0] - path[0] - position) * (1, 1, 0)
    path += position + shift * (1 - turning[:, None])
    turns, gathered = turns.copy(), _ramp(progress, 0, 1 if heading is None else GATHERED)
    turns[:, PELVIS] = multiply(about(Z, yaw), turns[:, PELVIS])
    path[:, 2] += (lies.hips[0, 2] - path[0, 2]) * (1 - _ramp(progress, 0, 1 if heading is None else 0.6))
    return path, mix(lies.turns, turns, gathered[:, None])


def _lift(surfaces: Sequence[Treads], centres: NDArray, clearance: NDArray) -> NDArray:
    """T: what keeps T × S balls so far above the ground."""
    gap = (
        surfaces[0].gap(centres, GROUND_REACH_M) if surfaces[0].any() else np.full(centres.shape[:2], np.nan)
    )
    gap[np.isnan(gap)] = surfaces[1].gap(centres[np.isnan(gap)], GROUND_REACH_M)
    lift = np.nan_to_num(gap + clearance, nan=0).max(axis=1).clip(0)
    return uniform_filter1d(maximum_filter1d(lift, 5), 5)


def _ramp(value: NDArray, start: float, stop: float) -> NDArray:
    share = np.clip((value - start) / (stop - start), 0, 1)
    return share**2 * (3 - 2 * share)
