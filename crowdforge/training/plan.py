"""A training run as plain data, from which any machine can set up the same trainer."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from crowdforge.casting import (
    brain_folder,
    brain_names,
    is_file_name,
    unknown_brain,
)
from crowdforge.engine.device import Device, start
from crowdforge.errors import CrowdforgeError, whole
from crowdforge.files import read_text
from crowdforge.lineage import recipe_hash
from crowdforge.scene.loading import Scene, load_scene
from crowdforge.scene.recipes import Recipe
from crowdforge.training.checkpoint import fingerprint
from crowdforge.training.learner import Learner
from crowdforge.training.optimisers import ALGORITHMS
from crowdforge.training.trainer import Trainer

# Sets up the brains of some recipes to train in a scene, with a folder to find other brains in.
LearnersOf = Callable[[Scene, dict[str, Recipe], Path, Device], dict[str, Learner]]


@dataclass(frozen=True)
class TrainingPlan:
    scene: str  # a path, or a bundled scene's name
    seed: int
    folder: Path  # of the brains
    plugins: tuple[Path, ...]
    changes: str  # to every recipe's training, as JSON
    layout: str | None
    device: str
    threads: int | None
    learners_of: LearnersOf

    @staticmethod
    def of(
        scene: Scene,
        learners_of: LearnersOf,
        *,
        brains: str | Path | None,
        changes: Mapping[str, Any],
        layout: str | None,
        device: str,
        threads: int | None,
    ) -> "TrainingPlan":
        """`changes` that are None change nothing."""
        given = {key: value for key, value in changes.items() if value is not None}
        if "generations" in given:
            given["generations"] = whole("--generations", given["generations"], 1, 100_000)
        _check_choice("algorithm", given.get("algorithm"), list(ALGORITHMS))
        _check_choice("layout", layout, ["fixed", "fresh"])
        where, folder = scene.name if scene.bundled else str(scene.source.path), brain_folder(scene, brains)
        return TrainingPlan(
            where,
            scene.seed,
            folder,
            scene.plugins,
            json.dumps(given),
            layout and layout.lower(),
            device,
            threads,
            learners_of,
        )

    def portable(self) -> "TrainingPlan":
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
        learners = self.learners_of(scene, recipes, self.folder, start(self.device, self.threads))
        for name, learner in learners.items():
            learner.recipe_sha256 = recipe_hash(written[name])
        return Trainer(learners, self.seed)


def setting_of(trainer: Trainer) -> str:
    """A fingerprint of all that a new trainer's work depends on, but for the number of generations."""
    settings = []
    for learner in trainer.learners.values():
        scene = learner.environment.scene
        plugins = [read_text(path) for path in scene.plugins]
        resolved = scene.resolved() | {"brains": None}
        # An objective may have read a file.
        parts = [recipe_hash(learner.recipe), repr(learner.wiring.objectives), repr(learner.frozen), plugins]
        settings.append([resolved, learner.environment.sets, learner.training.refine, *parts])
    return fingerprint(settings)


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
