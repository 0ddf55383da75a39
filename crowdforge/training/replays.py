"""A recording as an experiment: an agent enters where and when each person did."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crowdforge.engine.objectives.measured import Recording
from crowdforge.engine.objectives.trajectories import FITTED, People, read_people
from crowdforge.engine.wiring import USE
from crowdforge.errors import CrowdforgeError, suggest
from crowdforge.ground.surface import Ground, Locations
from crowdforge.scene.loading import Scene
from crowdforge.scene.recipes import Recipe
from crowdforge.scene.task import Bounds
from crowdforge.staging.stage import Stage
from crowdforge.staging.starts import Starts
from crowdforge.training.experiments import Experiment
from crowdforge.training.figures import SAMPLE_S, Tracks

# A head can be this far from where a body can stand. The set is the recording's if this share are nearer.
LEANING_M, ON_THE_FLOOR = 0.5, 0.9
# A track that is shorter is a fault of the tracking, and a crowd that is smaller has nothing to fit.
SHORTEST_S, FEWEST_PEOPLE = 1.0, 16
CELL_M, MOST_CELLS = 0.5, 40
# Agents get this many times as long as the people took.
TIME_ALLOWED = 1.4
# Tracked heads come nearer than bodies can. So no gap is asked for below this many times the largest radius.
LEAST_GAP = 2.2


@dataclass(frozen=True, eq=False)
class Replay:
    fitted: Experiment
    held_out: Experiment
    people: Tracks
    starts: Starts

    @property
    def seconds(self) -> float:
        return TIME_ALLOWED * self.people.seen.shape[2] * SAMPLE_S

    def draw(self, random: Generator) -> Starts:
        """Other ids give other paces and sizes."""
        return self.starts._replace(id=random.choice(2**31, len(self.starts.id), replace=False))


def replayed_recordings(scene: Scene, brains: Iterable[str]) -> Iterator[tuple[Recipe, str, Recording]]:
    """Each with its recipe, and the name of its objective."""
    for recipe in filter(None, map(scene.recipe, brains)):
        for name, settings in recipe.spec.objectives.items():
            recording = Recording.among(settings) if settings.get(USE, name) == "measured" else None
            if recording and recording.replay:
                if scene.spec.task or recipe.spec.training.scene:
                    message = "cannot go with a task, outcomes or training.scene: each says how brains train."
                    raise recipe.error(("objectives", name, "replay"), message)
                yield recipe, name, recording


def replays_of(stage: Stage, brains: Iterable[str]) -> Iterator[Replay]:
    for recipe, objective, recording in replayed_recordings(stage.scene, brains):
        for name in recording.file:
            try:
                yield _replay(stage, recipe.name, stage.scene.folder / name, recording)
            except CrowdforgeError as error:
                raise recipe.error(("objectives", objective, "replay"), str(error)) from None


def _replay(stage: Stage, brain: str, path: Path, recording: Recording) -> Replay:
    people = read_people(path, recording.fps, recording.units)
    people = people._replace(position=people.position - stage.set.typing.origin[:2])
    if recording.view and recording.view not in stage.areas:
        raise CrowdforgeError(f'no area named "{recording.view}". {suggest(recording.view, stage.areas)}')
    plan = people.position
    view = stage.areas[recording.view].outline.bounds if recording.view else [plan.min(0), plan.max(0)]
    tracks, first, last = _tracks(people, np.reshape(view, (2, 2)))
    if len(first) < FEWEST_PEOPLE:
        raise CrowdforgeError(f"{path} has {len(first)} people in view, and a replay needs {FEWEST_PEOPLE}.")
    _check_floor(stage, path, tracks)

    locations, ends = (_nearest_locations(stage.ground, each)[0] for each in (first, last))
    group, leg = _groups_for(stage, brain, path, locations, ends)
    starts = Starts.at_once(stage, np.arange(len(first)), group, locations, leg)
    starts = starts._replace(enters=np.where(tracks.due > 0, tracks.due - stage.scene.spec.preroll, -np.inf))

    # Those who are still there when the recording ends have no time of leaving.
    gone = float((~tracks.seen[0, :, -2]).mean())
    if gone * len(first) < FEWEST_PEOPLE:
        raise CrowdforgeError(
            f"{path} ends before {FEWEST_PEOPLE} people have left the view. Give a smaller one."
        )
    parts = (0.0, FITTED * gone), (FITTED * gone, gone)
    fitted, held_out = (_experiment(stage, path.stem, brain, replace(tracks, part=part)) for part in parts)
    return Replay(fitted, held_out, tracks, starts)


def _tracks(people: People, view: NDArray) -> tuple[Tracks, NDArray, NDArray]:
    """Of those who come into view, in the order that they do; and where each is first and last seen."""
    seen = ((view[0] <= people.position) & (people.position <= view[1])).all(axis=1)
    rows = np.flatnonzero(seen)[np.lexsort((people.frame[seen], people.id[seen]))]
    time = (people.frame - people.frame.min()) / people.fps
    each = np.split(rows, np.flatnonzero(np.diff(people.id[rows])) + 1)
    each = sorted(
        (own for own in each if len(own) and np.ptp(time[own]) >= SHORTEST_S), key=lambda own: time[own[0]]
    )
    # With an empty sample after the last, as for agents.
    clock = np.arange(0, time.max() + SAMPLE_S + 1e-6, SAMPLE_S)
    position = np.full((1, len(each), len(clock), 2), np.nan)
    for track, own in zip(position[0], each, strict=True):
        for axis in range(2):
            track[:, axis] = np.interp(clock, time[own], people.position[own, axis], np.nan, np.nan)
    first, last = (np.array([own[end] for own in each], int) for end in (0, -1))
    return Tracks(position, time[first], view), people.position[first], people.position[last]


def _nearest_locations(ground: Ground, plan: NDArray) -> tuple[Locations, NDArray]:
    """On the lowest floor there, or else just inside the ground's edge; and how far that is."""
    inside = 0.98 * ground.corners + 0.02 * ground.corners.mean(axis=1, keepdims=True)
    edges = np.concatenate(
        [share * inside + (1 - share) * np.roll(inside, 1, axis=1) for share in (1, 0.5)], axis=1
    )
    apart, nearest = KDTree(edges[..., :2].reshape(-1, 2)).query(plan)
    locations = Locations(edges.reshape(-1, 3)[nearest], nearest // edges.shape[1])
    which, found = ground.locate(plan)
    which, lowest = np.unique(which, return_index=True)
    locations.position[which], locations.patch[which], apart[which] = *found.take(lowest), 0
    return locations, apart


def _check_floor(stage: Stage, path: Path, tracks: Tracks) -> None:
    plan = tracks.position[tracks.seen]
    plan = plan[:: 1 + len(plan) // 5000]
    if (share := (_nearest_locations(stage.ground, plan)[1] < LEANING_M).mean()) < ON_THE_FLOOR:
        (west, south), (east, north) = tracks.view + stage.set.typing.origin[:2]
        raise CrowdforgeError(
            f"only {share:.0%} of the walking in {path} is on this set's floor. "
            f"It spans x {west:.1f} to {east:.1f} and y {south:.1f} to {north:.1f} m. "
            "Give the scene the recording's set, or check its units."
        )


def _groups_for(
    stage: Stage, brain: str, path: Path, locations: Locations, ends: Locations
) -> tuple[NDArray, NDArray]:
    """Each person's group and first leg: of those with the brain, the one whose goal it ended nearest to."""
    choices = [
        (number, stage.orders.of_group[name][0])
        for number, (name, group) in enumerate(stage.scene.spec.groups.items())
        if list(group.brain) == [brain]
        and group.goal
        and group.goal.areas
        and not (group.route or group.station)
    ]
    if not choices:
        raise CrowdforgeError(
            f'needs a group that has only the brain "{brain}", and goes straight to a goal.'
        )
    routes = [stage.orders.goal_of(leg).route for _, leg in choices]
    left = np.array([route.left(stage.ground, ends) for route in routes])
    left[np.isinf([route.left(stage.ground, locations) for route in routes])] = np.inf
    if lost := np.isinf(left.min(axis=0)).sum():
        raise CrowdforgeError(
            f"{lost} of the people in {path} can reach no goal of this brain's groups. Add one."
        )
    group, leg = np.array(choices)[left.argmin(axis=0)].T
    return group, leg


def _experiment(stage: Stage, name: str, brain: str, people: Tracks) -> Experiment:
    figures = {"time": people.time(), "flow": people.flow(), "speed": people.speed(), "gap": people.gap()}
    wanted = {key: Bounds(min=value, max=value) for key, [value] in figures.items()}
    least_gap = LEAST_GAP * stage.ground.clearance
    wanted |= {
        "gap": Bounds(min=wanted["gap"].min, max=max(wanted["gap"].min, least_gap)),
        "order": Bounds(min=1, max=1),
    }
    columns, rows = np.ceil(np.ptp(people.view, axis=0) / CELL_M).clip(1, MOST_CELLS).astype(int)
    usual_map = people.map(rows, columns)[0]
    return Experiment(
        name, brain, people.view, wanted, usual_map, usual_order=people.leaves[0], part=people.part
    )
