"""A clip that plays by the clock, over the gait: an attack, a wave, a fall."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crowdforge.characters.skeleton import Pose

# "once" and "loop" return to the gait; "hold" stays on its last pose.
Playing = Literal["once", "loop", "hold"]

# An action with another's name and one of these endings is that one's way in, or its way out.
WAY_IN, WAY_OUT = "_in", "_out"

# A loop has no run-up of its own, so its fade must raise the arm.
LONGEST_FADE_S, LOOP_FADE_S = 0.25, 0.4


@dataclass(frozen=True, eq=False)
class Action:
    """K evenly spaced poses from the start to the end, both included. A loop's last is its first."""

    name: str
    poses: Pose  # K × J, in place
    duration: float  # seconds
    plays: Playing = "once"
    # J, the joints that it takes over, while the feet keep to the gait. None is the whole body, feet too.
    joints: NDArray | None = None
    lead: float = 0.0  # seconds from its start to the moment that an event stands for, such as a blow
    then: str | None = None  # the action that follows it

    @property
    def fade(self) -> float:
        """Seconds that it takes to blend in, and out."""
        return LOOP_FADE_S if self.plays == "loop" else min(LONGEST_FADE_S, self.duration / 4)

    def progress(self, time: ArrayLike) -> NDArray:
        """From 0 to 1, at these seconds from its start."""
        share = np.asarray(time, float) / self.duration
        return share % 1 if self.plays == "loop" else np.clip(share, 0, 1)

    def sample(self, progress: ArrayLike) -> Pose:
        last = len(self.poses.rotation) - 1
        place = np.asarray(progress, float) * last
        before = np.minimum(place.astype(int), last - 1)
        return self.poses.take(before).mix(self.poses.take(before + 1), place - before)
