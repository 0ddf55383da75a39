"""What a trace tells of the scene that it came from. One that a script wrote may tell nothing."""

import json
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crowdforge.trace.records import Header


def scene_settings(header: Header, *keys: str) -> dict[str, Any]:
    """The mapping at these keys, or an empty one."""
    with suppress(ValueError, LookupError, TypeError):
        found = json.loads(header.scene)
        for key in keys:
            found = found[key]
        if isinstance(found, dict):
            return found
    return {}


class Typed(NamedTuple):
    """Between the trace's space and the numbers in its scene, which may be in the set's axes and units."""

    origin: NDArray
    metres: float = 1.0  # in one typed unit
    y_up: bool = False

    @classmethod
    def of(cls, header: Header) -> "Typed":
        if scene_settings(header).get("coordinates") != "set":
            return cls(np.array(header.origin))
        return cls(
            np.array(header.origin), header.set.metres_per_unit * header.set.scale, header.set.up == "y"
        )

    def heights(self, typed: ArrayLike) -> NDArray:
        return np.multiply(typed, self.metres) - self.origin[2]

    def numbers(self, points: NDArray) -> NDArray:
        """… × 3: two in plan, and the height."""
        return (points + self.origin) * [1, -1 if self.y_up else 1, 1] / self.metres
