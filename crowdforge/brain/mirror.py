"""Make a network treat left and right alike.

Left to themselves, brains learn a side. It wins fitness, since everyone then passes the same way, but a
crowd drifts that way too, and hugs one wall.
"""

from collections.abc import Sequence
from dataclasses import replace

from crowdforge.brain.network import Edge, Network, Node


def mirrored(
    network: Network, input_signs: Sequence[int], output_signs: Sequence[int], twins: Sequence[int] = ()
) -> Network:
    """A network whose outputs are mirrored when its inputs are. A sign is −1 for what a mirror negates.

    `twins` gives the input that takes each one's place in a mirror, as a left ray does a right one's.

    Each hidden node gets a twin that sees the mirror image. An output takes the mean of its own sum and the
    mirror image's, so its activation must be an odd function if its sign is −1.
    """
    sign_of_output = dict(zip(network.outputs, output_signs, strict=True))
    # For each old value: its new number, and the number and sign of its mirror image.
    plain = list(range(network.inputs))
    image = list(zip(twins or plain, input_signs, strict=True))
    count = network.inputs
    for old in range(network.inputs, network.inputs + len(network.nodes)):
        plain.append(count)
        image.append((count, sign_of_output[old]) if old in sign_of_output else (count + 1, 1))
        count += 1 if old in sign_of_output else 2

    def blend(node: Node, own: float, other: float) -> Node:
        weights: dict[tuple[int, bool], float] = {}
        for source, weight, delayed in node.edges:
            twin, sign = image[source]
            for key, share in (((plain[source], delayed), own), ((twin, delayed), other * sign)):
                weights[key] = weights.get(key, 0.0) + share * weight
        edges = tuple(
            Edge(source, weight, delayed) for (source, delayed), weight in weights.items() if weight
        )
        return Node(node.activation, node.slope, node.bias * (own + other), edges)

    nodes = []
    for old, node in enumerate(network.nodes, network.inputs):
        if old in sign_of_output:
            nodes.append(blend(node, 0.5, 0.5 * sign_of_output[old]))
        else:
            nodes += [blend(node, 1, 0), blend(node, 0, 1)]
    return Network(network.inputs, tuple(nodes), tuple(plain[output] for output in network.outputs))


def unmirrored(network: Network) -> Network:
    """Of a network that `mirrored` made, one from which it would make the same again."""
    values = range(network.inputs, network.inputs + len(network.nodes))
    hidden = [value for value in values if value not in network.outputs]
    twins = set(hidden[1::2])
    kept = [value for value in range(values.stop) if value not in twins]
    number = {old: new for new, old in enumerate(kept)}
    nodes = []
    for old in kept[network.inputs :]:
        node = network.nodes[old - network.inputs]
        # An output shared each such weight between a node and its twin.
        doubled = hidden if old in network.outputs else ()
        edges = tuple(
            Edge(number[source], weight * (2 if source in doubled else 1), delayed)
            for source, weight, delayed in node.edges
            if source not in twins
        )
        nodes.append(replace(node, edges=edges))
    return Network(network.inputs, tuple(nodes), tuple(number[output] for output in network.outputs))
