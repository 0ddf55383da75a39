"""Measure a chase: how long agents last, the floors that they cross, and steps through the set."""

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdforge.engine.run import Run
from crowdforge.engine.tables import FALLEN

# Steps are tested against the set this far above the feet, over any kerb and under any lintel.
WAIST_M = 0.7
# And this many at a time.
BATCH_STEPS = 50_000


class ChaseWatch:
    """A planner that only watches. Walls are the set's own faces, so it is also a check on the ground."""

    def __init__(self, run: Run) -> None:
        stage = run.model.stage
        self._level_of = np.zeros(len(stage.ground.patches), int)
        for level, (patches, _) in enumerate(stage.set.levels()):
            self._level_of[patches] = level
        vertices, faces = stage.set.scenery
        self._faces = np.reshape(vertices[faces], (-1, 3, 3))
        self._index = shapely.STRtree(shapely.linestrings(self._faces[..., :2]))
        self._levels = self._level_of[run.read("patch")]
        self._changes, self._breaches = np.zeros(run.count), np.zeros(run.count)
        self._trail: list[NDArray] = []

    def plan(self, run: Run) -> float:
        levels = self._level_of[run.read("patch")]
        self._changes += levels != self._levels
        self._levels = levels
        self._trail.append(run.positions())
        if len(self._trail) * run.count > BATCH_STEPS:
            self._test_trail()
        return run.steps_taken + 1

    def measures(self, run: Run, judged: NDArray) -> dict[str, NDArray]:
        """By agent. The first is of the judged alone, and the others of everyone."""
        self._test_trail()
        # The clock of one who falls stops.
        ticks = np.where(run.read("presence") == FALLEN, run.read("tick") - run.first_tick, run.steps_taken)
        return {
            "lasted": ticks[judged] * run.model.stage.scene.spec.step,
            "floor_changes": self._changes,
            "changed_floor": self._changes > 0,
            "through_walls": self._breaches,
        }

    def _test_trail(self) -> None:
        waists, self._trail = np.add(self._trail, [0, 0, WAIST_M]), self._trail[-1:]
        step, agent = np.nonzero(np.diff(waists, axis=0).any(axis=2))
        lines = np.stack([waists[step, agent], waists[step + 1, agent]], axis=1)
        line, face = self._index.query(shapely.linestrings(lines[..., :2]))
        np.add.at(self._breaches, agent[np.unique(line[pierces(lines[line], self._faces[face])])], 1)


def pierces(lines: NDArray, faces: NDArray) -> NDArray:
    """Whether each line (N × 2 × 3) passes through its triangle (N × 3 × 3)."""
    normal = np.cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0])
    above = ((lines - faces[:, :1]) * normal[:, None]).sum(axis=2) > 0
    through = above[:, 0] != above[:, 1]
    corners, along = faces[through] - lines[through, :1], np.diff(lines[through], axis=1)
    turns = (np.cross(corners, np.roll(corners, 1, axis=1)) * along).sum(axis=2)
    through[through] = (turns >= 0).all(axis=1) | (turns <= 0).all(axis=1)
    return through
