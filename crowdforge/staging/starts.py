"""Put each agent on its mark: where it stands, which way it faces, and when it sets off."""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crowdforge import chance
from crowdforge.ground.surface import Locations
from crowdforge.scene import people
from crowdforge.scene.direction import LARGEST_PARTY, Place
from crowdforge.scene.identity import first_id, trait_score
from crowdforge.staging.companions import LEVEL_STRETCH, party_kinds, party_ranks, place_together
from crowdforge.staging.formations import columns_that_fit, formation_points
from crowdforge.staging.itinerary import END
from crowdforge.staging.placement import Request, find_slots, fine_locations, scatter
from crowdforge.staging.seating import deal_seats
from crowdforge.staging.stage import Stage

# An emitter's agents come up to this share of the mean interval late, so that they don't come like clockwork.
IRREGULARITY = 0.9
# Those who would be early wait until they can walk at this share of their own pace.
EARLY_PACE = 0.9
# Shares of its own pace between which an agent who is due somewhere may walk.
SLOWEST, FASTEST = 0.4, 1.8


class Starts(NamedTuple):
    """A list of agents and how they begin. Times are seconds from the first frame."""

    id: NDArray  # N
    group: NDArray  # in the scene's order
    locations: Locations
    leg: NDArray  # the first to walk, or END
    heading: NDArray
    rank: NDArray  # in its party; the agent that many before it leads
    enters: NDArray  # when it is due, or −infinity for one who is there from the start
    sets_off: NDArray
    seat: NDArray  # the spot that it starts in, or −1

    @property
    def leader_id(self) -> NDArray:
        return self.id[np.arange(len(self.id)) - self.rank]

    def take(self, which: NDArray) -> "Starts":
        """Of whole parties."""
        ids, groups, locations, *rest = self
        return Starts(ids[which], groups[which], locations.take(which), *(each[which] for each in rest))

    @staticmethod
    def join(parts: "list[Starts]") -> "Starts":
        ids, groups, locations, *rest = zip(*parts, strict=True)
        return Starts(
            np.concatenate(ids), np.concatenate(groups), Locations.join(locations), *map(np.concatenate, rest)
        )

    @staticmethod
    def at_once(stage: Stage, ids: NDArray, group: NDArray, locations: Locations, leg: NDArray) -> "Starts":
        """Lone agents who face along their routes and set off at once."""
        heading = np.pi * (2 * chance.uniform(stage.scene.seed, "facing", ids) - 1)
        for number in np.unique(leg[leg != END]):
            way = stage.ground.sample(stage.orders.goal_of(number).route.way, locations.take(leg == number))
            heading[leg == number] = np.arctan2(way[:, 1], way[:, 0])
        never = np.full(len(ids), -np.inf)
        return Starts(
            ids, group, locations, leg, heading, np.zeros(len(ids), int), never, never, np.full(len(ids), -1)
        )


def sizes(stage: Stage, starts: Starts, measure: Literal["radius", "height"]) -> NDArray:
    """Each agent's radius or height. The tall are also the broad."""
    score = trait_score(stage.scene.seed, "size", starts.id)
    values = np.zeros(len(score))
    for number, group in enumerate(stage.scene.spec.groups.values()):
        own = starts.group == number
        values[own] = getattr(group, measure).at(score[own])
        if measure == "height" and (group.people or group.party) and "height" not in group.model_fields_set:
            values[own] = people.own_height(stage.scene.seed, starts.id[own], persons(stage, starts)[own])
    return values


def persons(stage: Stage, starts: Starts) -> NDArray:
    """Each agent's place in `people.KINDS`, or -1 where its group asks for no mix."""
    kinds = np.full(len(starts.id), -1)
    for number, group in enumerate(stage.scene.spec.groups.values()):
        own = starts.group == number
        if group.party:
            kinds[own] = party_kinds(group, starts.id[own], starts.rank[own], stage.scene.seed)
        elif group.people:
            kinds[own] = people.by_odds(stage.scene.seed, starts.id[own], group.people)
    return kinds


class Occupied(NamedTuple):
    """By the people of a locked take."""

    positions: NDArray = np.zeros((0, 3))
    spots: NDArray = np.zeros(0, int)  # at any time
    ids: NDArray = np.zeros(0, int)  # those of the scene's own who start as they did there, and need no place


NOBODY = Occupied()


