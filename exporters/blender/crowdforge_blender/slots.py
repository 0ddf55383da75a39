"""In a stream, a point passes from agent to agent, so it takes each frame's values from the Cues."""

from typing import Any

import bpy
from numpy.typing import NDArray

NODE_SPACING = 220


def follow_cues(thing: Any, cues: Any, slots: NDArray, attributes: dict[str, tuple[str, str]]) -> None:
    """`slots` has each point's index among the Cues. `attributes` has each one's source and type."""
    thing.data.attributes.new("slot", "INT", "POINT").data.foreach_set("value", slots)
    tree = bpy.data.node_groups.new("Crowd slots", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")

    def node(kind: str, column: int, row: int, data_type: str | None = None, **inputs: Any) -> Any:
        """Add one, and give its main output."""
        made = tree.nodes.new(kind)
        made.location = (NODE_SPACING * column, -NODE_SPACING * row)
        if data_type:
            made.data_type = data_type
        for name, value in inputs.items():
            if isinstance(value, bpy.types.NodeSocket):
                tree.links.new(value, made.inputs[name])
            else:
                made.inputs[name].default_value = value
        return made.outputs["Geometry"] if "Geometry" in made.outputs else next(iter(made.outputs), None)

    points = node("NodeGroupInput", -1, 0)
    source = node("GeometryNodeObjectInfo", -1, 1, Object=cues)
    slot = node("GeometryNodeInputNamedAttribute", -1, 2, "INT", Name="slot")
    for column, (name, (cue, kind)) in enumerate(attributes.items()):
        every = node("GeometryNodeInputNamedAttribute", column, 2, kind, Name=cue)
        own = node("GeometryNodeSampleIndex", column, 1, kind, Geometry=source, Value=every, Index=slot)
        points = node(
            "GeometryNodeStoreNamedAttribute", column, 0, kind, Geometry=points, Name=name, Value=own
        )
    node("NodeGroupOutput", len(attributes), 0, Geometry=points)
    thing.modifiers.new(tree.name, "NODES").node_group = tree
    # The importer's own modifier makes the instances, and must come last.
    thing.modifiers.move(len(thing.modifiers) - 1, len(thing.modifiers) - 2)
