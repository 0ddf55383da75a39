"""A material's shaders: UsdPreviewSurface, and for a tint the same network in MaterialX."""

from typing import Any, NamedTuple

from pxr import Gf, Sdf

from crowdforge.characters.material import Map, Material
from crowdforge.exporters.textures import TexturePaths
from crowdforge.exporters.usd.layer import Types, attribute, define

MATERIALX_WRAPS = {"repeat": "periodic"}


class _Dialect(NamedTuple):
    """What differs between the two networks."""

    prefix: str  # of its prims' names
    terminal: str
    surface: str
    texture: str
    vector: Any  # the type of the surface's normal
    rgb: Any  # of a texture's colour
    rgba: Any  # of its scale and bias


PREVIEW = _Dialect(
    "", "surface", "UsdPreviewSurface", "UsdUVTexture", Types.Normal3f, Types.Float3, Types.Float4
)
MATERIALX = _Dialect(
    "Mtlx",
    "mtlx:surface",
    "ND_UsdPreviewSurface_surfaceshader",
    "ND_UsdUVTexture",
    Types.Float3,
    Types.Color3f,
    Types.Color4f,
)


def write_material(looks: Sdf.PrimSpec, name: str, look: Material, textures: TexturePaths) -> Sdf.PrimSpec:
    material = define(looks, name, "Material")
    if name != look.name:
        material.SetInfo("displayName", look.name)
    _Network(material, look, textures, PREVIEW).write()
    # Blender's importer hands these two to the add-on, as properties of its material.
    if look.maps and len(set(look.wrap)) > 1:
        attribute(material, "crowdforge:wrap", Types.String, " ".join(look.wrap))
    if look.is_tinted:
        attribute(material, "crowdforge:tint", Types.String, f"colour_{look.zone}")
        # The preview nodes cannot multiply, and Hydra ignores a primvar connected to a texture's scale.
        _Network(material, look, textures, MATERIALX).write()
    return material


class _Network:
    def __init__(
        self, material: Sdf.PrimSpec, look: Material, textures: TexturePaths, dialect: _Dialect
    ) -> None:
        self._material, self._look, self._textures, self._dialect = material, look, textures, dialect

    def write(self) -> None:
        look, dialect = self._look, self._dialect
        surface = self._shader("Surface", dialect.surface)
        result = _output(surface, "surface" if dialect is PREVIEW else "out", Types.Token)
        _connect(_output(self._material, dialect.terminal, Types.Token), result)
        colour = Gf.Vec3f(*map(float, look.colour))
        sockets = {
            "colour": _input(surface, "diffuseColor", Types.Color3f, colour),
            "roughness": _input(surface, "roughness", Types.Float, float(look.roughness)),
            "metallic": _input(surface, "metallic", Types.Float, float(look.metallic)),
        }
        if look.glows:
            _input(surface, "emissiveColor", Types.Color3f, colour)
        if look.opacity < 1 or look.opacity_map:
            sockets["opacity"] = _input(surface, "opacity", Types.Float, float(look.opacity))
        if look.cutoff:
            _input(surface, "opacityThreshold", Types.Float, float(look.cutoff))
        elif look.opacity_map and dialect is PREVIEW:
            # Or the clear parts of a card of hair would still shine, like glass.
            _input(surface, "opacityMode", Types.Token, "presence")
        if look.normal_map:
            sockets["normal"] = _input(surface, "normal", dialect.vector)
        if look.maps:
            uvs = self._primvar("UV", "st", Types.Float2)
            for name, each in look.maps.items():
                _connect(sockets[name], self._read(name, each, uvs))
        if look.zone and not look.texture:
            _connect(sockets["colour"], self._own_colour())
        if look.vertex_colours:
            _connect(sockets["colour"], self._primvar("Colour", "displayColor", dialect.rgb, colour))

    def _read(self, name: str, image: Map, uvs: Sdf.AttributeSpec) -> Sdf.AttributeSpec:
        dialect, look = self._dialect, self._look
        node = self._shader("Texture" if name == "colour" else name.title(), dialect.texture)
        file = _input(node, "file", Types.Asset, Sdf.AssetPath(self._textures[image.image, image.srgb]))
        _connect(_input(node, "st", Types.Float2), uvs)
        if dialect is PREVIEW:
            _input(node, "sourceColorSpace", Types.Token, "sRGB" if image.srgb else "raw")
        elif image.srgb:
            file.colorSpace = "srgb_texture"
        for axis, mode in zip("ST", look.wrap, strict=True):
            if dialect is PREVIEW:
                _input(node, f"wrap{axis}", Types.Token, mode)
            else:
                _input(node, f"wrap{axis}", Types.String, MATERIALX_WRAPS.get(mode, mode))

        # Blender scales an alpha by the numbers for red, green and blue, so one channel has all four alike.
        scale, bias = [image.scale] * 4, [image.bias] * 4
        if image.channel == "rgb":
            scale[3], bias[3] = 1, 0
        if name == "colour" and dialect is PREVIEW:
            scale[:3] = look.colour
        _input(node, "scale", dialect.rgba, Gf.Vec4f(*map(float, scale)))
        if image.bias:
            _input(node, "bias", dialect.rgba, Gf.Vec4f(*map(float, bias)))

        value = _output(node, image.channel, dialect.rgb if image.channel == "rgb" else Types.Float)
        if dialect is MATERIALX and name == "colour":
            product = self._shader("Tint", "ND_multiply_color3")
            _connect(_input(product, "in1", Types.Color3f), value)
            _connect(_input(product, "in2", Types.Color3f), self._own_colour())
            return _output(product, "out", Types.Color3f)
        if dialect is MATERIALX and name == "normal":
            vector = self._shader("NormalVector", "ND_convert_color3_vector3")
            _connect(_input(vector, "in", Types.Color3f), value)
            return _output(vector, "out", Types.Float3)
        return value

    def _own_colour(self) -> Sdf.AttributeSpec:
        fallback = Gf.Vec3f(*map(float, self._look.colour))
        return self._primvar("Colour", f"colour_{self._look.zone}", self._dialect.rgb, fallback)

    def _primvar(self, name: str, primvar: str, kind: Any, fallback: Any = None) -> Sdf.AttributeSpec:
        if self._dialect is PREVIEW:
            node, names = self._shader(name, f"UsdPrimvarReader_{kind}"), ("varname", "fallback", "result")
        else:
            node = self._shader(name, f"ND_geompropvalue_{'vector2' if kind == Types.Float2 else 'color3'}")
            names = ("geomprop", "default", "out")
        _input(node, names[0], Types.String, primvar)
        if fallback is not None:
            _input(node, names[1], kind, fallback)
        return _output(node, names[2], kind)

    def _shader(self, name: str, kind: str) -> Sdf.PrimSpec:
        shader = define(self._material, self._dialect.prefix + name, "Shader")
        attribute(shader, "info:id", Types.Token, kind, uniform=True)
        return shader


def _input(node: Sdf.PrimSpec, name: str, kind: Any, value: Any = None) -> Sdf.AttributeSpec:
    return attribute(node, f"inputs:{name}", kind, value)


def _output(node: Sdf.PrimSpec, name: str, kind: Any) -> Sdf.AttributeSpec:
    return attribute(node, f"outputs:{name}", kind)


def _connect(socket: Sdf.AttributeSpec, source: Sdf.AttributeSpec) -> None:
    socket.connectionPathList.explicitItems = [source.path]
