"""Levels of detail for instanced agents: whose mesh each shows, and how finely posed, within a budget.

A level is fitted to the whole trace without its edits, so neither a range nor a note changes anyone else.
A pose is a figure's number times `ENTRIES`, plus an entry in the table of its role.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters.character import Character
from crowdforge.characters.outfits import assembled
from crowdforge.characters.reduction import reduced
from crowdforge.exporters.fallen import stand_in_rows
from crowdforge.exporters.shot import Shot
from crowdforge.motion.cast import Cast
from crowdforge.motion.ragdolls.falls import FALLEN
from crowdforge.motion.role import Role
from crowdforge.motion.stand_ins import Outfit, StandIns

ENTRIES = 1 << 40
# The coarsenings that are tried. The last leaves one pose.
COARSENINGS = (*2 ** (np.arange(48) / 4), np.inf)
# How many outfits beyond one for each role are tried.
SPARE_OUTFITS = (48, 32, 24, 16, 12, 8, 6, 4, 2, 0)
MOST_VERTICES = 3000  # in one pose
# Edited agents may add this share of the budget, and those who are recast so many outfits.
EDITS_SHARE, RECAST_OUTFITS = 0.25, 12
# Ragdolls take up to these shares of the poses, and of what edits add.
FALLEN_SHARE, EDITS_FALLEN_SHARE = 0.45, 0.25


class Budget(NamedTuple):
    poses: int  # a host takes about a millisecond to load each
    vertices: int  # in all of them
    coarsest: float  # another outfit is not worth a gait that is coarser than this
    outfits: int = 48  # the most besides one for each role
    whole: bool = False  # whether accessories and hand props are part of the figures


# With no camera anyone may be seen closely, so the feet's grip comes before variety.
CROWD = Budget(4000, 2_000_000, 3)
FAR_CROWD = CROWD._replace(coarsest=16)
VIEWPORT = Budget(1200, 500_000, 12, outfits=8, whole=True)


@dataclass(frozen=True, eq=False)
class Figure:
    role: Role
    outfit: Outfit
    most_vertices: int

    @cached_property
    def character(self) -> Character:
        return lightened(assembled(self.outfit), self.most_vertices)


def lightened(character: Character, most_vertices: int) -> Character:
    return replace(character, meshes=(reduced(character.merged(), most_vertices),))


class Level:
    """For some of a shot's agents. `fit_levels` makes it."""

    def __init__(self, shot: Shot, agents: NDArray, budget: Budget) -> None:
        self.agents, self._shot, self._budget = agents, shot, budget
        self._recorded = agents = np.setdiff1d(agents, shot.copies)
        self._stand_ins = StandIns.of(shot.unedited.cast, agents, budget.outfits, whole=budget.whole)
        self.figure = np.full(len(shot.agents), -1)  # n, index into `figures`
        self.figure[agents] = [self._stand_ins.nearest[agent] for agent in agents.tolist()]
        self.accessories = self._stand_ins.accessories
        self.figures: list[Figure] = []
        self.unedited_figures = 0  # the rest are for agents who were recast
        self.most_vertices = MOST_VERTICES
        self._coarsening = np.ones((2, 2))  # for the unedited and the edited: of gaits, and of actions
        self._poses = np.zeros(0, int)  # of the unedited
        self._stand_in_rows = np.zeros(0, int)  # for each of the ragdolls' rows

    def poses(self, agents: NDArray, entries: NDArray, shown: NDArray) -> NDArray:
        """F × agents. One who is not shown takes its figure's first pose, which costs nothing."""
        entries, edited = entries * shown, np.isin(agents, self._shot.edited)
        fallen = entries >= FALLEN
        poses = self.figure[agents] * ENTRIES + entries * ~fallen
        roles = [figure.role for figure in self.figures]
        for who, coarsening in zip((~edited, edited), self._coarsening, strict=True):
            if who.any() and (coarsening > 1).any():
                distinct, which = np.unique(poses[:, who], return_inverse=True)
                poses[:, who] = _coarsened(roles, distinct, *coarsening)[which].reshape(len(poses), -1)
        poses[fallen] = (
            poses[fallen] // ENTRIES * ENTRIES + FALLEN + self._stand_in_rows[entries[fallen] - FALLEN]
        )
        return poses

    def fit(self, wanted: NDArray) -> None:
        """`wanted` are the poses of the unedited shot, at their finest and for every stand-in."""
        budget, stand_ins = self._budget, self._stand_ins
        rows = wanted[wanted % ENTRIES >= FALLEN] % ENTRIES - FALLEN
        roles, (figure, entry) = stand_ins.roles, np.divmod(wanted[wanted % ENTRIES < FALLEN], ENTRIES)
        room = budget.poses - min(len(rows), int(FALLEN_SHARE * budget.poses))
        for count in sorted(
            {min(len(roles), len(set(roles)) + spare) for spare in SPARE_OUTFITS}, reverse=True
        ):
            poses = np.unique(stand_ins.among_first(count)[figure] * ENTRIES + entry)
            coarsest = _coarsened(roles, poses, budget.coarsest, budget.coarsest)
            if len(np.unique(coarsest)) <= room:
                break
        self.figure[self._recorded] = stand_ins.among_first(count)[self.figure[self._recorded]]
        fallen = self._fit_fallen(self._shot.unedited, rows, budget.poses - room)
        self._coarsening[:] = _finest(roles, poses, budget.poses - fallen, self._poses, (1, 1))
        self._poses = np.unique(_coarsened(roles, poses, *self._coarsening[0]))
        self.most_vertices = min(MOST_VERTICES, budget.vertices // max(1, len(self._poses) + fallen))
        self._add_figures(stand_ins, count)
        self.unedited_figures = count
        self._recast()

    def fit_edited(self, wanted: NDArray) -> None:
        budget, roles = self._budget, [figure.role for figure in self.figures]
        room = min(int(EDITS_SHARE * budget.poses), budget.vertices // self.most_vertices)
        fallen = wanted % ENTRIES >= FALLEN
        rows = wanted[fallen] % ENTRIES - FALLEN
        room -= self._fit_fallen(
            self._shot, rows[rows >= len(self._stand_in_rows)], int(EDITS_FALLEN_SHARE * room)
        )
        self._coarsening[1] = _finest(roles, wanted[~fallen], room, self._poses, self._coarsening[0])

    def _fit_fallen(self, shot: Shot, rows: NDArray, room: int) -> int:
        """Return how many poses these rows of the shot's ragdolls take."""
        falls = shot.performance.falls
        self._stand_in_rows = np.append(
            self._stand_in_rows, np.arange(len(self._stand_in_rows), len(falls.owner))
        )
        figure = self.figure[np.searchsorted(shot.agents, falls.owner[rows])]
        self._stand_in_rows[rows] = stand_in_rows(falls, rows, figure, room)
        return len(np.unique(self._stand_in_rows[rows]))

    def _recast(self) -> None:
        """Those whom an edit has added or dressed anew get figures of their own, so that the note shows."""
        shot, before = self._shot, self._shot.unedited.cast
        edited = np.intersect1d(self.agents, shot.edited)
        anew = [self._look(shot.cast, each) != self._look(before, each) for each in edited]
        agents = edited[np.array(anew, bool) | np.isin(edited, shot.copies)]
        stand_ins = StandIns.of(shot.cast, agents, RECAST_OUTFITS, whole=self._budget.whole)
        self.figure[agents] = [len(self.figures) + stand_ins.nearest[agent] for agent in agents.tolist()]
        self.accessories = self.accessories | stand_ins.accessories
        self._add_figures(stand_ins, len(stand_ins.roles))

    def _look(self, cast: Cast, agent: int) -> Hashable:
        role = cast.role_of(agent)
        held = [prop >= 0 and cast.props[prop].name for prop in cast.held[agent] if self._budget.whole]
        return role.name, role.variant, role.carries, cast.outfits[cast.outfit[agent]], *held

    def _add_figures(self, stand_ins: StandIns, count: int) -> None:
        for role, outfit in zip(stand_ins.roles[:count], stand_ins.outfits, strict=False):
            self.figures.append(Figure(role, outfit, self.most_vertices))


def fit_levels(shot: Shot, requests: Sequence[tuple[NDArray, Budget]]) -> list[Level]:
    """One for each list of agents and its budget. They share their passes over the trace."""
    levels = [Level(shot, agents, budget) for agents, budget in requests]
    everyone = np.arange(len(shot.agents))
    for level, wanted in zip(levels, _wanted(shot.unedited, everyone, levels), strict=True):
        level.fit(wanted)
    for level, wanted in zip(levels, _wanted(shot, shot.edited, levels), strict=True):
        level.fit_edited(wanted)
    return levels


def _wanted(shot: Shot, agents: NDArray, levels: Sequence[Level]) -> list[NDArray]:
    """For each level, the distinct poses that these agents take in the whole trace."""
    agents = agents[np.any([level.figure[agents] >= 0 for level in levels], axis=0)]
    found = [np.setdiff1d(level.figure[agents], [-1]) * ENTRIES for level in levels]
    if len(agents):
        indices, presence = range(shot.header.frame_count), shot.presence.take(agents)
        whole = replace(shot, indices=indices, frames=indices)
        for block in whole.blocks(lambda run: agents[presence.during(run)]):
            entries = whole.performance.instanced(block).entries
            for number, level in enumerate(levels):
                figure = level.figure[block.agents]
                poses = (figure * ENTRIES + entries)[block.frames.active & (figure >= 0)]
                found[number] = np.union1d(found[number], poses)
    return found


def _coarsened(roles: Sequence[Role], poses: NDArray, gaits: float, actions: float) -> NDArray:
    figure, entry = np.divmod(poses, ENTRIES)
    for role in set(roles):
        own = np.array([each is role for each in roles])[figure]
        entry[own] = role.table.coarsened(entry[own], gaits, actions)
    return figure * ENTRIES + entry


def _finest(
    roles: Sequence[Role], poses: NDArray, room: int, free: NDArray, least: Sequence[float]
) -> tuple[float, float]:
    """The coarsening of gaits and of actions that adds at most `room` poses to those that are `free`."""
    figure, entry = np.divmod(poses, ENTRIES)
    acting = entry >= np.array([role.table.first_acting for role in roles], int)[figure]

    def added(some: NDArray, gaits: float, actions: float) -> int:
        return len(np.setdiff1d(_coarsened(roles, some, gaits, actions), free))

    def first(start: float, fits: Callable[[float], bool]) -> float:
        return next((each for each in COARSENINGS if each >= start and fits(each)), np.inf)

    # Actions can take many times the poses that gaits do, so gaits are sure of half the room.
    left = max(room // 2, room - added(poses[~acting], *least))
    actions = first(least[1], lambda each: added(poses[acting], least[0], each) <= left)
    return first(least[0], lambda each: added(poses, each, actions) <= room), actions
