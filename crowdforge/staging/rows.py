"""Where people stand to use seats and counters, and the rows that those make."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crowdforge.ground.surface import Locations, cross
from crowdforge.ground.walls import left_of
from crowdforge.scene.crowd import Group
from crowdforge.staging.sight import in_view
from crowdforge.staging.site import Site
from crowdforge.staging.spot_points import SpotPoints, spot_points

SEAT_HEIGHT_M = 0.45
# A seat's top is this far above its floor. A height below the third is taken to be the floor's.
ABOVE_FLOOR_M, LOWEST_SEAT_M = (-0.1, 0.95), 0.15
# A sitter's feet are this far ahead of the middle of its seat.
FEET_M = (0.3, 0.38)
# Others keep clear of its knees, this far behind those; in a tight row it draws them in.
TUCKED_M = (0.1, 0.4)
# Places to stand are tried this far ahead of each kind, and the first that is on the ground is moved in by
# up to two more.
AHEAD_M = {"seat": np.arange(0.3, 0.76, 0.02), "counter": -np.arange(0, 0.37, 0.02)}
# A chair at a table is entered from the side, or at last from behind: metres ahead and left.
ASIDE_M = np.array(
    [
        (reach * np.cos(angle), hand * reach * np.sin(angle))
        for angle in np.radians([45, 70, 95, 120, 150, 180])
        for reach in (0.45, 0.6, 0.75)
        for hand in (1, -1)
    ]
)
# Less floor than this is a gap in the furniture, and no room.
LEAST_ROOM_M2 = 3.0
# Neighbours in a row are within these of each other, and no two spots are nearer than the last.
BESIDE_M, SAME_STEP_M, SAME_WAY_RAD, SAME_SPOT_M = 1.0, 0.2, np.radians(35), 0.25
# One route serves this much of a row. On a longer one, people could enter at the wrong end.
LONGEST_ROW_M = 7.0
# Those who sit together look at places about this far ahead, which are near each other across a table too.
FOCUS_M = 0.6
# With no room for a body this far ahead of where it stands, a row is too tight to pass in.
TIGHT_M = 0.45


class Spots(NamedTuple):
    """Places for one person each. Neighbours are consecutive, and so are the spots of a row."""

    stand: Locations  # on the ground, where its user comes up to it
    feet: NDArray  # S × 3, while in use
    point: NDArray  # S × 3, as in the trace
    heading: NDArray  # S
    row: NDArray  # S, rising from 0
    cramped: NDArray  # S: whether it is a seat with no room to pass its sitter
    bench: NDArray  # S: 0 for a lone seat; else 1 or 2, which differs from one run of them to the next

    @property
    def facing(self) -> NDArray:
        return np.column_stack([np.cos(self.heading), np.sin(self.heading)])

    @property
    def at_table(self) -> NDArray:
        """Cramped and in no row, so that people can go round it."""
        return self.cramped & (np.bincount(self.row)[self.row] == 1)

    @property
    def tight(self) -> NDArray:
        """Whether people have to edge past it."""
        return self.cramped & ~self.at_table

    @property
    def focus(self) -> NDArray:
        """With a third number that parts each bench from the next, and from other floors."""
        return np.column_stack([self.point[:, :2] + FOCUS_M * self.facing, self.feet[:, 2] + 2 * self.bench])

    @property
    def tuck(self) -> NDArray:
        """From a sitter's feet to where others have to keep clear of."""
        return -self.facing * np.where(self.tight, TUCKED_M[1], TUCKED_M[0])[:, None]

    def take(self, which: NDArray | slice) -> "Spots":
        return Spots(self.stand.take(which), *(column[which] for column in self[1:]))

    @staticmethod
    def standing(stand: Locations, heading: NDArray, row: NDArray) -> "Spots":
        return Spots(
            stand, stand.position, stand.position, heading, row, np.zeros(len(row), bool), np.zeros(len(row))
        )

    @staticmethod
    def join(parts: "list[Spots]") -> "Spots":
        """With the rows numbered on."""
        firsts = np.cumsum([0, *(part.row.max(initial=-1) + 1 for part in parts)])
        renumbered = (part._replace(row=part.row + first) for part, first in zip(parts, firsts, strict=False))
        stands, *columns = zip(*renumbered, strict=True)
        return Spots(Locations.join(stands), *map(np.concatenate, columns))


