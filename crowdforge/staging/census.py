"""Where each group comes from, and how many it has."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdforge.ground.areas import Area
from crowdforge.ground.surface import Ground, Locations
from crowdforge.scene.columns import read_columns, refuse
from crowdforge.scene.crowd import MAX_AGENTS, Group
from crowdforge.scene.identity import first_id
from crowdforge.scene.source import Keys
from crowdforge.staging.rows import Spots
from crowdforge.staging.site import Site

SAME_POINT_M = 0.01


@dataclass(frozen=True, eq=False)
class Home:
    area: Area
    patches: NDArray
    count: int
    points: Locations | None = None  # given in a file
    headings: NDArray | None = None  # likewise; radians, or NaN where the file has none
    start: float = 0.0  # an emitter's, s
    rate: float = 0.0  # likewise, agents a second
    shut_m2: float = 0.0  # floor in the area that has no way in, and is not among the patches


def find_homes(site: Site, lists: Mapping[str, Spots]) -> dict[str, Home]:
    scene = site.scene
    homes = {
        name: _from_seats(site, name, lists[group.seated]) if group.seated else _home(site, name, group)
        for name, group in scene.spec.groups.items()
    }
    if scene.agents is not None:
        counts = share_out(scene.agents, [home.count for home in homes.values()])
        leaders = {group.station.leader for group in scene.spec.groups.values() if group.station}
        for number, name in enumerate(homes):
            # Followers never lose their last leader.
            if name in leaders and not counts[number]:
                counts[np.argmax(counts)] -= 1
                counts[number] = 1
        for (name, home), count in zip(homes.items(), counts, strict=True):
            # An emitter keeps its window.
            homes[name] = replace(home, count=count, rate=home.rate * max(count, 1) / home.count)
    _check_seats(site, homes, lists)
    if (total := sum(home.count for home in homes.values())) > MAX_AGENTS:
        raise scene.error(("groups",), f"{total:,} agents are more than the limit of {MAX_AGENTS:,}.")
    for lower, upper in pairwise(sorted(homes, key=first_id)):
        if first_id(lower) + homes[lower].count > first_id(upper):
            raise scene.error(
                ("groups", upper), f'by rare chance its ids overlap those of "{lower}". Rename it.'
            )
    return homes


def share_out(total: int, weights: list[int]) -> list[int]:
    """Sainte-Laguë's method, under which no group shrinks when the total grows."""
    shares = np.maximum(np.floor(total * np.array(weights) / sum(weights)).astype(int) - len(weights), 0)
    for _ in range(total - shares.sum()):
        shares[np.argmax(weights / (2 * shares + 1))] += 1
    return shares.tolist()


def _home(site: Site, name: str, group: Group) -> Home:
    home = _from_points(site, name, group) if group.points else _from_area(site, name, group)
    if not group.emit:
        return home
    spec, emit = site.scene.spec, group.emit
    start = spec.time(emit.start) if emit.start else -spec.preroll
    end = spec.time(emit.end) if emit.end else site.scene.duration
    in_window = math.ceil(emit.rate * (end - start) - 1e-6)
    if group.count and emit.end and group.count > in_window:
        message = f"the emitter sends {in_window:,} agents, not {group.count:,}. Remove the count or the end."
        raise site.scene.error(("groups", name, "count"), message)
    return replace(home, count=group.count or max(in_window, 1), start=start, rate=emit.rate)


def _from_seats(site: Site, name: str, seats: Spots) -> Home:
    """Groups that give no number share what the others leave."""
    groups, total = site.scene.spec.groups, len(seats.row)
    asked = {
        title: group.count or (max(1, round(group.fill * total)) if group.fill else 0)
        for title, group in groups.items()
        if group.seated == groups[name].seated
    }
    rest = [title for title, count in asked.items() if not count]
    left = max(total - sum(asked.values()), len(rest))
    count = asked[name] or share_out(left, [1] * len(rest))[rest.index(name)]
    return Home(_hull(seats.stand), np.unique(seats.stand.patch), count)


