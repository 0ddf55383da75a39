"""A trace as a lit picture, a numbered sequence or a video, rendered by Blender."""

import logging
import math
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from crowdforge.errors import CrowdforgeError, suggest, whole
from crowdforge.exporters import usd
from crowdforge.exporters.blender import survey
from crowdforge.exporters.blender.process import find_blender
from crowdforge.exporters.camera import LENS_MM, LENSES_MM
from crowdforge.exporters.hero_choice import Heroes, by_rising_id, choose_heroes
from crowdforge.exporters.opening import open_picture_shot
from crowdforge.exporters.shot import Progress, Shot
from crowdforge.files import check_output, replacing, tracking_inputs
from crowdforge.render.busiest import InView, busiest_frame, seen_by
from crowdforge.render.frame_files import NUMBER_MARK, FrameFiles
from crowdforge.render.video import FINE, check_even, write_video
from crowdforge.render.view_camera import view_camera

SCRIPT = Path(__file__).with_name("blender_frames.py")
SUFFIXES = (".png", ".jpg", ".jpeg", ".exr", ".mp4")
VIEWS = ("wide", "medium", "close")
ENGINES = ("cycles", "eevee")
SIDES = (16, 16_384)  # the least and the most pixels
SIZE = (1280, 720)
MOST_SAMPLES = 65_536
MOST_THREADS = 1024

log = logging.getLogger(__name__)


class Rendered(NamedTuple):
    frames: range
    files: list[Path]


@tracking_inputs()
def render(
    trace: str | PathLike[str],
    output: str | PathLike[str],
    *,
    frames: tuple[int, int] | None = None,
    camera: str | PathLike[str] | None = None,
    view: str | None = None,
    lens: float | None = None,
    size: tuple[int, int] | None = None,
    engine: str = "cycles",
    samples: int = 16,
    shutter: float = 0.5,
    threads: int | None = None,
    heroes: Heroes = None,
    hero_ids: Sequence[int] | None = None,
    clips: str | PathLike[str] | None = None,
    edits: str | PathLike[str] | None = None,
    events: bool = True,
    blender: str | PathLike[str] | None = None,
    progress: Progress | None = None,
) -> Rendered:
    """Render a video (`shot.mp4`), a sequence (`shot.####.png`) or a still (`shot.png`).

    frames: the first and last to render. By default all, or for a still the busiest. A still's name with
        several frames gives a sequence. A frame looks the same whatever range it is part of.
    view: with no `camera`, "wide" (the default), "medium" or "close".
    lens: for a view, the focal length in millimetres, on film 36 mm wide. By default 35.
    size: in pixels. By default 1280 wide, and the shape of the camera's film or else 16:9.
    shutter: the part of a frame over which motion is blurred; 0 for no blur.
    threads: how many Cycles takes; by default one for each core.
    blender: Blender's program, or a Python that has bpy. By default CROWDFORGE_BLENDER, else `blender`.
    `export` describes the rest.
    """
    output = Path(output)
    is_video = output.suffix.lower() == ".mp4"
    _check_picture(output, size or SIZE, engine, samples)
    _check_view(camera, view, lens)
    _check_exposure(shutter, threads)
    with (
        open_picture_shot(
            trace, camera=camera, heroes=heroes, hero_ids=hero_ids, clips=clips, edits=edits, events=events
        ) as shot,
        TemporaryDirectory(prefix="crowdforge-") as scratch,
    ):
        size = size or (shot.camera.size if shot.camera else SIZE)
        in_view = seen_by(shot.camera, size) if shot.camera else None
        busiest = busiest_frame(shot.trace.unedited, shot.indices, in_view)
        is_still = not (frames or is_video or NUMBER_MARK.search(output.stem))
        indices = busiest if is_still else shot.trace.indices(frames)
        numbers = shot.frames[indices.start : indices.stop]
        is_sequence = not is_video and bool(len(numbers) > 1 or NUMBER_MARK.search(output.stem))
        sequence = FrameFiles(output, shot) if is_sequence else None
        files = [sequence.path(number) for number in numbers] if sequence else [output]
        if in_view and not _shows_anyone(shot, indices, in_view):
            log.warning(
                "The camera has nobody in frame. A position and a target are in world metres, with Z up. "
                "`crowdforge preview --camera` tries one quickly."
            )
        program = find_blender(blender)
        for file in files:
            check_output(sequence.side_file(file) if sequence else file)
        crowd = Path(scratch) / "crowd.usd"
        viewer = shot.camera or view_camera(
            program, shot, busiest.start, view or "wide", lens or LENS_MM, size, Path(scratch)
        )
        if not shot.camera:
            skinned, _ = choose_heroes(shot.trace, shot.agents, heroes, hero_ids or (), viewer)
            promoted = np.setdiff1d(shot.editable, skinned), shot.promoted[1]
            skinned = by_rising_id(shot.trace, shot.agents, np.union1d(skinned, shot.editable))
            shot = replace(shot, camera=viewer, heroes=skinned, promoted=promoted, skins_large=heroes is None)
        # Nobody will edit these heroes, so none needs an armature.
        usd.write(_around(replace(shot, editable=shot.heroes[:0]), indices), crowd)
        steps = program.steps(
            SCRIPT,
            usd=str(crowd),
            numbers=list(numbers),
            suffix=".png" if is_video else output.suffix.lower(),
            size=size,
            engine=engine,
            samples=samples,
            shutter=shutter,
            threads=threads,
            # The light is placed by the whole trace, so that a farm's parts match.
            places=survey(shot).tolist(),
            bearing=math.atan2(*viewer.axes[busiest.start, 0, 1::-1]),
        )
        with closing(steps):
            pictures = _consumed(steps, len(numbers), progress)
            if is_video:
                _write_video(output, pictures, size, shot.fps)
            elif sequence:
                sequence.write(files, pictures)
            else:
                for picture in pictures:
                    with replacing(output) as partial:
                        shutil.copyfile(picture, partial)
    return Rendered(numbers, files)


