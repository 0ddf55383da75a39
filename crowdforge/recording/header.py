"""All of a trace that does not change from frame to frame."""

import json
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import shapely

from crowdforge.engine.model import Model
from crowdforge.planners.locked import LockedTake
from crowdforge.recording.props import props_of
from crowdforge.staging.site import Site
from crowdforge.staging.stage import Stage
from crowdforge.staging.starts import Starts, persons, sizes
from crowdforge.trace import Agents, Header, Mesh, SetGeometry, SetSource, Spots


def set_geometry(site: Site) -> SetGeometry:
    loaded, spec = site.set, site.scene.spec.set
    floor, scenery, source = Mesh(*loaded.floor), Mesh(*loaded.scenery), None
    if loaded.shown is not None:
        # The file itself may be a link to the latest version, which is left for exports to follow.
        file = site.scene.folder / str(spec.file)
        source = SetSource(file.parent.resolve() / file.name, loaded.shown)
    return SetGeometry(floor, scenery, loaded.up, loaded.metres_per_unit, spec.scale, loaded.sha256, source)


def area_outlines(site: Site) -> dict[str, str]:
    return {name: shapely.to_wkt(area.outline, 3) for name, area in site.areas.items()}


def _spots(stage: Stage) -> Spots:
    spec = stage.scene.spec
    if not (lists := [stage.facilities[name].own for name in spec.spots]):
        return Spots()
    return Spots(
        tuple(spec.spots),
        tuple(each.kind for each in spec.spots.values()),
        np.repeat(np.arange(len(lists)), [len(each.row) for each in lists]),
        np.concatenate([each.point for each in lists]),
        np.concatenate([each.heading for each in lists]),
    )


def header_of(model: Model, starts: Starts, brain_hashes: Mapping[str, str]) -> Header:
    stage, scene = model.stage, model.stage.scene
    everywhere = [region for region in scene.spec.regions if region.goal and not region.area]
    sent = {name for region in everywhere for name in region.groups or scene.spec.groups}
    has_goal = np.array([name in sent or stage.orders.ends(name) for name in scene.spec.groups])[starts.group]
    resolved = scene.resolved()
    for name, home in stage.homes.items():
        resolved["groups"][name]["count"] = home.count
    return Header(
        fps=scene.fps,
        frame_count=scene.frame_count,
        agents=Agents(
            starts.id,
            starts.group,
            sizes(stage, starts, "radius"),
            sizes(stage, starts, "height"),
            has_goal,
            party=starts.leader_id,
            person=persons(stage, starts),
        ),
        groups=tuple(scene.spec.groups),
        bodies=tuple(group.body for group in scene.spec.groups.values()),
        brains=dict(brain_hashes),
        states=model.kit.states,
        spots=_spots(stage),
        set=set_geometry(stage),
        areas=area_outlines(stage),
        props=props_of(stage),
        origin=stage.set.typing.origin,
        start_frame=scene.spec.first_frame - scene.spec.handles,
        handles=scene.spec.handles,
        seed=scene.seed,
        scene=json.dumps(resolved, ensure_ascii=False),
    )


def with_locked(header: Header, locked: LockedTake) -> Header:
    old = locked.agents((*header.groups, *locked.groups))
    new = locked.keeping_looks(header.agents)._replace(team=locked.teams(header.groups)[header.agents.group])
    return replace(
        header,
        agents=Agents(*map(np.concatenate, zip(new, old, strict=True))),
        groups=(*header.groups, *locked.groups),
        bodies=(*header.bodies, *locked.bodies),
        states=tuple(dict.fromkeys((*header.states, *locked.states))),
        brains=header.brains | locked.brains(header.brains),
        trimmed=locked.trimmed,
    )
