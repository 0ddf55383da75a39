"""What checking, simulating and evaluating a scene give."""

from dataclasses import dataclass, field
from pathlib import Path

from crowdforge.planners.tally import Reached
from crowdforge.training.experiments import Comparison
from crowdforge.training.judging import Verdict


@dataclass(frozen=True)
class CheckedGroup:
    count: int
    walk: tuple[float, float] | None  # the shortest and the longest way to the goal, m
    side: str | None = None  # in a duel
    keeps_station: bool = False


@dataclass(frozen=True)
class Checked:
    frames: int
    floor_m2: float
    groups: dict[str, CheckedGroup]
    brains: dict[str, Path | None]  # None for one that is still to be trained
    notes: list[str]  # what is allowed, but is probably not meant
    objects: tuple[str, ...]  # the names in the set file


@dataclass(frozen=True)
class Simulated:
    trace: Path
    agents: int
    frames: int
    arrived: int
    blocked: int  # those whom an emitter still had no room for, over a second after they were due
    outcomes: dict[str, Reached]
    brains: dict[str, Path]  # the file that each brain came from
    notes: list[str]  # what is allowed, but is probably not meant
    ending: str | None = None  # of a duel, in words


@dataclass(frozen=True)
class Evaluation:
    episodes: int
    success: float  # the share of agents who do the scene's task, or else reach their goal in time
    measures: dict[str, float]  # means; docs/reference/training.md gives their units
    controls: dict[str, Verdict]  # the same two for each of the task's controls
    brains: dict[str, Path]
    notes: list[str]  # what is allowed, but is probably not meant
    comparisons: list[Comparison] = field(default_factory=list)  # with measured crowds
