"""A trace seen from above, as a video or a still."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from crowdforge.errors import CrowdforgeError, suggest
from crowdforge.files import replacing
from crowdforge.render.backdrop import LARGEST_SIDE, SMALLEST_SIZE, View
from crowdforge.render.busiest import busiest_frame, within
from crowdforge.render.set_drawing import plan_bounds
from crowdforge.render.top_view import TopView
from crowdforge.trace import Frames, Header, PropFrames, Trace, open_trace
from crowdforge.trace.timeline import Timeline

COLOURINGS = ("group", "brain", "state", "speed")
LONGEST_TRAIL_S = 30.0
SMALLEST_WINDOW_M = 1.0
# A still has only the one frame to show events in, so its marks last longer than a video's.
STILL_MARK_S = 1.5


def preview(
    trace: str | PathLike[str],
    output: str | PathLike[str],
    *,
    colour: str = "group",
    frames: tuple[int, int] | None = None,
    size: tuple[int, int] | None = None,
    window: tuple[float, float, float, float] | None = None,
    trail: float = 2.0,
    every: int = 1,
    progress: Callable[[int, int], None] | None = None,
) -> range:
    """Write an `.mp4` of the frames, or a `.png` of the busiest of them. Return the frame numbers drawn.

    `window` is x0, y0, x1, y1 in world metres, `size` is in pixels and `trail` in seconds.
    A video takes one frame in `every`, and so plays that many times faster than life.
    """
    output = Path(output)
    if output.suffix.lower() not in (".mp4", ".png"):
        raise CrowdforgeError(f"{output}: a preview is an .mp4 or a .png. Change the suffix.")
    is_video = output.suffix.lower() == ".mp4"
    _check_options(colour, size, trail, every, is_video)
    with open_trace(Path(trace)) as shot, replacing(output) as scratch:
        header, indices = shot.header, shot.indices(frames)
        view = View.fitting(_shown_bounds(header, window), size)
        trail_frames = math.ceil(trail * header.fps)
        events = Timeline(shot)
        if is_video:
            indices, mark_frames = indices[::every], max(events.life, 2 * every)
        else:
            with_trails = indices[max(0, trail_frames - indices.start) :] or indices[-1:]
            indices = busiest_frame(shot, with_trails, within(view.bounds))
            mark_frames = math.ceil(STILL_MARK_S * header.fps)
        painter = TopView(header, view, colour, trail_frames, events, mark_frames)
        pictures = _pictures(shot, painter, indices, trail_frames, progress)
        if is_video:
            from crowdforge.render.video import QUICK, write_video

            write_video(scratch, pictures, view.size, header.fps, QUICK)
        else:
            Image.fromarray(next(pictures)).convert("RGB").save(scratch)
    return range(indices.start + header.start_frame, indices.stop + header.start_frame, indices.step)


def _check_options(
    colour: str, size: tuple[int, int] | None, trail: float, every: int, is_video: bool
) -> None:
    if colour not in COLOURINGS:
        raise CrowdforgeError(f'Agents cannot be coloured by "{colour}". {suggest(colour, COLOURINGS)}')
    if not 0 <= trail <= LONGEST_TRAIL_S:
        raise CrowdforgeError(f"A trail lasts from 0 to {LONGEST_TRAIL_S:g} seconds, not {trail:g}.")
    if every < 1:
        raise CrowdforgeError(f"A video cannot take one frame in every {every}. Give 1 or more.")
    if size is None:
        return
    (width, height), (least_width, least_height) = size, SMALLEST_SIZE
    if width < least_width or height < least_height or max(size) > LARGEST_SIDE:
        raise CrowdforgeError(
            f"A preview's size is from {least_width}x{least_height} to {LARGEST_SIDE}x{LARGEST_SIDE}, "
            f"not {width}x{height}."
        )
    if is_video and (width % 2 or height % 2):
        raise CrowdforgeError(f"A video's sides must be even. Try {width + width % 2}x{height + height % 2}.")


def _shown_bounds(header: Header, window: tuple[float, float, float, float] | None) -> NDArray:
    """The corners of what to show, relative to the trace's origin."""
    low, high = plan_bounds(header.set)
    if window is None:
        margin = 0.015 * (high - low).max()
        return np.array([low - margin, high + margin])
    bounds = np.sort(np.reshape(window, (2, 2)), axis=0) - header.origin[:2]
    if not np.isfinite(bounds).all() or (bounds[1] - bounds[0] < SMALLEST_WINDOW_M).any():
        raise CrowdforgeError(
            f"The window must be two corners, at least {SMALLEST_WINDOW_M:g} m apart each way."
        )
    if (bounds[0] >= high).any() or (bounds[1] <= low).any():
        extent = ",".join(f"{value:.0f}" for value in plan_bounds(header.set, header.origin).ravel())
        raise CrowdforgeError(f"The window misses the set, which covers {extent} in world metres.")
    return bounds


def _pictures(
    trace: Trace,
    painter: TopView,
    indices: range,
    trail_frames: int,
    progress: Callable[[int, int], None] | None,
) -> Iterator[NDArray]:
    history: deque[Frames] = deque(maxlen=trail_frames + 1)
    for first, block in trace.blocks(max(0, indices[0] - trail_frames), indices[-1] + 1):
        props = trace.prop_frames(first, first + len(block.position))
        for row, index in enumerate(range(first, first + len(block.position))):
            history.appendleft(Frames(*(values[row] for values in block)))
            if index in indices:
                yield painter.paint(index, history, PropFrames(*(values[row] for values in props)))
                if progress:
                    progress(indices.index(index) + 1, len(indices))
