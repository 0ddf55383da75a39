"""Find where people can sit on chairs, benches and steps."""

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdforge.ground.meshing import outline_edges
from crowdforge.ground.surface import unit
from crowdforge.sets.furniture.fronts import NO_FRONTS, STEP_M, Fronts, headings_of, rectangles
from crowdforge.sets.furniture.tops import CHAIR_M, LEAST_DEPTH_M, Tops, away_from_backs, find_tops
from crowdforge.sets.survey.faces import Faces
from crowdforge.sets.survey.plumb import Plumb

# Above the floor before it. A stair is lower, and a table higher.
SEAT_HEIGHTS_M = (0.28, 0.65)
# From a seat's front edge: back to its point, and forward to where the floor is looked for.
SETBACK_M, FEET_M = 0.18, 0.15
SITTING_HEADROOM_M = 0.9
LEAST_WIDTH_M, WIDEST_ARM_M = 0.36, 0.35
# A top this deep is walked on as well as sat on.
STEP_DEPTH_M = 0.6
# A top is measured this far in. A side that is shorter, and shorter than the top is deep, is a bench's end.
FARTHEST_M = 1.3
# Of `away_from_backs`, the least that is a back.
BACK_M = 0.3
# A line ends at a corner that turns by more than about 35°.
STRAIGHT = 0.82
# A seat that fills this much of a rectangle faces squarely out of it.
SQUARE = 0.96
DOWNHILL_MERIT_A_METRE = 10


def find_seats(faces: Faces, own: NDArray) -> tuple[Fronts, NDArray, NDArray]:
    """The seats among the faces that `own` indexes, their faces, and those that are not walked on."""
    search = _Search(faces, own)
    if not len(search.tops.outline):
        return NO_FRONTS, own[:0], own[:0]
    boxes = rectangles(search.tops.outline)
    is_chair = np.linalg.norm(np.diff(boxes, axis=1), axis=2).max(axis=1) <= CHAIR_M
    chairs = search.chairs(np.flatnonzero(is_chair), boxes[is_chair])
    ledges, depth = search.ledges(np.flatnonzero(~is_chair))
    fronts = Fronts.join([chairs, ledges])
    is_step = np.append(np.zeros(len(chairs.piece), bool), depth >= STEP_DEPTH_M)

    arms = _arms(search.tops, np.unique(fronts.piece))
    fronts, is_step = fronts.take(~np.isin(fronts.piece, arms)), is_step[~np.isin(fronts.piece, arms)]

    # Nobody sits on the edge of a step that has seats on it.
    seats = fronts.take(~is_step)
    under = shapely.points(seats.position[seats.middles, :2])
    seat, top = shapely.STRtree(search.tops.outline).query(under, "dwithin", 0.5)
    floors = top[abs(search.tops.high[top] - seats.floor[seat]) < 0.05]
    sat_on = np.isin(search.tops.of_face, fronts.piece)
    walked = np.isin(search.tops.of_face, np.union1d(floors, fronts.piece[is_step]))
    return fronts.take(~np.isin(fronts.piece, floors)), own[sat_on], own[sat_on & ~walked]


def _arms(tops: Tops, seats: NDArray) -> NDArray:
    """Those of these tops that are a sofa's arms or its back: narrow, and just above one that they touch."""
    narrow = seats[shapely.is_empty(shapely.buffer(tops.outline[seats], -WIDEST_ARM_M / 2, quad_segs=1))]
    arm, seat = shapely.STRtree(tops.outline[seats]).query(tops.outline[narrow], "dwithin", 0.1)
    rise = tops.high[narrow[arm]] - tops.high[seats[seat]]
    return narrow[arm[(rise > 0.06) & (rise < SEAT_HEIGHTS_M[0])]]


