"""Maps from any format, in the one form that every program reads alike."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from crowdforge.characters.material import Map, Material, Texture

GREY_SPREAD = 0.02  # what JPEG may put between the channels of a grey image


def normal_map(image: Texture, scale: ArrayLike = 2.0, bias: ArrayLike = -1.0) -> Map | None:
    """A strength or a flipped green goes into the image, since USD's validators allow only 2 and −1.

    None for a grey image: that is a map of heights, which FBX and OBJ files keep in the same place.
    """
    scale, bias = np.ones(3) * np.asarray(scale), np.ones(3) * np.asarray(bias)
    if (texels := image.texels("rgb")) is None:
        return Map(image, "rgb", float(scale[2]), float(bias[2]))
    if abs(texels[..., 2] - texels[..., 0]).mean() < GREY_SPREAD:
        return None
    if (scale != 2).any() or (bias != -1).any():
        normals = texels * scale.astype("f4") + bias.astype("f4")
        normals /= np.maximum(np.linalg.norm(normals, axis=-1, keepdims=True), 1e-6)
        image = Texture.of((normals + 1) / 2)
    return Map(image, "rgb", 2.0, -1.0)


def with_opacity(material: Material, opacity: float | Map | None, cutoff: float = 0.0) -> Material:
    """A cut-out's scale and bias go into its threshold, because Blender applies only one or the other."""
    if not isinstance(opacity, Map):
        opacity = 1.0 if opacity is None else opacity
        if cutoff:
            opacity = float(opacity >= cutoff)
        return replace(material, opacity=opacity, cutoff=0.5 if cutoff and not opacity else 0.0)
    if not opacity.scale or (opacity.channel == "a" and _is_solid(opacity.image)):
        return with_opacity(material, opacity.scale + opacity.bias, cutoff)
    if opacity.channel == "a":
        # One image that gives both colour and alpha is then one file.
        opacity = opacity._replace(srgb=opacity.image == material.texture)
    if cutoff and opacity.scale > 0:
        cutoff, opacity = (cutoff - opacity.bias) / opacity.scale, opacity._replace(scale=1.0, bias=0.0)
        if cutoff <= 0:
            return material
    elif cutoff and (values := opacity.values()) is not None:
        opacity = Map(Texture.of(values), "r")
    return replace(material, opacity_map=opacity, cutoff=cutoff)


def _is_solid(image: Texture) -> bool:
    """Renderers sort and blend whatever has an opacity map, so one that hides nothing is dropped."""
    alpha = image.texels("a")
    return alpha is not None and bool(alpha.min() == 1)
