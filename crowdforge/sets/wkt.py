"""Floor plans in well-known text, as GIS tools and pedestrian simulators write them."""

import re
from pathlib import Path

import numpy as np
import shapely

from crowdforge.errors import CrowdforgeError
from crowdforge.files import read_text


def read_wkt(path: Path) -> shapely.Geometry:
    """The union of a file's polygons. GIS tools write one geometry, or one on each line."""
    text = re.sub(r"(?i)SRID=\d+;", "", read_text(path))  # PostGIS names the map projection first
    parts = []
    for match in re.finditer(r"\S.*?(?:(?<=\))(?=\s*\n\s*[A-Za-z])|\Z)", text.rstrip(), re.DOTALL):
        where = f"{path}:{text.count(chr(10), 0, match.start()) + 1}"
        try:
            with np.errstate(invalid="ignore"):
                found = shapely.force_2d(shapely.from_wkt(match[0]))
        except (shapely.errors.GEOSException, NotImplementedError) as error:
            reason = str(error).split("Exception: ")[-1].strip()
            raise CrowdforgeError(
                f"{where}: not valid WKT ({reason}). Write POLYGON ((0 0, 9.5 0, …))."
            ) from None
        for polygon in _polygons(found):
            if not polygon.is_valid:
                reason = shapely.is_valid_reason(polygon).lower().replace("[", " at [")
                raise CrowdforgeError(f"{where}: a polygon is broken ({reason}). Mend its outline.")
            parts.append(polygon)
    if not parts:
        raise CrowdforgeError(f"{path}:1: holds no polygon. The plan should be the walkable floor.")
    return shapely.union_all(parts)


def _polygons(geometry: shapely.Geometry) -> list[shapely.Polygon]:
    if hasattr(geometry, "geoms"):
        return [polygon for part in geometry.geoms for polygon in _polygons(part)]
    return [geometry] if isinstance(geometry, shapely.Polygon) and not geometry.is_empty else []
