"""Materials for FBX, which cannot pick a channel, scale or cut out, so all that goes into the images."""

from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from crowdforge.characters.material import Map, Material, Texture, linear
from crowdforge.exporters.names import identifiers, unused
from crowdforge.exporters.shot import Shot

Colour = tuple[float, ...]
# By the names of Blender's `PrincipledBSDFWrapper`.
SOCKETS = {"normal": "normalmap", "roughness": "roughness", "metallic": "metallic", "opacity": "alpha"}
# Each agent has its own copy of a tinted texture. As a PNG it would be several times the size.
JPEG = {"format": "JPEG", "quality": 95, "subsampling": 0}


class FbxMaterials:
    def __init__(self, shot: Shot, folder: Path) -> None:
        self._shot, self._folder = shot, folder
        self._paths: dict[tuple[Texture, bool], str] = {}
        self._names: set[str] = set()
        self._flattened, self._multiplied = cache(_flattened), cache(_multiplied)

    def of(self, agent: int, look: Material) -> dict[str, Any]:
        """The arguments of `save_fbx`'s material."""
        shot = self._shot
        colour = tuple(map(float, shot.colours[look.zone][agent] if look.zone else look.colour))
        (name,) = identifiers([f"agent_{shot.ids[agent]}_{look.name}" if look.zone else f"look_{look.name}"])
        images = {}
        for use, each in look.maps.items():
            if use == "colour":
                images["base_color"] = self._file(
                    name, self._multiplied(each.image, colour, look.is_tinted), True
                )
            else:
                image = self._flattened(each, use == "opacity", look.cutoff)
                images[SOCKETS[use]] = self._file(f"{look.name}_{use}", image, False)
        values = {"roughness": look.roughness, "metallic": look.metallic, "alpha": look.opacity}
        return {
            "name": name,
            "values": {key: float(value) for key, value in values.items()}
            | {"base_color": (1, 1, 1) if look.texture else colour},
            "images": images,
            "clamped": set(look.wrap) == {"clamp"},
        }

    def _file(self, name: str, image: Texture, srgb: bool) -> str:
        if (image, srgb) not in self._paths:
            path = self._folder / (unused(identifiers([name])[0].lower(), self._names) + image.suffix)
            path.write_bytes(image.data)
            self._paths[image, srgb] = str(path)
        return self._paths[image, srgb]


def _multiplied(texture: Texture, colour: Colour, lossy: bool) -> Texture:
    """Without its alpha, which importers would take for the opacity."""
    if (colour == (1, 1, 1) and not texture.has_alpha) or (texels := texture.texels("rgb")) is None:
        return texture
    levels = linear(np.arange(256) / 255)
    table = np.rint(np.interp(np.outer(colour, levels), levels, np.arange(256))).astype(int)
    image = Image.fromarray(np.rint(texels * 255).astype("u1")).point(table.ravel().tolist())
    image.save(file := BytesIO(), **(JPEG if lossy else {"format": "PNG"}))
    return Texture(file.getvalue(), ".jpg" if lossy else ".png")


def _flattened(each: Map, is_opacity: bool, cutoff: float) -> Texture:
    if each.channel == "rgb" or (values := each.values()) is None:
        return each.image
    if not is_opacity:
        return Texture.of(values)
    # Blender and Maya read an opacity from the alpha, and others from the brightness.
    return Texture.of(np.dstack([values >= cutoff if cutoff else values] * 4))
