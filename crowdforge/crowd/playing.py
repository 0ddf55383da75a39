"""A crowd's task, set up for an outside policy to play."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from crowdforge.casting import (
    brain_names,
    cast_of,
    check_bodies,
    find_brain,
    is_untrained,
    judging_recipe,
    recipe_wiring,
    scored_wiring,
)
from crowdforge.crowd.learners import at_training_step
from crowdforge.engine.device import Device
from crowdforge.engine.wiring import Wiring
from crowdforge.errors import CrowdforgeError, suggest
from crowdforge.scene.loading import Scene
from crowdforge.scene.recipes import Practice, Recipe
from crowdforge.training.controls import check_task
from crowdforge.training.crowd_environments import CrowdEnvironment
from crowdforge.training.environments import environment_of
from crowdforge.training.reinforcement.batched_env import BatchedEnv
from crowdforge.training.rollouts import Episode


def batched_env(
    scene: Scene, play: Sequence[str], folder: Path, worlds: int, agents: int | None, device: Device
) -> BatchedEnv:
    """`play` names the brains to decide for; by default, all. `agents` is the number in an episode."""
    names = brain_names(scene)
    for name in play:
        if name not in names:
            raise CrowdforgeError(
                f'play: nobody in {scene.name} has the brain "{name}". {suggest(name, names)}'
            )
    scene = at_training_step(replace(scene, agents=agents) if scene.spec.task else scene)
    played = {name: _played(scene, name, folder) for name in names if name in (play or names)}
    others = {name: find_brain(scene, name, folder) for name in names if name not in played}
    wirings = {
        name: played[name][1] if name in played else scored_wiring(scene, name, others[name])
        for name in names
    }
    check_bodies(scene, wirings)
    check_task(scene, wirings)
    environment, (first, (recipe, _)) = environment_of(scene, wirings, device), next(iter(played.items()))
    practice = recipe.spec.training.practice
    practice = practice.model_copy(update={"agents": agents or practice.agents})
    stock = _stock(environment, first, practice)
    seconds = [environment.length(episode, practice) for episode in stock]
    return BatchedEnv(stock, seconds, list(played), cast_of(others), worlds)


def _played(scene: Scene, name: str, folder: Path) -> tuple[Recipe, Wiring]:
    """A brain has its recipe's parts if that can be scored here, and else those of its file."""
    if not is_untrained(scene, name, folder):
        found = find_brain(scene, name, folder)
        if (judging := judging_recipe(scene, name, found)).name != name:
            return judging, scored_wiring(scene, name, found)
    recipe = scene.recipe(name)
    assert recipe
    return recipe, recipe_wiring(scene, recipe)


def _stock(environment: CrowdEnvironment, brain: str, practice: Practice) -> list[Episode]:
    """The episodes that `train` draws its generations from, and that `evaluate` never uses."""
    trial = environment.selection(brain, practice.layouts, np.random.default_rng(0))
    if trial.stream is None:
        return [environment.shot]
    stock = environment.episodes(trial.size, brain, practice, trial.stream, zlib.crc32(brain.encode()))
    if not environment.scene.spec.task:
        return stock
    # Without the crowded ones, since most libraries expect the same agents in every episode.
    usual = min(len(episode.agents) for episode in stock)
    return [episode for episode in stock if len(episode.agents) == usual]
