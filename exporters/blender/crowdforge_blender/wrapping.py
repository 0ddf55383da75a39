"""Blender wraps an image alike along u and v. Where a texture's two differ, nodes wrap its coordinates."""

from pathlib import Path
from typing import Any

OPERATIONS = {"repeat": "FRACT", "mirror": "PINGPONG"}


def wrap_each_axis(stage: Any, material: Any) -> None:
    shaders = (look.GetChild("Texture") for look in stage.GetPrimAtPath("/Crowd/Looks").GetChildren())
    wraps = {
        Path(shader.GetAttribute("inputs:file").Get().path).name: [
            shader.GetAttribute(f"inputs:wrap{axis}").Get() for axis in "ST"
        ]
        for shader in shaders
        if shader
    }
    for image in [node for node in material.node_tree.nodes if node.type == "TEX_IMAGE" and node.image]:
        if len(set(wrap := wraps.get(Path(image.image.filepath).name, []))) > 1:
            _insert_nodes(material.node_tree, image, wrap)


def _insert_nodes(tree: Any, image: Any, wrap: list[str]) -> None:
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
