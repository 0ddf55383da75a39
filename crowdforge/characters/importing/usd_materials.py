"""A USD character's materials, as far as UsdPreviewSurface describes them."""

from pathlib import Path
from typing import Any

from pxr import Ar, Usd, UsdShade

from crowdforge.characters.importing.maps import normal_map, with_opacity
from crowdforge.characters.material import CHANNELS, Map, Material, Texture
from crowdforge.errors import CrowdforgeError

FIRST = Usd.TimeCode.EarliestTime()
GREY = (0.8, 0.8, 0.8)
UNMOVED = {"scale": (1, 1), "rotation": 0, "translation": (0, 0)}
INPUTS = ("diffuseColor", "normal", "roughness", "metallic", "opacity")


class Materials:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._read: dict[Any, Material] = {}
        self.not_kept: set[str] = set()

    def bound_to(self, prim: Any, mesh: Any) -> Material:
        """`prim` is the mesh, or a subset of its faces."""
        bound = UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial()[0]
        surface = bound.ComputeSurfaceSource()[0] if bound else None
        if not surface:
            red, green, blue = (mesh.GetDisplayColorAttr().Get(FIRST) or [GREY])[0]
            return Material((bound or mesh).GetPrim().GetName(), (red, green, blue))
        if bound.GetPath() not in self._read:
            self._read[bound.GetPath()] = self._material(bound.GetPrim().GetName(), surface)
        return self._read[bound.GetPath()]

    def _material(self, name: str, surface: Any) -> Material:
        readers = {key: found for key in INPUTS if (found := _reader(surface, key))}
        colour, texture, (across, up) = _value(surface, "diffuseColor", GREY), None, Material.wrap
        if _reader(surface, "emissiveColor") or any(_value(surface, "emissiveColor", ())):
            self.not_kept.add("emission")
        if readers:
            first, _ = next(iter(readers.values()))
            wraps = (_value(first, axis, None) for axis in ("wrapS", "wrapT"))
            across, up = (wrap if wrap in ("clamp", "mirror") else "repeat" for wrap in wraps)
            if others := {key for key, (node, _) in readers.items() if _layout(node) != _layout(first)}:
                self.not_kept.add("maps that are laid out by other UVs")
                readers = {key: found for key, found in readers.items() if key not in others}
        if "diffuseColor" in readers:
            node, _ = readers.pop("diffuseColor")
            colour, texture = _value(node, "scale", (1.0, 1.0, 1.0)), _image(node)
            if not texture:
                raise CrowdforgeError(
                    f'{self._path}: its texture "{_value(node, "file", None).path}" is missing, or is a set '
                    "of UDIM tiles. Put one image at that path."
                )
        maps = {key: self._map(key, *found) for key, found in readers.items()}
        material = Material(
            name,
            (colour[0], colour[1], colour[2]),
            texture,
            float(_value(surface, "roughness", 0.5)),
            float(_value(surface, "metallic", 0.0)),
            wrap=(across, up),
            normal_map=maps.get("normal"),
            roughness_map=maps.get("roughness"),
            metallic_map=maps.get("metallic"),
        )
        opacity = maps.get("opacity") or float(_value(surface, "opacity", 1.0))
        return with_opacity(material, opacity, float(_value(surface, "opacityThreshold", 0.0)))

    def _map(self, key: str, node: Any, output: str) -> Map | None:
        if not (image := _image(node)):
            self.not_kept.add(
                f'{key} map "{_value(node, "file", None).path}", which is missing or is UDIM tiles'
            )
            return None
        scale, bias = _value(node, "scale", None), _value(node, "bias", None)
        if key == "normal":
            # Many exporters leave out the scale and bias that an 8-bit image cannot do without.
            if scale is None and bias is None and image.suffix != ".exr":
                return normal_map(image)
            return normal_map(image, list(scale or (1,) * 3)[:3], list(bias or (0,) * 3)[:3])
        index = max(CHANNELS.find(output[0]), 0)
        srgb = _value(node, "sourceColorSpace", None) == "sRGB"
        return Map(image, CHANNELS[index], scale[index] if scale else 1.0, bias[index] if bias else 0.0, srgb)


def _reader(surface: Any, name: str) -> tuple[Any, str] | None:
    """The texture node that feeds an input, and the name of its output."""
    feed = _feed(surface, name)
    if (
        feed
        and UsdShade.Output.IsOutput(feed)
        and _value(node := UsdShade.Shader(feed.GetPrim()), "file", None)
    ):
        return node, feed.GetBaseName()
    return None


def _layout(node: Any) -> list[Any]:
    """What a texture node's coordinates come from: any transforms, and a primvar."""
    transforms, seen, feed = [], set(), _feed(node, "st")
    while feed and UsdShade.Output.IsOutput(feed) and feed.GetPath() not in seen:
        seen.add(feed.GetPath())
        node = UsdShade.Shader(feed.GetPrim())
        if (placing := {key: _value(node, key, usual) for key, usual in UNMOVED.items()}) != UNMOVED:
            transforms.append(placing)
        feed = _feed(node, "in")
    return [*transforms, str(_value(node, "varname", "st"))]


def _image(node: Any) -> Texture | None:
    asset = _value(node, "file", None)
    opened = asset.resolvedPath and Ar.GetResolver().OpenAsset(Ar.ResolvedPath(asset.resolvedPath))
    return Texture(bytes(opened.GetBuffer()), Path(asset.path.rstrip("]")).suffix.lower()) if opened else None


def _feed(shader: Any, name: str) -> Any:
    """The attribute, here or upstream, that gives a shader's input its value."""
    plug = shader.GetInput(name)
    return next(iter(plug.GetValueProducingAttributes()), None) if plug else None


def _value(shader: Any, name: str, default: Any) -> Any:
    feed = _feed(shader, name)
    value = feed.Get(FIRST) if feed else None
    return default if value is None else value