def lay_out(site: Site, name: str) -> tuple[Spots, int]:
    """One of the scene's lists of spots, and how many that were found for it cannot be reached."""
    kind, given = site.scene.spec.spots[name].kind, spot_points(site, name)
    twins = np.unique(
        KDTree(np.nan_to_num(given.position)).query_pairs(SAME_SPOT_M, output_type="ndarray")[:, 1]
    )
    given.blame(twins, f"is within {SAME_SPOT_M} m of an earlier one. Move or delete it.")
    islands = _islands_of_users(site, name)
    stand, ahead = _stands(site, given, kind, islands)
    lost = stand.patch < 0
    if islands is not None or kind == "counter":
        where = "in front of it or beside it" if kind == "seat" else "there"
        width = 2 * site.ground.clearance
        fault = f"nobody can reach this {kind}. Leave {width:.2f} m to stand {where}, and a way to get there."
        given.blame(np.flatnonzero(lost), fault)
    else:
        # Those who never get up need no floor.
        given.blame(np.flatnonzero(lost & np.isnan(given.position[:, 2])), "is off the floor. Give it a z.")
        stand.position[lost] = given.position[lost] - (0, 0, SEAT_HEIGHT_M)
        stand.patch[lost], lost = 0, np.isnan(stand.position[:, 2])
    kept = np.setdiff1d(np.flatnonzero(~lost), twins)
    if not len(kept):
        raise site.scene.error(
            ("spots", name), f"nobody can reach any of these {kind}s. Leave a way to them."
        )
    spots = Spots.standing(stand, given.heading, np.zeros(len(lost), int))
    point, feet = given.position.copy(), np.column_stack([given.position[:, :2], stand.position[:, 2]])
    if kind == "seat":
        unknown = ~(point[:, 2] - feet[:, 2] >= LOWEST_SEAT_M)
        point[unknown, 2] = feet[unknown, 2] + SEAT_HEIGHT_M
        feet[:, :2] += spots.facing * np.nan_to_num(ahead, nan=FEET_M[1]).clip(*FEET_M)[:, None]
    spots = _in_rows(site, spots._replace(feet=feet, point=point if kind == "seat" else feet).take(kept))
    if kind == "seat":
        beyond = spots.stand.position + np.pad(TIGHT_M * spots.facing, [(0, 0), (0, 1)])
        spots = spots._replace(cramped=~in_view(site.ground, spots.stand, beyond))
    return spots, int(lost.sum())


def _islands_of_users(site: Site, name: str) -> NDArray | None:
    """Those from which people come to a list's spots, or to which they go. None if nobody does either."""
    spec, ground = site.scene.spec, site.ground
    roomy = np.flatnonzero(np.bincount(ground.islands, ground.patch_areas) >= LEAST_ROOM_M2)
    found = []

    def touched(areas: list[str]) -> NDArray:
        patches = [ground.patches_in(site.areas[area].grown(2 * ground.clearance)) for area in areas]
        # An area that is off the floor has a message of its own.
        return ground.islands[np.concatenate(patches)] if sum(map(len, patches)) else roomy

    for title, group in spec.groups.items():
        sent = [region for region in spec.regions if region.goal and title in (region.groups or [title])]
        if any(stop.use == name for stop in group.route) or (
            group.seated == name and (sent or _walks(group))
        ):
            mentions = [*group.area_mentions(), *(each for region in sent for each in region.area_mentions())]
            ends = [area for area, keys in mentions if keys[0] in ("route", "goal", "wander")]
            found.append(np.intersect1d(touched([group.spawn] if group.spawn else []), touched(ends)))
    # Where a group's own ends are apart, its own message says more.
    return (
        np.intersect1d(roomy, np.concatenate([each if len(each) else roomy for each in found]))
        if found
        else None
    )


def _walks(group: Group) -> bool:
    return bool(group.goal or group.route or group.wander or group.roam or group.station or group.plan)


