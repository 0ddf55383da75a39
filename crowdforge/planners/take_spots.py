"""What the people of a locked take do at the scene's spots, so that nobody new takes theirs."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d
from scipy.spatial import KDTree

from crowdforge.engine.run import Run
from crowdforge.engine.tables import DEAD, FREE, IN_LINE, IN_USE, NONE
from crowdforge.staging.facilities import AUDIENCE, COUNTERS, RINGS, SEATS
from crowdforge.staging.stage import Stage
from crowdforge.trace import Frames

# By state: what that comes to, the kind of facility, and how far from its spot someone in it can stand.
STATES = {
    "sitting": (IN_USE, SEATS, 0.2),
    "served": (IN_USE, COUNTERS, 0.2),
    "queueing": (IN_LINE, COUNTERS, 0.6),
    "waiting_for_seat": (IN_LINE, SEATS, 0.0),
    "talking": (IN_USE, RINGS, 1.2),
    "watching": (IN_USE, AUDIENCE, 0.6),
    "dead": (DEAD, NONE, 0.0),
}
# A spot is booked from this long before its use until this long after. Bookings are renewed this often.
MARGIN_S, RENEW_S = 3.0, 1.0


class TakeSpots:
    def __init__(self, stage: Stage, states: tuple[str, ...]) -> None:
        self._stage, self._states = stage, states
        counts = [len(facility.spots.row) for facility in stage.facilities.values()]
        kinds = np.repeat(
            [each.kind if each.mover is None else NONE for each in stage.facilities.values()], counts
        )
        self._of_kind = {kind: np.flatnonzero(kinds == kind) for kind in (SEATS, COUNTERS, RINGS, AUDIENCE)}
        self._trees = {kind: KDTree(stage.facilities.spots.feet[own]) for kind, own in self._of_kind.items()}
        self._serves_party = (
            np.append(np.repeat([each.serves_party for each in stage.facilities.values()], counts), 0) > 0
        )
        # Each use that was seen: its spot and its time.
        self._uses = np.zeros((0, 2))

    def doing(self, frames: Frames, parties: NDArray) -> NDArray:
        """Frames × agents, who are in those parties."""
        codes = [STATES.get(name, (FREE, 0))[:2] for name in self._states]
        doing = np.array([code + kind * (code == IN_USE) for code, kind in codes])[frames.state]
        # Where one is served for all, the others only stand by.
        served, party = (
            self._serves_party[self.held(frames, "served")],
            np.unique(parties, return_inverse=True)[1],
        )
        for_party = np.zeros(served.shape, bool)
        for_party[served.nonzero()[0], party[served.nonzero()[1]]] = True
        doing[for_party[:, party] & (doing < IN_USE)] = IN_USE + COUNTERS
        near = maximum_filter1d(doing, 2 * math.ceil(MARGIN_S * self._stage.scene.fps) + 1, axis=0)
        return np.where((doing == FREE) & (near >= IN_USE) & (near != DEAD), IN_LINE, doing)

    def held(self, frames: Frames, only: str | None = None) -> NDArray:
        """Frames × agents: a spot, or NONE."""
        spots = np.full(frames.state.shape, NONE)
        for name, (_, kind, within) in STATES.items():
            if within and name in self._states and name == (only or name) and len(self._of_kind[kind]):
                there = frames.active & (frames.state == self._states.index(name))
                nearest = self._trees[kind].query(frames.position[there], distance_upper_bound=within)[1]
                spots[there] = np.append(self._of_kind[kind], NONE)[nearest]
        return spots

    def book(self, frames: Frames, times: NDArray) -> None:
        frame, agent = np.nonzero((held := self.held(frames)) != NONE)
        seen = np.column_stack([held[frame, agent], np.round(times[frame] / RENEW_S) * RENEW_S])
        self._uses = np.unique(np.vstack([self._uses, seen]), axis=0)

    @property
    def ever_used(self) -> NDArray:
        return np.unique(self._uses[:, 0]).astype(int)

    def plan(self, run: Run) -> float:
        if not len(self._uses):
            return math.inf
        spec, coming = self._stage.scene.spec, self._uses[self._uses[:, 1] > run.time - MARGIN_S]
        spots, first = np.unique(coming[:, 0].astype(int), return_index=True)
        claims = run.state.read("claims").reshape(len(run.worlds), -1)
        claims["booked"] = 0
        claims["booked"][:, spots] = 1 + ((coming[first, 1] - MARGIN_S + spec.preroll) / spec.step).clip(0)
        run.state.write("claims", claims)
        return run.steps_taken + max(1, round(RENEW_S / spec.step))
