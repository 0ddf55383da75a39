"""Find where people can stand before ticket machines, desks and windows."""

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdforge.ground.surface import components, unit
from crowdforge.sets.furniture.fronts import STEP_M, Fronts, headings_of, hulls, loose_pieces, rectangles
from crowdforge.sets.furniture.tops import height_ranges
from crowdforge.sets.survey.grid import spread

# From a counter to the edge of its user's body.
GAP_M = 0.2
TOUCH_M = 0.03
# Pieces that touch are two counters if both are this large, and they overlap by less than this share.
LEAST_COUNTER_M2, OVERLAP = 0.15, 0.2
# Pieces further apart in height are on different storeys.
STOREY_M = 1.5
LENGTH_MERIT, DETAIL_MERIT = 0.2, 0.4


def find_counters(corners: NDArray, part: NDArray, clearance: float) -> Fronts:
    """A line before each of the four sides of each counter."""
    counter = _counters(corners, part)
    outline, foot = hulls(corners, counter), height_ranges(corners, counter)[0]
    boxes = rectangles(outline)
    sides = np.roll(boxes, -1, axis=1) - boxes
    lengths, out = np.linalg.norm(sides, axis=2), unit(sides)[..., ::-1] * [1, -1]

    counts = np.maximum(np.rint(lengths / STEP_M), 1).astype(int).ravel()
    line, number = spread(counts)
    on_box = (
        boxes.reshape(-1, 2)[line] + ((number + 0.5) / counts[line])[:, None] * sides.reshape(-1, 2)[line]
    )
    # Follow a round counter.
    before = shapely.points(on_box + (clearance + GAP_M) * out.reshape(-1, 2)[line])
    reach = shapely.get_coordinates(shapely.shortest_line(before, outline[line // 4])).reshape(-1, 2, 2)
    way = unit(reach[:, 1] - reach[:, 0])
    position = np.column_stack([reach[:, 1] - (clearance + GAP_M) * way, foot[line // 4]])

    # Screens, slots and keys put more of a machine's faces toward its front.
    lean = np.zeros((len(boxes), 2))
    np.add.at(lean, counter, corners[..., :2].mean(axis=1) - boxes.mean(axis=1)[counter])
    lean /= np.bincount(counter)[:, None]
    detail = (8 * (out * lean[:, None]).sum(axis=2) / np.roll(lengths, 1, axis=1)).clip(-1, 1)
    merit = LENGTH_MERIT * lengths / lengths.max(axis=1, keepdims=True) + DETAIL_MERIT * detail
    piece = np.arange(len(boxes)).repeat(4)
    return Fronts(position, headings_of(way), line, piece, piece < 0, merit.ravel(), foot[piece])


def _counters(corners: NDArray, part: NDArray) -> NDArray:
    """T: each triangle's counter, however the modeller split or merged the objects."""
    piece = loose_pieces(corners, part)
    outline, (low, high) = hulls(corners, piece), height_ranges(corners, piece)
    a, b = shapely.STRtree(outline).query(outline, "dwithin", TOUCH_M)
    smaller = np.minimum(shapely.area(outline[a]), shapely.area(outline[b]))
    shared = shapely.area(shapely.intersection(outline[a], outline[b]))
    one = (smaller < LEAST_COUNTER_M2) | (shared > OVERLAP * smaller)
    one &= np.maximum(low[a] - high[b], low[b] - high[a]) < STOREY_M
    return components(len(outline), a[one], b[one])[piece]
