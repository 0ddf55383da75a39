"""Drop a vertical line through the set at each place on the grid, and keep the floors with headroom."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from crowdforge.ground.surface import cross
from crowdforge.sets.survey.faces import Faces
from crowdforge.sets.survey.grid import (
    COLUMN,
    KEY_STEPS,
    Gauge,
    Nodes,
    batches,
    find,
    make_keys,
    millimetres,
    spread,
)

# Faces this close, in millimetres, are one surface.
FLUSH = 3


def find_floors(faces: Faces, gauge: Gauge, window: NDArray) -> Nodes:
    """`window` holds the low and high corners in plan of what to look at."""
    strips = [_standing_room(faces, gauge, *hits) for hits in _hits(faces, gauge, window)]
    keys = np.concatenate([np.zeros(0, np.int64), *strips])
    for step in KEY_STEPS[:2]:
        keys = _bridge_cracks(keys, step, gauge)
    return Nodes(keys, gauge)


def _hits(faces: Faces, gauge: Gauge, window: NDArray) -> Iterator[tuple[NDArray, NDArray]]:
    """For each strip of rows: the keys at which lines meet faces, and those faces."""
    plan, heights = gauge.cells(faces.corners[..., :2]), faces.corners[..., 2]
    areas = cross(plan[:, 1] - plan[:, 0], plan[:, 2] - plan[:, 0])
    (left, bottom), (right, top) = np.ceil(gauge.cells(window)).astype(np.int64)
    first = np.ceil(plan[..., 1].min(axis=1)).clip(bottom, top).astype(np.int64)
    end = np.ceil(plan[..., 1].max(axis=1)).clip(bottom, top).astype(np.int64)
    seen = np.flatnonzero((abs(areas) > 1e-7) & (end > first))
    first, end = first[seen], end[seen]
    width = 1 + np.minimum(abs(areas[seen]) / (end - first), right - left)
    changes = np.bincount(first - bottom, width, top - bottom + 1) - np.bincount(
        end - bottom, width, top - bottom + 1
    )
    upward = np.argsort(plan[seen, :, 1], axis=1)
    ordered = np.take_along_axis(np.dstack([plan[seen], heights[seen]]), upward[..., None], axis=1)

    for strip in batches(np.cumsum(changes).clip(0)):
        begin, stop = np.maximum(first, bottom + strip.start), np.minimum(end, bottom + strip.stop)
        face, number = spread(np.maximum(stop - begin, 0))
        row = begin[face] + number
        a, b, c = ordered[face].swapaxes(0, 1)
        lower = (row < b[:, 1])[:, None]
        one, other = _at_row(a, c, row), _at_row(np.where(lower, a, b), np.where(lower, b, c), row)
        west = np.ceil(np.minimum(one[:, 0], other[:, 0])).clip(left, right).astype(np.int64)
        east = np.ceil(np.maximum(one[:, 0], other[:, 0])).clip(left, right).astype(np.int64)
        run, number = spread(east - west)
        column = west[run] + number
        along = (other - one)[run]
        height = one[run, 2] + (column - one[run, 0]) / along[:, 0] * along[:, 2]
        yield make_keys(np.column_stack([column, row[run]]), height), seen[face[run]]


def _at_row(start: NDArray, end: NDArray, row: NDArray) -> NDArray:
    return start + (end - start) * ((row - start[:, 1]) / (end[:, 1] - start[:, 1]))[:, None]


def _standing_room(faces: Faces, gauge: Gauge, keys: NDArray, face: NDArray) -> NDArray:
    step, headroom = millimetres(gauge.rise), millimetres(gauge.headroom) - FLUSH
    is_floor, barred = faces.floor[face], faces.barred[face]
    floors = np.sort(keys[is_floor])
    floors = floors[np.diff(floors, append=np.iinfo(np.int64).max) >= headroom]
    # Steep things lower than a step are walked through, as rubble would be.
    steep, obstacles = keys[~is_floor & ~barred], keys[barred]
    solid_low, solid_high = _solid_spans(faces, keys, face)
    low = np.concatenate([steep - headroom, obstacles - headroom, solid_low - step])
    high = np.concatenate([steep - step, obstacles + FLUSH, solid_high - step])
    # The number of spans that hold each floor: those begun below it, less those ended.
    return floors[np.searchsorted(np.sort(low), floors) == np.searchsorted(np.sort(high), floors)]


def _solid_spans(faces: Faces, keys: NDArray, face: NDArray) -> tuple[NDArray, NDArray]:
    """The keys at the bottom and top of each stretch of a line that lies within a solid."""
    closed = faces.solid[face] >= 0
    keys, face = keys[closed], face[closed]
    order = np.lexsort((-keys, faces.solid[face]))
    keys, face = keys[order], face[order]
    column, winding = keys // COLUMN, faces.winding[face]
    begins = (np.diff(column, prepend=-1) != 0) | (np.diff(faces.solid[face], prepend=-1) != 0)
    topmost = np.maximum.accumulate(np.where(begins, np.arange(len(keys)), 0))
    turns = np.cumsum(winding)
    inside = np.where(
        winding == 0, (np.arange(len(keys)) - topmost) % 2 == 0, turns != (turns - winding)[topmost]
    )
    underside = column * COLUMN + COLUMN // 2 + millimetres(faces.underside[face])
    below = np.where(np.roll(begins, -1), underside, np.roll(keys, -1))
    inside &= keys > below
    return below[inside], keys[inside]


def _bridge_cracks(keys: NDArray, step: int, gauge: Gauge) -> NDArray:
    """Fill gaps of one node, where a line fell between two planks or met the bevel of a stair."""
    ends = keys[find(keys, keys + step, gauge.rise) < 0]
    beyond = find(keys, ends + 2 * step, gauge.rise)
    return np.sort(
        np.concatenate([keys, (ends // 2 + (keys[beyond] + ends % 2) // 2)[beyond >= 0]]), kind="stable"
    )