def _stands(site: Site, given: SpotPoints, kind: str, islands: NDArray | None) -> tuple[Locations, NDArray]:
    """With a patch of −1 where there is none; and how far straight ahead each is, or NaN."""
    ground, count = site.ground, len(given.heading)
    stand, ahead = Locations(np.full((count, 3), np.nan), np.full(count, -1)), np.full(count, np.nan)
    tried = np.column_stack([AHEAD_M[kind], np.zeros(len(AHEAD_M[kind]))])
    patches, heights = _floors(site, given, np.arange(count), tried, kind)
    open_to = np.ones(len(ground.patches), bool) if islands is None else np.isin(ground.islands, islands)
    roomy = (np.bincount(ground.islands, ground.patch_areas) >= LEAST_ROOM_M2)[ground.islands]
    # One in a locked room is not to be reached through its wall.
    locked_in = ((patches >= 0) & ~open_to[patches] & roomy[patches]).any(axis=1)

    def settle(which: NDArray, offsets: NDArray, usable: NDArray, choice: NDArray) -> NDArray:
        found = np.flatnonzero(usable.any(axis=1))
        spot, pick = which[found], choice[found]
        stand.position[spot, :2] = _beside(given, spot, offsets[pick])
        stand.position[spot, 2], stand.patch[spot] = heights[found, pick], patches[found, pick]
        return spot

    usable = (patches >= 0) & open_to[patches]
    first = usable.argmax(axis=1)
    run = np.cumprod(usable | (np.arange(len(tried)) < first[:, None]), axis=1).sum(axis=1) - first
    choice = first + np.minimum((run - 1) // 2, 2) * (first > 0)
    found = settle(np.arange(count), tried, usable, choice)
    ahead[found] = tried[choice[found], 0]
    if kind == "seat" and len(rest := np.flatnonzero((stand.patch < 0) & ~locked_in)) and islands is not None:
        patches, heights = _floors(site, given, rest, ASIDE_M, kind)
        usable = (patches >= 0) & open_to[patches]
        settle(rest, ASIDE_M, usable, usable.argmax(axis=1))
    return stand, ahead


def _beside(given: SpotPoints, which: NDArray, offsets: NDArray) -> NDArray:
    facing = np.column_stack([np.cos(given.heading[which]), np.sin(given.heading[which])])
    return given.position[which, :2] + facing * offsets[:, :1] + left_of(facing) * offsets[:, 1:]


def _floors(site: Site, given: SpotPoints, which: NDArray, offsets: NDArray, kind: str) -> list[NDArray]:
    """Spots × offsets: the patch of the spot's own floor there, or −1; and its height."""
    spot = np.repeat(which, len(offsets))
    tried, found = site.ground.locate(_beside(given, spot, np.tile(offsets, (len(which), 1))))
    above = given.position[spot[tried], 2] - found.position[:, 2]
    low, high = ABOVE_FLOOR_M if kind == "seat" else (-0.5, 1.5)
    fits = np.flatnonzero(~((above < low) | (above > high)))
    # The best is written last. With no height given, that is the lowest.
    miss = np.nan_to_num(abs(above - SEAT_HEIGHT_M * (kind == "seat")))
    fits = fits[np.lexsort((-found.position[fits, 2], -miss[fits]))]
    patches, heights = np.full(len(spot), -1), np.zeros(len(spot))
    patches[tried[fits]], heights[tried[fits]] = found.patch[fits], found.position[fits, 2]
    return [patches.reshape(len(which), -1), heights.reshape(len(which), -1)]


def _in_rows(site: Site, spots: Spots) -> Spots:
    chains = _chains(site, spots)
    order, rows = [], []
    # Each chain is followed by the nearest, so that a table's chairs are consecutive.
    focus, waiting = spots.focus, np.ones(len(chains), bool)
    ends, nearest = focus[[[chain[0], chain[-1]] for chain in chains]], 0
    while waiting.any():
        chain = chains[nearest // 2][:: -1 if nearest % 2 else 1]
        waiting[nearest // 2] = False
        order.append(chain)
        rows += cut_into_rows(spots.stand.position[chain])
        nearest = int(
            np.where(waiting[:, None], ((ends - focus[chain[-1]]) ** 2).sum(axis=2), np.inf).argmin()
        )
    sizes = np.array([len(chain) for chain in order])
    bench = np.repeat((sizes > 1) * (1 + np.arange(len(sizes)) % 2), sizes)
    return spots.take(np.concatenate(order))._replace(row=np.repeat(np.arange(len(rows)), rows), bench=bench)


def cut_into_rows(line: NDArray) -> list[int]:
    """How many of a line's points each of its rows has."""
    length = np.linalg.norm(np.diff(line, axis=0), axis=1).sum()
    return [len(part) for part in np.array_split(line, min(int(length // LONGEST_ROW_M) + 1, len(line)))]


def _chains(site: Site, spots: Spots) -> list[NDArray]:
    """Runs of spots that lie side by side, with a clear way along them."""
    count, position, facing = len(spots.row), spots.stand.position, spots.facing
    pairs = KDTree(position).query_pairs(BESIDE_M, output_type="ndarray")
    one, other = np.concatenate([pairs, pairs[:, ::-1]]).T
    offset = position[other] - position[one]
    leftward = cross(facing[one], offset)
    linked = (leftward > 0.8 * np.linalg.norm(offset, axis=1)) & (abs(offset[:, 2]) < SAME_STEP_M)
    linked &= (facing[one] * facing[other]).sum(axis=1) > np.cos(SAME_WAY_RAD)
    linked[linked] = in_view(site.ground, spots.stand.take(one[linked]), position[other[linked]])
    after, before = np.full(count, -1), np.full(count, -1)
    for link in np.flatnonzero(linked)[np.argsort(leftward[linked], kind="stable")]:
        if after[one[link]] < 0 and before[other[link]] < 0:
            after[one[link]], before[other[link]] = other[link], one[link]
    chains, seen = [], np.zeros(count, bool)
    # Rows that close in a circle have no first, and come last.
    for spot in np.argsort(before >= 0, kind="stable").tolist():
        chain = []
        while spot >= 0 and not seen[spot]:
            chain.append(spot)
            seen[spot], spot = True, after[spot]
        chains += [np.array(chain)] if chain else []
    return chains
