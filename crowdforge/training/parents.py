"""The brain that a recipe refines."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from crowdforge.brain.mirror import unmirrored
from crowdforge.brain.network import Network
from crowdforge.casting import FoundBrain, find_brain, is_untrained
from crowdforge.engine.wiring import Wiring
from crowdforge.scene.loading import Scene
from crowdforge.scene.recipes import Recipe

REFINE = ("training", "refine")


class Parent(NamedTuple):
    path: Path
    network: Network  # as the optimiser has it, before any mirroring


def parent_of(
    scene: Scene,
    recipe: Recipe,
    wiring: Wiring,
    folder: Path,
    find: Callable[[Scene, str, Path], FoundBrain] = find_brain,
) -> Parent | None:
    training = recipe.spec.training
    if not (name := training.refine):
        return None
    if training.algorithm != "cma":
        raise recipe.error(
            REFINE, f"only the algorithm cma refines a brain, and this run's is {training.algorithm}."
        )
    if is_untrained(scene, name, folder):
        raise recipe.error(REFINE, f'"{name}" is not in {folder} yet. Train it from nothing first.')
    found = find(scene, name, folder)
    if (found.wiring.input_names, found.wiring.output_names) != (wiring.input_names, wiring.output_names):
        advice = "Keep its senses and actions, in their order."
        raise recipe.error(REFINE, f"{found.path} has other inputs or outputs. {advice}")
    network, halved = found.brain.networks[0], training.symmetric and found.brain.training.get("symmetric")
    return Parent(found.path, unmirrored(network) if halved else network)
