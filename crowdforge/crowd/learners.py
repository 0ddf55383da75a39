"""A crowd's brains, set up to train."""

from dataclasses import replace
from pathlib import Path

from crowdforge.casting import (
    brain_names,
    cast_of,
    check_bodies,
    find_brain,
    recipe_wiring,
    scored_wiring,
)
from crowdforge.engine.device import Device
from crowdforge.errors import CrowdforgeError
from crowdforge.scene.loading import Scene, load_scene
from crowdforge.scene.recipes import Recipe
from crowdforge.training.controls import check_task
from crowdforge.training.environments import environment_of
from crowdforge.training.learner import Learner
from crowdforge.training.optimisers import optimiser_for
from crowdforge.training.parents import parent_of


def learners_of(scene: Scene, recipes: dict[str, Recipe], folder: Path, device: Device) -> dict[str, Learner]:
    """Brains that practise in the same scene share an environment."""
    learners = {}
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
        environment = environment_of(home, {name: wirings[name] for name in brain_names(home)}, device)
        cast = cast_of(frozen)
        for name, recipe in here.items():
            parent = parent_of(scene, recipe, wirings[name], folder)
            optimiser = optimiser_for(recipe, wirings[name], scene.seed, parent)
            learners[name] = Learner(recipe, optimiser, wirings[name], environment, cast, parent)
    return learners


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
