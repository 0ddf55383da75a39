"""Agents coloured by what they are or do, with the key to it."""

import numpy as np
from matplotlib.colors import Normalize
from numpy.typing import NDArray

from crowdforge.render import palette
from crowdforge.render.canvas import packed
from crowdforge.trace import Frames, Header


class Colouring:
    def __init__(self, header: Header, by: str) -> None:
        self._header, self._by = header, by
        self.legend = _legend(header, by)
        self._categories = packed([tint for _, tint in self.legend or ()] or palette.INK)

    def colours(self, now: Frames) -> NDArray:
        """N, packed, for a single frame."""
        if self._by == "speed":
            share = Normalize(*palette.SPEED_RANGE)(np.hypot(now.velocity[:, 0], now.velocity[:, 1]))
            return packed(palette.SPEED(np.asarray(share)))
        by = {"group": self._header.agents.group, "brain": now.brain, "state": now.state}
        return self._categories[by[self._by]]


def _legend(header: Header, by: str) -> list[tuple[str, str]] | None:
    """Each category's name and colour; None for speeds."""
    if by == "speed":
        return None
    if by == "state":
        return list(zip(header.states, palette.state_colours(header.states), strict=True))
    if by == "group":
        return [(name, palette.category_colour(header.team_of(n))) for n, name in enumerate(header.groups)]
    return [(name, palette.category_colour(index)) for index, name in enumerate(header.brains)]
