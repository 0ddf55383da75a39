"""A scene's plan, as `check` draws it."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from crowdforge.recording.header import area_outlines, set_geometry
from crowdforge.staging.facilities import AUDIENCE, COUNTERS, RINGS, SEATS
from crowdforge.staging.site import Site
from crowdforge.staging.stage import Stage
from crowdforge.trace import Mesh

LABELS = {SEATS: "seats: {}", COUNTERS: "counters: {}", RINGS: "rings in {}", AUDIENCE: "audience of {}"}


def draw_site(path: Path, site: Site, groups: dict[str, tuple[NDArray, list[NDArray]]]) -> None:
    from crowdforge.render.plan import GroupPlan, Level, SpotsPlan, draw_plan

    outlines, levels = area_outlines(site), []
    held = {name: site.ground.patches_in(area) for name, area in site.areas.items()}
    lanes = {lane.name: lane.outline.wkt for lane in (site.lanes if isinstance(site, Stage) else ())}
    for patches, floor in site.set.levels():
        # An area that misses every floor is drawn on all levels, so that it can be found.
        here = [name for name in held if not len(held[name]) or np.isin(held[name], patches).any()]
        levels.append(Level(Mesh(*floor), {name: outlines[name] for name in here} | lanes))
    plans = {name: GroupPlan(*group) for name, group in groups.items()}
    spots = [
        SpotsPlan(
            LABELS[each.kind].format(each.title.strip('"')),
            each.own.point,
            each.own.facing * (each.kind in (SEATS, COUNTERS)),
            [line.stand.position for line in each.lines],
        )
        for each in (site.facilities.values() if isinstance(site, Stage) else ())
        if each.mover is None
    ]
    draw_plan(path, set_geometry(site), site.set.typing.origin, levels, plans, spots)
