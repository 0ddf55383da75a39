"""What Blender's importer cannot make of a crowd's materials: tints, and a wrap for each axis."""

from typing import Any

OPERATIONS = {"repeat": "FRACT", "mirror": "PINGPONG"}
NODE_SPACING = 250


def finish_material(material: Any) -> None:
    """The export asks for either by an attribute of its material, which the importer makes a property."""
    tree = material.node_tree
    if wrap := material.pop("crowdforge:wrap", None):
        for image in [node for node in tree.nodes if node.type == "TEX_IMAGE"]:
            _wrap_each_axis(tree, image, wrap.split())
    if attribute := material.pop("crowdforge:tint", None):
        _tint(tree, attribute)


def _tint(tree: Any, attribute: str) -> None:
    """The agent's colour takes the place of the material's, which the importer may have multiplied by."""
    socket = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED").inputs["Base Color"]
    product = socket.links[0].from_node
    if product.type == "TEX_IMAGE":
        image, product = product, tree.nodes.new("ShaderNodeVectorMath")
        product.location = (socket.node.location.x - NODE_SPACING, image.location.y + NODE_SPACING)
        tree.links.new(image.outputs["Color"], product.inputs[0])
        tree.links.new(product.outputs["Vector"], socket)
    product.operation = "MULTIPLY"
    colour = tree.nodes.new("ShaderNodeAttribute")
    colour.attribute_name = attribute
    colour.location = (product.location.x - NODE_SPACING, product.location.y + NODE_SPACING)
    tree.links.new(colour.outputs["Color"], product.inputs[1])


def _wrap_each_axis(tree: Any, image: Any, wrap: list[str]) -> None:
    """Blender wraps an image alike along u and v, so nodes wrap its coordinates."""
    image.extension = "EXTEND"  # which clamps
    split, join = tree.nodes.new("ShaderNodeSeparateXYZ"), tree.nodes.new("ShaderNodeCombineXYZ")
    tree.links.new(image.inputs["Vector"].links[0].from_socket, split.inputs[0])
    for axis, mode in enumerate(wrap):
        coordinate = split.outputs[axis]
        if mode in OPERATIONS:
            node = tree.nodes.new("ShaderNodeMath")
            node.operation, node.inputs[1].default_value = OPERATIONS[mode], 1.0
            tree.links.new(coordinate, node.inputs[0])
            coordinate = node.outputs[0]
        tree.links.new(coordinate, join.inputs[axis])
    tree.links.new(join.outputs[0], image.inputs["Vector"])
