"""Short ways to author with Sdf, which is several times faster than a stage for many prims and samples."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pxr import Gf, Sdf, Vt

from crowdforge.exporters.names import identifiers
from crowdforge.exporters.props import STEP_FRAMES
from crowdforge.exporters.space import Space

Types = Sdf.ValueTypeNames

# Saving hands a binary layer's samples to the disk and frees them.
UNSAVED_BYTES = 50e6
NUMBER_TYPES = {
    Vt.DoubleArray: "f8",
    Vt.FloatArray: "f4",
    Vt.IntArray: "i4",
    Vt.Int64Array: "i8",
    Vt.Matrix4dArray: "f8",
    Vt.QuatfArray: "f4",
    Vt.QuathArray: "f2",
    Vt.Vec2fArray: "f4",
    Vt.Vec3fArray: "f4",
    Vt.Vec3hArray: "f2",
}


class Saver:
    """Saves a layer whenever enough has been added to it, so that memory does not grow with the shot."""

    def __init__(self, layer: Sdf.Layer) -> None:
        self._layer = layer
        self._unsaved = 0

    def added(self, byte_count: int) -> None:
        self._unsaved += byte_count
        if self._unsaved > UNSAVED_BYTES:
            self._layer.Save()
            self._unsaved = 0


def define(parent: Sdf.PrimSpec, name: str, kind: str, *, like: Sdf.PrimSpec | None = None) -> Sdf.PrimSpec:
    prim = Sdf.PrimSpec(parent, name, Sdf.SpecifierDef, kind)
    if like:
        prim.inheritPathList.Prepend(like.path.StripAllVariantSelections())
    return prim


def define_class(parent: Sdf.PrimSpec, name: str, kind: str) -> Sdf.PrimSpec:
    """Nothing in it is drawn, except through a prim that inherits it or refers to it."""
    return Sdf.PrimSpec(parent, unused_name(parent, name), Sdf.SpecifierClass, kind)


def refer(prim: Sdf.PrimSpec, source: Sdf.PrimSpec) -> None:
    """The list is explicit, so that it replaces any in a weaker layer."""
    prim.referenceList.explicitItems = [Sdf.Reference(primPath=source.path)]


def apply_schema(prim: Sdf.PrimSpec, schema: str) -> None:
    schemas = [*prim.GetInfo("apiSchemas").prependedItems, schema]
    prim.SetInfo("apiSchemas", Sdf.TokenListOp.Create(prependedItems=schemas))


def attribute(
    prim: Sdf.PrimSpec, name: str, kind: Sdf.ValueTypeName, value: Any = None, *, uniform: bool = False
) -> Sdf.AttributeSpec:
    variability = Sdf.VariabilityUniform if uniform else Sdf.VariabilityVarying
    spec = Sdf.AttributeSpec(prim, name, kind, variability, name.startswith("crowdforge:"))
    if value is not None:
        set_default(spec, value)
    return spec


def set_default(spec: Sdf.AttributeSpec, value: Any) -> None:
    if isinstance(value, np.ndarray):
        array = spec.typeName.type.pythonClass
        value = array.FromNumpy(np.ascontiguousarray(value, NUMBER_TYPES[array]))
    spec.default = value


def primvar(
    prim: Sdf.PrimSpec, name: str, kind: Sdf.ValueTypeName, interpolation: str, value: Any = None
) -> Sdf.AttributeSpec:
    spec = attribute(prim, f"primvars:{name}", kind, value)
    spec.SetInfo("interpolation", interpolation)
    return spec


def relate(prim: Sdf.PrimSpec, name: str, *targets: Sdf.Path) -> None:
    paths = [target.StripAllVariantSelections() for target in targets]
    Sdf.RelationshipSpec(prim, name, custom=False).targetPathList.explicitItems = paths


def sample(spec: Sdf.AttributeSpec, times: Iterable[float], values: Iterable[Any]) -> None:
    layer, path = spec.layer, spec.path
    array = spec.typeName.type.pythonClass
    if array in NUMBER_TYPES:
        values = (array.FromNumpy(np.ascontiguousarray(value, NUMBER_TYPES[array])) for value in values)
    with Sdf.ChangeBlock():
        for time, value in zip(times, values, strict=True):
            layer.SetTimeSample(path, time, value)


def extent(points: NDArray, margin: float = 0.0) -> NDArray:
    """… × 2 × 3: the corners of the box round … × V × 3 points."""
    # Reducing along the last axis is several times faster.
    columns = np.ascontiguousarray(np.swapaxes(points, -1, -2))
    return np.stack([columns.min(axis=-1) - margin, columns.max(axis=-1) + margin], axis=-2)


def triangles(prim: Sdf.PrimSpec, faces: NDArray, *, subdivision: str = "none") -> None:
    attribute(prim, "faceVertexCounts", Types.IntArray, np.full(len(faces), 3))
    attribute(prim, "faceVertexIndices", Types.IntArray, faces.ravel())
    attribute(prim, "subdivisionScheme", Types.Token, subdivision, uniform=True)


def points(prim: Sdf.PrimSpec, vertices: NDArray, margin: float = 0.0) -> None:
    attribute(prim, "points", Types.Point3fArray, vertices)
    attribute(prim, "extent", Types.Float3Array, extent(vertices, margin))


def move(
    prim: Sdf.PrimSpec,
    times: Sequence[float],
    space: Space,
    position: NDArray,
    heading: NDArray,
    scale: float = 1.0,
) -> None:
    """Animate a prim's place and heading."""
    steps = [attribute(prim, "xformOp:translate", Types.Double3)]
    sample(steps[0], times, map(Gf.Vec3d, position.tolist()))
    steps.append(attribute(prim, f"xformOp:rotate{space.up.upper()}", Types.Double))
    sample(steps[-1], times, np.degrees(heading.astype(float)).tolist())
    steps.append(attribute(prim, "xformOp:scale", Types.Float3, Gf.Vec3f(scale)))
    attribute(prim, "xformOpOrder", Types.TokenArray, [step.name for step in steps], uniform=True)


def show(prim: Sdf.PrimSpec, frames: range, active: NDArray) -> None:
    """Animate the presence of a prim that `move` has placed."""
    if active.all():
        return
    size = prim.attributes["xformOp:scale"]
    # Blender ignores animated visibility, so what is absent also shrinks to nothing.
    visibility = attribute(prim, "visibility", Types.Token)
    for index in [0, *np.flatnonzero(np.diff(active)) + 1]:
        time = frames[index] - 0.5
        sample(visibility, [time], ["inherited" if active[index] else "invisible"])
        before = active[max(index - 1, 0)]
        sample(size, [time - STEP_FRAMES, time], [size.default * int(on) for on in (before, active[index])])


def asset_path(file: Path, folder: Path) -> str:
    """For a layer in `folder`. It is relative, unless the two are on different drives."""
    file = file.parent.resolve() / file.name
    try:
        path = Path(os.path.relpath(file, folder.resolve())).as_posix()
    except ValueError:
        return file.as_posix()
    return path if path.startswith("../") else f"./{path}"


def unused_name(parent: Sdf.PrimSpec, text: str) -> str:
    return identifiers([*parent.nameChildren.keys(), text])[-1]
