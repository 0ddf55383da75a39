"""The brains that a task compares with the trained ones. They serve for that alone, and are never saved."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from crowdforge.brain.network import Edge, Network, Node
from crowdforge.engine.catalogue import catalogue
from crowdforge.engine.parts import Sense
from crowdforge.engine.wiring import Wiring, advise_on_fact, known_facts, pick
from crowdforge.errors import suggest
from crowdforge.evolve.neat_optimiser import Neat
from crowdforge.evolve.neat_settings import NeatSettings
from crowdforge.scene.loading import Scene
from crowdforge.scene.source import Keys

UNTRAINED_NETWORKS = 32

Player = tuple[Wiring, Sequence[Network]]


def judged_groups(scene: Scene) -> Sequence[str]:
    task = scene.spec.task
    return (task.groups if task else ()) or list(scene.spec.groups)


def judged_brains(scene: Scene) -> set[str]:
    spec, groups = scene.spec, judged_groups(scene)
    regions = [region for region in spec.regions if not region.groups or set(region.groups) & set(groups)]
    own = {brain for name in groups for brain in spec.groups[name].brain}
    return own | {region.brain for region in regions if region.brain}


def check_task(scene: Scene, wirings: Mapping[str, Wiring]) -> None:
    facts, task = known_facts(scene, wirings.values()), scene.spec.task
    for name in task.success if task else ():
        if name not in facts:
            raise scene.error(
                ("task", "success", name), f"no rule here keeps that. {advise_on_fact(scene, name, facts)}"
            )
    for name in task.controls if task else ():
        control_players(scene, name, {brain: (wiring, ()) for brain, wiring in wirings.items()})


def control_players(scene: Scene, name: str, trained: Mapping[str, Player]) -> dict[str, Player]:
    assert scene.spec.task
    control, keys, players = scene.spec.task.controls[name], ("task", "controls", name), dict(trained)
    senses = {sense for brain in judged_brains(scene) for sense, _ in trained[brain][0].senses}
    for sense in set(control.without) - senses:
        raise scene.error((*keys, "without"), f'no brain here has "{sense}". {suggest(sense, senses)}')
    for brain in judged_brains(scene):
        wiring, networks = trained[brain]
        if control.untrained:
            networks = untrained_networks(wiring, scene.seed)
        if control.script:
            wiring, networks = _scripted(scene, (*keys, "script"), wiring, control.script)
        dulled = {
            k for k, each in enumerate(wiring.input_names) if each.rpartition(".")[0] in control.without
        }
        players[brain] = wiring, [_without(network, dulled, control.memory) for network in networks]
    return players


def untrained_networks(wiring: Wiring, seed: int) -> list[Network]:
    """NEAT's first generation."""
    return Neat(wiring.inputs, wiring.outputs, UNTRAINED_NETWORKS, NeatSettings(), seed).ask()


def _without(network: Network, inputs: set[int], keeps_memory: bool) -> Network:
    def is_kept(edge: Edge) -> bool:
        return edge.source not in inputs and (keeps_memory or not edge.delayed)

    nodes = [replace(node, edges=tuple(filter(is_kept, node.edges))) for node in network.nodes]
    return Network.of(network.inputs, nodes, network.outputs)


def _scripted(scene: Scene, keys: Keys, wiring: Wiring, script: Mapping[str, Mapping[str, float]]) -> Player:
    """Each output is the tanh of a weighted sum. Senses that the brain lacks are added as they come."""
    named = dict.fromkeys(
        each.rpartition(".")[0] for terms in script.values() for each in terms if "." in each
    )
    missing: dict[str, dict] = {sense: {} for sense in named if sense not in dict(wiring.senses)}
    added = pick(catalogue(scene.plugins), Sense, "senses", missing, lambda _, why: scene.error(keys, why))
    wiring = replace(wiring, senses=wiring.senses + added)
    inputs, outputs = wiring.input_names, wiring.output_names
    for output, terms in script.items():
        for name, known in ((output, outputs), *((each, [*inputs, "bias"]) for each in terms)):
            if name not in known:
                raise scene.error((*keys, output), f'there is no "{name}". {suggest(name, known)}')
    nodes = []
    for terms in (script.get(output, {}) for output in outputs):
        edges = tuple(Edge(inputs.index(name), weight) for name, weight in terms.items() if name != "bias")
        nodes.append(Node("tanh", 1.0, terms.get("bias", 0.0), edges))
    return wiring, [
        Network.of(len(inputs), tuple(nodes), tuple(range(len(inputs), len(inputs) + len(nodes))))
    ]
