"""The part of a preview that stands still: the set with its coordinates, the legend and the scale bar."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.typing import FillStyleType
from numpy.typing import NDArray

from crowdforge.render import palette
from crowdforge.render.fonts import using_installed_fonts
from crowdforge.render.set_drawing import draw_areas, draw_set
from crowdforge.trace import Header

DPI = 100
# Around the map, in pixels: the caption is above it, the legend below, and coordinates left and below.
LEFT, RIGHT, TOP, BOTTOM = 40, 16, 34, 62
SMALLEST_SIZE = (320, 200)
LARGEST_SIDE = 8192
# A preview of no given size takes the shape of what it shows, within these.
NATURAL_SIZES = (720, 240), (1600, 1080)
LEGEND_ENTRY_PX, LEGEND_ROW_PX = 130, 16
LONGEST_NAME = 18
CAPTION_PX = 400  # the width that is kept for the caption

Entries = Sequence[tuple[str, str]]  # of a key: name and colour


@dataclass(frozen=True)
class View:
    """Where the map lies in the picture, and what it shows. Points are relative to the trace origin."""

    size: tuple[int, int]  # of the whole picture
    centre: NDArray
    pixels_per_metre: float

    @classmethod
    def fitting(cls, bounds: NDArray, size: tuple[int, int] | None) -> "View":
        extent, border = bounds[1] - bounds[0], np.array([LEFT + RIGHT, TOP + BOTTOM])
        scale = float(((np.array(size or NATURAL_SIZES[1]) - border) / extent).min())
        # Video needs even sides.
        width, height = size or ((extent * scale + border).clip(*NATURAL_SIZES) / 2).round() * 2
        return cls((int(width), int(height)), bounds.mean(0), scale)

    @property
    def map_size(self) -> tuple[int, int]:
        return self.size[0] - LEFT - RIGHT, self.size[1] - TOP - BOTTOM

    @property
    def map_region(self) -> tuple[slice, slice]:
        return slice(TOP, -BOTTOM), slice(LEFT, -RIGHT)

    @property
    def bounds(self) -> NDArray:
        half = np.array(self.map_size) / 2 / self.pixels_per_metre
        return np.array([self.centre - half, self.centre + half])

    def pixels(self, points: NDArray) -> NDArray:
        """Points of the trace as points on the map."""
        scale = np.array([1, -1]) * self.pixels_per_metre
        shift = (np.array(self.map_size) - 1) / 2 - self.centre * scale
        return points[..., :2] * scale.astype(np.float32) + shift.astype(np.float32)


def draw_backdrop(
    header: Header, view: View, legend: Entries | None, marks: Entries
) -> tuple[NDArray, NDArray]:
    """Two layers of height × width × RGBA: the ground, and labels that go over its markings.

    `legend` is the key to the agents, where None gives the one to speeds, and `marks` the key to events.
    """
    width, height = view.size
    # A hair over, or rounding can cost a pixel.
    figure = Figure(((width + 0.01) / DPI, (height + 0.01) / DPI), DPI, facecolor=palette.PAPER)
    axes = _add_axes(figure, LEFT, BOTTOM, *view.map_size)
    draw_set(axes, header.set, header.origin, water=header.afloat)
    xlim, ylim = (view.bounds + header.origin[:2]).T
    axes.set(xlim=xlim, ylim=ylim, aspect="auto")
    axes.tick_params("y", labelrotation=90)
    for label in axes.get_yticklabels():
        label.set_verticalalignment("center")
    bar_px = _draw_scale_bar(figure, view)
    room = width - LEFT - RIGHT - bar_px - 60
    if legend is None:
        _draw_speed_key(figure, min(260, room - 30))
    else:
        _draw_legend(
            figure, legend, (2, max(2, int(room // LEGEND_ENTRY_PX))), "center left", (LEFT - 16, 20)
        )
    canvas = FigureCanvasAgg(figure)
    with using_installed_fonts(figure):
        canvas.draw()
    ground, older = np.array(canvas.buffer_rgba()), set(axes.get_children())

    draw_areas(axes, header.areas, header.origin)
    labels = [artist for artist in axes.get_children() if artist not in older]
    if marks:
        labels.append(_draw_event_key(figure, view, marks))
    canvas.get_renderer().clear()
    with using_installed_fonts(figure):
        for artist in labels:
            figure.draw_artist(artist)
    return ground, np.array(canvas.buffer_rgba())


def _add_axes(figure: Figure, left: float, bottom: float, width: float, height: float) -> Axes:
    across, up = figure.bbox.size
    return figure.add_axes((left / across, bottom / up, width / across, height / up))


def _draw_scale_bar(figure: Figure, view: View) -> float:
    """Draw a bar of a round length, and return that length in pixels."""
    longest = view.map_size[0] / 6 / view.pixels_per_metre
    decade = 10 ** np.floor(np.log10(longest))
    metres = max(step * decade for step in (1, 2, 5) if step == 1 or step * decade <= longest)
    length = metres * view.pixels_per_metre
    axes = _add_axes(figure, view.size[0] - RIGHT - length, 17, length, 4)
    axes.set(xticks=[], yticks=[], facecolor=palette.INK)
    axes.spines[:].set_visible(False)
    axes.set_ylabel(f"{metres:g} m", rotation=0, ha="right", va="center", fontsize=9, color=palette.INK)
    return length


def _draw_speed_key(figure: Figure, length: float) -> None:
    axes = _add_axes(figure, LEFT, 22, length, 8)
    low, high = palette.SPEED_RANGE
    axes.imshow(np.linspace(0, 1, 256)[None], palette.SPEED, aspect="auto", extent=(low, high, 0, 1))
    axes.set_yticks([])
    axes.set_xticks([low, 1, 2, high], [f"{low:g}", "1", "2", f"{high:g}+ m/s"])
    axes.tick_params(labelsize=8, length=2, pad=1, colors=palette.INK)
    axes.spines[:].set_visible(False)


def _draw_event_key(figure: Figure, view: View, marks: Entries) -> Legend:
    """Beside the caption if it fits there, or else down the map's right side."""
    width, height = view.size
    entry = 35 + 7 * min(LONGEST_NAME, max(len(name) for name, _ in marks))
    columns = (width - CAPTION_PX) // entry
    if len(marks) <= 2 * columns:
        return _draw_legend(
            figure, marks, (2, columns), "center right", (width - 4, height - TOP / 2), "none"
        )
    rows = view.map_size[1] // LEGEND_ROW_PX - 1
    legend = _draw_legend(figure, marks, (rows, 1), "upper right", (width - RIGHT, height - TOP), "none")
    legend.set_frame_on(True)
    return legend


