"""Encode pictures as H.264, with no other program."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

from numpy.typing import NDArray

from crowdforge.errors import CrowdforgeError

# A preview is for looking at now: take the quick preset, at a quality that keeps 3-pixel agents sharp.
QUICK = {"preset": "ultrafast", "crf": "25"}
# A rendered frame takes seconds, so encoding it well costs nothing.
FINE = {"preset": "slow", "crf": "18"}


def check_even(width: int, height: int) -> None:
    if width % 2 or height % 2:
        raise CrowdforgeError(f"A video's sides must be even. Try {width + width % 2}x{height + height % 2}.")


def write_video(
    path: Path, pictures: Iterable[NDArray], size: tuple[int, int], fps: float, quality: dict[str, str]
) -> None:
    """`pictures` are height × width × RGBA, with even sides."""
    import av  # slow to import, and a still needs none

    # Without the prefix, FFmpeg takes a name with a colon for an address.
    with av.open(f"file:{path}", "w", format="mp4") as container:
        stream = container.add_stream("libx264", Fraction(fps).limit_denominator(1001), dict(quality))
        stream.width, stream.height = size
        stream.pix_fmt = "yuv420p"
        stream.thread_type = "FRAME"  # encodes while the next picture is drawn
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_numpy_buffer(picture, format="rgba")))
        container.mux(stream.encode())
