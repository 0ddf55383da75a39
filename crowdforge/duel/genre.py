"""A duel, as `api.genres.Genre` has it."""

from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

import numpy as np

from crowdforge.casting import (
    brain_names,
    cast_of,
    is_untrained,
    paths_of,
    wirings_of,
)
from crowdforge.crowd.drawing import draw_site
from crowdforge.duel.acting import middle_of
from crowdforge.duel.battles import SHOT, Ring
from crowdforge.duel.board import fighters_of, starts_of
from crowdforge.duel.environment import DuelEnvironment
from crowdforge.duel.parts import fighter_wiring, find_fighter, find_fighters
from crowdforge.duel.recording import TEXT_SUFFIX, record_battle
from crowdforge.engine.device import Device
from crowdforge.errors import CrowdforgeError
from crowdforge.lineage import outdated
from crowdforge.recording import Progress
from crowdforge.results import Checked, CheckedGroup, Evaluation, Simulated
from crowdforge.scene.loading import Scene
from crowdforge.scene.recipes import Practice, Recipe
from crowdforge.staging.site import load_site
from crowdforge.training.environment import FRESH
from crowdforge.training.learner import Learner
from crowdforge.training.optimisers import optimiser_for, settings_of
from crowdforge.training.parents import parent_of
from crowdforge.training.playback import ShowWinners

TEXT_SUFFIXES: tuple[str, ...] = (TEXT_SUFFIX,)
# A fighter may well stand, turn and step back. Its battle reads better as text, which `simulate` writes.
SHOW_WINNERS: ShowWinners | None = None


def check(scene: Scene, folder: Path, output: Path | None) -> Checked:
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
        draw_site(output, site, {name: (starts[group == k], []) for k, name in enumerate(duel.groups)})
    groups = {name: CheckedGroup(squad.size, None, duel.side_of(name)) for name, squad in duel.groups.items()}
    return Checked(scene.frame_count, site.set.floor_m2, groups, paths, outdated(scene, found), ())


def simulate(
    scene: Scene,
    path: Path,
    brains: str | Path | None,
    duration: float | None,
    fps: float | None,
    device: Device,
    progress: Progress | None,
) -> Simulated:
    if path.suffix.lower() == TEXT_SUFFIX and (duration, fps) != (None, None):
        raise CrowdforgeError(f"{path}: text has no frames. Leave out --duration and --fps.")
    assert scene.duel
    found = find_fighters(scene, brains)
    ring = Ring(scene.duel, scene.seed, wirings_of(found), device)
    frames, ending = record_battle(scene, ring, found, SHOT, path, duration)
    return Simulated(
        trace=path,
        agents=len(ring.fighters),
        frames=frames,
        arrived=0,
        blocked=0,
        outcomes={},
        brains=paths_of(found),
        notes=outdated(scene, found),
        ending=ending,
    )


def evaluate(
    scene: Scene,
    brains: str | Path | None,
    episodes: int,
    path: Path | None,
    device: Device,
    progress: Progress | None,
) -> Evaluation:
    found = find_fighters(scene, brains)
    environment = DuelEnvironment(scene, wirings_of(found), device)
    fresh = environment.episodes(episodes, None, Practice(), FRESH, 0)
    verdict, controls = environment.judge(cast_of(found), fresh)
    if path:
        record_battle(scene, environment.ring, found, fresh[0], path)
    paths = paths_of(found)
    return Evaluation(episodes, verdict.success, verdict.measures, controls, paths, outdated(scene, found))


def learners_of(scene: Scene, recipes: dict[str, Recipe], folder: Path, device: Device) -> dict[str, Learner]:
    if scene.spec.has_fixed_layout:
        raise CrowdforgeError("--layout fixed: a duel trains on fresh battles. Its groups fix the starts.")
    for recipe in recipes.values():
        if recipe.spec.training.algorithm == "ppo":
            raise scene.error(("duel",), "ppo cannot play a duel's battles. Use neat, esp or cma.")
    frozen = {name: find_fighter(scene, name, folder) for name in brain_names(scene) if name not in recipes}
    wirings = {
        name: frozen[name].wiring if name in frozen else fighter_wiring(scene, recipes[name])
        for name in brain_names(scene)
    }
    environment, cast = DuelEnvironment(scene, wirings, device), cast_of(frozen)
    learners = {}
    for name, recipe in recipes.items():
        parent = parent_of(scene, recipe, wirings[name], folder, find_fighter)
        optimiser = optimiser_for(recipe, wirings[name], scene.seed, parent)
        learners[name] = Learner(recipe, optimiser, wirings[name], environment, cast, parent)
    return learners


def try_full_count(scene: Scene, folder: Path, device: Device) -> None:
    """Every battle of a duel has all its fighters."""


def batched_env(
    scene: Scene, play: Sequence[str], folder: Path, worlds: int, agents: int | None, device: Device
) -> NoReturn:
    raise scene.error(("duel",), "a duel runs whole battles at once, so no policy can play it. Use train.")


def check_steppable(scene: Scene) -> None:
    raise scene.error(("duel",), "a duel cannot be stepped. Use simulate, which can replay it as text.")