class _Search:
    def __init__(self, faces: Faces, own: NDArray) -> None:
        self.own = faces.corners[own]
        self.tops = find_tops(self.own, faces.part[own])
        plan = self.own[..., :2].reshape(-1, 2)
        self.around = faces.within(plan.min(axis=0) - 1, plan.max(axis=0) + 1).corners
        self.plumb = Plumb(self.around)

    def chairs(self, top: NDArray, boxes: NDArray) -> Fronts:
        """A line for each chair, and for each side of a stool."""
        outline, sides = self.tops.outline[top], np.roll(boxes, -1, axis=1) - boxes
        middle = shapely.get_coordinates(shapely.centroid(outline))
        seats, clear = self._on_top(middle, top)
        lengths = np.linalg.norm(sides, axis=2)
        clear &= lengths.max(axis=1) >= 0.28
        top, outline, seats, sides, lengths = (each[clear] for each in (top, outline, seats, sides, lengths))
        away = self._away(seats, lengths.max(axis=1) / 2 + 0.2)
        backed, ways = np.linalg.norm(away, axis=1) > BACK_M, unit(sides)
        # The way that is nearest to facing away from the back comes first.
        first = (ways * away[:, None]).sum(axis=2).argmax(axis=1)
        order = (first[:, None] + np.arange(4)) % 4
        ways, lengths = np.take_along_axis(ways, order[..., None], 1), np.take_along_axis(lengths, order, 1)
        free = backed & (shapely.area(outline) < SQUARE * lengths[:, 0] * lengths[:, 1])
        ways[free, 0] = unit(away[free])

        chair, side = np.nonzero(~backed[:, None] | ((ways * away[:, None]).sum(axis=2) > BACK_M))
        way, position, half = ways[chair, side], seats[chair], lengths[chair, side][:, None] / 2
        floor = self._floor(position[:, :2] + (half + FEET_M) * way, position[:, 2])
        position[:, :2] += way * np.maximum(half - SETBACK_M, 0)
        line, merit = np.arange(len(chair)), DOWNHILL_MERIT_A_METRE * (position[:, 2] - floor)
        fronts = Fronts(position, headings_of(way), line, top[chair], backed[chair], merit, floor)
        # At the end of a sofa, one arm can outweigh the back. But there is no floor across from it.
        usable = ~np.isnan(floor)
        usable[usable] = ~backed[chair[usable]] | (np.diff(chair[usable], prepend=-1) > 0)
        return fronts.take(usable)

    def ledges(self, tops: NDArray) -> tuple[Fronts, NDArray]:
        """The stretches of long tops' edges that can be sat on, and how deep the top is at each."""
        edge_points, way, top = _around(self.tops.outline, tops)
        seats, usable = self._on_top(edge_points - LEAST_DEPTH_M * 0.7 * way, top)
        floor = np.full(len(top), np.nan)
        floor[usable] = self._floor((edge_points + FEET_M * way)[usable], seats[usable, 2])
        kept, line = _stretches(edge_points, way, top, ~np.isnan(floor))
        edge_points, way, top, seats, floor = (each[kept] for each in (edge_points, way, top, seats, floor))
        counts = np.bincount(line)
        middle = np.cumsum(counts) - (counts + 1) // 2

        rays = edge_points[middle, None] - np.array([[-0.01], [FARTHEST_M]]) * way[middle, None]
        depth = shapely.length(
            shapely.intersection(shapely.linestrings(rays), self.tops.outline[top[middle]])
        )
        seats[:, :2] = edge_points - np.minimum(depth / 2, SETBACK_M)[line, None] * way
        # The median of three places along each, so that no arm or table leg decides.
        some = (middle[:, None] + (counts[:, None] * np.array([-0.3, 0, 0.3])).astype(int)).ravel()
        inward = np.minimum(depth / 2, 0.4).repeat(3)
        centres = np.column_stack([edge_points[some] - inward[:, None] * way[some], seats[some, 2]])
        away = np.median((self._away(centres, inward + 0.2) * way[some]).sum(axis=1).reshape(-1, 3), axis=1)

        floors = floor[middle]
        merit = DOWNHILL_MERIT_A_METRE * (seats[middle, 2] - floors)
        fronts = Fronts(seats, headings_of(way), line, top[middle], away > BACK_M, merit, floors)
        length = counts * STEP_M
        is_end = (length < depth + 2 * STEP_M) & (length < FARTHEST_M) & ~(fronts.settled & (depth < CHAIR_M))
        good = (away > -BACK_M) & (length >= LEAST_WIDTH_M) & (depth >= LEAST_DEPTH_M) & ~is_end
        return fronts.take(good), depth[good]

    def _on_top(self, plan: NDArray, top: NDArray) -> tuple[NDArray, NDArray]:
        """Each point at its top's height, and whether there is room to sit there."""
        point, _, height = self.plumb.hits(plan)
        low, high = self.tops.low[top], self.tops.high[top]
        own = (height > low[point] - 0.001) & (height < high[point] + 0.001)
        level = np.full(len(plan), -np.inf)
        np.maximum.at(level, point[own], height[own])
        level = np.where(np.isinf(level), high, level)  # between two slats
        over = height - level[point]
        covered = np.bincount(point, (over > 0.004) & (over < SITTING_HEADROOM_M), len(plan)) > 0
        return np.column_stack([plan, level]), ~covered

    def _floor(self, plan: NDArray, seat: NDArray) -> NDArray:
        """The height of the floor at each point, or NaN if a seat is not the right height above it."""
        floor = self.plumb.highest(plan, seat - SEAT_HEIGHTS_M[1], seat + 0.1)
        return np.where(np.isfinite(floor) & (seat - floor >= SEAT_HEIGHTS_M[0]), floor, np.nan)

    def _away(self, seats: NDArray, reach: NDArray) -> NDArray:
        """A seat with no back of its own may have one in another object, or a wall."""
        away = away_from_backs(self.own, seats, reach)
        bare = np.linalg.norm(away, axis=1) <= BACK_M
        away[bare] = away_from_backs(self.around, seats[bare], reach[bare])
        return away


