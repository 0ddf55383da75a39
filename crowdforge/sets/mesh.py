"""Make a set from an artist's mesh."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from crowdforge.ground.areas import Area, Typing
from crowdforge.ground.surface import Ground
from crowdforge.scene.loading import Scene
from crowdforge.sets.blocks import WALL_HEIGHT_M, prism, sides, underlay
from crowdforge.sets.furniture import find_furniture
from crowdforge.sets.loaded import Set, area_objects
from crowdforge.sets.objects import find_markers, object_area
from crowdforge.sets.plausibility import Doubt, check_plausible, dimensions
from crowdforge.sets.readers import read_model
from crowdforge.sets.readers.contents import NO_FACES, Axes, SetObject, Triangles, join, names_in
from crowdforge.sets.selection import Selection, select, without_pieces_in
from crowdforge.sets.survey import CELL_M, fit_cell, make_ground, window_around
from crowdforge.sets.survey.faces import Faces, sort_faces
from crowdforge.sets.survey.floors import find_floors
from crowdforge.sets.survey.grid import Gauge, Nodes

# A set whose middle is nearer to height zero than this keeps its heights as they are.
NEAR_ZERO_M = 500
# A small body gets a finer grid, down to this.
FINEST_CELL_M = 0.05


def mesh_set(scene: Scene, clearance: float) -> tuple[Set, list[Path]]:
    """The set, and the further files that it was read from."""
    spec = scene.spec.set
    # Its `shading` would hold the whole file in memory.
    model = replace(read_model(scene.folder / str(spec.file)), shading=None)
    axes = Axes.of(model, spec.up, spec.units, spec.scale)
    typing = Typing()
    if scene.spec.coordinates == "set":
        typing = Typing(axes.metres_per_unit * axes.scale, axes.up == "y")
    chosen = select(scene, model.parts)
    parts = [part._replace(vertices=axes.to_world(part.vertices)) for part in model.parts]
    bounds, (doubt, warnings) = _measure(scene, [parts[number] for number in chosen.present], axes, typing)
    parts = _without_ignored_shapes(scene, parts, chosen, typing)

    x, y, z = np.round(bounds.mean(axis=0).round(2)).tolist()
    typing = replace(typing, origin=(x, y, z if abs(z) > NEAR_ZERO_M else 0.0))
    bounds -= typing.origin
    parts = [part._replace(vertices=part.vertices - typing.origin) for part in parts]
    blocks = [typing.area(shape) for shape in spec.obstacles if not shape.object]
    crop = typing.area(spec.crop) if spec.crop else None
    window = window_around(bounds)
    faces = _faces(parts, chosen, _fences(blocks, crop, bounds), spec.max_slope).within(*window)

    cell = min(CELL_M, max(clearance / 1.4, FINEST_CELL_M))
    gauge = Gauge(spec.max_step, spec.max_slope, spec.headroom, clearance, cell)
    if markers := find_markers(parts, chosen.may_mark, faces, gauge):
        faces = faces.take(~np.isin(faces.part, list(markers)))
    fronts, faces = find_furniture(scene, faces, chosen.by_name, clearance)
    fitted = fit_cell(faces, gauge, window)
    nodes = _cropped(find_floors(faces, fitted, window), crop)
    if doubt and _misses_an_area(scene, typing, nodes):
        raise scene.error(("set",), doubt)
    ground = make_ground(faces, nodes)
    if not len(ground.patches):
        raise scene.error(("set",), doubt or _nowhere_to_walk(scene, faces, bounds))

    areas = {}
    for name in area_objects(scene):
        numbers = chosen.by_name[name]
        own, kept = faces.take(np.isin(faces.part, numbers)), chosen.kept.issuperset(numbers)
        areas[name] = object_area([parts[number] for number in numbers], own, kept, gauge, ground)
    seen = {number: parts[number] for number in sorted(chosen.present - markers) if not parts[number].hidden}
    scenery = [(part.vertices, part.faces) for part in seen.values()]
    scenery += [_drawn(block, ground) for block in blocks]
    marked = [name for name in areas if markers.intersection(chosen.by_name[name])]
    loaded = Set(
        ground,
        typing,
        floor=underlay(ground),
        scenery=join(scenery),
        up=axes.up,
        metres_per_unit=axes.metres_per_unit,
        sha256=hashlib.sha256(ground.vertices.tobytes() + ground.patches.tobytes()).hexdigest(),
        objects=tuple(names_in(part.path for part in parts)),
        object_areas=areas,
        fronts=fronts,
        notes=(*_notes(marked, gauge, fitted), *warnings),
        doubt=doubt,
        shown=_shown(model.parts, seen) if model.has_looks else None,
    )
    return loaded, model.sources


def _shown(parts: Sequence[SetObject], seen: dict[int, SetObject]) -> NDArray:
    """What is cut from a part is whole pieces, so one vertex tells of a triangle."""
    kept = (seen[number].faces if number in seen else NO_FACES for number in range(len(parts)))
    return np.concatenate([np.isin(part.faces[:, 0], faces) for part, faces in zip(parts, kept, strict=True)])


def _measure(scene: Scene, parts: Sequence[SetObject], axes: Axes, typing: Typing) -> tuple[NDArray, Doubt]:
    """The low and high corners of what is to be walked on, and any doubt about its units or up axis."""
    corners = np.concatenate([part.vertices[part.faces] for part in parts])
    bounds = np.array([corners.min(axis=(0, 1)), corners.max(axis=(0, 1))])
    if crop := scene.spec.set.crop:
        limits = np.reshape(typing.area(crop).outline.bounds, (2, 2))
        if (limits[0] >= bounds[1, :2]).any() or (limits[1] <= bounds[0, :2]).any():
            (left, near), (right, far) = bounds[:, :2]
            message = f"misses the set, which spans x {left:.1f} to {right:.1f}, y {near:.1f} to {far:.1f}."
            raise scene.error(("set", "crop"), message)
        bounds[:, :2] = bounds[:, :2].clip(*limits)
    return bounds, check_plausible(scene, axes, corners, np.ptp(bounds, axis=0))


def _without_ignored_shapes(
    scene: Scene, parts: list[SetObject], chosen: Selection, typing: Typing
) -> list[SetObject]:
    for number, shape in enumerate(scene.spec.set.ignore):
        if not shape.object:
            area, before = typing.area(shape), sum(len(part.faces) for part in parts)
            parts = [
                part if n in chosen.may_mark else without_pieces_in(area, part)
                for n, part in enumerate(parts)
            ]
            if not 0 < sum(len(part.faces) for part in parts) < before:
                message = "should hold some whole pieces of the set, but not all. Change its size."
                raise scene.error(("set", "ignore", number), message)
    return parts


def _faces(parts: Sequence[SetObject], chosen: Selection, fences: list[SetObject], max_slope: float) -> Faces:
    # Absent parts are kept, empty, so that faces know their parts by the same numbers.
    taken = [part if n in chosen.present else SetObject("", np.zeros((0, 3))) for n, part in enumerate(parts)]
    barred = [number in chosen.barred for number in range(len(parts))] + [True] * len(fences)
    return sort_faces(taken + fences, barred, max_slope)


def _fences(blocks: Sequence[Area], crop: Area | None, bounds: NDArray) -> list[SetObject]:
    """Obstacles for the shapes typed in the scene, and for the edge of the crop."""
    low, high = bounds[0, 2] - 1, bounds[1, 2] + 1
    meshes = [prism(block.outline, *np.clip([block.low, block.high], low, high)) for block in blocks]
    # A lone face is no solid, so the crop's inside stays open.
    vertices, faces = sides(crop.outline, low, high) if crop else join([])
    return [SetObject("", *mesh) for mesh in meshes] + [
        SetObject("", vertices[face], np.array([[0, 1, 2]])) for face in faces
    ]


def _cropped(nodes: Nodes, crop: Area | None) -> Nodes:
    return replace(nodes, keys=nodes.keys[crop.contains(nodes.points(slice(None)))]) if crop else nodes


def _misses_an_area(scene: Scene, typing: Typing, nodes: Nodes) -> bool:
    """Known early, since a set in the wrong units can take minutes to finish."""
    points = nodes.points(slice(None))
    areas = (typing.area(shape) for shape in scene.spec.areas.values() if not shape.object)
    return not all(area.grown(nodes.gauge.cell).contains(points).any() for area in areas)


def _nowhere_to_walk(scene: Scene, faces: Faces, bounds: NDArray) -> str:
    spec = scene.spec.set
    if faces.floor.any():
        cause = (
            f"its level parts are too narrow, are blocked, or lack {spec.headroom:g} m of headroom. "
            f"It is {dimensions(np.ptp(bounds, axis=0))}: check  units,  scale  and  headroom."
        )
    elif faces.barred.all():
        cause = "everything in it is an obstacle. Take the floor out of  obstacles."
    else:
        cause = f"no face slopes less than {spec.max_slope:g}°. Check  up  and  max_slope."
    return f"has no walkable surface: {cause}"


def _drawn(block: Area, ground: Ground) -> Triangles:
    """A typed obstacle, standing on the floors around it."""
    around = Area(block.outline, 2 * ground.clearance + CELL_M)
    heights = ground.corners[ground.patches_in(around), :, 2]
    if not heights.size:
        return join([])
    high = block.high if np.isfinite(block.high) else heights.max() + WALL_HEIGHT_M
    return prism(block.outline, min(max(block.low, heights.min()), high), high)


def _notes(markers: list[str], gauge: Gauge, fitted: Gauge) -> Iterable[str]:
    if markers:
        names = ", ".join(f'"{name}"' for name in markers)
        yield (
            f"Taken for markers, and walked through: {names}. "
            "Name one in set.obstacles to walk around it, or in set.keep to stand on it."
        )
    if fitted.cell > gauge.cell:
        gap = 2 * fitted.margin + 1.5 * fitted.cell
        yield f"The set is so large that gaps under {gap:.1f} m may be closed. Use set.crop to narrow it."
