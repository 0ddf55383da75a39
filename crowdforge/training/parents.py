"""The brain that a recipe refines."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from crowdforge.brain.mirror import unmirrored
from crowdforge.brain.network import Edge, Network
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
    known, wanted = found.wiring.input_names, wiring.input_names
    if found.wiring.output_names != wiring.output_names or not set(known) & set(wanted):
        advice = "Keep its body, its actions and some of its senses."
        raise recipe.error(REFINE, f"{found.path} has other inputs or outputs. {advice}")
    network, halved = found.brain.networks[0], training.symmetric and found.brain.training.get("symmetric")
    network = unmirrored(network) if halved else network
    return Parent(
        found.path,
        _rewired(network, [wanted.index(name) if name in wanted else None for name in known], len(wanted)),
    )


def _rewired(network: Network, places: list[int | None], inputs: int) -> Network:
    """With its inputs at other places, or at none. Every node reads the new ones, with no weight yet."""
    number = dict(enumerate([*places, *range(inputs, inputs + len(network.nodes))]))
    kept = {old: new for old, new in number.items() if new is not None}
    added = [Edge(place, 0.0) for place in range(inputs) if place not in places]
    nodes = []
    for node in network.nodes:
        edges = [edge._replace(source=kept[edge.source]) for edge in node.edges if edge.source in kept]
        nodes.append(replace(node, edges=(*edges, *added)))
    return Network.of(inputs, nodes, [kept[output] for output in network.outputs])
