"""Floor plans in well-known text, as GIS tools and pedestrian simulators write them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely

from crowdforge.errors import CrowdforgeError
from crowdforge.files import read_text

# JuPedSim saves a collection of at least this many collections: the floor, exits, starts and waypoints.
JUPEDSIM_LAYERS = 4


class Drawing(NamedTuple):
    """A plan's shapes, in the file's units. Heights are kept."""

    polygons: list[shapely.Geometry]
    lines: list[shapely.Geometry]
    points: list[shapely.Geometry]
    zones: list[shapely.Geometry]  # polygons that only mark parts of the floor


def read_wkt(path: Path) -> Drawing:
    """GIS tools write one geometry, or one on each line."""
    text = re.sub(r"(?i)SRID=\d+;", "", read_text(path))  # PostGIS names the map projection first
    drawing = Drawing([], [], [], [])
    for match in re.finditer(r"(?is)\S.*?(?:(?:(?<=\))|(?<=EMPTY))(?=\s*\n\s*[A-Z])|\Z)", text.rstrip()):
        where = f"{path}:{text.count(chr(10), 0, match.start()) + 1}"
        for number, layer in enumerate(_layers(_parsed(match[0], where))):
            for shape in _shapes(layer):
                if not np.isfinite(shapely.get_coordinates(shape)).all():
                    raise CrowdforgeError(f"{where}: a shape is broken (a point is not a number). Mend it.")
                if isinstance(shape, shapely.Polygon):
                    (drawing.zones if number else drawing.polygons).append(_mended(shape, where))
                else:
                    (drawing.lines if shape.length and not number else drawing.points).append(shape)
    if not drawing.polygons:
        raise CrowdforgeError(f"{path}:1: holds no polygon. Draw the floor as one; lines on it are walls.")
    return drawing


def _parsed(text: str, where: str) -> shapely.Geometry:
    try:
        with np.errstate(invalid="ignore"):
            return shapely.from_wkt(text)
    except (shapely.errors.GEOSException, NotImplementedError) as error:
        reason = str(error).split("Exception: ")[-1].strip()
        raise CrowdforgeError(
            f"{where}: not valid WKT ({reason}). Write POLYGON ((0 0, 9.5 0, …))."
        ) from None


def _layers(geometry: shapely.Geometry) -> list[shapely.Geometry]:
    members = list(getattr(geometry, "geoms", ()))
    nested = all(isinstance(member, shapely.GeometryCollection) for member in members)
    return members if nested and len(members) >= JUPEDSIM_LAYERS else [geometry]


def _shapes(geometry: shapely.Geometry) -> Iterator[shapely.Geometry]:
    if hasattr(geometry, "geoms"):
        for part in geometry.geoms:
            yield from _shapes(part)
    elif not geometry.is_empty:
        yield geometry


def _mended(polygon: shapely.Polygon, where: str) -> shapely.Geometry:
    """The outline less its holes, which may touch and overlap each other and the outline."""
    if polygon.is_valid:
        return polygon
    outline, *holes = (_inside(ring, where) for ring in shapely.get_rings(polygon))
    for hole in holes:
        if not outline.intersection(hole).area:
            x, y = shapely.get_coordinates(hole)[0]
            raise CrowdforgeError(
                f"{where}: the hole at [{x:.10g} {y:.10g}] lies outside its polygon. "
                "Put the outline first, and write other floors as polygons of their own."
            )
    return outline.difference(shapely.union_all(holes))


def _inside(ring: shapely.LinearRing, where: str) -> shapely.Geometry:
    """A ring may touch itself. If it crosses itself or doubles back, its inside is anyone's guess."""
    polygon = shapely.Polygon(ring)
    mended = shapely.make_valid(polygon)
    if "Polygon" in mended.geom_type and np.allclose(
        [mended.area, mended.length], [polygon.area, ring.length]
    ):
        return mended
    reason = shapely.is_valid_reason(polygon).lower().replace("[", " at [")
    raise CrowdforgeError(f"{where}: a polygon is broken ({reason}). Mend its outline.")
