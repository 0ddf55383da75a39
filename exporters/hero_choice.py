"""Who is skinned. It is judged on the whole trace without its edits, so every range and every note agrees."""

from collections.abc import Sequence
from numbers import Integral
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from crowdforge.errors import CrowdforgeError
from crowdforge.exporters.camera import Camera
from crowdforge.trace import Trace

Heroes = int | Literal["all"] | None  # None: whoever gets large in frame

# Of the picture's height. At 1080 lines, the far crowd's steps between poses are then about a pixel.
LARGE_SHARE = 0.1


def choose_heroes(
    trace: Trace, agents: NDArray, heroes: Heroes, hero_ids: Sequence[int], camera: Camera | None
) -> tuple[NDArray, NDArray]:
    """Places along `agents`, by rising id: all the heroes, and those who were picked by id or by number."""
    ids, whole = trace.header.agents.id[agents], range(trace.header.frame_count)
    by_id, picked = np.argsort(ids), np.isin(ids, hero_ids)
    is_copy = agents >= len(trace.header.agents.id) - trace.header.copies
    if heroes is None:
        skinned = picked | (camera.largest(trace.unedited, agents) >= LARGE_SHARE if camera else False)
        if camera and is_copy.any():  # only the edited trace shows them
            skinned[is_copy] |= camera.largest(trace, agents[is_copy]) >= LARGE_SHARE
    elif heroes == "all":
        skinned = np.ones(len(ids), bool)
    elif isinstance(heroes, Integral) and heroes >= 0:
        order = camera.by_nearness(trace.unedited, agents, whole) if camera and heroes else by_id
        order = order[~is_copy[order]]
        picked[order[np.cumsum(~picked[order]) <= heroes - int(picked.sum())]] = True
        skinned = picked
    else:
        raise CrowdforgeError(f'There cannot be {heroes!r} heroes. Give 0 or more, or "all".')
    return by_id[skinned[by_id]], by_id[picked[by_id]]


def by_rising_id(trace: Trace, agents: NDArray, places: NDArray) -> NDArray:
    return places[np.argsort(trace.header.agents.id[agents[places]])]
