"""Objects that a scene uses as areas: whether each is really there, and the area that it makes."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdforge.ground.areas import Area
from crowdforge.ground.surface import Ground, cross
from crowdforge.sets.readers.contents import SetObject
from crowdforge.sets.survey import fit_cell, window_around
from crowdforge.sets.survey.faces import Faces
from crowdforge.sets.survey.floors import find_floors
from crowdforge.sets.survey.grid import Gauge, Nodes, find, heights_of
from crowdforge.sets.survey.sheets import linked_groups
from crowdforge.sets.survey.walls import Walls

LOCATOR_RADIUS_M = 1.0
# An upright plane or a thin door leaf is widened to this.
LEAST_WIDTH_M = 0.5
# A marker that was placed by eye still finds a floor this far above or below its foot.
MARKER_REACH_M = 1.0
# A floor's area holds these heights beyond its own, for stairs that were eased into ramps.
FLOOR_REACH_M = 0.2
# A flat object this close to a floor is a marking on it, and not a step.
MARKING_M = 0.11
FLUSH_M = 0.01
# A plain shape has at most this many faces: more than a default sphere, fewer than a statue.
PLAIN_FACES = 2000
# How far around an object to look for a way onto it.
APPROACH_M = 1.5


def find_markers(parts: Sequence[SetObject], candidates: set[int], faces: Faces, gauge: Gauge) -> set[int]:
    """Of the `candidates`, those that only mark a place.

    A marker is a plain, convex shape, over a floor that is there without it, which nobody can step onto.
    """
    footprints = {number: _shadow(parts[number]) for number in candidates if _is_plain(parts[number])}
    undecided = sorted(
        footprints, key=lambda n: (-round(footprints[n].area, 2), parts[n].vertices[:, 2].min())
    )
    markers: set[int] = set()
    # The widest come first, since floors are wider than what marks them.
    while undecided:
        number = undecided[0]
        bounds = _bounds([parts[number]])
        window = window_around(bounds, APPROACH_M)
        near = faces.within(*window)
        near = near.take(~np.isin(near.part, list(markers)))
        floors = partial(find_floors, gauge=fit_cell(near, gauge, window), window=window)
        others = floors(near.take(~np.isin(near.part, undecided)))
        own = floors(near.take(near.part == number))
        if _only_marks(footprints[number], bounds[:, 2], own, others, floors(near), near):
            markers.add(number)
        undecided.pop(0)
    return markers


def _only_marks(
    footprint: shapely.Geometry, heights: NDArray, own: Nodes, others: Nodes, both: Nodes, faces: Faces
) -> bool:
    """The nodes are those on the object alone, on the set without it, and on the two together."""
    gauge, (bottom, top) = own.gauge, heights
    flat = top - bottom < FLUSH_M
    on_top = find(both.keys, own.keys, FLUSH_M)
    on_top = on_top[on_top >= 0]
    if (
        len(on_top)
        and (find(others.keys, both.keys[on_top], MARKING_M if flat else FLUSH_M) >= 0).mean() > 0.9
    ):
        return True
    beneath = Area(footprint, 0, bottom - (gauge.headroom if flat else MARKER_REACH_M), top - FLUSH_M)
    # A marker may overhang walls and edges, and a floor may overlap another at its rim.
    if beneath.contains(others.points(slice(None))).sum() * gauge.cell**2 < 0.25 * footprint.area:
        return False
    group = linked_groups(both, np.where(Walls(faces, both).distances() > gauge.margin, 0, -1))
    beyond = ~Area(footprint, gauge.cell).contains(both.points(slice(None)))
    return not (np.intersect1d(group[on_top], group[beyond]) >= 0).any()


def _is_plain(part: SetObject) -> bool:
    if len(part.faces) > PLAIN_FACES:
        return False
    a, b, c = part.vertices[part.faces].swapaxes(0, 1)
    normals = np.cross(b - a, c - a)
    depths = normals @ part.vertices[np.unique(part.faces)].T - (normals * a).sum(axis=1, keepdims=True)
    slack = 0.01 * np.linalg.norm(normals, axis=1) + 1e-9
    return bool(((depths.max(axis=1) <= slack) | (depths.min(axis=1) >= -slack)).all())


def object_area(parts: Sequence[SetObject], own: Faces, kept: bool, gauge: Gauge, ground: Ground) -> Area:
    """The area of some objects. `own` holds those of their faces that are part of the set."""
    bounds = _bounds(parts)
    bottom, top = bounds[:, 2].tolist()
    if len(parts) == 1 and not len(parts[0].faces):
        area = Area(shapely.Point(bounds[0, :2]), LOCATOR_RADIUS_M)
    else:
        area = Area(shapely.union_all([_shadow(part) for part in parts]).simplify(0.01))
    at_foot = replace(area, low=bottom - MARKER_REACH_M, high=bottom + MARKER_REACH_M)

    window = window_around(bounds)
    if len(tops := heights_of(find_floors(own, fit_cell(own, gauge, window), window).keys)):
        on_top = replace(area, low=tops.min() - FLOOR_REACH_M, high=tops.max() + FLOOR_REACH_M)
        at_foot = replace(at_foot, high=min(at_foot.high, on_top.low))
        # Nobody is meant to stand on a fountain: its top is cut off from the floor around its foot.
        cut_off = len(ground.patches_in(at_foot.grown(APPROACH_M))) and not _leads_out(ground, on_top)
        return at_foot if cut_off and not kept else on_top

    # Stop short of the storey above, which a room-high box would touch.
    area = replace(at_foot, high=max(at_foot.high, top - 0.5))
    # One that hangs in the air marks the nearest floor below.
    below = ground.corners[ground.patches_in(replace(area.grown(2 * gauge.margin), low=-math.inf)), :, 2]
    return replace(area, low=min(area.low, below.max() - FLOOR_REACH_M)) if below.size else area


def _leads_out(ground: Ground, area: Area) -> bool:
    """Whether one can walk out of an area."""
    inside = ground.patches_in(area)
    return bool(np.isin(ground.islands, ground.islands[inside]).sum() > len(inside))


def _bounds(parts: Sequence[SetObject]) -> NDArray:
    points = np.concatenate([part.vertices for part in parts])
    return np.array([points.min(axis=0), points.max(axis=0)])


def _shadow(part: SetObject) -> shapely.Geometry:
    if not len(part.faces):
        return shapely.Point(part.vertices[0, :2]).buffer(LOCATOR_RADIUS_M, quad_segs=4)
    corners = part.vertices[part.faces, :2]
    corners = corners[abs(cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])) > 1e-6]
    # Growing and shrinking closes the hairline cracks between triangles.
    shadow = (
        shapely.union_all(shapely.polygons(corners))
        .buffer(0.02, join_style="mitre")
        .buffer(-0.02, join_style="mitre")
    )
    if shadow.is_empty:
        shadow = shapely.multipoints(part.vertices[:, :2]).convex_hull
    if shadow.buffer(-0.49 * LEAST_WIDTH_M).is_empty:
        width = 2 * shadow.area / max(shadow.length, 1e-9)
        shadow = shadow.buffer((LEAST_WIDTH_M - width) / 2, cap_style="square", join_style="mitre")
    return shadow
