"""A cycle of animation that loops in place."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crowdforge.characters.skeleton import Pose


@dataclass(frozen=True, eq=False)
class Clip:
    """K evenly spaced poses: pose k is at phase k / K, and the last leads back into the first.

    A gait's cycle is two steps and phase 0 is the left heel strike, so gaits agree when blended. Its steady
    travel along +X is taken out: a planted foot moves along −X at `speed`. A standing clip has speed 0.
    """

    name: str
    poses: Pose  # K × J
    cycle: float  # seconds
    speed: float  # m/s, at the character's own height
    contacts: NDArray  # K × 2, true while the left and the right foot are planted

    @property
    def stride(self) -> float:
        """Metres covered in a cycle."""
        return self.speed * self.cycle

    def sample(self, phase: ArrayLike) -> Pose:
        """The poses at these phases, in cycles."""
        before, after, share = self._neighbours(phase)
        # In column order, as `quaternions.stacked` explains.
        start, end = (
            Pose(*(part.T.take(rows.T, axis=-1).T for part in self.poses)) for rows in (before, after)
        )
        return start.mix(end, share)

    def planted(self, phase: ArrayLike) -> NDArray:
        """… × 2: from 0 in the air to 1 on the ground."""
        before, after, share = self._neighbours(phase)
        return self.contacts[before] * (1 - share[..., None]) + self.contacts[after] * share[..., None]

    def _neighbours(self, phase: ArrayLike) -> tuple[NDArray, NDArray, NDArray]:
        count = len(self.contacts)
        whole, share = np.divmod(np.asarray(phase, float) * count, 1)
        before = whole.astype(int) % count
        return before, (before + 1) % count, np.asarray(share)
