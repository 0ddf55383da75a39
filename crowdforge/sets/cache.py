"""Keep the ground that was derived from a mesh in the cache."""

import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdforge.errors import CrowdforgeError
from crowdforge.ground.areas import Area, Typing
from crowdforge.ground.cache import Entry
from crowdforge.ground.surface import Ground
from crowdforge.scene.loading import Scene
from crowdforge.sets.furniture.fronts import Fronts
from crowdforge.sets.loaded import Set, area_objects, spot_objects

# A set and the files, besides the scene's own set file, that it was read from.
Derive = Callable[[Scene, float], tuple[Set, list[Path]]]


def cached_set(scene: Scene, clearance: float, derive: Derive) -> Set:
    path = scene.folder / str(scene.spec.set.file)
    settings = scene.spec.set.model_dump(mode="json") | {"file": path.suffix.lower()}
    objects = area_objects(scene), spot_objects(scene)
    recipe = [file_hash(path), settings, scene.spec.coordinates, objects, clearance]
    entry = Entry("sets", json.dumps(recipe))
    with suppress(ValueError, LookupError, CrowdforgeError):
        if (stored := entry.read()) and (loaded := _set_of(stored, path.parent, clearance)):
            return loaded
    loaded, sources = derive(scene, clearance)
    with suppress(ValueError, CrowdforgeError):
        entry.write(
            _arrays_of(loaded, {os.path.relpath(each, path.parent): file_hash(each) for each in sources})
        )
    return loaded


def file_hash(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise CrowdforgeError(f"{path}: cannot be read: {error.strerror}.") from error


def _arrays_of(loaded: Set, sources: dict[str, str]) -> dict[str, NDArray]:
    areas = {
        name: [area.core.wkb_hex, area.radius, area.low, area.high]
        for name, area in loaded.object_areas.items()
    }
    plain = {key: getattr(loaded, key) for key in ("up", "metres_per_unit", "sha256", "doubt")}
    facts = [sources, astuple(loaded.typing), areas, loaded.objects, loaded.notes, list(loaded.fronts), plain]
    ground = loaded.ground
    return {
        "facts": np.frombuffer(json.dumps(facts).encode(), np.uint8),
        **{name: getattr(ground, name) for name in ("vertices", "patches", "neighbours", "islands")},
        "floor": loaded.floor[0],
        "scenery": loaded.scenery[0],
        "scenery_faces": loaded.scenery[1],
        **{
            f"fronts_{number}_{key}": array
            for number, fronts in enumerate(loaded.fronts.values())
            for key, array in fronts._asdict().items()
        },
        **({} if loaded.shown is None else {"shown": loaded.shown}),
    }


def _set_of(stored: dict[str, NDArray], set_folder: Path, clearance: float) -> Set | None:
    facts = json.loads(stored["facts"].tobytes())
    sources, (metres, y_up, origin), areas, objects, notes, spots, plain = facts
    if any(file_hash(set_folder / name) != digest for name, digest in sources.items()):
        return None
    ground = Ground(stored["vertices"], stored["patches"], clearance)
    vars(ground).update(neighbours=stored["neighbours"], islands=stored["islands"])  # its cached properties
    return Set(
        ground,
        Typing(metres, y_up, tuple(origin)),
        floor=(stored["floor"], ground.patches),
        scenery=(stored["scenery"], stored["scenery_faces"]),
        objects=tuple(objects),
        object_areas={name: Area(shapely.from_wkb(core), *rest) for name, (core, *rest) in areas.items()},
        fronts={
            name: Fronts(*(stored[f"fronts_{number}_{key}"] for key in Fronts._fields))
            for number, name in enumerate(spots)
        },
        notes=tuple(notes),
        shown=stored.get("shown"),
        **plain,
    )
