"""Narrows: the doors and passages of a ground, where those who come both ways have to take turns.

Wherever two walls face each other across a short gap there is a cross-section. A chain of them is a narrow.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.spatial import KDTree

from crowdforge.ground.surface import Ground, unit
from crowdforge.ground.walls import left_of

# From wall to wall. Below the first, two cannot pass at a walk; beyond the second, lanes form by themselves.
SINGLE_FILE_M, WIDEST_M = 0.98, 2.05
SPACING_M = 0.2
# Walls face each other if the line between is within 25° of square to both.
FACING = 0.9
# Sections this near are of one narrow, round a bend too: in single file, and in wider ones.
LINK_M = (0.4, 0.75)
# A section that lies this far off the way between a chain's two ends is on a branch.
BRANCH_M = 0.8
# A narrow has a say over the ground within this of it, on foot. One for single file counts as nearer.
APPROACH_M, SINGLE_FILE_FIRST_M = 8.0, 3.0


class Sections(NamedTuple):
    middle: NDArray  # S × 3
    axis: NDArray  # S × 2: a unit vector along the narrow, away from its start
    width: NDArray  # from wall to wall
    vertex: NDArray  # one of the ground's, close by
    narrow: NDArray
    along: NDArray  # metres from the narrow's start

    def take(self, which: NDArray) -> "Sections":
        return Sections(*(each[which] for each in self))


class Narrows(NamedTuple):
    sections: Sections
    length: NDArray  # by narrow
    width: NDArray  # by narrow: the least
    section_of_vertex: NDArray  # the nearest, or −1
    section_of_patch: NDArray


@lru_cache(maxsize=2)
def find_narrows(ground: Ground) -> Narrows:
    loose, chains, count = _sections(ground), [], 0
    for rest, link in zip(
        (loose.take(loose.width < SINGLE_FILE_M), loose.take(loose.width >= SINGLE_FILE_M)),
        LINK_M,
        strict=True,
    ):
        while len(rest.width):
            chained, rest = _chain(rest, link)
            chains.append(chained._replace(narrow=chained.narrow + count))
            count += chained.narrow.max() + 1
    sections = Sections(*map(np.concatenate, zip(*chains, strict=True))) if chains else loose
    length, width = np.zeros(count), np.full(count, np.inf)
    np.maximum.at(length, sections.narrow, sections.along)
    np.minimum.at(width, sections.narrow, sections.width)
    return Narrows(sections, length, width, *_nearest_sections(ground, sections))


def _sections(ground: Ground) -> Sections:
    start, end = ground.vertices[ground.walls.T]
    pieces = np.ceil(np.linalg.norm(end - start, axis=1) / SPACING_M).astype(int)
    pieces *= 2 * ground.clearance < WIDEST_M
    wall = np.repeat(np.arange(len(pieces)), pieces)
    share = (np.arange(len(wall)) - (np.cumsum(pieces) - pieces)[wall] + 0.5) / pieces[wall]
    points, inward = (
        start[wall] + share[:, None] * (end - start)[wall],
        left_of(unit((end - start)[:, :2]))[wall],
    )

    pairs = KDTree(points).query_pairs(
        np.hypot(WIDEST_M - 2 * ground.clearance, SPACING_M), output_type="ndarray"
    )
    pairs = pairs[(inward[pairs[:, 0]] * inward[pairs[:, 1]]).sum(axis=1) < 0]
    near, far = np.concatenate([pairs, pairs[:, ::-1]]).T
    offset, across = points[far] - points[near], unit(inward[near] - inward[far])
    gap = (offset[:, :2] * across).sum(axis=1)
    # Samples on two walls are not in step, which in a tight gap is a wide angle.
    skew = np.sqrt(np.maximum((offset**2).sum(axis=1) - gap**2, 0)) - SPACING_M / 2
    faces = ((inward[near] * across).sum(axis=1) > FACING) & (gap > 0)
    faces &= (gap >= FACING * np.hypot(gap, skew.clip(0))) & (gap + 2 * ground.clearance < WIDEST_M)
    kept = np.flatnonzero(faces)
    kept = kept[np.lexsort((np.linalg.norm(offset[kept], axis=1), near[kept]))]
    kept = kept[np.diff(near[kept], prepend=-1) != 0]
    near, unset = near[kept], np.zeros(len(kept), int)
    return Sections(
        middle=points[near] + offset[kept] / 2,
        axis=left_of(across[kept]),
        width=gap[kept] + 2 * ground.clearance,
        vertex=ground.walls[wall[near], share[near].round().astype(int)],
        narrow=unset,
        along=unset.astype(float),
    )


def _chain(sections: Sections, link: float) -> tuple[Sections, Sections]:
    """The longest way through each cluster of sections, and those that branch off it."""
    count, plan = len(sections.width), sections.middle[:, :2]
    pairs = KDTree(sections.middle).query_pairs(link, output_type="ndarray")
    one, other = np.concatenate([pairs, pairs[:, ::-1]]).T
    links = csr_array((np.linalg.norm(plan[one] - plan[other], axis=1) + 1e-6, (one, other)), (count, count))
    narrow = connected_components(links)[1]

    def farthest(distances: NDArray) -> NDArray:
        order = np.lexsort((-distances, narrow))
        return order[np.diff(narrow[order], prepend=-1) != 0]

    starts = farthest(dijkstra(links, indices=farthest(np.zeros(count)), min_only=True))
    along = dijkstra(links, indices=starts, min_only=True)
    ends = farthest(along)
    detour = along + dijkstra(links, indices=ends, min_only=True) - along[ends][narrow]

    # A door may be too thin to have two ends. Then all of its axes agree with one.
    uphill = 1e-4 * sections.axis[starts][narrow]
    np.add.at(uphill, one, (plan[other] - plan[one]) * (along[other] - along[one])[:, None])
    axis = sections.axis * np.where((sections.axis * uphill).sum(axis=1) < 0, -1, 1)[:, None]
    axis = unit(axis + links.astype(bool) @ axis)
    chained = sections._replace(axis=axis, narrow=narrow, along=along)
    return chained.take(detour <= BRANCH_M), sections.take(detour > BRANCH_M)


def _nearest_sections(ground: Ground, sections: Sections) -> tuple[NDArray, NDArray]:
    count, number = len(ground.vertices), np.arange(len(sections.width))
    if not len(number):
        return np.full(count, -1), np.full(len(ground.patches), -1)
    # A graph of the vertices, and then the sections, each a step from its vertex.
    start, end = ground.patches.ravel(), np.roll(ground.patches, 1, axis=1).ravel()
    steps = np.linalg.norm(sections.middle - ground.vertices[sections.vertex], axis=1) + 1e-6
    steps += SINGLE_FILE_FIRST_M * (sections.width >= SINGLE_FILE_M)
    lengths = np.append(np.linalg.norm(ground.vertices[start] - ground.vertices[end], axis=1), steps)
    pairs = np.append(start, count + number), np.append(end, sections.vertex)
    distance, _, source = dijkstra(
        coo_array((lengths, pairs), shape=(count + len(number),) * 2),
        directed=False,
        indices=count + number,
        min_only=True,
        return_predecessors=True,
        limit=APPROACH_M + SINGLE_FILE_FIRST_M,
    )
    corner = ground.patches[np.arange(len(ground.patches)), distance[ground.patches].argmin(axis=1)]
    nearest = np.where(source[:count] < 0, -1, source[:count] - count)
    return nearest, nearest[corner]
