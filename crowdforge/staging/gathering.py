"""Where parties can stand in rings, and where an audience stands."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crowdforge import chance
from crowdforge.ground.areas import Area
from crowdforge.ground.surface import Locations, unit
from crowdforge.staging.placement import find_slots, fine_locations
from crowdforge.staging.rows import Spots
from crowdforge.staging.sight import in_view
from crowdforge.staging.site import Site

# Between the middles of rings: with room to walk between them, and else the least.
RING_SPACINGS_M = (3.4, 2.7, 2.1)
# A ring's middle keeps this far from the ground's edge, and from other spots.
OFF_WALLS_M, OFF_SPOTS_M = 0.85, 1.6
# An audience's rows, the people in them, and how far each is off its place.
ROW_M, ABREAST_M, UNEVEN_M = 0.75, 0.75, 0.13
# Spots for each who may come, so that the last still has a choice; and the most rows.
CHOICE, MOST_ROWS = 1.5, 40


def ring_sites(site: Site, area: Area, parties: int, others: NDArray) -> Spots:
    """Each is its own row. `others` are N × 3 places to keep clear of."""
    ground, seed = site.ground, site.scene.seed
    slots = find_slots(ground, area, seed)
    order = np.argsort(slots.round + chance.uniform(seed, "ring", slots.key))
    tried = Locations.join([slots.locations.take(order), fine_locations(ground, area).take(slice(1))])
    starts, ends = ground.vertices[ground.walls.T]
    walls = KDTree(np.linspace(starts, ends, 8).reshape(-1, 3))
    room = np.minimum(
        walls.query(tried.position)[0] / OFF_WALLS_M, KDTree(others).query(tried.position)[0] / OFF_SPOTS_M
    )
    tried = tried.take(room >= min(1, room.max(initial=0)))
    tree = KDTree(tried.position)
    for spacing in RING_SPACINGS_M:
        chosen: list[int] = []
        free = np.ones(len(tried.patch), bool)
        while free.any() and len(chosen) < CHOICE * parties + 2:
            chosen.append(int(free.argmax()))
            free[tree.query_ball_point(tried.position[chosen[-1]], spacing)] = False
        if len(chosen) >= parties:
            break
    return Spots.standing(tried.take(np.array(chosen, int)), np.zeros(len(chosen)), np.arange(len(chosen)))


def audience_spots(site: Site, radius: float, people: int, centre: NDArray | None) -> Spots:
    """In rows round a centre; or with none, round the origin, for a mover to carry along."""
    rows: list[Locations] = []
    while len(rows) < MOST_ROWS and sum(len(row.patch) for row in rows) < CHOICE * people + 8:
        number, reach = len(rows), radius + len(rows) * ROW_M
        place = np.arange(int(2 * np.pi * reach / ABREAST_M))
        angles = 2 * np.pi * (place + number / 2) / len(place)
        points = reach * np.column_stack([np.cos(angles), np.sin(angles), np.zeros(len(place))])
        for axis in (0, 1):
            points[:, axis] += UNEVEN_M * (
                2 * chance.uniform(site.scene.seed, "audience", number, place, axis) - 1
            )
        row = Locations(points, np.zeros(len(place), int))
        if centre is not None:
            row = site.drop(points + centre)[1]
            # Not those whom a wall parts from the first row.
            inward = np.pad(unit(centre[:2] - row.position[:, :2]), [(0, 0), (0, 1)])
            row = row.take(in_view(site.ground, row, row.position + inward * (reach - radius + 0.01)))
        rows.append(row)
    stand = Locations.join(rows)
    return Spots.standing(stand, np.zeros(len(stand.patch)), np.zeros(len(stand.patch), int))
