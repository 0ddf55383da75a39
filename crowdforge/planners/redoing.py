"""Who in a locked take is simulated again, from where, and for how long."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.engine.tables import NEVER
from crowdforge.ground.surface import Locations
from crowdforge.scene.identity import first_id
from crowdforge.staging.stage import Stage
from crowdforge.trace import Agents, Frames

# Runs of the take's frames, each with its frames' times in this shot.
Blocks = Callable[[], Iterator[tuple[NDArray, Frames]]]


class Redone(NamedTuple):
    agents: NDArray  # places along the take's N
    released: NDArray  # the tick from which each may be simulated
    rejoins: NDArray  # and from which it goes back to the take
    start: Locations  # on the ground, at about the first
    heading: NDArray


def scene_ids(stage: Stage) -> NDArray:
    return np.concatenate([first_id(name) + np.arange(home.count) for name, home in stage.homes.items()])


def find_redone(stage: Stage, old: Agents, blocks: Blocks) -> Redone:
    """Those who are in the area during the span, each from when it first is; and their companions."""
    scene, spec = stage.scene, stage.scene.spec
    assert spec.locked and spec.locked.redo
    redo, keys = spec.locked.redo, ("locked", "redo")
    may = np.isin(old.id, scene_ids(stage))
    for each in redo.ids or ():
        if each not in old.id[may]:
            fault = (
                "is in no group of this scene. Add its group"
                if each in old.id
                else "is nobody's in the take. Check it"
            )
            raise scene.error((*keys, "ids"), f"the id {each} {fault}.")
    may &= redo.ids is None or np.isin(old.id, redo.ids)
    start, end = (
        spec.time(redo.start) if redo.start else -math.inf,
        spec.time(redo.end) if redo.end else math.inf,
    )
    first, last = np.full(len(may), np.inf), np.full(len(may), -np.inf)
    for times, frames in blocks():
        within = frames.active & may & ((start - 1e-6 <= times) & (times <= end + 1e-6))[:, None]
        if redo.area:
            within[within] = stage.areas[redo.area].contains(frames.position[within])
        first = np.minimum(first, np.where(within, times[:, None], np.inf).min(axis=0))
        last = np.maximum(last, np.where(within, times[:, None], -np.inf).max(axis=0))
    party = np.unique(old.party, return_inverse=True)[1]
    firsts, lasts = np.full(len(may), np.inf), np.full(len(may), -np.inf)
    np.minimum.at(firsts, party, first)
    np.maximum.at(lasts, party, last)
    agents = np.flatnonzero(np.isfinite(firsts[party]) & np.isin(old.id, scene_ids(stage)))
    first, last = firsts[party[agents]], lasts[party[agents]]
    pose, found = np.zeros((len(agents), 4)), np.zeros(len(agents), bool)
    for times, frames in blocks():
        due = frames.active[:, agents] & (times[:, None] >= first) & ~found
        now = np.flatnonzero(due.any(axis=0))
        at = due.argmax(axis=0)[now], agents[now]
        pose[now], found[now] = np.column_stack([frames.position[at], frames.heading[at]]), True
    released, rejoins = (
        np.ceil((time + spec.preroll) / spec.step - 1e-6).astype(int) for time in (first, last)
    )
    rejoins = rejoins + 1 if redo.area or redo.end else np.full(len(agents), NEVER)
    return Redone(agents, released, rejoins, stage.nearest(pose[:, :3]), pose[:, 3])
