"""Geometry Nodes that skin shared meshes to streamed joints. An armature for each takes far more memory."""

from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from .colours import colours_of, store
from .figures import Figure
from .joints import deal_points
from .nodes import Tree

BENDS = -1  # in place of the one joint that carries a rigid part


def add_skinned(figures: list[Figure], parts: dict[str, tuple[Any, Any]], joints: Any) -> Any:
    """An object with a point for each part of each figure. `parts` has each one's prim and object."""
    # No scene holds it. The nodes list it in the order of the objects' names.
    collection = bpy.data.collections.new("Crowd parts")
    carriers, most_influences = [], 1
    for number, (name, (prim, thing)) in enumerate(parts.items()):
        for holder in thing.users_collection:
            holder.objects.unlink(thing)
        collection.objects.link(thing)
        thing.name, thing.parent = f"{number:05d}_{name}", None
        indices, weights = _influences(prim, len(thing.data.vertices))
        if len(moving := np.unique(indices[weights > 0])) == 1:
            carriers.append(moving[0])
            continue
        carriers.append(BENDS)
        most_influences = max(most_influences, indices.shape[1])
        for column in range(indices.shape[1]):
            store(thing.data, f"joint_{column}", indices[:, column])
            store(thing.data, f"weight_{column}", weights[:, column])

    numbers = {name: number for number, name in enumerate(parts)}
    wearer, part = np.array([(n, numbers[p]) for n, each in enumerate(figures) for p in each.parts]).T
    mesh = bpy.data.meshes.new("Skinned")
    mesh.vertices.add(len(part))
    colours = [colours_of(figure.prim) for figure in figures]
    for name, values in {
        "agent_id": [figure.agent for figure in figures],
        "size": [figure.scale for figure in figures],
        "first_joint": deal_points(figures)[0],
        **{zone: [own[zone][0] for own in colours] for zone in colours[0]},
    }.items():
        store(mesh, name, np.array(values)[wearer])
    store(mesh, "part", part)
    store(mesh, "carrier", np.array(carriers)[part])
    thing = bpy.data.objects.new(mesh.name, mesh)
    _add_nodes(thing, collection, joints, most_influences)
    return thing


def _influences(prim: Any, count: int) -> list[NDArray]:
    """V × I joints, and their weights. A rigid part may give them once for all its vertices."""
    primvars = (prim.GetAttribute(f"primvars:skel:joint{name}") for name in ("Indices", "Weights"))
    tables = (np.reshape(each.Get(), (-1, each.GetMetadata("elementSize") or 1)) for each in primvars)
    return [np.broadcast_to(table, (count, table.shape[1])) for table in tables]


def _add_nodes(thing: Any, collection: Any, joints: Any, influences: int) -> None:
    tree = Tree("Crowd skinning")
    add, attribute = tree.add, tree.attribute

    def equal(one: Any, other: Any) -> Any:
        return add("FunctionNodeCompare", one, other, data_type="INT", operation="EQUAL")

    def only(points: Any, selection: Any) -> Any:
        return add("GeometryNodeSeparateGeometry", points, selection)

    def move_of(first: Any, joint: Any = None) -> Any:
        index = first if joint is None else add("FunctionNodeIntegerMath", first, joint, operation="ADD")
        return tree.sample(stream, "move", "FLOAT4X4", index)

    stream = _with_moves(tree, add("GeometryNodeObjectInfo", Object=joints))
    parts = add("GeometryNodeCollectionInfo", collection, Separate_Children=True, Reset_Children=True)
    first, carrier, part = (attribute(name, "INT") for name in ("first_joint", "carrier", "part"))
    root_joint = add("FunctionNodeIntegerMath", first, 1, operation="ADD")
    # Cycles pairs instances across the shutter by id, so ids are given before the absent are left out.
    rows = tree.store(tree.input, "row", "INT", add("GeometryNodeInputIndex"))
    rows = only(rows, equal(tree.sample(stream, "agent", "INT", first), attribute("agent_id", "INT")))
    bending = only(rows, equal(carrier, BENDS))
    rigid = bending.node.outputs[1]
    size = add("FunctionNodeCombineTransform", Scale=attribute("size", "FLOAT"))
    placement = add("FunctionNodeMatrixMultiply", move_of(first), size)

    # A rigid part stays an instance of the one mesh.
    rigid = add(
        "GeometryNodeInstanceOnPoints", rigid, Instance=parts, Pick_Instance=True, Instance_Index=part
    )
    carried = add("FunctionNodeMatrixMultiply", placement, move_of(root_joint, carrier))
    rigid = add("GeometryNodeSetInstanceTransform", rigid, Transform=carried)

    each_part, parts_done = tree.for_each("INSTANCE", parts, True)
    mesh = add("GeometryNodeRealizeInstances", each_part.outputs["Element"])
    each_wearer, wearers_done = tree.for_each("POINT", bending, equal(part, each_part.outputs[0]), root_joint)
    rest, place = add("GeometryNodeInputPosition"), (0, 0, 0)
    for column in range(influences):
        move = move_of(each_wearer.outputs["Value 0"], attribute(f"joint_{column}", "INT"))
        moved, weight = add("FunctionNodeTransformPoint", rest, move), attribute(f"weight_{column}", "FLOAT")
        place = add("ShaderNodeVectorMath", moved, weight, place, operation="MULTIPLY_ADD")
    bent = add("GeometryNodeGeometryToInstance", add("GeometryNodeSetPosition", mesh, Position=place))
    bent = tree.joined(parts_done, tree.joined(wearers_done, bent))
    bent = add("GeometryNodeSetInstanceTransform", bent, Transform=placement)

    both = add("GeometryNodeJoinGeometry", rigid)
    tree.feed(both.node, bent)
    tree.modify(thing, add("GeometryNodeSetID", both, ID=attribute("row", "INT")))


def _with_moves(tree: Tree, joints: Any) -> Any:
    """Give each the matrix that takes its pivot to where it is, and turns about that."""
    add, turn = tree.add, tree.attribute("turn", "QUATERNION")
    pivot = add("FunctionNodeRotateVector", tree.attribute("pivot", "FLOAT_VECTOR"), turn)
    shift = add("ShaderNodeVectorMath", add("GeometryNodeInputPosition"), pivot, operation="SUBTRACT")
    return tree.store(joints, "move", "FLOAT4X4", add("FunctionNodeCombineTransform", shift, turn))
