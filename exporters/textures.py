"""The images of materials, in a folder beside an export."""

import glob
import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from crowdforge.characters.material import Material, Texture
from crowdforge.exporters.names import identifiers, unused
from crowdforge.files import Draft, SideFile, referenced_by

# From the export's folder, by image and whether it is sRGB. Blender gives a file only one colour space.
TexturePaths = dict[tuple[Texture, bool], str]


def texture_paths(materials: Sequence[Material], output: Path) -> TexturePaths:
    """An image is named after the first material that has it."""
    paths: TexturePaths = {}
    taken: set[str] = set()
    for material, stem in zip(materials, identifiers(each.name for each in materials), strict=True):
        for use, each in material.maps.items():
            if (key := (each.image, each.srgb)) not in paths:
                name = stem if use == "colour" else f"{stem}_{use}"
                # Windows and macOS take Body.png and body.png for one file.
                number = unused(name.lower(), taken)[len(name) :]
                paths[key] = f"./{_folder(output).name}/{name}{number}{each.image.suffix}"
    return paths


def write_textures(materials: Sequence[Material], output: Path, draft: Draft) -> TexturePaths:
    """An earlier export's other images are taken away, unless an export in another format uses them."""
    paths, folder = texture_paths(materials, output), _folder(output)
    images = {output.parent / path: image.data for (image, _), path in paths.items()}
    # Unlike Path.is_dir, this takes a name that is too long.
    present = sorted(filter(Path.is_file, folder.iterdir())) if os.path.isdir(folder) else []  # noqa: PTH112
    used_by = cache(lambda export: _used_by(export, present))
    exports = list(output.parent.glob(f"{glob.escape(output.stem)}.*")) if present else []

    def resembles(path: Path) -> bool:
        return path.read_bytes() == images.get(path) or any(path in used_by(each) for each in exports)

    for path, data in images.items():
        draft(SideFile(path, resembles, output)).write_bytes(data)
    for path in present:
        image = SideFile(path, resembles, output)
        if path in images or image.is_edited() or any(path in used_by(e) for e in exports if e != output):
            continue
        # In Maya an artist may have given a shader an image of their own.
        if image.is_ours() or (output.suffix.lower() != ".ma" and path in used_by(output)):
            draft.retire(image)
    return paths


def _folder(output: Path) -> Path:
    return output.with_name(f"{output.stem}_textures")


def _used_by(export: Path, images: Sequence[Path]) -> set[Path]:
    if export.suffix.lower() == ".ma" and export.is_file():
        with export.open("rb") as file:
            text = b"".join(line for line in file if b"_textures/" in line)
        return {image for image in images if os.fsencode(f'/{image.name}"') in text}
    used = {path.resolve() for path in referenced_by(export)}
    return {image for image in images if image.resolve() in used}
