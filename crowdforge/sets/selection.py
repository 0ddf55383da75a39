"""Which objects of a set file the scene takes, and as what."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from crowdforge.errors import suggest
from crowdforge.ground.areas import Area
from crowdforge.ground.surface import components
from crowdforge.scene.loading import Scene
from crowdforge.sets.loaded import area_objects, object_uses
from crowdforge.sets.readers.contents import SetObject, matching, names_in
from crowdforge.sets.survey.faces import welded

MOST_NAMES_OFFERED = 30


class Selection(NamedTuple):
    """Indices into a model's parts."""

    by_name: dict[str, list[int]]
    present: set[int]
    barred: set[int]  # obstacles only
    kept: set[int]  # said to be really there
    may_mark: set[int]  # used as areas, with no word on whether they are really there


def select(scene: Scene, parts: Sequence[SetObject]) -> Selection:
    spec, by_name = scene.spec.set, _look_up(scene, [part.path for part in parts])

    def named(names: Iterable[str | None]) -> set[int]:
        return {number for name in names if name for number in by_name[name]}

    meshes = {number for number, part in enumerate(parts) if len(part.faces)}
    if not meshes:
        message = f"{spec.file} is empty: it holds no faces. Export the set as polygon meshes."
        raise scene.error(("set", "file"), message)
    kept, barred = named(spec.keep), named(shape.object for shape in spec.obstacles)
    used = named(name for spots in scene.spec.spots.values() for name in spots.object)
    hidden = {number for number in meshes - barred - used if parts[number].hidden}
    present = meshes - ((hidden | named(shape.object for shape in spec.ignore)) - kept)
    if not present:
        raise scene.error(("set",), "every object in it is ignored or hidden. Name the floor in set.keep.")
    may_mark = (named(area_objects(scene)) & present) - kept - barred - used
    return Selection(by_name, present, barred, kept, may_mark)


def _look_up(scene: Scene, paths: list[str]) -> dict[str, list[int]]:
    found = {}
    for name, keys in object_uses(scene):
        found[name] = matching(name, paths)
        if not found[name]:
            known = names_in(paths)
            offer = suggest(name, known)
            if len(known) > MOST_NAMES_OFFERED and not offer.endswith("?"):
                offer = f"Its {len(known):,} names begin {', '.join(known[:MOST_NAMES_OFFERED])}."
            raise scene.error(keys, f'{scene.spec.set.file} has no object named "{name}". {offer}')
    return found


def without_pieces_in(area: Area, part: SetObject) -> SetObject:
    """A part, less those of its loose pieces that lie wholly within an area."""
    if not len(part.faces) or not area.contains(part.vertices).any():
        return part
    points, place = welded([part])
    corners = place[part.faces]
    piece = components(len(points), corners[:, :2].ravel(), corners[:, 1:].ravel())
    return part._replace(faces=part.faces[np.isin(piece[corners[:, 0]], piece[~area.contains(points)])])
