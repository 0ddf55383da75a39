"""How each brain's cost fell during training."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from crowdforge.render import palette
from crowdforge.render.figures import save_png


def draw_fitness(
    path: Path,
    history: Mapping[str, Sequence[Sequence[float]]],
    restarts: Mapping[str, Sequence[int]],
    fixed: bool,
) -> None:
    """Each generation's row starts with its best and its median cost."""
    figure = Figure((8, 1 + 2.6 * len(history)), layout="constrained")
    panels = figure.subplots(len(history), squeeze=False)[:, 0]
    for axes, (name, rows) in zip(panels, history.items(), strict=True):
        best, median = np.array(rows)[:, :2].T
        generations = np.arange(1, len(rows) + 1)
        axes.plot(
            generations, median, ".-", color=palette.FAINT_INK, linewidth=0.8, markersize=2, label="median"
        )
        axes.plot(generations, best, ".-", color=palette.category_colour(0), markersize=3, label="best")
        for number, after in enumerate(restarts[name]):
            label = None if number else "started afresh"
            axes.axvline(after + 0.5, color=palette.category_colour(1), linestyle=":", label=label)
        axes.set_title(name, loc="left", parse_math=False)
        axes.set(ylabel="cost", yscale="log" if best.min() > 0 else "linear")
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False)
    panels[-1].set_xlabel(
        "generation" if fixed else "generation (each has its own layouts, so the lines jump)"
    )
    save_png(figure, path)