def _check_seats(site: Site, homes: Mapping[str, Home], lists: Mapping[str, Spots]) -> None:
    sitters = dict.fromkeys(lists, 0)
    for name, group in site.scene.spec.groups.items():
        if group.seated:
            sitters[group.seated] += homes[name].count
            if sitters[group.seated] > (seats := len(lists[group.seated].row)):
                message = f'"{group.seated}" has {seats:,} seats, for {sitters[group.seated]:,} sitters.'
                key = "count" if group.count else "fill" if group.fill else "seated"
                raise site.scene.error(("groups", name, key), f"{message} Add seats, or lower the number.")


def _hull(locations: Locations) -> Area:
    outline, heights = shapely.multipoints(locations.position[:, :2]).convex_hull, locations.position[:, 2]
    return Area(outline.buffer(0.3), 0, heights.min() - 1, heights.max() + 1)


def _from_area(site: Site, name: str, group: Group) -> Home:
    area, ground = site.areas[str(group.spawn)], site.ground
    if not len(patches := ground.patches_in(area)):
        raise site.scene.error(("groups", name, "spawn"), site.off_the_ground(f'"{group.spawn}"'))
    outside = ~np.isin(ground.islands[patches], site.set.enclosures.shut_in(area, patches))
    shut_m2 = 0.0
    if not outside.all() and not _is_bound_inside(site, name, group, ground.islands[patches[outside]]):
        patches, shut_m2 = patches[outside], _floor_m2(ground, area, patches[~outside])
    count = max(1, round(group.density * _floor_m2(ground, area, patches))) if group.density else group.count
    return Home(area, patches, count or 1, shut_m2=shut_m2)


def _floor_m2(ground: Ground, area: Area, patches: NDArray) -> float:
    return shapely.area(
        shapely.intersection(shapely.polygons(ground.corners[patches, :, :2]), area.outline)
    ).sum()


def _is_bound_inside(site: Site, name: str, group: Group, outside: NDArray) -> bool:
    """Whether it has somewhere to go that the islands `outside` may not lead to."""
    if (group.goal and group.goal.group) or any(not stop.area for stop in group.route):
        return True
    stops: list[tuple[Keys, tuple[str, ...]]] = [
        (("route", n), stop.area) for n, stop in enumerate(group.route)
    ]
    stops += [(("wander",), (area,)) for area in group.wander.among] if group.wander else []
    stops += [(("goal",), group.goal.areas)] if group.goal and group.goal.areas else []
    for keys, names in stops:
        patches = [site.ground.patches_in(site.goal_area(area, ("groups", name, *keys))) for area in names]
        if not np.isin(site.ground.islands[np.concatenate(patches)], outside).any():
            return True
    return False


def _from_points(site: Site, name: str, group: Group) -> Home:
    path = site.scene.file(str(group.points), ("groups", name, "points"))
    values, lines = read_columns(path, ("x", "y"), ("z", "heading"))
    which, locations = site.drop(
        site.points(np.column_stack([values[axis] for axis in "xyz" if axis in values]))
    )
    off = site.off_the_ground(f"the point, which must be {site.ground.clearance:.2f} m clear of walls,")
    faults = [(lines[row], off) for row in np.setdiff1d(np.arange(len(lines)), which)]
    # An emitter's agents use a point in turn.
    if not group.emit and len(used := locations.position[which < (group.count or len(lines))]):
        _, first, place = np.unique(np.rint(used / SAME_POINT_M), True, True, axis=0)
        for location in np.flatnonzero(first[place] < np.arange(len(used))):
            earlier = lines[which[first[place[location]]]]
            faults.append(
                (lines[which[location]], f"is the same point as line {earlier}. Move or delete one.")
            )
    refuse(path, faults)
    headings = np.radians(values["heading"]) if "heading" in values else None
    return Home(_hull(locations), np.unique(locations.patch), group.count or len(lines), locations, headings)
