"""The places in the lines behind counters."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crowdforge.ground.surface import Locations, unit
from crowdforge.scene.spots import Queue
from crowdforge.staging.rows import Spots, cut_into_rows
from crowdforge.staging.sight import in_view
from crowdforge.staging.site import Site

# The head of a line stands this far behind its own counter, or behind the middle of those that it shares.
HEAD_M, SHARED_HEAD_M = 1.1, 2.0
# Where service takes no longer than this, as at a turnstile, people stand closer and are quicker to move up.
BRISK_S = 3.0
# A line keeps this far from other lines, from itself and from other spots, and this far short of a wall.
APART_M, OFF_WALL_M = 1.1, 0.5
# From each place to the next it turns as little as it can, and of two equal turns takes the roomier.
TURNS_RAD = np.radians([0, *(hand * angle for angle in range(15, 106, 15) for hand in (1, -1))])
ROOM_M, ROOM_RAD = 4.0, np.radians(10)
LONGEST = 400  # places


def lay_lines(site: Site, name: str, counters: Spots, people: int, others: NDArray) -> list[Spots]:
    """One for each counter, or one for all, each from its head. They keep clear of `others`, N × 3."""
    queue = site.scene.spec.spots[name].queue or Queue()
    if queue.along:
        lines = [_drawn(site, name, queue)]
    elif queue.lines == "shared":
        lines = _marched(site, *_shared_head(site, counters), queue.spacing, min(people, LONGEST), others)
    else:
        # Lines are not all as long as each other.
        most = min(2 * people // len(counters.row) + 5, LONGEST)
        head = queue.spacing if site.scene.spec.spots[name].usual_wait[1] <= BRISK_S else HEAD_M
        lines = _marched(site, counters.stand, -counters.facing, head, queue.spacing, most, others)
    fronts = counters.feet[:, :2] if queue.lines == "each" else [counters.feet[:, :2].mean(axis=0)]
    return [_facing_forward(line, front) for line, front in zip(lines, fronts, strict=True)]


def _facing_forward(line: Locations, front: NDArray) -> Spots:
    way = -np.diff(line.position[:, :2], axis=0, prepend=[front])
    rows = cut_into_rows(line.position)
    return Spots.standing(line, np.arctan2(way[:, 1], way[:, 0]), np.repeat(np.arange(len(rows)), rows))


def _drawn(site: Site, name: str, queue: Queue) -> Locations:
    assert queue.along
    keys = ("spots", name, "queue")
    curve = site.curve(queue.along, keys)
    along = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(curve[:, :2], axis=0), axis=1))])
    stations = np.arange(0, min(along[-1], LONGEST * queue.spacing) + 1e-6, queue.spacing)
    points = np.column_stack([np.interp(stations, along, axis) for axis in curve.T])
    which, line = site.drop(points)
    if len(off := np.setdiff1d(np.arange(len(points)), which)):
        x, y, _ = points[off[0]] + site.set.typing.origin
        message = (
            f"leaves the floor at [{x:.2f}, {y:.2f}]. Keep it {site.ground.clearance:.2f} m clear of walls."
        )
        raise site.scene.error(keys, message)
    return line


def _shared_head(site: Site, counters: Spots) -> tuple[Locations, NDArray, float]:
    middle = np.linalg.norm(counters.feet - counters.feet.mean(axis=0), axis=1).argmin()
    return counters.stand.take(middle[None]), -counters.facing[middle[None]], SHARED_HEAD_M


def _marched(
    site: Site, starts: Locations, ways: NDArray, first: float, spacing: float, most: int, others: NDArray
) -> list[Locations]:
    """All lines grow by a place at a time, so that they bend side by side."""
    lines, ways = [[starts.take(np.array([number]))] for number in range(len(ways))], ways.copy()
    # Lines to counters that are close together cannot be farther apart than those.
    apart = min(APART_M, 0.9 * KDTree(starts.position).query(starts.position, [2])[0].min())
    laid = [(number, 0, *point) for number, point in enumerate(starts.position)]
    taken = np.array([*laid, *((-1, 0, *point) for point in others)])
    growing = list(range(len(lines)))
    for place in range(1, most + 1):
        for number in list(growing):
            last = lines[number][-1]
            clear_of = taken[(taken[:, 0] != number) | (taken[:, 1] < place - 2), 2:]
            clear_of = clear_of[abs(clear_of - last.position).max(axis=1) < first + spacing + apart]
            step = first if place == 1 else spacing
            found = _next_place(site, last, ways[number], step, clear_of, apart)
            # Every line has a head, however cramped.
            for shorter in (step, 0.7 * step, 0.4 * step) if place == 1 else ():
                found = found or _next_place(site, last, ways[number], shorter, clear_of[:0], 0.0)
            if not found:
                growing.remove(number)
                continue
            ways[number] = unit(found.position - last.position)[0, :2]
            lines[number].append(found)
            taken = np.vstack([taken, (number, place, *found.position[0])])
    return [Locations.join(line[1:] or line) for line in lines]


def _next_place(
    site: Site, last: Locations, way: NDArray, step: float, clear_of: NDArray, apart: float
) -> Locations | None:
    angles = np.arctan2(way[1], way[0]) + TURNS_RAD
    ways = np.column_stack([np.cos(angles), np.sin(angles), np.zeros(len(angles))])
    reaches = np.array([step + OFF_WALL_M * bool(apart), ROOM_M])
    ends = (last.position + reaches[:, None, None] * ways).reshape(-1, 3)
    fits, roomy = in_view(site.ground, last.take(np.zeros(len(ends), int)), ends).reshape(2, -1)
    points = last.position + step * ways
    fits &= (np.linalg.norm(points[:, None] - clear_of, axis=2) >= apart).all(axis=1)
    for region in site.scene.spec.regions:
        if region.closed and not (region.start or region.end or region.when or region.groups):
            fits &= ~site.areas[str(region.area)].grown(OFF_WALL_M).contains(points)
    if not fits.any():
        return None
    which, found = site.drop(points[[np.where(fits, abs(TURNS_RAD) - ROOM_RAD * roomy, np.inf).argmin()]])
    return found if len(which) else None