def _check_picture(output: Path, size: tuple[int, int], engine: str, samples: int) -> None:
    (width, height), (least, most) = size, SIDES
    if output.suffix.lower() not in SUFFIXES:
        raise CrowdforgeError(
            f"{output}: the suffix picks the format. End the name in one of {' '.join(SUFFIXES)}."
        )
    if not all(least <= side <= most for side in size):
        raise CrowdforgeError(f"A render's sides are from {least} to {most} pixels, not {width}x{height}.")
    if output.suffix.lower() == ".mp4":
        check_even(width, height)
    if engine not in ENGINES:
        raise CrowdforgeError(f'"{engine}" is not an engine. {suggest(engine, ENGINES)}')
    if not 1 <= samples <= MOST_SAMPLES:
        raise CrowdforgeError(f"A pixel takes from 1 to {MOST_SAMPLES:,} samples, not {samples:,}.")


def _check_exposure(shutter: float, threads: int | None) -> None:
    # Agents come, go and change pose halfway between frames, and must not do so while it is open.
    if not 0 <= shutter < 1:
        raise CrowdforgeError(f"--shutter is a part of a frame, from 0 to less than 1, not {shutter:g}.")
    if threads is not None:
        whole("--threads", threads, 1, MOST_THREADS)


def _check_view(camera: object, view: str | None, lens: float | None) -> None:
    if camera is not None and (view, lens) != (None, None):
        raise CrowdforgeError("--camera gives the place and the lens. Leave out --view and --lens.")
    if view is not None and view not in VIEWS:
        raise CrowdforgeError(f'"{view}" is not a view. {suggest(view, VIEWS)}')
    if lens is not None and not LENSES_MM[0] <= lens <= LENSES_MM[1]:
        raise CrowdforgeError(f"A lens is from {LENSES_MM[0]} to {LENSES_MM[1]} mm, not {lens:g}.")


def _shows_anyone(shot: Shot, indices: range, in_view: InView) -> bool:
    """One who is behind a wall counts."""
    frames = ((index, shot.trace.frames(index, index + 1)) for index in indices)
    return any(in_view(index, frame.position[frame.active]).any() for index, frame in frames)


def _around(shot: Shot, indices: range) -> Shot:
    """These frames of a whole shot, and one either side, into which an open shutter reaches."""
    rows = slice(max(indices.start - 1, 0), indices.stop + 1)
    return replace(shot, indices=shot.indices[rows], frames=shot.frames[rows])


def _consumed(paths: Iterable[str], total: int, progress: Progress | None) -> Iterator[Path]:
    """Each picture in turn. It is deleted once used, so that a long video takes little scratch space."""
    for done, path in enumerate(map(Path, paths), 1):
        yield path
        path.unlink()
        if progress:
            progress(done, total)


def _write_video(output: Path, pictures: Iterable[Path], size: tuple[int, int], fps: float) -> None:
    def pixels(picture: Path) -> NDArray:
        with Image.open(picture) as image:
            return np.array(image.convert("RGBA"))

    with replacing(output) as scratch:
        write_video(scratch, map(pixels, pictures), size, fps, FINE)