def _draw_legend(
    figure: Figure,
    entries: Entries,
    most: tuple[int, int],
    corner: Literal["center left", "center right", "upper right"],
    at: tuple[float, float],
    fill: FillStyleType = "full",
) -> Legend:
    """In at `most` so many rows and columns, with its `corner` `at` pixels from the picture's bottom left."""
    rows, columns = most
    names, colours = [name for name, _ in entries], [colour for _, colour in entries]
    labels = [name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}…" for name in names]
    markers = ["x" if colour == palette.FALLEN else "o" for colour in colours]
    if len(names) > (places := rows * columns):
        labels[places - 1 :] = [f"and {len(names) - places + 1} more"]
        colours[places - 1 :] = [palette.PAPER]
    legend = figure.legend(
        [
            Line2D(
                [],
                [],
                marker=marker,
                linestyle="",
                color=colour,
                fillstyle=fill,
                markeredgewidth=1.6,
            )
            for colour, marker in zip(colours, markers, strict=False)
        ],
        labels,
        loc=corner,
        bbox_to_anchor=(at[0] / figure.bbox.width, at[1] / figure.bbox.height),
        ncols=columns,
        frameon=False,
        fontsize=9,
        labelcolor=palette.INK,
        labelspacing=0.15,
        handletextpad=0,
        columnspacing=1,
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    return legend
