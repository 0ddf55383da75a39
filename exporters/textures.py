"""The images of materials, in a folder beside an export."""

from collections.abc import Sequence
from pathlib import Path

from crowdforge.exporters.names import identifiers
from crowdforge.files import Draft
from crowdforge.motion.character import Material


def texture_paths(materials: Sequence[Material], output: Path) -> dict[Material, str]:
    """Where each material's image goes, from the folder of `output`."""
    names = identifiers(material.name for material in materials)
    return {
        material: f"./{output.stem}_textures/{name}{material.texture.suffix}"
        for material, name in zip(materials, names, strict=True)
        if material.texture
    }


def write_textures(materials: Sequence[Material], output: Path, draft: Draft) -> dict[Material, str]:
    paths = texture_paths(materials, output)
    for material, path in paths.items():
        assert material.texture
        draft(output.parent / path).write_bytes(material.texture.data)
    return paths
