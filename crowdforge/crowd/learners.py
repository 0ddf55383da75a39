"""A crowd's brains, set up to train."""

import logging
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

log = logging.getLogger(__name__)


def learners_of(scene: Scene, recipes: dict[str, Recipe], folder: Path, device: Device) -> dict[str, Learner]:
    """Brains that practise in the same scene share an environment."""
    learners = {}
    for place in dict.fromkeys(recipe.spec.training.scene for recipe in recipes.values()):
        here = {name: recipe for name, recipe in recipes.items() if recipe.spec.training.scene == place}
        # The same scene for all, but each is checked to have a part in it.
        home, *_ = (home_of(scene, recipe) for recipe in here.values())
        home, task = at_training_step(home), home.spec.task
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
            if recipe.spec.training.algorithm == "ppo":
                _warn_of_ppo(learners[name])
    return learners


def at_training_step(scene: Scene) -> Scene:
    if (task := scene.spec.task) and task.step and not scene.spec.has_fixed_layout:
        return replace(scene, spec=scene.spec.model_copy(update={"step": task.step}))
    return scene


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


def _warn_of_ppo(learner: Learner) -> None:
    """Of what the recipe asks for and PPO cannot give, before the time is spent."""
    name, training = learner.recipe.name, learner.training
    if any(term.is_miss for term in learner.environment.terms):
        log.warning(
            "Brain %s: ppo learns from each agent's objectives, and not from the figures of a measured "
            "crowd, which only pick among its networks. Use cma to fit those.",
            name,
        )
    if any(each.get("recurrent") for each in (training.neat, training.esp, training.cma)):
        log.warning(
            "Brain %s: its recipe asks for a recurrent network, and ppo makes one with no memory. "
            "If the task needs memory, use neat, esp or cma.",
            name,
        )
