"""Where each group comes from, and how many it has."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdforge.errors import CrowdforgeError
from crowdforge.ground.areas import Area
from crowdforge.ground.surface import Spots
from crowdforge.scene.columns import read_columns
from crowdforge.scene.crowd import MAX_AGENTS, Group
from crowdforge.scene.identity import first_id
from crowdforge.staging.site import Site


@dataclass(frozen=True, eq=False)
class Home:
    area: Area
    patches: NDArray
    count: int
    points: Spots | None = None  # given in a file
    headings: NDArray | None = None  # likewise; radians
    start: float = 0.0  # an emitter's, s
    rate: float = 0.0  # likewise, agents a second


def find_homes(site: Site) -> dict[str, Home]:
    scene = site.scene
    homes = {name: _home(site, name, group) for name, group in scene.spec.groups.items()}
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


def _from_area(site: Site, name: str, group: Group) -> Home:
    area = site.areas[str(group.spawn)]
    if not len(patches := site.ground.patches_in(area)):
        raise site.scene.error(("groups", name, "spawn"), site.off_the_ground(f'"{group.spawn}"'))
    if not group.density:
        return Home(area, patches, group.count or 1)
    floor = shapely.area(
        shapely.intersection(shapely.polygons(site.ground.corners[patches, :, :2]), area.outline)
    )
    return Home(area, patches, max(1, round(group.density * floor.sum())))


def _from_points(site: Site, name: str, group: Group) -> Home:
    path = site.scene.file(str(group.points), ("groups", name, "points"))
    values, lines = read_columns(path, ("x", "y"), ("z", "heading"))
    which, spots = site.drop(site.points(np.column_stack([values[axis] for axis in "xyz" if axis in values])))
    for row in np.setdiff1d(np.arange(len(lines)), which)[:1]:
        what = f"the point, which must be {site.ground.clearance:.2f} m clear of walls,"
        raise CrowdforgeError(f"{path}:{lines[row]}: {site.off_the_ground(what)}")
    heights = spots.position[:, 2]
    area = Area(
        shapely.multipoints(spots.position[:, :2]).convex_hull.buffer(0.3),
        0,
        heights.min() - 1,
        heights.max() + 1,
    )
    headings = np.radians(values["heading"]) if "heading" in values else None
    return Home(area, np.unique(spots.patch), group.count or len(lines), spots, headings)
