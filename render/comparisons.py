"""Plots of a study, and of a Pareto front."""

from collections.abc import Mapping, Sequence
from itertools import combinations, islice
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from crowdforge.render import palette
from crowdforge.render.figures import save_png

MOST_CURVES, MOST_PANELS = 10, 6


def draw_study(path: Path, scenes: Mapping[str, Sequence[Mapping[str, Any]]]) -> None:
    """A row for each scene: every run's cost, the same on fresh layouts, and the best variants' progress."""
    tallest = max(map(len, scenes.values()))
    figure = Figure((13, len(scenes) * max(3.0, 0.9 + 0.22 * tallest)), layout="constrained")
    for row, (scene, standings) in zip(
        figure.subplots(len(scenes), 3, squeeze=False), scenes.items(), strict=True
    ):
        names = [each["variant"] for each in standings]
        for number, each in enumerate(standings):
            colour = palette.category_colour(number) if number < MOST_CURVES else palette.FAINT_INK
            for axes, figures in zip(row, (each["cost"], each["fresh_cost"]), strict=False):
                axes.plot(
                    figures["values"], [number] * len(figures["values"]), "o", color=colour, alpha=0.5, ms=4
                )
                axes.plot(figures["mean"], number, "|", color="black", ms=11)
            if number < MOST_CURVES:
                row[2].plot(np.arange(len(each["curve"])) + 1, each["curve"], color=colour, linewidth=1.2)
        for axes, labels, title in zip(row, (names, []), ("cost", "cost on fresh layouts"), strict=False):
            axes.set_yticks(range(len(labels)), labels, parse_math=False)
            axes.set(ylim=(len(names) - 0.5, -0.5), xlabel=f"{title}: each run, and the mean")
        row[0].set_title(scene, loc="left", parse_math=False)
        row[2].set(xlabel="generation", ylabel="mean best cost")
        if min(min(each["curve"]) for each in standings) >= 0:
            row[2].set_yscale("asinh", linear_width=max(each["curve"][0] for each in standings) / 200 or 1)
        for axes in row:
            axes.spines[["top", "right"]].set_visible(False)
    save_png(figure, path)


def draw_front(
    path: Path, front: Sequence[Mapping[str, float]], takes: Sequence[Mapping[str, float]]
) -> None:
    """Each pair of aims, with the takes numbered."""
    pairs = list(islice(combinations(front[0], 2), MOST_PANELS))
    columns = min(len(pairs), 3)
    figure = Figure((4.2 * columns, 3.8 * -(-len(pairs) // columns)), layout="constrained")
    for place, (across, up) in enumerate(pairs, 1):
        axes = figure.add_subplot(-(-len(pairs) // columns), columns, place)
        axes.plot(
            [each[across] for each in front], [each[up] for each in front], ".", color=palette.FAINT_INK
        )
        for number, take in enumerate(takes):
            axes.plot(take[across], take[up], "o", color=palette.category_colour(number))
            axes.annotate(str(number + 1), (take[across], take[up]), (5, 4), textcoords="offset points")
        axes.set_xlabel(across, parse_math=False)
        axes.set_ylabel(up, parse_math=False)
        axes.spines[["top", "right"]].set_visible(False)
    save_png(figure, path)
