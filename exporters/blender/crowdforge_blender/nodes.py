"""A short way to build a Geometry Nodes modifier."""

from typing import Any

import bpy

SPACING = (240, 260)  # between columns, and between rows


class Tree:
    """Each node goes in the column after those that feed it."""

    def __init__(self, name: str) -> None:
        self._tree = bpy.data.node_groups.new(name, "GeometryNodeTree")
        self._columns: dict[str, int] = {}  # by node
        for side in ("INPUT", "OUTPUT"):
            self._tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
        self.input = self.add("NodeGroupInput")

    def add(self, kind: str, *operands: Any, **named: Any) -> Any:
        """Add a node, and give its main output. Names in lower case are settings, and the rest inputs."""
        node = self._tree.nodes.new(kind)
        for setting in [name for name in named if name.islower()]:
            setattr(node, setting, named.pop(setting))
        self.feed(node, *operands, **named)
        outputs = [socket for socket in node.outputs if socket.enabled]
        return next((socket for socket in outputs if socket.type == "GEOMETRY"), next(iter(outputs), None))

    def feed(self, node: Any, *operands: Any, **named: Any) -> None:
        inputs = [socket for socket in node.inputs if socket.enabled]
        by_name = {socket.name.replace(" ", "_"): socket for socket in reversed(inputs)}
        column = self._columns.get(node.name, 0)
        for socket, value in [*zip(inputs, operands, strict=False), *((by_name[n], named[n]) for n in named)]:
            if isinstance(value, bpy.types.NodeSocket):
                self.link(value, socket)
                column = max(column, self._columns[value.node.name] + 1)
            else:
                socket.default_value = value
        self._columns[node.name] = column

    def link(self, source: Any, target: Any) -> None:
        self._tree.links.new(source, target)

    def attribute(self, name: str, kind: str) -> Any:
        return self.add("GeometryNodeInputNamedAttribute", data_type=kind, Name=name)

    def sample(self, points: Any, name: str, kind: str, index: Any) -> Any:
        """An attribute of some other points."""
        value = self.attribute(name, kind)
        return self.add("GeometryNodeSampleIndex", data_type=kind, Geometry=points, Value=value, Index=index)

    def store(self, points: Any, name: str, kind: str, value: Any) -> Any:
        return self.add("GeometryNodeStoreNamedAttribute", points, data_type=kind, Name=name, Value=value)

    def for_each(self, domain: str, geometry: Any, selection: Any, *integers: Any) -> tuple[Any, Any]:
        """The two ends of a zone. The first also puts out the element's value of each of these fields."""
        start, end = (
            self._tree.nodes.new(f"GeometryNodeForeachGeometryElement{n}") for n in ("Input", "Output")
        )
        start.pair_with_output(end)
        end.domain = domain
        for number in range(len(integers)):
            end.input_items.new("INT", f"Value {number}")
        self.feed(start, geometry, selection, *integers)
        return start, end

    def joined(self, end: Any, geometry: Any) -> Any:
        """Close a zone, and give all that it made, with the attributes of the elements that it came from."""
        self.feed(end, Geometry=geometry)
        return [socket for socket in end.outputs if socket.type == "GEOMETRY"][-1]

    def modify(self, thing: Any, result: Any) -> None:
        self.add("NodeGroupOutput", result)
        rows: dict[int, int] = {}
        for name, column in self._columns.items():
            rows[column] = rows.get(column, -1) + 1
            self._tree.nodes[name].location = (SPACING[0] * column, -SPACING[1] * rows[column])
        thing.modifiers.new(self._tree.name, "NODES").node_group = self._tree
