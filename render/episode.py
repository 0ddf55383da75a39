"""Episodes from above: each agent's path, with arrowheads that show which way it faces."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from crowdforge.render import palette
from crowdforge.render.figures import save_png
from crowdforge.render.set_drawing import draw_areas, draw_set, plan_bounds
from crowdforge.trace import Mesh, SetGeometry

PANEL_INCHES, MOST_COLUMNS = 7.0, 3
# A panel's height is within these shares of its width.
FLATTEST, TALLEST = 0.4, 1.1
# The least that is shown around the paths, so that those who stand still are seen with their walls.
MARGIN_M = 2.0
# What lies this far above every agent is left out, or an upper floor would hide their walls.
HEADROOM_M = 1.5
# More than these cannot be told apart.
MOST_PATHS, MOST_MARKS = 40, 320
# An arrowhead's length and the least path between two, as shares of the panel's width.
MARK_SIZE, MARK_GAP = 0.017, 0.04
# One who spins gets an arrowhead for each such turn, in radians, however short its path.
MARK_TURN = 1.1
ARROWHEAD = np.array([0.6, -0.4 + 0.32j, -0.2, -0.4 - 0.32j])

FORWARDS, BACKWARDS, SPINNING = palette.category_colour(0), palette.ALERT, "#ef8a00"


class Panel(NamedTuple):
    title: str
    geometry: SetGeometry
    origin: Sequence[float]
    areas: Mapping[str, str]  # name → outline, as WKT
    afloat: bool
    position: NDArray  # samples × agents × 3, from the origin
    # The rest are samples × agents.
    heading: NDArray  # radians, unwrapped
    own: NDArray  # whether the panel's brain is in charge
    others: NDArray  # whether it is there with another brain
    backwards: NDArray
    spinning: NDArray


def draw_episodes(path: Path, panels: Sequence[Panel]) -> None:
    bounds = [_bounds(panel) for panel in panels]
    shapes = [np.clip((high - low)[1] / (high - low)[0], FLATTEST, TALLEST) for low, high in bounds]
    shape = float(np.mean(shapes))
    columns = int(np.clip(round(math.sqrt(len(panels) * shape * 1.6)), 1, min(len(panels), MOST_COLUMNS)))
    rows, width = math.ceil(len(panels) / columns), PANEL_INCHES * (1.4 if columns == 1 else 1)
    figure = Figure((columns * (width + 0.6), rows * (width * shape + 0.7) + 0.4), layout="constrained")
    for number, (panel, (low, high)) in enumerate(zip(panels, bounds, strict=True), 1):
        half = np.array([1, shape]) * max((high - low) / (1, shape)) / 2
        middle = _middle(panel, low, high, half)
        _draw_panel(figure.add_subplot(rows, columns, number), panel, middle - half, middle + half)
    marks = {"faces this way": FORWARDS, "going backwards": BACKWARDS, "spinning": SPINNING}
    handles = [
        *(
            Line2D([], [], label=text, color=colour, marker=">", linestyle="")
            for text, colour in marks.items()
        ),
        Line2D([], [], label="start", color=palette.INK, marker=".", linestyle=""),
        Line2D([], [], label="other brains", color=palette.FAINT_INK),
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=len(handles), frameon=False, fontsize=9)
    save_png(figure, path)


def _bounds(panel: Panel) -> tuple[NDArray, NDArray]:
    """Around the brain's own paths, from the origin."""
    plan = _seen(panel)[:, :2]
    margin = max(MARGIN_M, 0.06 * np.ptp(plan, axis=0).max())
    return plan.min(axis=0) - margin, plan.max(axis=0) + margin


def _middle(panel: Panel, low: NDArray, high: NDArray, half: NDArray) -> NDArray:
    """Of a view that holds `low` to `high`. Room to spare goes to the set, and not to the void."""
    first, last = plan_bounds(panel.geometry)
    first, last = np.minimum(first, low) + half, np.maximum(last, high) - half
    return np.where(first < last, np.clip((low + high) / 2, first, last), (first + last) / 2)


