"""A scene's plan, with world coordinates to read off: each level's floor, areas, spots, starts and routes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.figure import Figure
from numpy.typing import NDArray

from crowdforge.render import palette
from crowdforge.render.figures import save_figure
from crowdforge.render.set_drawing import draw_areas, draw_set, plan_bounds
from crowdforge.trace import Mesh, SetGeometry

LONG_SIDE_INCHES = 11
MOST_DOTS = 20_000
TICK_M = 0.4
# Few queues grow longer than this.
BOLD_PLACES = 10


class GroupPlan(NamedTuple):
    starts: NDArray  # N × 3, from the origin
    routes: Sequence[NDArray]  # a few agents' ways to the goal, each K × 3


class SpotsPlan(NamedTuple):
    name: str
    positions: NDArray  # S × 3
    facing: NDArray  # S × 2; zero for no way in particular
    lines: Sequence[NDArray]  # the places of its queues, each K × 3 from its head


class Level(NamedTuple):
    floor: Mesh
    areas: Mapping[str, str]  # those on this level: name → outline, as WKT


def draw_plan(
    path: Path,
    geometry: SetGeometry,
    origin: Sequence[float],
    levels: Sequence[Level],
    groups: Mapping[str, GroupPlan],
    spots: Sequence[SpotsPlan] = (),
) -> None:
    """One panel for each level, which are given from the bottom up."""
    bounds = np.concatenate([plan_bounds(replace(geometry, floor=level.floor), origin) for level in levels])
    low, high = bounds.min(axis=0), bounds.max(axis=0)
    extent, margin = high - low, 0.02 * (high - low).max()
    columns = int(np.clip(round(math.sqrt(len(levels) * extent[1] / extent[0])), 1, len(levels)))
    rows = math.ceil(len(levels) / columns)
    width, height = np.maximum(LONG_SIDE_INCHES / len(levels) ** 0.3 * extent / extent.max(), 3)
    figure = Figure((columns * width + 2.5, rows * (height + 0.8)), layout="compressed")

    heights = [level.floor.vertices[level.floor.faces, 2] for level in levels]
    cuts = [-math.inf, *(corners.mean(axis=1).min() for corners in heights[1:]), math.inf]
    for number, level in enumerate(levels):
        axes = figure.add_subplot(rows, columns, number + 1)
        vertices, faces = geometry.scenery
        below = Mesh(vertices, faces[vertices[faces, 2].min(axis=1) < cuts[number + 1]])
        draw_set(axes, replace(geometry, floor=level.floor, scenery=below), origin)
        axes.set(xlim=(low[0] - margin, high[0] + margin), ylim=(low[1] - margin, high[1] + margin))
        draw_areas(axes, level.areas, origin)
        size = np.clip(600 / extent.max(), 2, 20)
        dots = [
            _draw_group(axes, group, palette.category_colour(index), size, origin, cuts[number : number + 2])
            for index, group in enumerate(groups.values())
        ]
        marks = [
            _draw_spots(
                axes,
                each,
                palette.category_colour(len(groups) + index),
                size,
                origin,
                cuts[number : number + 2],
            )
            for index, each in enumerate(spots)
        ]
        axes.locator_params(nbins=12 if len(levels) == 1 else 8)
        axes.grid(color=palette.FAINT_INK, alpha=0.25, linewidth=0.5)
        axes.set(xlabel="x, world metres", ylabel="y, world metres")
        if len(levels) > 1 or heights[0].any():
            bottom, top = (
                round(z + origin[2], 1) + 0.0 for z in (heights[number].min(), heights[number].max())
            )
            span = f"height {bottom:.1f} m" if bottom == top else f"heights {bottom:.1f} to {top:.1f} m"
            axes.set_title(f"Level {number + 1}: {span}", fontsize=10)
    if groups:
        labels = [f"{name} ({len(group.starts):,})" for name, group in groups.items()]
        labels += [f"{each.name} ({len(each.positions):,})" for each in spots]
        legend = figure.legend(dots + marks, labels, loc="outside right upper", frameon=False, markerscale=2)
        for text in legend.get_texts():
            text.set_parse_math(False)
    save_figure(figure, path)


def _on_level(points: NDArray, origin: Sequence[float], heights: Sequence[float]) -> NDArray:
    """In plan, with NaN for those on other levels. Lines break there."""
    inside = (heights[0] - 0.01 <= points[:, 2:]) & (points[:, 2:] < heights[1] - 0.01)
    return np.where(inside, (points + origin)[:, :2], np.nan)


def _draw_spots(
    axes: Axes, spots: SpotsPlan, colour: str, size: float, origin: Sequence[float], heights: Sequence[float]
) -> PathCollection:
    """A square each, with a tick the way that it faces, and a dotted line for each queue."""
    plan = _on_level(spots.positions[:MOST_DOTS], origin, heights)
    ticks = np.stack([plan, plan + TICK_M * spots.facing[:MOST_DOTS]], axis=1)
    axes.add_collection(LineCollection(list(ticks), colors=colour, linewidths=0.8), autolim=False)
    for places, alpha in ((None, 0.3), (BOLD_PLACES, 1.0)):
        lines = [_on_level(line[:places], origin, heights) for line in spots.lines]
        dotted = LineCollection(lines, colors=colour, linewidths=1.6, linestyles=":", alpha=alpha)
        axes.add_collection(dotted, autolim=False)
    return axes.scatter(
        plan[:, 0], plan[:, 1], s=size, marker="s", facecolors="none", edgecolors=colour, linewidths=0.8
    )


def _draw_group(
    axes: Axes, group: GroupPlan, colour: str, size: float, origin: Sequence[float], heights: Sequence[float]
) -> PathCollection:
    routes = [_on_level(route, origin, heights) for route in group.routes]
    axes.add_collection(LineCollection(routes, colors=colour, linewidths=0.7, alpha=0.6), autolim=False)
    x, y = _on_level(group.starts[:MOST_DOTS], origin, heights).T
    return axes.scatter(x, y, s=size, color=colour, linewidths=0)
