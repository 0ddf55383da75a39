"""Give each follower a leader, and a place beside it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.ground.walls import left_of
from crowdforge.scene.direction import Station
from crowdforge.staging.formations import formation_offsets
from crowdforge.staging.stage import Stage
from crowdforge.staging.starts import Starts

NO_LEADER, OWN_FORMATION = -1, -2
# A leader that is mover number k is given as FIRST_MOVER − k.
FIRST_MOVER = -3


class Stations(NamedTuple):
    """By agent, as in the engine's records."""

    leader: NDArray  # its place in the starts
    station: NDArray  # ahead and left of that
    middle: NDArray
    middle_patch: NDArray
    span: NDArray


def stations_of(stage: Stage, starts: Starts) -> Stations:
    spec, plan = stage.scene.spec, starts.locations.position[:, :2]
    leaders, stations = np.full(len(plan), NO_LEADER), np.zeros((len(plan), 2))
    middles, patches, spans = np.zeros((len(plan), 2)), np.zeros(len(plan), int), np.ones(len(plan))
    for number, group in enumerate(spec.groups.values()):
        followers = np.flatnonzero(starts.group == number)
        if group.formation and group.formation.holds and len(followers):
            middle = stage.nearest(starts.locations.position[followers].mean(axis=0, keepdims=True))
            ahead = np.array([np.cos(front := starts.heading[followers[0]]), np.sin(front)])
            leaders[followers], middles[followers], patches[followers] = (
                OWN_FORMATION,
                middle.position[0, :2],
                middle.patch,
            )
            stations[followers] = (plan[followers] - middles[followers]) @ np.column_stack(
                [ahead, left_of(ahead)]
            )
            spans[followers] = max(np.linalg.norm(stations[followers], axis=1).max(), 1.0)
        if not (station := group.station):
            continue
        rows, places, headings = _leaders(stage, starts, station.leader)
        for k in range(len(rows)):
            # Each leader in turn takes its share of those who are nearest.
            nearest = np.argsort(np.linalg.norm(plan[followers] - places[k], axis=1), kind="stable")
            own, followers = np.split(followers[nearest], [-(-len(followers) // (len(rows) - k))])
            ahead = np.array([np.cos(headings[k]), np.sin(headings[k])])
            if len(own):
                leaders[own] = rows[k]
                stations[own] = _deal(station, plan[own] @ np.column_stack([ahead, left_of(ahead)]))
    return Stations(leaders, stations, middles, patches, spans)


def _leaders(stage: Stage, starts: Starts, name: str) -> tuple[NDArray, NDArray, NDArray]:
    """Their rows, positions and headings."""
    spec = stage.scene.spec
    if name in spec.groups:
        rows = np.flatnonzero(starts.group == list(spec.groups).index(name))
        return rows, starts.locations.position[rows, :2], starts.heading[rows]
    number = list(spec.movers).index(name)
    pose = stage.movers[number].at(np.array([-spec.preroll]))
    return np.array([FIRST_MOVER - number]), pose[:, :2], pose[:, 3]


def _deal(station: Station, standing: NDArray) -> NDArray:
    """The front places go to those in front, and in each rank the left to the left, so few paths cross."""
    formation = station.formation
    first = station.at or (0 if formation.shape == "rings" else -formation.spacing[1], 0)
    offsets = formation_offsets(formation, len(standing)) + first
    offsets = offsets[np.argsort(-offsets[:, 0], kind="stable")]
    rank = np.round((offsets[0, 0] - offsets[:, 0]) / formation.spacing[1])
    from_front = np.argsort(-standing[:, 0], kind="stable")
    takers = from_front[np.lexsort((standing[from_front, 1], rank))]
    dealt = np.empty_like(offsets)
    dealt[takers] = offsets[np.lexsort((offsets[:, 1], rank))]
    return dealt
