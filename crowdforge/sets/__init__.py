"""Load a scene's set: a floor typed in the scene, a WKT floor plan, or an artist's mesh."""

import hashlib
from dataclasses import replace

import numpy as np
import shapely

from crowdforge.ground.areas import Area, Typing
from crowdforge.ground.meshing import flat_ground
from crowdforge.scene.loading import Scene
from crowdforge.scene.values import METRES
from crowdforge.sets.blocks import WALL_HEIGHT_M, cap, only_faces, prism
from crowdforge.sets.cache import cached_set
from crowdforge.sets.floor_plan import FloorPlan, floor_plan
from crowdforge.sets.generated import generated_obstacles
from crowdforge.sets.levels import find_inhabited
from crowdforge.sets.loaded import MAX_WIDTH_M, Set, object_uses
from crowdforge.sets.mesh import mesh_set
from crowdforge.sets.readers import READERS
from crowdforge.sets.readers.contents import Triangles, join
from crowdforge.sets.wkt import read_wkt

__all__ = ["Set", "load_set"]


def load_set(scene: Scene, clearance: float) -> Set:
    """`clearance` is kept between the ground's edge and every wall."""
    spec = scene.spec.set
    if spec.file:
        path = scene.file(spec.file, ("set", "file"))
        if spec.is_mesh and path.suffix.lower() not in READERS:
            message = f'cannot read "{path.suffix}" files. Export the set as one of {" ".join(READERS)} .wkt.'
            raise scene.error(("set", "file"), message)
    if not spec.is_mesh:
        return _flat_set(scene, clearance)
    loaded = cached_set(scene, clearance, mesh_set)
    ground, areas = loaded.ground, [loaded.area(scene, name) for name in scene.spec.areas]
    # A set that only looks odd is let through, unless the crowd cannot be put on it.
    if loaded.doubt and not all(len(ground.patches_in(area)) for area in areas):
        raise scene.error(("set",), loaded.doubt)
    inhabited = find_inhabited(ground, areas)
    return replace(loaded, floor=only_faces(loaded.floor, inhabited), inhabited=inhabited)


def _flat_set(scene: Scene, clearance: float) -> Set:
    spec = scene.spec.set
    for name, keys in object_uses(scene):
        instead = "Use  points  or  along." if keys[0] == "spots" else "Give a shape."
        raise scene.error(keys, f'a flat set has no objects, so none named "{name}". {instead}')
    up, metres_per_unit = spec.up or "z", METRES[spec.units or "m"]
    metres = metres_per_unit * spec.scale
    # A floor plan's own ground axes are x and y, whichever way is up.
    typing = Typing(metres, up == "y" and not spec.file) if scene.spec.coordinates == "set" else Typing()
    if spec.floor:
        floor, walls, notes = FloorPlan(typing.area(spec.floor).outline)
    else:
        floor, walls, notes = floor_plan(read_wkt(scene.folder / str(spec.file)), metres)
    if spec.crop and not (floor := floor.intersection(typing.area(spec.crop).outline).buffer(0)).area:
        raise scene.error(("set", "crop"), "holds none of the floor. Move it.")

    low, high = np.reshape(floor.bounds, (2, 2))
    if (width := (high - low).max()) > MAX_WIDTH_M:
        message = f"is {width:,.0f} m across, and the limit is {MAX_WIDTH_M:,} m. Check its units and scale."
        raise scene.error(("set",), message)
    x, y = np.round((low + high) / 2).tolist()
    typing = replace(typing, origin=(x, y, 0.0))
    floor = shapely.transform(floor, lambda points: points - (x, y))

    holes = [Area(shapely.Polygon(ring)) for part in shapely.get_parts(floor) for ring in part.interiors]
    holes = [Area(hole.core.difference(floor)) for hole in holes]
    drawn = shapely.transform(shapely.union_all(walls), lambda points: points - (x, y)).intersection(floor)
    obstacles = [Area(part) for part in shapely.get_parts(drawn) if part.area]
    obstacles += [typing.area(shape) for shape in spec.obstacles] + generated_obstacles(scene, typing)
    floor = floor.difference(shapely.union_all([o.outline for o in obstacles if o.low < spec.headroom]))
    ground = flat_ground(floor, clearance)
    if not len(ground.patches):
        message = f"has no room to stand: the floor is {width:.3g} m across. Check its units and obstacles."
        raise scene.error(("set",), message)
    scenery = join(map(_block, holes + obstacles))
    sha256 = hashlib.sha256(shapely.to_wkb(floor)).hexdigest()
    return Set(ground, typing, cap(floor, 0.0), scenery, up, metres_per_unit, sha256, notes=tuple(notes))


def _block(area: Area) -> Triangles:
    return prism(area.outline, max(area.low, 0.0), area.high if np.isfinite(area.high) else WALL_HEIGHT_M)
