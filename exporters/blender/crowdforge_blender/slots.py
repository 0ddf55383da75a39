"""In a stream, a point passes from agent to agent, so it takes each frame's values from the Cues."""

from typing import Any

from numpy.typing import NDArray

from .colours import store
from .nodes import Tree


def follow_cues(thing: Any, cues: Any, slots: NDArray, attributes: dict[str, tuple[str, str]]) -> None:
    """`slots` has each point's index among the Cues. `attributes` has each one's source and type."""
    store(thing.data, "slot", slots)
    tree = Tree("Crowd slots")
    points, slot = tree.input, tree.attribute("slot", "INT")
    source = tree.add("GeometryNodeObjectInfo", Object=cues)
    for name, (cue, kind) in attributes.items():
        points = tree.store(points, name, kind, tree.sample(source, cue, kind, slot))
    tree.modify(thing, points)
    # The importer's own modifier makes the instances, and must come last.
    thing.modifiers.move(len(thing.modifiers) - 1, len(thing.modifiers) - 2)