def place_agents(stage: Stage, occupied: Occupied = NOBODY) -> Starts:
    scene, groups = stage.scene, stage.scene.spec.groups
    ids = {name: first_id(name) + np.arange(home.count) for name, home in stage.homes.items()}
    ranks = {name: party_ranks(group, ids[name], scene.seed) for name, group in groups.items()}
    new = {name: ~np.isin(own, occupied.ids) for name, own in ids.items()}
    seats = _seats(stage, ranks, new, occupied.spots)
    placed = {name: stage.facilities.spots.stand.take(own) for name, own in seats.items()}
    taken = [occupied.positions, *(each.position[new[name]] for name, each in placed.items())]
    placed |= {
        name: Locations(np.zeros((len(own), 3)), np.zeros(len(own), int))
        for name, own in new.items()
        if len(own) and not own.any()
    }

    # Those whose places are given come first; the rest are scattered around them.
    for name in sorted(
        (name for name in groups if name not in placed), key=lambda name: not groups[name].points
    ):
        group, home = groups[name], stage.homes[name]
        if group.emit:
            placed[name] = _emitted(stage, name, ids[name], ranks[name])
        elif home.points or group.formation:
            locations = home.points or _in_formation(stage, name, _vacancy(stage, name, taken))
            placed[name] = locations.take(slice(home.count))
            taken.append(placed[name].position)
    requests = [
        Request(name, home.count, home.area, _vacancy(stage, name, taken), _together(ranks[name]))
        for name, home in stage.homes.items()
        if name not in placed
    ]
    placed |= zip(
        (request.name for request in requests), scatter(stage.ground, requests, scene.seed), strict=True
    )

    for name, home in stage.homes.items():
        if (room := len(placed[name].patch)) < home.count:
            where = groups[name].spawn or groups[name].points
            raise scene.error(
                ("groups", name),
                f'"{where}" has room for about {room:,} agents of this group, not {home.count:,}. '
                "Enlarge it, lower the number of agents, "
                "or send them in over time with emit.",
            )
    return Starts.join(
        [give_orders(stage, name, ids[name], ranks[name], placed[name], seats.get(name)) for name in groups]
    )


def _seats(
    stage: Stage, ranks: dict[str, NDArray], new: dict[str, NDArray], taken: NDArray
) -> dict[str, NDArray]:
    """The spots of each group that starts seated. Only its `new` members need one."""
    seats: dict[str, NDArray] = {}
    for title in stage.scene.spec.spots:
        if names := [name for name, group in stage.scene.spec.groups.items() if group.seated == title]:
            spots, first = stage.facilities[title].own, stage.facilities.first_spot(title)
            booked = taken[(taken >= first) & (taken < first + len(spots.row))] - first
            sitters = [ranks[name][new[name]] for name in names]
            if (count := sum(map(len, sitters))) > (free := len(spots.row) - len(booked)):
                message = f'the locked take leaves {free:,} of "{title}" free, for {count:,} more sitters.'
                raise stage.scene.error(("groups", names[-1], "seated"), f"{message} Give a lower count.")
            for name, own in zip(names, deal_seats(spots, sitters, stage.scene.seed, booked), strict=True):
                seats[name] = np.full(len(ranks[name]), first)
                seats[name][new[name]] += own
    return seats


def _vacancy(stage: Stage, name: str, taken: list[NDArray]) -> Callable[[Locations], NDArray]:
    width, points = 2 * stage.ground.clearance, np.concatenate(taken)
    low, high = np.reshape(stage.homes[name].area.outline.bounds, (2, 2))
    others = KDTree(points[((points[:, :2] >= low - width) & (points[:, :2] <= high + width)).all(axis=1)])

    def vacant(locations: Locations) -> NDArray:
        clear = others.query(locations.position, distance_upper_bound=width)[0] >= width
        for track in stage.movers:
            clear &= track.distance(locations.position, -stage.scene.spec.preroll) >= width
        return clear & stage.can_start(name, locations)

    return vacant


def _together(ranks: NDArray) -> Callable[[NDArray], NDArray] | None:
    return partial(place_together, ranks=ranks) if ranks.any() else None


def _in_formation(stage: Stage, name: str, vacant: Callable[[Locations], NDArray]) -> Locations:
    group, home = stage.scene.spec.groups[name], stage.homes[name]
    assert group.formation
    if min(group.formation.spacing) < (width := 2 * group.radius.max):
        raise stage.scene.error(
            ("groups", name, "formation"), f"bodies are {width:.2f} m wide. Raise the spacing."
        )
    front = _front(stage, name)
    fit = columns_that_fit(group.formation, home.area, front)
    if (columns := group.formation.columns or 0) > fit:
        message = f'"{group.spawn}" is wide enough for {fit}, not {columns}. Widen it or lower the spacing.'
        raise stage.scene.error(("groups", name, "formation", "columns"), message)
    _, locations = stage.ground.locate(formation_points(group.formation, home.area, front, stage.scene.seed))
    locations = locations.take(home.area.contains(locations.position) & vacant(locations))
    if len(np.unique(locations.position[:, :2], axis=0)) < len(locations.patch):
        message = f'"{group.spawn}" covers several floors. Give it a height, to pick one.'
        raise stage.scene.error(("groups", name, "formation"), message)
    return locations


