"""A training run as plain data, from which any machine can set up the same trainer."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from crowdforge.casting import (
    brain_folder,
    brain_names,
    cast_of,
    check_bodies,
    find_brain,
    is_file_name,
    recipe_wiring,
    scored_wiring,
    unknown_brain,
)
from crowdforge.engine.device import Device, start
from crowdforge.errors import CrowdforgeError, whole
from crowdforge.files import read_text
from crowdforge.lineage import recipe_hash
from crowdforge.scene.loading import Scene, load_scene
from crowdforge.scene.recipes import Recipe
from crowdforge.training.arena import Arena
from crowdforge.training.checkpoint import fingerprint
from crowdforge.training.controls import check_task
from crowdforge.training.duelling import enrol_fighters
from crowdforge.training.optimisers import ALGORITHMS, optimiser_for
from crowdforge.training.parents import parent_of
from crowdforge.training.pupil import Pupil
from crowdforge.training.trainer import Trainer


@dataclass(frozen=True)
class Course:
    scene: str  # a path, or a bundled scene's name
    seed: int
    folder: Path  # of the brains
    plugins: tuple[Path, ...]
    changes: str  # to every recipe's training, as JSON
    layout: str | None
    device: str
    threads: int | None

    @staticmethod
    def of(
        scene: Scene,
        *,
        brains: str | Path | None,
        changes: Mapping[str, Any],
        layout: str | None,
        device: str,
        threads: int | None,
    ) -> "Course":
        """`changes` that are None change nothing."""
        given = {key: value for key, value in changes.items() if value is not None}
        if "generations" in given:
            given["generations"] = whole("generations", given["generations"], 1, 100_000)
        _check_choice("algorithm", given.get("algorithm"), list(ALGORITHMS))
        _check_choice("layout", layout, ["fixed", "fresh"])
        if scene.duel and layout and layout.lower() == "fixed":
            raise CrowdforgeError(
                "--layout fixed: a duel trains on fresh battles. Its groups fix the starts."
            )
        where, folder = scene.name if scene.bundled else str(scene.source.path), brain_folder(scene, brains)
        return Course(
            where,
            scene.seed,
            folder,
            scene.plugins,
            json.dumps(given),
            layout and layout.lower(),
            device,
            threads,
        )

    def portable(self) -> "Course":
        """The same, for a process in another folder."""
        scene = str(Path(self.scene).resolve()) if Path(self.scene).is_file() else self.scene
        return replace(
            self, scene=scene, folder=self.folder.resolve(), plugins=tuple(map(Path.resolve, self.plugins))
        )

    def trainer(self) -> Trainer:
        scene = load_scene(self.scene, seed=self.seed, plugins=self.plugins)
        if self.layout == "fixed" or (self.layout and scene.spec.task):
            scene = scene.with_task(
                layout=self.layout, **({"agents": None} if self.layout == "fixed" else {})
            )
        changes, written = json.loads(self.changes), _recipes(scene, self.folder)
        recipes = {name: recipe.trained(changes) for name, recipe in written.items()}
        enrol = enrol_fighters if scene.duel else _enrol
        pupils = enrol(scene, recipes, self.folder, start(self.device, self.threads))
        for name, pupil in pupils.items():
            pupil.recipe_sha256 = recipe_hash(written[name])
        return Trainer(pupils, self.seed)


def setting_of(trainer: Trainer) -> str:
    """A fingerprint of all that a new trainer's work depends on, but for the number of generations."""
    settings = []
    for pupil in trainer.pupils.values():
        scene = pupil.arena.scene
        plugins = [read_text(path) for path in scene.plugins]
        resolved = scene.resolved() | {"brains": None}
        # An objective may have read a file.
        parts = [recipe_hash(pupil.recipe), repr(pupil.wiring.objectives), repr(pupil.frozen), plugins]
        settings.append([resolved, pupil.arena.sets, pupil.training.refine, *parts])
    return fingerprint(settings)


def home_of(scene: Scene, recipe: Recipe) -> Scene:
    """The scene that a brain practises in."""
    if not (name := recipe.spec.training.scene):
        return scene
    beside = scene.folder / name
    try:
        home = load_scene(beside if beside.exists() else name, seed=scene.seed, plugins=scene.plugins)
    except CrowdforgeError as error:
        raise recipe.error(("training", "scene"), str(error)) from None
    if home.duel:
        raise recipe.error(("training", "scene"), f"{name} is a duel, where no crowd's brain can practise.")
    if recipe.name not in brain_names(home):
        raise recipe.error(("training", "scene"), f'nobody in {name} has the brain "{recipe.name}".')
    return home


def _check_choice(option: str, value: str | None, choices: Sequence[str]) -> None:
    if value is not None and value.lower() not in choices:
        raise CrowdforgeError(f'no {option} named "{value}". Choose from: {", ".join(choices)}.')


def _recipes(scene: Scene, folder: Path) -> dict[str, Recipe]:
    recipes = {}
    for name in brain_names(scene):
        if is_file_name(name):
            continue
        if recipe := scene.recipe(name):
            recipes[name] = recipe
        elif not (folder / f"{name}.json").is_file():
            raise unknown_brain(scene, name, folder)
    if not recipes:
        raise scene.error(("groups",), "every brain is given as a file, so there is nothing to train.")
    return recipes


def _enrol(scene: Scene, recipes: dict[str, Recipe], folder: Path, device: Device) -> dict[str, Pupil]:
    """Brains that practise in the same scene share an arena."""
    pupils = {}
    for place in dict.fromkeys(recipe.spec.training.scene for recipe in recipes.values()):
        here = {name: recipe for name, recipe in recipes.items() if recipe.spec.training.scene == place}
        # The same scene for all, but each is checked to have a part in it.
        home, *_ = (home_of(scene, recipe) for recipe in here.values())
        if (task := home.spec.task) and task.step and not home.spec.has_fixed_layout:
            home = replace(home, spec=home.spec.model_copy(update={"step": task.step}))
        frozen = {name: find_brain(home, name, folder) for name in brain_names(home) if name not in here}
        wirings = {name: recipe_wiring(home, recipe) for name, recipe in here.items()}
        first = next(iter(wirings.values()))
        for name, found in frozen.items():
            wirings[name] = scored_wiring(home, name, found) if task else found.wiring.scored_like(first)
        check_bodies(home, wirings)
        if not place and len(here) == len(recipes):
            check_task(home, wirings)
        arena = Arena(home, {name: wirings[name] for name in brain_names(home)}, device)
        cast = cast_of(frozen)
        for name, recipe in here.items():
            parent = parent_of(scene, recipe, wirings[name], folder)
            optimiser = optimiser_for(recipe, wirings[name], scene.seed, parent)
            pupils[name] = Pupil(recipe, optimiser, wirings[name], arena, cast, parent)
    return pupils
