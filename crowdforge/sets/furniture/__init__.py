"""Find the seats and counters in the objects that a scene's `spots` name."""

from dataclasses import replace

import numpy as np

from crowdforge.scene.loading import Scene
from crowdforge.sets.furniture.counters import find_counters
from crowdforge.sets.furniture.fronts import Fronts
from crowdforge.sets.furniture.seats import SEAT_HEIGHTS_M, find_seats
from crowdforge.sets.survey.faces import Faces


def find_furniture(
    scene: Scene, faces: Faces, by_name: dict[str, list[int]], clearance: float
) -> tuple[dict[str, Fronts], Faces]:
    """The fronts for each list of spots, and the faces with those that nobody walks on barred."""
    found, barred = {}, faces.barred.copy()
    for name, spots in scene.spec.spots.items():
        if not spots.object:
            continue
        each = [np.flatnonzero(np.isin(faces.part, by_name[pattern])) for pattern in spots.object]
        for number, (pattern, some) in enumerate(zip(spots.object, each, strict=True)):
            if not len(some):
                message = f'"{pattern}" has no faces in the set: it is a locator, or is ignored or cropped.'
                raise scene.error(("spots", name, "object", number), message)
        own = np.unique(np.concatenate(each))
        if spots.kind == "counter":
            found[name], barred[own] = find_counters(faces.corners[own], faces.part[own], clearance), True
            continue
        found[name], seated, solid = find_seats(faces, own)
        barred[solid] = True
        for number, (pattern, some) in enumerate(zip(spots.object, each, strict=True)):
            if not np.isin(some, seated).any():
                raise scene.error(("spots", name, "object", number), _no_seat(pattern))
    return found, replace(faces, barred=barred, floor=faces.floor & ~barred, rim=faces.rim & ~barred[:, None])


def _no_seat(pattern: str) -> str:
    low, high = SEAT_HEIGHTS_M
    return (
        f'"{pattern}" has no seat: a level top, {low:g} to {high:g} m above the floor before it, with '
        "nothing on it. Check the name and the set's units, or place the seats with  points  or  along."
    )