def _seen(panel: Panel) -> NDArray:
    """The points to frame, N × 3."""
    choices = (panel.position[panel.own], panel.position[panel.others], panel.geometry.floor.vertices)
    return next(points for points in choices if len(points)).astype(float)


def _draw_panel(axes: Axes, panel: Panel, low: NDArray, high: NDArray) -> None:
    top, geometry, shift = _seen(panel)[:, 2].max() + HEADROOM_M, panel.geometry, np.array(panel.origin[:2])
    floor, scenery = (_within(mesh, low, high, top) for mesh in (geometry.floor, geometry.scenery))
    draw_set(axes, replace(geometry, floor=floor, scenery=scenery), panel.origin, water=panel.afloat)
    (left, bottom), (right, upper) = low + shift, high + shift
    axes.set(xlim=(left, right), ylim=(bottom, upper))
    draw_areas(axes, panel.areas, panel.origin)
    note = "" if panel.own.any() else ", in which nobody has this brain"
    axes.set_title(panel.title + note, loc="left", fontsize=11, parse_math=False)

    plan = panel.position[..., :2] + shift
    _draw_paths(axes, plan, _thinned(panel.others), palette.FAINT_INK)
    _draw_paths(axes, plan, own := _thinned(panel.own), FORWARDS)
    _draw_marks(axes, panel, plan, own, right - left)
    x, y = plan[own & (own.cumsum(axis=0) == 1)].T
    axes.scatter(x, y, s=9, color=palette.INK, linewidths=0, zorder=2.5)


def _within(mesh: Mesh, low: NDArray, high: NDArray, top: float) -> Mesh:
    """The faces that can show. A large set's others would take seconds to draw."""
    corners = mesh.vertices[mesh.faces]
    shows = (corners.min(axis=1) <= (*high, top)).all(axis=1) & (corners.max(axis=1)[:, :2] >= low).all(
        axis=1
    )
    return Mesh(mesh.vertices, mesh.faces[shows])


def _thinned(shown: NDArray) -> NDArray:
    """The same mask, for no more agents than can be told apart."""
    agents = np.flatnonzero(shown.any(axis=0))
    kept = agents[np.linspace(0, len(agents) - 1, min(len(agents), MOST_PATHS)).round().astype(int)]
    return shown & np.isin(np.arange(shown.shape[1]), kept)


def _draw_paths(axes: Axes, plan: NDArray, shown: NDArray, colour: str) -> None:
    # Lines break at NaN.
    paths = np.where(shown[..., None], plan, np.nan).swapaxes(0, 1)[shown.any(axis=0)]
    axes.add_collection(LineCollection(list(paths), colors=colour, linewidths=0.7, alpha=0.5), autolim=False)


def _draw_marks(axes: Axes, panel: Panel, plan: NDArray, shown: NDArray, width: float) -> None:
    """Evenly along each path, and at its end, so that one who stands still has one too."""
    way = np.linalg.norm(np.diff(plan, axis=0), axis=2) / (MARK_GAP * width)
    turn = abs(np.diff(panel.heading, axis=0)) * panel.spinning[1:] / MARK_TURN
    due = np.maximum(way, turn) * (shown[1:] & shown[:-1])
    count = np.floor(due.cumsum(axis=0) / max(1, due.sum() / MOST_MARKS))
    marked = shown & ~np.pad(shown[1:], [(0, 1), (0, 0)])
    marked[1:] |= np.diff(count, axis=0, prepend=0) > 0
    corners = MARK_SIZE * width * np.exp(1j * panel.heading[marked])[:, None] * ARROWHEAD
    colours = np.select([panel.spinning[marked], panel.backwards[marked]], [SPINNING, BACKWARDS], FORWARDS)
    outlines = plan[marked][:, None] + np.dstack([corners.real, corners.imag])
    marks = PolyCollection(
        list(outlines), facecolors=colours.tolist(), edgecolors=palette.PAPER, linewidths=0.3, zorder=3
    )
    axes.add_collection(marks, autolim=False)
