"""A trace seen from above or through the shot camera, as a video, a still or a page."""

import logging
import math
from collections import deque
from collections.abc import Iterator, Sequence
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from crowdforge.errors import CrowdforgeError, suggest
from crowdforge.exporters.camera import Camera
from crowdforge.exporters.hero_choice import Heroes
from crowdforge.exporters.opening import open_picture_shot
from crowdforge.exporters.shot import Progress, Shot
from crowdforge.files import replacing, tracking_inputs
from crowdforge.render.backdrop import LARGEST_SIDE, SMALLEST_SIZE, View
from crowdforge.render.busiest import busiest_frame, seen_by, within
from crowdforge.render.set_drawing import plan_bounds
from crowdforge.render.top_view import TopView
from crowdforge.render.video import QUICK, check_even, write_video
from crowdforge.render.viewer import need_viser
from crowdforge.trace import Frames, Header, PropFrames, Trace
from crowdforge.trace.records import PEDESTRIAN

COLOURINGS = ("group", "brain", "state", "speed")
TRAIL_S, LONGEST_TRAIL_S = 2.0, 30.0
# Where nobody walks, a trail also reaches this far by default, as long as its frames take under 100 MB.
TRAIL_PX, TRAIL_AGENT_FRAMES = 70, 3_000_000
WALKING_SPEED = 1.3
SMALLEST_WINDOW_M = 1.0
# A still has only the one frame to show events in, so its marks last longer than a video's.
STILL_MARK_S = 1.5

log = logging.getLogger(__name__)


class Film(NamedTuple):
    indices: range
    size: tuple[int, int]
    pictures: Iterator[NDArray]  # height × width × RGBA, drawn as they are asked for


@tracking_inputs()
def preview(
    trace: str | PathLike[str],
    output: str | PathLike[str],
    *,
    camera: str | PathLike[str] | None = None,
    colour: str | None = None,
    frames: tuple[int, int] | None = None,
    size: tuple[int, int] | None = None,
    window: tuple[float, float, float, float] | None = None,
    trail: float | None = None,
    every: int = 1,
    burn_frames: bool = False,
    burn_ids: bool = False,
    heroes: Heroes = None,
    hero_ids: Sequence[int] | None = None,
    clips: str | PathLike[str] | None = None,
    edits: str | PathLike[str] | None = None,
    events: bool = True,
    progress: Progress | None = None,
) -> range:
    """Write an `.mp4` or `.html` of the frames, or a `.png` of the busiest. Return the frame numbers drawn.

    colour: by default "group" from above, and each agent's own colours through a camera.
    size: in pixels.
    window, trail: from above, x0, y0, x1, y1 in world metres, and seconds of path behind each agent.
    every: a video takes one frame in so many, and so plays that many times faster than life. A page keeps
        real time.
    burn_frames, burn_ids: write the frame's number, and agents' ids, on the picture. Heroes' are yellow.
    `export` describes the rest.
    """
    output = Path(output)
    if output.suffix.lower() not in (".mp4", ".png", ".html"):
        raise CrowdforgeError(f"{output}: a preview is an .mp4 or a .png, or an .html. Change the suffix.")
    is_video, is_page = (output.suffix.lower() == suffix for suffix in (".mp4", ".html"))
    if is_page:
        need_viser("An .html preview")
        if size or window or trail is not None or burn_frames:
            raise CrowdforgeError("--size, --window, --trail and --burn-frames are not for an .html preview.")
    _check_options(colour, size, trail, every, is_video)
    if camera is not None and (window is not None or trail is not None):
        raise CrowdforgeError(
            "--window and --trail are for the view from above. Leave them out, or --camera."
        )
    with (
        open_picture_shot(
            trace, camera=camera, heroes=heroes, hero_ids=hero_ids, clips=clips, edits=edits, events=events
        ) as shot,
        replacing(output) as scratch,
    ):
        indices = shot.trace.indices(frames)[:: every if is_video or is_page else 1]
        if is_page:
            from crowdforge.render.viewer.page import write_page

            write_page(shot, scratch, indices, colour, burn_ids, progress)
            return _numbers(shot.header, indices)
        if shot.camera:
            looks = {"colour": colour, "show_frames": burn_frames, "show_ids": burn_ids}
            film = _through(shot, shot.camera, indices, is_video, size or shot.camera.size, **looks)
        else:
            view = View.fitting(_shown_bounds(shot.header, window), size)
            film = _from_above(shot, view, indices, is_video, colour or "group", trail, burn_ids)
        pictures = _counted(film, progress)
        if is_video:
            write_video(scratch, pictures, film.size, shot.fps, QUICK)
        else:
            (picture,) = pictures
            Image.fromarray(picture).convert("RGB").save(scratch, "PNG")
    return _numbers(shot.header, film.indices)


