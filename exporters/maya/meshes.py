"""Triangle meshes and their shaders."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crowdforge.characters.material import Material
from crowdforge.exporters.maya.ascii import MayaFile, numbers, spans
from crowdforge.exporters.shot import Shot
from crowdforge.exporters.textures import write_textures
from crowdforge.files import Draft

PLACES = 3  # of a centimetre


def write_mesh(
    file: MayaFile,
    name: str,
    parent: str,
    vertices: NDArray,
    faces: NDArray,
    *,
    corner_uvs: NDArray | None = None,
    smooth: bool = False,
) -> str:
    """A mesh shape. `corner_uvs` is T × 3 × 2."""
    # Maya cannot hold an edge from a vertex to itself.
    proper = (faces != np.roll(faces, 1, 1)).all(1)
    starts, ends = faces[proper].astype(np.int64), np.roll(faces[proper], -1, 1)
    keys = np.minimum(starts, ends) * len(vertices) + np.maximum(starts, ends)
    edges, sides = np.unique(keys.ravel(), return_inverse=True)
    # A face lists its edges, and edge e run backwards is -e - 1.
    rows = np.where(starts < ends, sides.reshape(-1, 3), -sides.reshape(-1, 3) - 1)
    form = "\n\t\tf 3 {} {} {}"

    shape = file.node("mesh", name, parent)
    if corner_uvs is not None:
        uvs, corners = np.unique(
            corner_uvs[proper].reshape(-1, 2).astype(float).round(6), axis=0, return_inverse=True
        )
        rows, form = np.hstack([rows, corners.reshape(-1, 3)]), form + " mu 0 3 {} {} {}"
        file.set("uvst[0].uvsn", "map1")
        file.set_array("uvst[0].uvsp", uvs, "float2")
        file.set("cuvs", "map1")
    file.set_array("vt", vertices.round(PLACES))
    file.set_array("ed", np.column_stack([*np.divmod(edges, len(vertices)), np.full(len(edges), smooth)]))
    file.reserve("fc", len(rows))
    for plug, span in spans("fc", len(rows)):
        file.set_data(plug, "".join(form.format(*row) for row in rows[span].tolist()), "polyFaces")
    return shape


def write_polyline(file: MayaFile, name: str, parent: str, points: NDArray) -> str:
    """A curve shape of degree 1 whose parameter is i at point i."""
    count = len(points)
    lines = [f"1 {count - 1} 0 no 3", f"{count} {numbers(np.arange(count))}", str(count), numbers(points)]
    shape = file.node("nurbsCurve", name, parent)
    file.set_data("cc", "\n\t\t".join(["", *lines]), "nurbsCurve")
    return shape


def write_shader(
    file: MayaFile,
    name: str,
    colour: ArrayLike,
    image: str | None = None,
    wrap: tuple[str, str] = Material.wrap,
) -> str:
    """A Lambert shader, of a colour or an image tinted by it. Return its shading group."""
    colour = np.asarray(colour, float).round(4)
    shader = file.node("lambert", name)
    file.set("c", colour, "float3")
    file.connect(f"{shader}.msg", ":defaultShaderList1.s", append=True)
    if image is not None:
        texture = file.node("file", f"{shader}_image")
        file.set("ftn", image)
        file.set("cg", colour, "float3")
        file.connect(f"{texture}.oc", f"{shader}.c")
        file.connect(f"{texture}.msg", ":defaultTextureList1.tx", append=True)
        _write_placement(file, texture, wrap)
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


def _write_placement(file: MayaFile, texture: str, wrap: tuple[str, str]) -> None:
    """Maya has no clamp. The nearest is not to wrap, as maya-usd reads one."""
    placement = file.node("place2dTexture", f"{texture}_placement")
    for axis, mode in zip("uv", wrap, strict=True):
        file.set(f"w{axis}", mode != "clamp")
        file.set(f"m{axis}", mode == "mirror")
    for source, target in {"o": "uv", "ofs": "fs", "wu": "wu", "wv": "wv", "mu": "mu", "mv": "mv"}.items():
        file.connect(f"{placement}.{source}", f"{texture}.{target}")
    file.connect(f"{placement}.msg", ":defaultRenderUtilityList1.u", append=True)


class Shaders:
    """The cast's. An agent has its own for each zone, and shares the rest."""

    def __init__(self, file: MayaFile, shot: Shot, output: Path, draft: Draft) -> None:
        self._file, self._shot = file, shot
        self._shared: dict[Material, str] = {}
        # Only heroes and models have meshes.
        characters = map(shot.cast.character_of, range(len(shot.agents)))
        meshes = len(shot.heroes) or not all(each.skeleton.legs for each in characters)
        paths = write_textures(shot.cast.materials if meshes else (), output, draft)
        # Maya reads a relative path from the project's folder, which we cannot know.
        self._images = {each: (output.parent / path).resolve().as_posix() for each, path in paths.items()}

    def of(self, material: Material, agent: int, name: str) -> str:
        if material.zone is not None:
            colour = self._shot.colours[material.zone][agent]
            return write_shader(
                self._file, f"{name}_{material.name}_look", colour, self._images.get(material), material.wrap
            )
        if material not in self._shared:
            image = self._images.get(material)
            self._shared[material] = write_shader(
                self._file, f"look_{material.name}", material.colour, image, material.wrap
            )
        return self._shared[material]


def set_sides(file: MayaFile, double_sided: bool) -> None:
    """Of the last mesh. One with a single side is left to Maya's default, which hides no face."""
    if double_sided:
        file.set("ds", True)


def shade(file: MayaFile, shape: str, shading_group: str) -> None:
    file.connect(f"{shape}.iog", f"{shading_group}.dsm", append=True)
