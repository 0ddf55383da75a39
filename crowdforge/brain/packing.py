"""Pack many networks into flat arrays for the kernel.

Nodes that do not read each other go into bundles, which a processor works out side by side. A bundle has a
link for each value that any of its nodes reads, with a weight for each node.

Each agent has one row of values: every sense in the scene, then, if its network is recurrent, the nodes'
values from the tick before, and last the nodes in the order of their bundles.
"""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.brain.network import Network

MAX_OUTPUTS = 8
# The nodes in a bundle: as many numbers as an AVX register holds.
WIDTH = 8
# tanh(x) = 2 sigmoid(2x) − 1, so both are stretch × sigmoid(stretch × x) + 1 − stretch.
STRETCH = {"linear": 0.0, "sigmoid": 1.0, "tanh": 2.0}

NETWORK = np.dtype(
    [
        ("first_bundle", "i4"),
        ("end_bundle", "i4"),
        ("remembered", "i4"),  # how many values are kept from the tick before
        ("outputs", "i4", (MAX_OUTPUTS,)),
    ]
)
BUNDLE = np.dtype(
    [
        *((name, "i4") for name in ("first_link", "first_value", "nodes")),
        *((name, "f4", (WIDTH,)) for name in ("bias", "slope", "stretch")),
    ]
)
LINK = np.dtype([("source", "i4"), ("is_last", "i4"), ("weights", "f4", (WIDTH,))])
TABLES = {"networks": NETWORK, "bundles": BUNDLE, "links": LINK}


class PackedNetworks(NamedTuple):
    tables: dict[str, NDArray]
    row_length: int


def pack_networks(networks: Sequence[tuple[Network, Sequence[int]]], sense_count: int) -> PackedNetworks:
    """Each network comes with the place in the row of each of its inputs."""
    nodes = [node for network, _ in networks for node in network.nodes]
    sizes, inputs = np.array([(len(network.nodes), network.inputs) for network, _ in networks]).T
    owner, first_node = np.repeat(np.arange(len(networks)), sizes), np.cumsum(sizes) - sizes
    reader = np.repeat(np.arange(len(nodes)), [len(node.edges) for node in nodes])
    edges = chain.from_iterable(chain.from_iterable(node.edges for node in nodes))
    source, weight, delayed = np.fromiter(edges, float, 3 * len(reader)).reshape(-1, 3).T
    source, delayed, host = source.astype(int), delayed.astype(bool), owner[reader]

    waits = (source >= inputs[host]) & ~delayed
    depth = _depths(len(nodes), reader[waits], (source + (first_node - inputs)[host])[waits])
    rank, bundle, lane = _bundled(owner, depth)
    remembered = sizes * (np.bincount(host[delayed], minlength=len(networks)) > 0)
    place = rank + (sense_count + remembered - first_node)[owner]
    # All the networks' values end to end, each with its place in a row.
    own = np.split(place, first_node[1:])
    places = np.concatenate(
        [part for (_, given), rest in zip(networks, own, strict=True) for part in (given, rest)]
    )
    places, first_value = places.astype(int), np.cumsum(inputs + sizes) - inputs - sizes
    row_length = int(place.max()) + 1

    read = places[first_value[host] + source] - remembered[host] * delayed
    keys = bundle[reader] * row_length + read
    # A bundle that reads nothing gets one link, with no weight.
    idle = np.flatnonzero(np.bincount(bundle[reader], minlength=bundle.max() + 1) == 0)
    pairs, link = np.unique(np.concatenate([keys, idle * row_length]), return_inverse=True)
    links = np.zeros(len(pairs), LINK)
    links["source"] = pairs % row_length
    cells = link[: len(keys)] * WIDTH + lane[reader]
    links["weights"] = np.bincount(cells, weight, len(pairs) * WIDTH).reshape(-1, WIDTH)

    bundles = np.zeros(bundle.max() + 1, BUNDLE)
    bundles["first_link"] = np.searchsorted(pairs, np.arange(len(bundles)) * row_length)
    links["is_last"][bundles["first_link"] - 1] = True
    bundles["nodes"] = np.bincount(bundle)
    bundles["first_value"][bundle] = place - lane
    bundles["bias"][bundle, lane] = [node.bias for node in nodes]
    bundles["slope"][bundle, lane] = [node.slope for node in nodes]
    bundles["stretch"][bundle, lane] = [STRETCH[node.activation] for node in nodes]

    heads = np.zeros(len(networks), NETWORK)
    heads["first_bundle"] = np.minimum.reduceat(bundle, first_node)
    heads["end_bundle"] = np.maximum.reduceat(bundle, first_node) + 1
    heads["remembered"] = remembered
    outputs = np.array([(*network.outputs, *[0] * MAX_OUTPUTS)[:MAX_OUTPUTS] for network, _ in networks])
    heads["outputs"] = places[first_value[:, None] + outputs]
    return PackedNetworks({"networks": heads, "bundles": bundles, "links": links}, row_length)


def _depths(count: int, readers: NDArray, sources: NDArray) -> NDArray:
    """For each node, the longest chain of nodes that it has to wait for."""
    depth = np.zeros(count, int)
    while (depth[readers] <= depth[sources]).any():
        np.maximum.at(depth, readers, depth[sources] + 1)
    return depth


def _bundled(owner: NDArray, depth: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """For each node: its rank by network and depth, its bundle, and its lane in that."""
    layer = owner * (depth.max() + 1) + depth
    order = np.argsort(layer, kind="stable")
    lane = (np.arange(len(order)) - np.searchsorted(layer[order], layer[order])) % WIDTH
    rank = np.argsort(order)
    return rank, (np.cumsum(lane == 0) - 1)[rank], lane[rank]
