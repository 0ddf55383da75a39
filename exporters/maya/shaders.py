"""Shaders: a Lambert for a colour or a texture, and a standardSurface for a material with other maps."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from crowdforge.characters.material import Map, Material
from crowdforge.exporters.maya.ascii import MayaFile
from crowdforge.exporters.shot import Shot
from crowdforge.exporters.textures import TexturePaths, write_textures
from crowdforge.files import Draft

CHANNEL_PLUGS = {"r": "ocr", "g": "ocg", "b": "ocb", "a": "oa", "rgb": "oc"}
TANGENT_SPACE_NORMALS = 1  # a bump2d's bumpInterp
LESS_THAN = 4  # a condition's operation


def write_shader(file: MayaFile, name: str, colour: ArrayLike) -> str:
    """A Lambert of one colour. Return its shading group."""
    return _write_material(file, name, Material(name, tuple(np.asarray(colour, float))), {})


def _write_material(file: MayaFile, name: str, look: Material, images: TexturePaths) -> str:
    is_plain = look.maps.keys() <= {"colour"} and look.opacity == 1
    shader = file.node("lambert" if is_plain else "standardSurface", name)
    file.set(colour := "c" if is_plain else "bc", np.round(look.colour, 4), "float3")
    if not is_plain:
        for attribute, value in {"b": 1.0, "sr": look.roughness, "m": look.metallic}.items():
            file.set(attribute, round(value, 4))
        file.set("op", np.full(3, round(look.opacity, 4)), "float3")
    file.connect(f"{shader}.msg", ":defaultShaderList1.s", append=True)
    plugs = {"colour": [colour], "normal": ["n"], "roughness": ["sr"], "metallic": ["m"]}
    for use, each in look.maps.items():
        source = _write_map(file, f"{shader}_{use}", look, use, images[each.image, each.srgb])
        for plug in plugs.get(use, ["opr", "opg", "opb"]):
            file.connect(source, f"{shader}.{plug}")
    group = file.node("shadingEngine", f"{shader}SG")
    file.set("ihi", 0)
    file.set("ro", True)
    file.connect(f"{shader}.oc", f"{group}.ss")
    file.connect(f"{group}.pa", ":renderPartition.st", append=True)
    file.light(group)
    info = file.node("materialInfo", f"{shader}_info")
    file.connect(f"{group}.msg", f"{info}.sg")
    file.connect(f"{shader}.msg", f"{info}.m")
    return group


def _write_map(file: MayaFile, name: str, look: Material, use: str, path: str) -> str:
    """Return the plug that gives its value."""
    each = look.maps[use]
    texture = file.node("file", name)
    file.set("ftn", path)
    if use == "colour":
        file.set("cg", np.round(look.colour, 4), "float3")
    elif use != "normal":
        _set_range(file, each)
    if not each.srgb:
        file.set("cs", "Raw")
        file.set("ifr", True)  # or the project's rules would choose the colour space again
    file.connect(f"{texture}.msg", ":defaultTextureList1.tx", append=True)
    _write_placement(file, texture, look.wrap)
    plug = f"{texture}.{CHANNEL_PLUGS[each.channel]}"
    if use == "normal":
        bump = _utility(file, "bump2d", f"{texture}_bump")
        file.set("bi", TANGENT_SPACE_NORMALS)
        # Maya follows this link back to the file, and reads its colour.
        file.connect(f"{texture}.oa", f"{bump}.bv")
        return f"{bump}.o"
    if use == "opacity" and look.cutoff:
        cut = _utility(file, "condition", f"{texture}_cut")  # by default 0 where it holds, and else 1
        file.set("op", LESS_THAN)
        file.set("st", round(look.cutoff, 4))
        file.connect(plug, f"{cut}.ft")
        return f"{cut}.ocr"
    return plug


def _set_range(file: MayaFile, each: Map) -> None:
    for kind, value in (("g", round(each.scale, 4)), ("o", round(each.bias, 4))):
        if each.channel == "a":
            file.set(f"a{kind}", value)
        else:
            file.set(f"c{kind}", np.full(3, value), "float3")


def _utility(file: MayaFile, kind: str, name: str) -> str:
    node = file.node(kind, name)
    file.connect(f"{node}.msg", ":defaultRenderUtilityList1.u", append=True)
    return node


def _write_placement(file: MayaFile, texture: str, wrap: tuple[str, str]) -> None:
    """Maya has no clamp. The nearest is not to wrap, as maya-usd reads one."""
    placement = _utility(file, "place2dTexture", f"{texture}_placement")
    for axis, mode in zip("uv", wrap, strict=True):
        file.set(f"w{axis}", mode != "clamp")
        file.set(f"m{axis}", mode == "mirror")
    for source, target in {"o": "uv", "ofs": "fs", "wu": "wu", "wv": "wv", "mu": "mu", "mv": "mv"}.items():
        file.connect(f"{placement}.{source}", f"{texture}.{target}")


class Shaders:
    """The cast's. An agent has its own for each zone, and shares the rest."""

    def __init__(self, file: MayaFile, shot: Shot, output: Path, draft: Draft) -> None:
        self._file, self._shot = file, shot
        self._shared: dict[Material, str] = {}
        # Only heroes and models have meshes.
        meshes = len(shot.heroes) or not all(role.skeleton.legs for role in shot.cast.roles)
        paths = write_textures(shot.cast.materials if meshes else (), output, draft)
        # Maya reads a relative path from the project's folder, which we cannot know.
        self._images = {each: (output.parent / path).resolve().as_posix() for each, path in paths.items()}

    def of(self, material: Material, agent: int, name: str) -> str:
        if material.zone is not None:
            own = replace(material, colour=tuple(self._shot.colours[material.zone][agent].astype(float)))
            return _write_material(self._file, f"{name}_{material.name}_look", own, self._images)
        if material not in self._shared:
            self._shared[material] = _write_material(
                self._file, f"look_{material.name}", material, self._images
            )
        return self._shared[material]


def shade(file: MayaFile, shape: str, shading_group: str) -> None:
    file.connect(f"{shape}.iog", f"{shading_group}.dsm", append=True)
