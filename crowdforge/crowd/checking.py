"""Check a crowd without running it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from crowdforge.casting import (
    brain_names,
    check_bodies,
    find_brain,
    is_untrained,
    recipe_wiring,
    wirings_of,
)
from crowdforge.crowd.drawing import draw_site
from crowdforge.crowd.learners import home_of
from crowdforge.crowd.notes import shot_notes
from crowdforge.errors import CrowdforgeError
from crowdforge.ground.routes import follow_route
from crowdforge.ground.surface import Locations
from crowdforge.planners.locked import open_locked
from crowdforge.planners.tally import check_outcomes
from crowdforge.recording.shot import shot_starts
from crowdforge.results import Checked, CheckedGroup
from crowdforge.scene.loading import Scene
from crowdforge.staging.site import load_site
from crowdforge.staging.stage import Stage, build_stage
from crowdforge.trace import check_length
from crowdforge.training.controls import check_task
from crowdforge.training.fresh_starts import FreshStarts, crowded_stage
from crowdforge.training.optimisers import settings_of
from crowdforge.training.parents import parent_of
from crowdforge.training.replays import replays_of

ROUTES_DRAWN = 25


def check(scene: Scene, folder: Path, output: Path | None) -> Checked:
    check_length(scene.source.path, scene.frame_count)
    wirings = {}
    for name in scene.spec.brains:
        if recipe := scene.recipe(name):
            wirings[name] = recipe_wiring(home_of(scene, recipe), recipe)
            settings_of(recipe)
            parent_of(scene, recipe, wirings[name], folder)
    names = brain_names(scene)
    found = {name: find_brain(scene, name, folder) for name in names if not is_untrained(scene, name, folder)}
    paths = {name: found[name].path if name in found else None for name in names}
    wirings |= wirings_of(found)
    check_bodies(scene, wirings)
    in_use = {name: wirings[name] for name in names}
    check_task(scene, in_use)

    site = load_site(scene)
    try:
        stage = build_stage(scene, site)
        with open_locked(stage) as locked:
            starts = shot_starts(stage, locked)
    except CrowdforgeError:
        # The picture is most needed when an area is in the wrong place.
        if output is not None:
            draw_site(output, site, {})
        raise
    check_outcomes(stage, in_use)
    list(replays_of(stage, names))
    if scene.spec.task and scene.spec.task.agents:
        FreshStarts(build_stage(replace(scene, agents=scene.spec.task.agents)))
        if scene.spec.task.crowd:
            crowded_stage(scene, scene.spec.task.crowd)
    members = {name: starts.locations.take(starts.group == number) for number, name in enumerate(stage.homes)}
    if output is not None:
        plans = {name: (at.position, _paths(stage, name, at)) for name, at in members.items()}
        draw_site(output, stage, plans)
    groups = {
        name: CheckedGroup(
            len(at.patch), _walk(stage, name, at), keeps_station=bool(scene.spec.groups[name].station)
        )
        for name, at in members.items()
    }
    notes = shot_notes(stage, starts, found, in_use, locked)
    return Checked(scene.frame_count, stage.set.floor_m2, groups, paths, notes, stage.set.objects)


def _walk(stage: Stage, group: str, locations: Locations) -> tuple[float, float] | None:
    if not stage.orders.of_group[group]:
        return None
    metres = stage.orders.journey(group, locations)[0]
    return float(metres.min()), float(metres.max())


def _paths(stage: Stage, group: str, locations: Locations) -> list[NDArray]:
    """A few agents' ways along each leg."""
    paths, locations = [], locations.take(slice(ROUTES_DRAWN))
    for leg in stage.orders.of_group[group]:
        trail = follow_route(stage.ground, stage.orders.goal_of(leg).route, locations, 0.5)
        paths += np.split(trail.locations.position, trail.ends[:-1] + 1)
        locations = trail.locations.take(trail.ends)
    return paths
