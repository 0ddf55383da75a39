"""Find the seat of each agent who sits: one of the trace's spots, or else a surface of the set."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crowdforge.characters.quaternions import Z, about, rotate
from crowdforge.motion.cast import Cast
from crowdforge.motion.cues import Acting
from crowdforge.motion.role import Role
from crowdforge.motion.seating import SEAT_TO_HIPS
from crowdforge.motion.treads import Treads
from crowdforge.trace import Frames, Header

# From a sitter's feet to the usual seat's point, m; and how far from there its own may be.
USUAL_SEAT, NEAR_M = np.array([-0.34, 0, 0.55]), np.array([0.25, 0.25, 0.5])
# A seat of the set is a surface between these heights, as shares of the character's.
SEAT_HEIGHTS = (0.1, 0.52)


class Seats:
    def __init__(self, header: Header) -> None:
        spots, self._scenery = header.spots, header.set.scenery
        is_seat = np.isin(spots.kind, "seat")[spots.of]
        self.points, self.headings = spots.position[is_seat].astype(float), spots.heading[is_seat]
        self._tree = KDTree(self.points / NEAR_M)

    @cached_property
    def treads(self) -> Treads:
        return Treads(self._scenery)

    def listed(self, feet: NDArray, heading: NDArray) -> NDArray:
        """For each sitter, its seat's index along `points`, or -1."""
        distance, spot = self._tree.query(_usual_seat(feet, heading) / NEAR_M, distance_upper_bound=1)
        return np.where(np.isfinite(distance), spot, -1)

    def bear(self, feet: NDArray, heading: NDArray, height: float) -> NDArray:
        """Whether a sitter of that height has a seat under it, listed or of the set."""
        low, high = np.multiply(SEAT_HEIGHTS, height)
        middle = _usual_seat(feet, heading) + ((low + high) / 2 - USUAL_SEAT[2]) * Z
        return (self.listed(feet, heading) >= 0) | np.isfinite(self.treads.gap(middle, (high - low) / 2))

    def shifts(self, cast: Cast, chosen: NDArray, frames: Frames, body: Acting) -> NDArray:
        """`Cues.seat`, for these indices along n."""
        if not body.weight.any():
            return np.broadcast_to(0.0, frames.position.shape)
        shifts = np.zeros(frames.position.shape)
        for role, who in cast.by_role(chosen):
            column, row = np.nonzero(role.seating.sits[body.action[:, who]].T)
            at = row, np.arange(len(chosen))[who][column]
            keys = np.column_stack(
                [frames.position[at], frames.heading[at], body.action[at], cast.scale[chosen[at[1]]]]
            )
            # A sitter keeps still, so few frames need a search.
            if (fresh := np.diff(keys, axis=0, prepend=np.nan).any(axis=1)).any():
                own = keys[fresh]
                hips = role.seating.hips[own[:, 4].astype(int)]
                shifts[at] = self._found(role, own[:, :3], own[:, 3], hips, own[:, 5:])[fresh.cumsum() - 1]
        return shifts

    def _found(self, role: Role, feet: NDArray, heading: NDArray, hips: NDArray, scale: NDArray) -> NDArray:
        seats, spot = hips * [1, 1, 0], self.listed(feet, heading)
        if (on := spot >= 0).any():
            seats[on] = rotate(about(Z, -heading[on]), self.points[spot[on]] - feet[on]) / scale[on]
        if (off := ~on).any():
            low, high = np.multiply(SEAT_HEIGHTS, role.actor.character.height)
            seats[off, 2], size = (low + high) / 2, scale[off, 0]
            middle = feet[off] + rotate(about(Z, heading[off]), seats[off] * scale[off])
            seats[off, 2] += self.treads.gap(middle, (high - low) / 2 * size) / size
        return np.nan_to_num(seats + SEAT_TO_HIPS * role.seating.leg * Z - hips)


def sitting(header: Header, frames: Frames) -> NDArray:
    return frames.active & (np.array(header.states) == "sitting")[frames.state]


def _usual_seat(feet: NDArray, heading: NDArray) -> NDArray:
    return feet + rotate(about(Z, heading), USUAL_SEAT)
