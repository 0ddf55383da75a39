"""Let emitted agents in when they are due and their place is free. A blocked one waits, and is not lost."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crowdforge.engine.run import Run
from crowdforge.engine.tables import ABSENT, WALKING
from crowdforge.staging.starts import Starts

# Room needed around the place, in body widths, so that nobody appears under another's nose.
ROOM = 1.7
# At most this many of the overdue are tried in a step, the longest waiting first.
TRIED = 500


class Emitters:
    def __init__(self, run: Run, starts: Starts) -> None:
        spec = run.model.stage.scene.spec
        emitted = np.flatnonzero(np.isfinite(starts.enters))
        self._queue = emitted[np.argsort(starts.enters[emitted], kind="stable")]
        self._due = np.ceil((starts.enters + spec.preroll) / spec.step - 1e-6)
        self._places, self._parties = starts.spots.position, starts.leader_id

    def plan(self, run: Run) -> float:
        due = self._queue[:TRIED][self._due[self._queue[:TRIED]] <= run.steps_taken]
        if len(due) and len(entering := self._with_room(run, due)):
            run.write("presence", entering, WALKING)
            run.write("tick", entering, run.steps_taken)
            run.write("entered", entering, run.steps_taken)
            self._queue = self._queue[~np.isin(self._queue, entering)]
        return max(self._due[self._queue[0]], run.steps_taken + 1) if len(self._queue) else math.inf

    def _with_room(self, run: Run, due: NDArray) -> NDArray:
        stage, places = run.model.stage, self._places[due]
        room = ROOM * 2 * stage.ground.clearance
        others = run.positions()[run.read("presence") != ABSENT]
        others = others[
            ((others > places.min(axis=0) - room) & (others < places.max(axis=0) + room)).all(axis=1)
        ]
        blocked = KDTree(others).query(places, distance_upper_bound=room)[0] < room
        for track in stage.movers:
            blocked |= track.distance(places, run.time) < room
        # Companions come in together and may stand close. Of two parties that want a place, the first wins.
        parties = self._parties[due]
        blocked = np.isin(parties, parties[blocked])
        for first, second in sorted(KDTree(places).query_pairs(room)):
            if not blocked[first] and parties[first] != parties[second]:
                blocked |= parties == parties[second]
        return due[~blocked]
