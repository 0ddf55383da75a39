"""The colours that every picture shares, so that a group looks the same in all of them."""

from collections.abc import Sequence

from matplotlib.colors import LinearSegmentedColormap

from crowdforge.motion.palettes import TEAM_COLOURS

PAPER = "#ffffff"
INK = "#22272e"
FAINT_INK = "#6a737d"

VOID = "#c3c9d1"  # where there is no set
WALL = "#4a525c"
AREA = "#2f6f68"
PROP = "#3b4350"
FALLEN = "#77797d"
ALERT = "#d1003f"

# Through a camera, before light and shade.
HORIZON, ZENITH = "#dfe6ec", "#94b7dd"
PAVING, SEA, STONE, SURROUND = "#b4b0a6", "#5b8fae", "#cfc3ad", "#8f948f"

# From the lowest part of a set to its highest.
FLOOR = LinearSegmentedColormap.from_list("floor", ["#cfc6b4", "#fbfaf6"])
WATER = LinearSegmentedColormap.from_list("water", ["#b5d6e8", "#d3e9f4"])
SCENERY = LinearSegmentedColormap.from_list("scenery", ["#8c95a1", "#aab2bc"])

# Dark enough throughout to show on the floor; standing is red, since jams are what one looks for.
SPEED = LinearSegmentedColormap.from_list(
    "speed", [(0, "#c4002f"), (0.2, "#ef8a00"), (0.42, "#149c62"), (0.7, "#1668d9"), (1, "#4b1596")]
)
SPEED_RANGE = (0.0, 3.0)  # m/s
DENSITY = LinearSegmentedColormap.from_list(
    "density", ["#fbfaf6", "#ffd166", "#f3722c", "#b5174b", "#3a0a4a"]
)

_CATEGORIES = [f"#{code}" for code in TEAM_COLOURS.split()]


def category_colour(index: int) -> str:
    """The colour of a group or a brain, by its place in the trace."""
    return _CATEGORIES[index % len(_CATEGORIES)]


def state_colours(states: Sequence[str]) -> list[str]:
    """The built-in states look the same in every trace."""
    known = ["moving", "waiting", "calling", "talking"]
    order = known + [state for state in states if state not in (*known, "dead")]
    return [FALLEN if state == "dead" else category_colour(order.index(state)) for state in states]