def _numbers(header: Header, indices: range) -> range:
    return range(indices.start + header.start_frame, indices.stop + header.start_frame, indices.step)


def _through(
    shot: Shot, camera: Camera, indices: range, is_video: bool, size: tuple[int, int], **looks: Any
) -> Film:
    from crowdforge.render.perspective import Perspective

    if not is_video:
        indices = busiest_frame(shot.trace.unedited, indices, seen_by(camera, size))
    painter = Perspective(shot, camera, size, still=not is_video, **looks)

    def pictures() -> Iterator[NDArray]:
        yield from painter.pictures(indices)
        if not painter.saw_anyone:
            log.warning("The camera sees nobody. It may be inside a wall, or face away from the crowd.")

    return Film(indices, size, pictures())


def _from_above(
    shot: Shot, view: View, indices: range, is_video: bool, colour: str, trail: float | None, show_ids: bool
) -> Film:
    header, events, speed = shot.header, shot.timeline, WALKING_SPEED
    trail_frames = settled = math.ceil((TRAIL_S if trail is None else trail) * header.fps)
    if set(header.bodies) != {PEDESTRIAN}:
        speed = _usual_speed(shot.trace)
    if trail is None and PEDESTRIAN not in header.bodies:
        seconds = min(TRAIL_PX / (speed * view.pixels_per_metre), LONGEST_TRAIL_S)
        trail_frames = max(trail_frames, min(int(seconds * header.fps), TRAIL_AGENT_FRAMES // len(shot.ids)))
    if is_video:
        mark_frames = max(events.life, 2 * indices.step)
    else:
        with_trails = indices[max(0, settled - indices.start) :] or indices[-1:]
        indices = busiest_frame(shot.trace.unedited, with_trails, within(view.bounds))
        mark_frames = math.ceil(STILL_MARK_S * header.fps)
    heroes = shot.heroes if show_ids else None
    painter = TopView(header, view, colour, trail_frames, speed, events, mark_frames, heroes)
    return Film(indices, view.size, _pictures(shot.trace, painter, indices, trail_frames))


def _usual_speed(trace: Trace) -> float:
    """Of the faster agents, in m/s, and no less than a walker's."""
    indices = np.linspace(0, trace.header.frame_count - 1, 9).astype(int)
    speeds = [np.linalg.norm(f.velocity[f.active], axis=1) for f in map(trace.frames, indices, indices + 1)]
    return max(WALKING_SPEED, float(np.percentile(np.concatenate([[0], *speeds]), 80)))


def _counted(film: Film, progress: Progress | None) -> Iterator[NDArray]:
    for done, picture in enumerate(film.pictures, 1):
        yield picture
        if progress:
            progress(done, len(film.indices))


def _check_options(
    colour: str | None, size: tuple[int, int] | None, trail: float | None, every: int, is_video: bool
) -> None:
    if colour is not None and colour not in COLOURINGS:
        raise CrowdforgeError(f'Agents cannot be coloured by "{colour}". {suggest(colour, COLOURINGS)}')
    if trail is not None and not 0 <= trail <= LONGEST_TRAIL_S:
        raise CrowdforgeError(f"A trail lasts from 0 to {LONGEST_TRAIL_S:g} seconds, not {trail:g}.")
    if not isinstance(every, Integral) or every < 1:
        raise CrowdforgeError(f"A video cannot take one frame in every {every}. Give 1 or more.")
    if size is None:
        return
    (width, height), (least_width, least_height) = size, SMALLEST_SIZE
    if not (least_width <= width <= LARGEST_SIDE and least_height <= height <= LARGEST_SIDE):
        raise CrowdforgeError(
            f"A preview's size is from {least_width}x{least_height} to {LARGEST_SIDE}x{LARGEST_SIDE}, "
            f"not {width}x{height}."
        )
    if is_video:
        check_even(width, height)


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


def _pictures(trace: Trace, painter: TopView, indices: range, trail_frames: int) -> Iterator[NDArray]:
    history: deque[Frames] = deque(maxlen=trail_frames + 1)
    for first, block in trace.blocks(max(0, indices[0] - trail_frames), indices[-1] + 1):
        props = trace.prop_frames(first, first + len(block.position))
        for row, index in enumerate(range(first, first + len(block.position))):
            history.appendleft(Frames(*(values[row] for values in block)))
            if index in indices:
                yield painter.paint(index, history, PropFrames(*(values[row] for values in props)))
