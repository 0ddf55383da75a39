"""A trace's figures, and a page of plots of them."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from numpy.typing import NDArray

from crowdforge.errors import CrowdforgeError
from crowdforge.files import SideFile, check_output, replacing, tracking_inputs
from crowdforge.render import palette
from crowdforge.render.fonts import using_installed_fonts
from crowdforge.render.set_drawing import draw_set
from crowdforge.trace import Header, open_trace
from crowdforge.trace.gauges import EVERYONE, Histogram
from crowdforge.trace.measures import STUCK_FOR_S, Measures, measure

LAYOUT = [["map", "map", "arrivals"], ["map", "map", "speed"], ["speeds", "crowding", "contacts"]]
SPOTS_ROW = ["occupancy", "waiting", "waits"]
STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.parse_math": False,  # names are the user's
}
# A mean of fewer samples than this is noise.
FEWEST_SAMPLES = 20
FEWEST_BINS_A_BAR, MOST_BARS = 5, 80
LONGEST_LEGEND = 8
# Mean speeds of people with 0, 1, 2 and more others within 1 m, in corridors; see docs/results/validation.md.
PEOPLE_M_S = (1.39, 1.2, 1.07, 0.92, 0.77, 0.62, 0.5, 0.42, 0.36, 0.32, 0.3, 0.27)


@tracking_inputs()
def report(
    trace: str | PathLike[str],
    *,
    output: str | PathLike[str] | SideFile | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> dict[str, Any]:
    """Measure a trace and return its figures as plain data. `output` names a `.png` of plots to write."""
    plots = output if output is None or isinstance(output, SideFile) else Path(output)
    if isinstance(plots, Path) and plots.suffix.lower() != ".png":
        raise CrowdforgeError(f"{plots}: the plots are a .png. Change the suffix.")
    with open_trace(Path(trace)) as opened:
        if plots:
            check_output(plots)
        measures = measure(opened, progress=progress)
    if plots:
        with replacing(plots) as scratch, rc_context(STYLE):
            page = _page(measures)
            with using_installed_fonts(page):
                page.savefig(scratch, format="png")
    return measures.summary()


def _page(measures: Measures) -> Figure:
    layout = [*LAYOUT, SPOTS_ROW] if measures.header.spots.name else LAYOUT
    figure = Figure((14, 1 + 3 * len(layout)), 100, layout="constrained")
    axes = figure.subplot_mosaic(layout)  # type: ignore[arg-type]
    if measures.header.spots.name:
        _plot_spots(axes, measures)
    _plot_map(figure, axes["map"], measures)
    _plot_arrivals(axes["arrivals"], measures)
    _plot_speed(axes["speed"], measures)
    _plot_contacts(axes["contacts"], measures)
    header, density = measures.header, measures.spacing.density
    _plot_by_brain(axes["speeds"], header, measures.spacing.speed, "Speed", "m/s")
    if density.counts(EVERYONE).any():
        _plot_crowding(axes["crowding"], measures)
    else:
        _plot_by_brain(axes["crowding"], header, measures.smoothness.turn, "Turn rate", "°/s")
    for name in axes.keys() - {"map"}:
        axes[name].set_ylim(0, 1.05 * axes[name].get_ylim()[1])
        axes[name].grid(alpha=0.25)
    return figure


def _times(measures: Measures) -> NDArray:
    return (measures.spacing.indices - measures.header.handles) / measures.header.fps


def _legend(axes: Axes) -> None:
    # Passed by hand, or matplotlib drops names that start with an underscore.
    if lines := axes.get_lines()[:LONGEST_LEGEND]:
        axes.legend(lines, [str(line.get_label()) for line in lines])


def _plot_map(figure: Figure, axes: Axes, measures: Measures) -> None:
    header, spacing, journeys = measures.header, measures.spacing, measures.journeys
    draw_set(axes, header.set, header.origin, water=header.afloat)
    axes.autoscale(False)
    x, y = (
        edges.astype(float) + shift for edges, shift in zip(spacing.map_edges, header.origin, strict=False)
    )
    norm = PowerNorm(0.6, 0, spacing.density_map.max() or 1)
    visited = np.ma.masked_equal(spacing.density_map.T, 0)
    squares = axes.pcolormesh(x, y, visited, cmap=palette.DENSITY, norm=norm, alpha=0.85)
    figure.colorbar(squares, ax=axes, shrink=0.6, panchor=(0.5, 0.5), label="agents per m²")
    stuck = journeys.stall_place[journeys.stall >= STUCK_FOR_S] + header.origin
    axes.scatter(stuck[:, 0], stuck[:, 1], 24, palette.INK, marker="x", linewidths=1)
    axes.set_title(f"Mean density; × marks the {len(stuck):,} stuck" if len(stuck) else "Mean density")


def _plot_arrivals(axes: Axes, measures: Measures) -> None:
    agents, times = measures.header.agents, _times(measures)
    for group, name in enumerate(measures.header.groups):
        arrival = np.sort(measures.journeys.arrival[(agents.group == group) & measures.journeys.had_goal])
        if len(arrival):
            share = 100 * np.searchsorted(arrival, times, side="right") / len(arrival)
            axes.plot(times, share, color=palette.category_colour(measures.header.team_of(group)), label=name)
    axes.set(title="Arrived", xlabel="seconds", ylabel="% of those with a goal", ylim=(0, 100))
    _legend(axes)


def _plot_speed(axes: Axes, measures: Measures) -> None:
    for group, name in enumerate(measures.header.groups):
        speed = measures.spacing.speed_by_time[:, group]
        axes.plot(
            _times(measures), speed, color=palette.category_colour(measures.header.team_of(group)), label=name
        )
    axes.set(title="Mean speed", xlabel="seconds", ylabel="m/s")
    _legend(axes)


def _plot_contacts(axes: Axes, measures: Measures) -> None:
    touching, sunk = 100 * measures.spacing.contact_by_time.T
    axes.plot(_times(measures), touching, color=palette.INK, label="touching")
    axes.plot(_times(measures), sunk, color=palette.ALERT, label="sunk")
    axes.set(title="Contacts", xlabel="seconds", ylabel="% of agents")
    _legend(axes)


def _plot_spots(axes: dict[Any, Axes], measures: Measures) -> None:
    header = measures.header
    times = (np.arange(header.frame_count) - header.handles) / header.fps
    for number, (name, use) in enumerate(zip(header.spots.name, measures.visits.lists, strict=True)):
        look: dict[str, Any] = {"color": palette.category_colour(number), "label": name}
        axes["occupancy"].plot(times, 100 * use.in_use / max((header.spots.of == number).sum(), 1), **look)
        axes["waiting"].plot(times, use.waiting, **look)
        if len(use.waits):
            shares = np.linspace(0, 100, len(use.waits) + 1)
            axes["waits"].step(np.append(0, np.sort(use.waits)), shares, where="post", **look)
    axes["occupancy"].set(title="Seats and counters in use", xlabel="seconds", ylabel="%", ylim=(0, 100))
    axes["waiting"].set(title="Waiting", xlabel="seconds", ylabel="people")
    axes["waits"].set(title="Waits of up to so long", xlabel="seconds", ylabel="% of uses", ylim=(0, 100))
    for name in SPOTS_ROW:
        _legend(axes[name])


def _plot_by_brain(axes: Axes, header: Header, values: Histogram, title: str, unit: str) -> None:
    bins_a_bar = max(FEWEST_BINS_A_BAR, len(np.trim_zeros(values.counts(EVERYONE), "b")) // MOST_BARS)
    for brain, name in enumerate(header.brains):
        counts = np.trim_zeros(values.counts((slice(None), brain)), "b")
        if len(counts):
            bars = np.bincount(np.arange(len(counts)) // bins_a_bar, counts)
            edges = np.arange(len(bars) + 1) * bins_a_bar * values.step
            share = np.append(100 * bars / bars.sum(), 0)
            axes.step(edges, share, where="post", color=palette.category_colour(brain), label=name)
    axes.set(title=f"{title} by brain", xlabel=unit, ylabel="% of the time")
    _legend(axes)


def _plot_crowding(axes: Axes, measures: Measures) -> None:
    spacing = measures.spacing
    counts = spacing.walkers_by_density
    bins = np.flatnonzero(counts >= FEWEST_SAMPLES)
    step, speeds = spacing.density.step, spacing.speed_sum_by_density[bins] / counts[bins]
    axes.plot(bins * step, speeds, "o-", c=palette.INK, label="this take")
    axes.plot(
        step * np.arange(1, len(PEOPLE_M_S) + 1), PEOPLE_M_S, "--", c=palette.ALERT, label="measured people"
    )
    _legend(axes)
    axes.set(title="Walking speed against density", xlabel="agents per m²", ylabel="m/s")
    axes.set_xlim(left=0)