def _front(stage: Stage, name: str) -> float:
    """The way that a formation as a whole faces."""
    group, home, legs = stage.scene.spec.groups[name], stage.homes[name], stage.orders.of_group[name]
    if group.facing and group.facing.degrees is not None:
        return np.radians(group.facing.degrees)
    way = np.array([1.0, 0.0])
    if group.facing and group.facing.toward:
        way = stage.middle(group.facing.toward) - stage.middle(Place(area=group.spawn))
    elif legs:
        ways = stage.orders.goal_of(legs[0]).route.way[stage.ground.patches[home.patches]].mean(axis=1)
        way = stage.ground.patch_areas[home.patches] @ ways
    # Squared up when nearly so, since ranks a degree or two askew lose their corners.
    degrees = np.degrees(np.arctan2(way[1], way[0]))
    return np.radians(square if abs((square := 90 * round(degrees / 90)) - degrees) < 5 else degrees)


def _emitted(stage: Stage, name: str, ids: NDArray, ranks: NDArray) -> Locations:
    """Slots are used again and again, so each party draws its own."""
    home = stage.homes[name]
    locations = home.points or find_slots(stage.ground, home.area, stage.scene.seed).locations
    if not len(locations.patch):
        locations = fine_locations(stage.ground, home.area).take(slice(1))
    locations = locations.take(stage.can_start(name, locations))
    if not len(locations.patch):
        return locations
    drawn = (chance.uniform(stage.scene.seed, "emit", ids - ranks) * len(locations.patch)).astype(int)
    tree = KDTree(locations.position * LEVEL_STRETCH)
    beside = tree.query(tree.data[drawn], range(1, LARGEST_PARTY + 1))[1].reshape(-1, LARGEST_PARTY)[
        np.arange(len(ids)), ranks
    ]
    return locations.take(beside % len(locations.patch))


def give_orders(
    stage: Stage, name: str, ids: NDArray, ranks: NDArray, locations: Locations, seats: NDArray | None = None
) -> Starts:
    """The starts of a group's members who stand at those locations, or sit in those seats."""
    spec, seed, home = stage.scene.spec, stage.scene.seed, stage.homes[name]
    group, legs, leaders = spec.groups[name], stage.orders.of_group[name], ids - ranks
    leg = np.full(len(ids), legs[0] if legs else END)
    if group.wander:
        leg += (chance.uniform(seed, "wander", leaders) * len(legs)).astype(int)
    starts = Starts.at_once(stage, ids, np.full(len(ids), list(spec.groups).index(name)), locations, leg)

    enters = sets_off = starts.enters
    if group.emit:
        turn = np.arange(len(ids)) - ranks + IRREGULARITY * chance.uniform(seed, "due", leaders)
        enters = home.start + turn / home.rate
    if group.delay:
        sets_off = np.interp(chance.uniform(seed, "delay", leaders), (0, 1), group.delay)
    if group.arrive and len(ids):
        metres, seconds = stage.orders.journey(name, locations.take(np.arange(len(ids)) - ranks))
        pace = EARLY_PACE * group.speed.at(trait_score(seed, "pace", leaders))
        sets_off = np.maximum(sets_off, spec.time(group.arrive) - seconds - metres / pace)
    heading = _facing(stage, name, starts)
    if home.headings is not None and not group.emit:
        heading = np.where(np.isnan(given := home.headings[: len(ids)]), heading, given)
    if seats is not None:
        starts, heading = starts._replace(seat=seats), stage.facilities.spots.heading[seats]
    return starts._replace(heading=heading, rank=ranks, enters=enters, sets_off=sets_off)


def _facing(stage: Stage, name: str, starts: Starts) -> NDArray:
    group = stage.scene.spec.groups[name]
    toward = group.facing.toward if group.facing else None
    if not group.facing and group.formation and group.formation.shape == "rings":
        toward = Place(area=group.spawn)
    if toward and not (group.formation and group.formation.holds):
        way = stage.middle(toward) - starts.locations.position[:, :2]
        return np.arctan2(way[:, 1], way[:, 0])
    if group.facing or group.formation:
        return np.full(len(starts.id), _front(stage, name))
    return starts.heading
