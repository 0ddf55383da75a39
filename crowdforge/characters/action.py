"""A clip that plays by the clock, over the gait: an attack, a wave, a fall."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crowdforge.characters.skeleton import Pose

# "once" and "loop" return to the gait; "hold" stays on its last pose.
Playing = Literal["once", "loop", "hold"]

# An action with another's name and one of these endings is that one's way in, or its way out.
WAY_IN, WAY_OUT = "_in", "_out"
# With this ending it takes that one's place for a sitter. It plays over `sit`, with the whole body.
SEATED = "_seated"

# These are played in a fighter's stance. A character plays its own attack or flinch for the last two.
FIGHTING = ("guard", "block", "strike", "reel")
IN_A_FIGHT = {"strike": "attack", "reel": "flinch"}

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
    ease: float | None = None  # in place of the usual `fade`
    limp: bool = False  # whether a ragdoll plays it; its poses then serve only for the roughest of figures

    @cached_property
    def stem(self) -> str:
        """The name of the action that it is a way or a form of, or else its own."""
        return self.name.removesuffix(WAY_IN).removesuffix(WAY_OUT).removesuffix(SEATED)

    @cached_property
    def is_seated_form(self) -> bool:
        return self.name.startswith(self.stem + SEATED)

    @cached_property
    def is_base(self) -> bool:
        """Whether it plays in the lower of the two layers, in place of the gait."""
        return self.joints is None and not self.is_seated_form

    @property
    def fade(self) -> float:
        """Seconds that it takes to blend in, and out."""
        return self.ease or (LOOP_FADE_S if self.plays == "loop" else min(LONGEST_FADE_S, self.duration / 4))

    def sample(self, progress: ArrayLike) -> Pose:
        last = len(self.poses.rotation) - 1
        place = np.asarray(progress, float) * last
        before = np.minimum(place.astype(int), last - 1)
        return self.poses.take(before).mix(self.poses.take(before + 1), place - before)