def _around(outlines: NDArray, tops: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Points all round those outlines, the way out at each, and its top."""
    each = [outline_edges(outlines[top]) for top in tops]
    start, end = np.concatenate([np.zeros((0, 2, 2)), *each]).swapaxes(0, 1)
    lengths = np.linalg.norm(end - start, axis=1)
    total = np.cumsum(lengths)
    distance = np.arange(STEP_M / 2, lengths.sum() - 1e-9, STEP_M)
    edge = np.searchsorted(total, distance)
    along = unit(end - start)[edge]
    points = end[edge] - (total[edge] - distance)[:, None] * along
    return points, along[:, ::-1] * [1, -1], np.repeat(tops, [len(edges) for edges in each])[edge]


def _stretches(points: NDArray, way: NDArray, top: NDArray, usable: NDArray) -> tuple[NDArray, NDArray]:
    """The indices of the usable points, in order along unbroken lines, and each one's line."""

    def joined(a: NDArray, b: NDArray) -> NDArray:
        near = np.linalg.norm(points[a] - points[b], axis=1) < 2.01 * STEP_M
        return near & (top[a] == top[b]) & ((way[a] * way[b]).sum(axis=1) > STRAIGHT)

    kept = np.flatnonzero(usable)
    begins = (np.diff(kept, prepend=-2) > 1) | ~joined(np.roll(kept, 1), kept)
    line, first = np.cumsum(begins) - 1, kept[begins]
    last = kept[np.roll(begins, -1)]
    # An outline may begin in the middle of a line.
    opening = np.searchsorted(top[first], top[first])
    wraps = (np.diff(top[first], append=-1) != 0) & joined(last, first[opening])
    line = np.where(wraps, opening, np.arange(len(first)))[line]
    order = np.lexsort((~wraps[np.cumsum(begins) - 1], line))
    return kept[order], np.unique(line[order], return_inverse=True)[1]
