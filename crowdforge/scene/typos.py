"""What is valid YAML, but would be read as something that its writer did not mean."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

COMMA = "has a comma. Write decimals with a point, and thousands with no separator."


class Thousands(float):
    """A number such as 5.000, which is 5 to YAML and 5000 in much of Europe."""


class Constructor(SafeConstructor):
    def construct_number(self, node: ScalarNode) -> float:
        number = self.construct_yaml_float(node)
        return Thousands(number) if re.fullmatch(r"[1-9]\d{0,2}\.000", node.value) else number


Constructor.add_constructor("tag:yaml.org,2002:float", Constructor.construct_number)
# No setting is a date, so 2025-03-01 is a name.
Constructor.add_constructor("tag:yaml.org,2002:timestamp", Constructor.construct_yaml_str)


def typos(node: Node) -> Iterator[tuple[Node, str]]:
    """Those among a node's own children, each with its message."""
    if isinstance(node, MappingNode):
        # In {radius: 1,5} YAML sees a second key, 5.
        for (_, before), (key, value) in pairwise(node.value):
            if value.value == "" and _split_by_comma(before, key):
                yield key, f'"{before.value},{key.value}" {COMMA}'
        # The library lets a repeated key pass beside a merge key, and takes 1 and "1" as two.
        seen = set()
        for key in (key for key, _ in node.value if isinstance(key, ScalarNode)):
            if key.value in seen:
                yield key, f'the key "{key.value}" is repeated. Keep one of them.'
            seen.add(key.value)
    elif isinstance(node, SequenceNode):
        # [1,5, 2] could be two numbers or three, whereas [1,5,2] is plainly three.
        pairs = list(pairwise(node.value))
        split = [pair for pair in pairs if _split_by_comma(*pair)]
        if split and any(b.start_mark.column > a.end_mark.column + 1 for a, b in pairs):
            whole, part = split[0]
            yield part, f'"{whole.value},{part.value}" {COMMA} Between two numbers, add a space.'


def _split_by_comma(whole: Node, part: Node) -> bool:
    touching = part.start_mark.index == whole.end_mark.index + 1
    return touching and _is_whole(whole) and _is_whole(part) and part.value.isdigit()


def _is_whole(node: Node) -> bool:
    return isinstance(node, ScalarNode) and node.tag == "tag:yaml.org,2002:int"
