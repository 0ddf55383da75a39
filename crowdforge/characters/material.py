"""How a surface is shaded, in the terms that glTF and UsdPreviewSurface share."""

from dataclasses import dataclass, replace
from io import BytesIO
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

CHANNELS = "rgba"
# What PIL raises for a file that is damaged, or of a kind that it does not know, such as OpenEXR.
UNREADABLE = (OSError, ValueError, SyntaxError, Image.DecompressionBombError)


def linear(srgb: NDArray) -> NDArray:
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


class Texture(NamedTuple):
    data: bytes  # the image file, as it was encoded
    suffix: str  # such as ".png"

    @classmethod
    def of(cls, values: NDArray) -> "Texture":
        """A PNG of H × W or H × W × channels values, from 0 to 1."""
        file = BytesIO()
        Image.fromarray(np.rint(values.clip(0, 1) * 255).astype("u1")).save(file, "PNG", compress_level=3)
        return cls(file.getvalue(), ".png")

    def texels(self, channels: str) -> NDArray | None:
        """H × W × len(channels), from 0 to 1 as they are stored. None where PIL cannot read it."""
        try:
            with Image.open(BytesIO(self.data)) as image:
                # PIL would clip 16-bit grey, and not scale it.
                deep = image.mode.startswith("I")
                bytewise = Image.fromarray((np.asarray(image) >> 8).astype("u1")) if deep else image
                rgba = np.asarray(bytewise.convert("RGBA"))
        except UNREADABLE:
            return None
        return rgba[..., [CHANNELS.index(each) for each in channels]] / np.float32(255)

    @property
    def has_alpha(self) -> bool:
        try:
            with Image.open(BytesIO(self.data)) as image:
                return image.has_transparency_data
        except UNREADABLE:
            return False


class Map(NamedTuple):
    """Values from an image: its channel × scale + bias."""

    image: Texture
    channel: str  # one of CHANNELS, or "rgb"
    scale: float = 1.0
    bias: float = 0.0
    srgb: bool = False  # how the image's colours are encoded; its alpha never is

    def values(self) -> NDArray | None:
        """H × W, for a map of one channel. None where PIL cannot read it."""
        if (texels := self.image.texels(self.channel)) is None:
            return None
        return (linear(texels) if self.srgb and self.channel != "a" else texels)[
            ..., 0
        ] * self.scale + self.bias


@dataclass(frozen=True)
class Material:
    """A map takes the place of the number of the same name. All images share one set of UVs, and `wrap`."""

    name: str
    colour: tuple[float, float, float] = (1.0, 1.0, 1.0)  # linear RGB; multiplies the texture
    texture: Texture | None = None  # base colour, in sRGB
    roughness: float = 0.8
    metallic: float = 0.0
    zone: str | None = None  # one of ZONES: each agent's own colour then replaces `colour`
    glows: bool = False
    wrap: tuple[str, str] = ("repeat", "repeat")  # the texture beyond u and v: or "clamp" or "mirror"
    double_sided: bool = False  # seen from behind too, as a cloak or a card of hair is
    opacity: float = 1.0
    cutoff: float = 0.0  # above 0, what is less opaque is cut out and the rest is solid
    normal_map: Map | None = None  # in tangent space, with green along v
    roughness_map: Map | None = None
    metallic_map: Map | None = None
    opacity_map: Map | None = None
    vertex_colours: bool = False  # the mesh's own take the place of `colour`

    @property
    def is_tinted(self) -> bool:
        """Whether each agent's own colour multiplies the texture."""
        return bool(self.zone and self.texture)

    @property
    def maps(self) -> dict[str, Map]:
        """All its images, by what they give."""
        every = {
            "colour": self.texture and Map(self.texture, "rgb", srgb=True),
            "normal": self.normal_map,
            "roughness": self.roughness_map,
            "metallic": self.metallic_map,
            "opacity": self.opacity_map,
        }
        return {name: each for name, each in every.items() if each}

    def with_texture(self, texture: Texture) -> "Material":
        """An opacity that was the old texture's alpha becomes the new one's, if that has any."""
        opacity = self.opacity_map
        if opacity and opacity.image == self.texture and opacity.channel == "a" and texture.has_alpha:
            opacity = opacity._replace(image=texture)
        return replace(self, texture=texture, opacity_map=opacity)
