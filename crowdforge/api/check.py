"""Check a scene without running it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from crowdforge.api.notes import shot_notes
from crowdforge.casting import (
    brain_folder,
    brain_names,
    check_bodies,
    find_brain,
    is_untrained,
    recipe_wiring,
    wirings_of,
)
from crowdforge.duel.acting import middle_of
from crowdforge.duel.battles import SHOT
from crowdforge.duel.board import fighters_of, starts_of
from crowdforge.duel.parts import fighter_wiring, find_fighter
from crowdforge.errors import CrowdforgeError
from crowdforge.files import check_output, tracking_inputs
from crowdforge.ground.routes import follow_route
from crowdforge.ground.surface import Spots
from crowdforge.lineage import outdated
from crowdforge.planners.locked import open_locked
from crowdforge.planners.tally import check_outcomes
from crowdforge.recording.header import area_outlines, set_geometry
from crowdforge.recording.shot import shot_starts
from crowdforge.scene.loading import Scene, load_scene
from crowdforge.staging.site import Site, load_site
from crowdforge.staging.stage import Stage, build_stage
from crowdforge.trace import Mesh, check_length
from crowdforge.training.controls import check_task
from crowdforge.training.course import home_of
from crowdforge.training.optimisers import settings_of
from crowdforge.training.parents import parent_of
from crowdforge.training.restarts import Restarts

ROUTES_DRAWN = 25


@dataclass(frozen=True)
class CheckedGroup:
    count: int
    walk: tuple[float, float] | None  # the shortest and the longest way to the goal, m
    side: str | None = None  # in a duel


@dataclass(frozen=True)
class Checked:
    frames: int
    floor_m2: float
    groups: dict[str, CheckedGroup]
    brains: dict[str, Path | None]  # None for one that is still to be trained
    notes: list[str]  # what is allowed, but is probably not meant
    objects: tuple[str, ...]  # the names in the set file


@tracking_inputs()
def check(
    scene: str | Path,
    *,
    output: str | Path | None = None,
    brains: str | Path | None = None,
    plugins: Sequence[str | Path] = (),
) -> Checked:
    """Raise the error that training or simulating would. `output` is a plan to draw, such as a .png."""
    loaded = load_scene(scene, plugins=plugins)
    if output is not None:
        check_output(Path(output))
    folder = brain_folder(loaded, brains)
    if loaded.duel:
        return _check_duel(loaded, folder, output)
    check_length(loaded.source.path, loaded.frame_count)
    wirings = {}
    for name in loaded.spec.brains:
        if recipe := loaded.recipe(name):
            wirings[name] = recipe_wiring(home_of(loaded, recipe), recipe)
            settings_of(recipe)
            parent_of(loaded, recipe, wirings[name], folder)
    names = brain_names(loaded)
    found = {
        name: find_brain(loaded, name, folder) for name in names if not is_untrained(loaded, name, folder)
    }
    paths = {name: found[name].path if name in found else None for name in names}
    wirings |= wirings_of(found)
    check_bodies(loaded, wirings)
    in_use = {name: wirings[name] for name in names}
    check_task(loaded, in_use)

    site = load_site(loaded)
    try:
        stage = build_stage(loaded, site)
        with open_locked(stage) as locked:
            starts = shot_starts(stage, locked)
    except CrowdforgeError:
        # The picture is most needed when an area is in the wrong place.
        if output is not None:
            _draw(Path(output), site, {})
        raise
    check_outcomes(stage, in_use)
    if loaded.spec.task and loaded.spec.task.agents:
        Restarts(build_stage(replace(loaded, agents=loaded.spec.task.agents)))
    members = {name: starts.spots.take(starts.group == number) for number, name in enumerate(stage.homes)}
    if output is not None:
        plans = {name: (at.position, _paths(stage, name, at)) for name, at in members.items()}
        _draw(Path(output), stage, plans)
    groups = {name: CheckedGroup(len(at.patch), _walk(stage, name, at)) for name, at in members.items()}
    notes = shot_notes(stage, starts, found, in_use, locked)
    return Checked(loaded.frame_count, stage.set.floor_m2, groups, paths, notes, stage.set.objects)


def _check_duel(scene: Scene, folder: Path, output: str | Path | None) -> Checked:
    """Its frames are those of a battle that lasts every round."""
    duel = scene.duel
    assert duel
    for name in {**scene.spec.brains, **brain_names(scene)}:
        if recipe := scene.recipe(name):
            parent_of(scene, recipe, fighter_wiring(scene, recipe), folder, find_fighter)
            settings_of(recipe)
    names = brain_names(scene)
    found = {
        name: find_fighter(scene, name, folder) for name in names if not is_untrained(scene, name, folder)
    }
    paths = {name: found[name].path if name in found else None for name in names}
    site = load_site(scene)
    if output is not None:
        tiles = starts_of(duel, scene.seed, np.array([SHOT]))[0, :, :2]
        starts = np.pad(middle_of(duel.duel, tiles), [(0, 0), (0, 1)]) - site.set.typing.origin
        group = np.array([fighter.group for fighter in fighters_of(duel)])
        _draw(Path(output), site, {name: (starts[group == k], []) for k, name in enumerate(duel.groups)})
    groups = {name: CheckedGroup(squad.size, None, duel.side_of(name)) for name, squad in duel.groups.items()}
    return Checked(scene.frame_count, site.set.floor_m2, groups, paths, outdated(scene, found), ())


def _walk(stage: Stage, group: str, spots: Spots) -> tuple[float, float] | None:
    if not stage.orders.of_group[group]:
        return None
    metres = stage.orders.journey(group, spots)[0]
    return float(metres.min()), float(metres.max())


def _paths(stage: Stage, group: str, spots: Spots) -> list[NDArray]:
    """A few agents' ways along each leg."""
    paths, spots = [], spots.take(slice(ROUTES_DRAWN))
    for leg in stage.orders.of_group[group]:
        trail = follow_route(stage.ground, stage.orders.goal_of(leg).route, spots, 0.5)
        paths += np.split(trail.spots.position, trail.ends[:-1] + 1)
        spots = trail.spots.take(trail.ends)
    return paths


def _draw(path: Path, site: Site, groups: dict[str, tuple[NDArray, list[NDArray]]]) -> None:
    from crowdforge.render.plan import GroupPlan, Level, draw_plan

    outlines, levels = area_outlines(site), []
    held = {name: site.ground.patches_in(area) for name, area in site.areas.items()}
    lanes = {lane.name: lane.outline.wkt for lane in (site.lanes if isinstance(site, Stage) else ())}
    for patches, floor in site.set.levels():
        # An area that misses every floor is drawn on all levels, so that it can be found.
        here = [name for name in held if not len(held[name]) or np.isin(held[name], patches).any()]
        levels.append(Level(Mesh(*floor), {name: outlines[name] for name in here} | lanes))
    plans = {name: GroupPlan(*group) for name, group in groups.items()}
    draw_plan(path, set_geometry(site), site.set.typing.origin, levels, plans)
