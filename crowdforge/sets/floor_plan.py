"""Tell a drawing's floor from its walls. Nothing in a WKT file says which a shape is."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdforge.sets.wkt import Drawing

# A wall that was drawn as a line gets this thickness, which leaves doors and corridors their width.
LINE_WALL_M = 0.02
# What is nowhere wider than this is no place to walk in.
THIN_M = 0.5
# A thin shape that is longer than this is a wall, and not the threshold of a door.
THRESHOLD_M = 4.0
# Heights that differ by more than this are on different storeys.
STOREY_M = 2.0


class FloorPlan(NamedTuple):
    """In world metres."""

    floor: shapely.Geometry
    walls: Sequence[shapely.Geometry] = ()
    notes: Sequence[str] = ()


def floor_plan(drawing: Drawing, metres: float) -> FloorPlan:
    """`metres` is the length of the drawing's unit."""

    def scaled(shapes: shapely.Geometry | NDArray) -> NDArray:
        return shapely.transform(shapes, lambda points: points * metres)

    polygons, lines, points, zones = (shapely.force_2d(np.array(shapes, object)) for shapes in drawing)
    shapes = scaled(polygons)
    is_floor, is_wall = _sorted(shapes)
    floor = scaled(shapely.union_all([*polygons[is_floor], *zones]))
    strokes = shapely.buffer(scaled(lines), LINE_WALL_M / 2, cap_style="flat", join_style="mitre")
    taken = {
        "taken for walls or obstacles": polygons[is_wall],
        "taken for floor, though mostly on other floor": polygons[_doubled(shapes, is_floor)],
        "taken for JuPedSim's exits and starts, and walked over": zones,
        "left out, being only points": points,
    }
    heights = shapely.get_coordinates(drawing.polygons, include_z=True)[:, 2] * metres
    return FloorPlan(floor, [*shapes[is_wall], *strokes], list(_notes(taken, heights[np.isfinite(heights)])))


def _sorted(shapes: NDArray) -> tuple[NDArray, NDArray]:
    """Which are floor, and which stand on it. Each is judged against the floors that are larger."""
    tree, order = shapely.STRtree(shapes), np.argsort(-shapely.area(shapes), kind="stable")
    used = np.ones(len(shapes), bool)
    while True:
        is_floor = np.zeros(len(shapes), bool)
        for number in order[used[order]]:
            near = tree.query(shapes[number], "intersects")
            is_floor[number] = not _stands_on(shapes[number], shapes[near[is_floor[near]]])
        is_wall = used & ~is_floor
        # An outline that its rooms fill, but for the walls between them, is no floor: the rooms are.
        filled = []
        for number in np.flatnonzero(is_floor) if is_wall.any() else ():
            near = tree.query(shapes[number], "intersects")
            filled += [number] if _is_filled(shapes[number], shapes[near[is_wall[near]]]) else []
        if not filled:
            return is_floor, is_wall
        used[filled] = False


def _stands_on(shape: shapely.Geometry, floors: NDArray) -> bool:
    if not len(floors):
        return False
    floor = shapely.union_all(floors)
    shared = shape.intersection(floor)
    # The slivers of a floor that was cut into triangles are thin too.
    is_strip = shapely.get_num_coordinates(shape) > 4 and shape.length > 2 * (THRESHOLD_M + THIN_M)
    if (is_strip and _is_thin(shape)) or np.isclose(shared.area, shape.area):
        return True
    # A pillar may reach a little past the floor's edge. A door reaches floor on its other side.
    is_door = np.count_nonzero(shapely.area(shapely.get_parts(shared))) > 1
    return shared.area >= shape.area / 2 and not is_door and _is_thin(shape.difference(floor))


def _is_filled(outline: shapely.Geometry, shapes: NDArray) -> bool:
    rooms = shapely.union_all([shape for shape in shapes if not _is_thin(shape)])
    if rooms.intersection(outline).area <= outline.area / 2:
        return False
    without_holes = shapely.polygons(shapely.get_exterior_ring(shapely.get_parts(rooms)))
    return _is_thin(outline.difference(shapely.union_all(without_holes)))


def _doubled(shapes: NDArray, is_floor: NDArray) -> NDArray:
    """The floors that lie mostly on one larger floor. They may be obstacles that reach far past its edge."""
    floors = np.flatnonzero(is_floor)
    own, other = floors[shapely.STRtree(shapes[floors]).query(shapes[floors], "overlaps")]
    areas, shared = shapely.area(shapes), shapely.area(shapely.intersection(shapes[own], shapes[other]))
    return np.unique(own[(areas[own] < areas[other]) & (shared > areas[own] / 2)])


def _is_thin(shape: shapely.Geometry) -> bool:
    return shape.buffer(-THIN_M / 2 - 1e-6, join_style="mitre").is_empty


def _notes(taken: dict[str, NDArray], heights: NDArray) -> Iterator[str]:
    for fate, shapes in taken.items():
        if len(shapes):
            x, y = shapely.get_coordinates(shapes[0])[0]
            which = (
                "The plan's shape" if len(shapes) == 1 else f"{len(shapes):,} of the plan's shapes, the first"
            )
            yield f"{which} at [{x:.10g} {y:.10g}]{' is' if len(shapes) == 1 else ', are'} {fate}."
    if len(heights) and np.ptp(heights) > STOREY_M:
        yield f"The plan's heights span {np.ptp(heights):.3g} m, and are flattened. For storeys, use a mesh."
