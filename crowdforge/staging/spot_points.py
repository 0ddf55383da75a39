"""Where a scene says that its seats and counters are: in a table, on the set's objects, or along a curve."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crowdforge.scene.columns import read_columns, refuse
from crowdforge.sets.furniture.fronts import STEP_M, Fronts, headings_of, ways_of
from crowdforge.sets.survey.grid import spread
from crowdforge.staging.site import Site

USUAL_SPACING_M = {"seat": 0.55, "counter": 1.5}
# A bench may be this share of a place too short for its last one.
SQUEEZE = 0.1
# Places that are nearer are one place found twice.
SAME_PLACE_M = 0.33
# A seat's two sides are both used only if their sitters would be this far apart.
BACK_TO_BACK_M = 0.5
# Open floor is looked for in these directions, at these distances. Any wall takes out more ground than a gap.
FAN = np.radians([-45, 0, 45])
FAN_M = np.arange(0, 4, 0.3)
# From a seat's point to a place that is surely clear of the seat, and down to the floor.
AHEAD_OF_SEAT_M, SEAT_HEIGHT_M = 0.55, 0.45
# A counter may hang this far above its floor, as a window does.
HANGS_M = 1.7
MAX_ALONG_A_CURVE = 100_000


class SpotPoints(NamedTuple):
    position: NDArray  # N × 3, as in the trace; a height that is not given is NaN
    heading: NDArray  # N, radians
    # Takes indices and what is wrong with those. For typed points it raises, with their lines. Those that
    # were found on an object or a curve are left out instead, so it returns.
    blame: Callable[[NDArray, str], None]


def spot_points(site: Site, name: str) -> SpotPoints:
    spec = site.scene.spec.spots[name]
    if spec.points:
        return _from_table(site, name)
    position, heading = _along_curve(site, name) if spec.along else _on_objects(site, name)
    return SpotPoints(position, heading, lambda which, fault: None)


def _from_table(site: Site, name: str) -> SpotPoints:
    path = site.scene.file(str(site.scene.spec.spots[name].points), ("spots", name, "points"))
    values, lines = read_columns(path, ("x", "y"), ("z", "heading"))
    position = site.points(np.column_stack([values[axis] for axis in "xyz" if axis in values]))
    heading = np.radians(values.get("heading", np.full(len(lines), np.nan)))
    heading = np.where(np.isnan(heading), _facing(site, name, position), heading)

    def blame(which: NDArray, fault: str) -> None:
        refuse(path, [(lines[row], fault) for row in which])

    blame(np.flatnonzero(np.isnan(heading)), f'has no heading. Add one, or give "{name}" a facing.')
    return SpotPoints(position, heading, blame)


def _facing(site: Site, name: str, position: NDArray) -> NDArray:
    """N radians, or NaN if the scene does not say."""
    facing = site.scene.spec.spots[name].facing
    if facing and facing.toward:
        return headings_of(site.middle(facing.toward) - position[:, :2])
    return np.full(len(position), np.radians(facing.degrees or 0.0) if facing else np.nan)


def _along_curve(site: Site, name: str) -> tuple[NDArray, NDArray]:
    spec, keys = site.scene.spec.spots[name], ("spots", name, "along")
    assert spec.along
    points, spacing = site.curve(spec.along, keys), spec.spacing or USUAL_SPACING_M[spec.kind]
    points = points[np.append(True, np.diff(points[:, :2], axis=0).any(axis=1))]
    at = np.append(0, np.linalg.norm(np.diff(points[:, :2], axis=0), axis=1).cumsum())
    if not 0 < at[-1] < MAX_ALONG_A_CURVE * spacing:
        raise site.scene.error(keys, f"is {at[-1]:,.0f} m long, seen from above. Check its points and units.")
    gaps = int(at[-1] / spacing + 0.01)
    if np.allclose(points[0, :2], points[-1, :2], rtol=0, atol=0.01):
        distance = (np.arange(max(gaps, 1)) + 0.5) * at[-1] / max(gaps, 1)
    else:
        distance = at[-1] / 2 + (np.arange(gaps + 1) - gaps / 2) * spacing

    def on_curve(distance: NDArray) -> NDArray:
        return np.column_stack([np.interp(distance, at, axis) for axis in points.T])

    position = on_curve(distance)
    if spec.facing:
        return position, _facing(site, name, position)
    left = headings_of(on_curve(distance + spacing / 2) - on_curve(distance - spacing / 2)) + np.pi / 2
    # A sitter faces the open side, and a queue needs it.
    some = slice(None, None, len(position) // 50 + 1)
    ahead, below = (AHEAD_OF_SEAT_M, SEAT_HEIGHT_M) if spec.kind == "seat" else (0.0, 0.0)
    room_left, room_right = (
        _openness(site, position[some, :2] + ahead * ways_of(way), position[some, 2] - below, way).mean()
        for way in (left[some], left[some] + np.pi)
    )
    lead = room_right - room_left if spec.kind == "seat" else room_left - room_right
    return position, left + np.pi * (lead > 0.05)


def _on_objects(site: Site, name: str) -> tuple[NDArray, NDArray]:
    spec, fronts = site.scene.spec.spots[name], site.set.fronts[name]
    is_seat = spec.kind == "seat"
    if not is_seat:
        fronts = _on_the_floor(site, fronts)
    merit = fronts.merit + _room_before(site, fronts, is_seat)
    if spec.facing:
        asked = _facing(site, name, fronts.position)
        agrees = np.bincount(fronts.line, np.cos(asked - fronts.heading)) / np.bincount(fronts.line)
        is_stool = is_seat & ~fronts.settled & (np.bincount(fronts.line) == 1)
        fronts = fronts._replace(heading=np.where(is_stool[fronts.line], asked, fronts.heading))
        allowed = fronts.settled | (agrees > -0.1)
        fronts, merit = fronts.take(allowed), (merit + 100 * agrees)[allowed]
    fronts = fronts.take(_best_sides(fronts, merit, is_seat))
    if not len(fronts.piece):
        lacks = "seat" if is_seat else "side with floor before it"
        message = f"has no {lacks}{' where one would face that way. Check  facing' if spec.facing else ''}."
        raise site.scene.error(("spots", name, "object"), message)

    position, heading = _cut(fronts, spec.spacing or USUAL_SPACING_M[spec.kind], exact=bool(spec.spacing))
    twice = KDTree(position).query_pairs(SAME_PLACE_M, output_type="ndarray")[:, 1]
    return np.delete(position, twice, axis=0), np.delete(heading, twice)


def _on_the_floor(site: Site, fronts: Fronts) -> Fronts:
    """Those sides of counters that have ground before them, brought down to it."""
    counts = np.bincount(fronts.line)
    some = (fronts.middles[:, None] + (counts[:, None] * np.array([-0.3, 0, 0.3])).astype(int)).ravel()
    which, locations = site.ground.locate(fronts.position[some, :2])
    line, height = which // 3, locations.position[:, 2]
    below = (height < fronts.floor[line] + 0.35) & (height > fronts.floor[line] - HANGS_M)
    if site.set.inhabited is not None:
        below &= site.set.inhabited[locations.patch]
    floor = np.full(len(counts), -np.inf)
    np.maximum.at(floor, line[below], height[below])
    position = np.column_stack([fronts.position[:, :2], floor[fronts.line]])
    return fronts._replace(position=position, floor=floor).take(np.isfinite(floor))


def _room_before(site: Site, fronts: Fronts, is_seat: bool) -> NDArray:
    """R, from 0 to 1: how open the floor is on each side whose use is in doubt."""
    room, doubted = np.zeros(len(fronts.piece)), ~fronts.settled
    middle = fronts.middles[doubted]
    outward = fronts.heading[middle] + (0 if is_seat else np.pi)
    start = fronts.position[middle, :2] + is_seat * AHEAD_OF_SEAT_M * ways_of(outward)
    room[doubted] = _openness(site, start, fronts.floor[doubted], outward)
    return room


def _openness(site: Site, start: NDArray, floor: NDArray, heading: NDArray) -> NDArray:
    """N: the share of a fan of straight walks that stays on the ground. A `floor` of NaN is any."""
    plan = start[:, None, None] + FAN_M[:, None] * ways_of(heading[:, None] + FAN)[:, :, None]
    which, locations = site.ground.locate(plan.reshape(-1, 2))
    off = abs(locations.position[:, 2] - floor[which // (len(FAN) * len(FAN_M))])
    on_ground = np.zeros(plan.shape[:3], bool)
    on_ground.flat[which[~(off > 1)]] = True
    return np.logical_and.accumulate(on_ground, axis=2).mean(axis=(1, 2))


def _best_sides(fronts: Fronts, merit: NDArray, is_seat: bool) -> NDArray:
    """R: a counter has one front. A seat has any sides whose sitters leave room for each other."""
    chosen = fronts.settled.copy()
    taken: dict[int, list[NDArray]] = {}
    lines = np.split(fronts.position[:, :2], np.cumsum(np.bincount(fronts.line))[:-1])
    # Rounding makes sides that are alike lose in the same order.
    order = np.lexsort((np.sin(fronts.heading[fronts.middles] + 0.01), -merit.round(1), ~fronts.settled))
    for line in order.tolist():
        rivals = taken.setdefault(fronts.piece[line], [])
        if rivals and is_seat and not chosen[line]:
            gaps = shapely.distance(shapely.points(lines[line]), shapely.multipoints(np.concatenate(rivals)))
            chosen[line] = np.median(gaps) > BACK_TO_BACK_M
        chosen[line] |= not rivals
        if chosen[line]:
            rivals.append(lines[line])
    return chosen


def _cut(fronts: Fronts, spacing: float, exact: bool) -> tuple[NDArray, NDArray]:
    """Places in the middle of each line: `spacing` apart, or unless that is `exact`, spread to fill it."""
    counts = np.bincount(fronts.line)
    first = np.cumsum(counts) - counts
    steps = np.linalg.norm(np.diff(fronts.position, axis=0, prepend=fronts.position[:1]), axis=1)
    steps[first] = 1.0  # any gap, so that lines do not meet
    at = np.cumsum(steps)
    start, end = at[first], at[first + counts - 1]
    length = end - start + STEP_M
    places = np.maximum(length / spacing + SQUEEZE, 1).astype(int)
    apart = np.minimum(length / places, spacing if exact else np.inf)
    line, number = spread(places)
    distance = (start + end)[line] / 2 + (number - (places[line] - 1) / 2) * apart[line]
    values = [np.interp(distance, at, axis) for axis in (*fronts.position.T, *ways_of(fronts.heading).T)]
    return np.column_stack(values[:3]), headings_of(np.column_stack(values[3:]))
