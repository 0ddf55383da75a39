"""NEAT (Stanley and Miikkulainen, Evolving Neural Networks through Augmenting Topologies), by neat-python."""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any

import neat
import numpy as np
from neat.genes import DefaultConnectionGene, DefaultNodeGene

from crowdforge.brain.network import Edge, Network, Node
from crowdforge.evolve.layers import SLOPES
from crowdforge.evolve.neat_breeding import Breeding, Genome
from crowdforge.evolve.neat_settings import NeatSettings, neat_config

# The factor by which the compatibility threshold moves each generation, toward the wanted number of species.
THRESHOLD_STEP = 1.2


class Neat:
    def __init__(self, inputs: int, outputs: int, population: int, settings: NeatSettings, seed: int) -> None:
        self.settings, self.size, self.generation = settings, population, 0
        self.config = neat_config(settings, inputs, outputs)
        self.config.genome_config.node_indexer = count(outputs)
        self.breeding = Breeding(self.config, settings)
        self.species = neat.DefaultSpeciesSet(self.config.species_set_config, self.breeding.reporters)
        self._random = random.Random(seed).getstate()
        with self._own_random():
            self.population: dict[int, Genome] = {}
            for key in range(population):
                # Numbered alike in every genome, or the starting hidden nodes would never match.
                self.config.genome_config.node_indexer = count(outputs)
                self.population |= self.breeding.create_new(neat.DefaultGenome, self.config.genome_config, 1)
                self.breeding.prune(self.population[key + 1])
        self.species.speciate(self.config, self.population, 0)

    def ask(self) -> list[Network]:
        networks = [self.network(genome) for genome in self.population.values()]
        return (
            list(map(_with_signed_outputs, networks)) if self.settings.activation == "sigmoid" else networks
        )

    def tell(self, costs: Sequence[float]) -> None:
        ranks = np.argsort(np.argsort(costs, kind="stable"))
        for genome, rank in zip(self.population.values(), ranks.tolist(), strict=True):
            genome.fitness = (1 - rank / self.size) ** 3
        with self._own_random():
            self.population = self.breeding.reproduce(self.config, self.species, self.size, self.generation)
        self.generation += 1
        self.species.speciate(self.config, self.population, self.generation)
        surplus = np.sign(len(self.species.species) - self.settings.species)
        self.config.species_set_config.compatibility_threshold *= THRESHOLD_STEP ** int(surplus)

    def phenotype(self, genome: Genome) -> Any:
        """neat-python's own network for a genome."""
        kind = neat.nn.RecurrentNetwork if self.settings.recurrent else neat.nn.FeedForwardNetwork
        return kind.create(genome, self.config)

    def network(self, genome: Genome) -> Network:
        """The same network in our format."""
        theirs = self.phenotype(genome)
        evaluated = {key: (bias, links) for key, _, _, bias, _, links in theirs.node_evals}
        read = [*theirs.output_nodes, *(source for _, links in evaluated.values() for source, _ in links)]
        # A node that neat-python never evaluates stays at zero.
        silent = sorted({key for key in read if key >= 0} - evaluated.keys())
        number = {key: place for place, key in enumerate([*theirs.input_nodes, *silent, *evaluated])}
        activation, recurrent = self.settings.activation, self.settings.recurrent
        nodes = [Node("linear", 1.0, 0.0, ())] * len(silent)
        for bias, links in evaluated.values():
            edges = tuple(Edge(number[key], weight, recurrent and key >= 0) for key, weight in links)
            nodes.append(Node(activation, SLOPES[activation], bias, edges))
        return Network.of(
            len(theirs.input_nodes), tuple(nodes), tuple(number[key] for key in theirs.output_nodes)
        )

    def state(self) -> dict[str, Any]:
        counters = [next(self.breeding.genome_indexer), next(self.config.genome_config.node_indexer)]
        counters.append(next(self.species.indexer))
        self._set_counters(*counters)
        return {
            "generation": self.generation,
            "random": self._random,
            "counters": counters,
            "innovation": self.breeding.innovation_tracker.global_counter,
            "threshold": self.config.species_set_config.compatibility_threshold,
            "genomes": [_genome_data(genome) for genome in self.population.values()],
            "species": [
                (
                    kind.key,
                    kind.last_improved,
                    kind.fitness_history,
                    kind.representative.key,
                    list(kind.members),
                )
                for kind in self.species.species.values()
            ],
        }

    def restore(self, state: dict[str, Any]) -> None:
        version, words, spare = state["random"]
        self.generation, self._random = state["generation"], (version, tuple(words), spare)
        self._set_counters(*state["counters"])
        self.breeding.innovation_tracker.global_counter = state["innovation"]
        self.config.species_set_config.compatibility_threshold = state["threshold"]
        self.population = {data["key"]: self._genome(data) for data in state["genomes"]}
        self.species.species = {}
        for key, last_improved, history, representative, members in state["species"]:
            kind = self.species.species[key] = neat.species.Species(key, last_improved)
            kind.fitness_history = history
            kind.update(self.population[representative], {key: self.population[key] for key in members})

    def _set_counters(self, genome: int, node: int, species: int) -> None:
        self.breeding.genome_indexer = count(genome)
        self.config.genome_config.node_indexer = count(node)
        self.species.indexer = count(species)

    def _genome(self, data: dict[str, Any]) -> Genome:
        genome = neat.DefaultGenome(data["key"])
        for key, bias in data["nodes"]:
            node = genome.nodes[key] = DefaultNodeGene(key)
            node.bias, node.response, node.time_constant, node.aggregation = bias, 1.0, 1.0, "sum"
            node.activation = self.config.genome_config.activation_default
        for source, target, innovation, weight, enabled in data["connections"]:
            gene = genome.connections[source, target] = DefaultConnectionGene((source, target), innovation)
            gene.weight, gene.enabled = weight, enabled
        return genome

    @contextmanager
    def _own_random(self) -> Iterator[None]:
        """neat-python draws from the global generator. Lend it ours, and leave the caller's as it was."""
        outside = random.getstate()
        random.setstate(self._random)
        try:
            yield
        finally:
            self._random = random.getstate()
            random.setstate(outside)


def _with_signed_outputs(network: Network) -> Network:
    """A sigmoid gives 0 to 1, and bodies take −1 to 1."""
    first = network.inputs + len(network.nodes)
    stretched = tuple(Node("linear", 1.0, -1.0, (Edge(output, 2.0),)) for output in network.outputs)
    return Network.of(network.inputs, network.nodes + stretched, tuple(range(first, first + len(stretched))))


def _genome_data(genome: Genome) -> dict[str, Any]:
    return {
        "key": genome.key,
        "nodes": [(key, node.bias) for key, node in genome.nodes.items()],
        "connections": [(*g.key, g.innovation, g.weight, g.enabled) for g in genome.connections.values()],
    }
