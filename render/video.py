"""Encode pictures as H.264, with no other program."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from crowdforge.errors import CrowdforgeError

# A preview is for looking at now: take the quick preset, at a quality that keeps 3-pixel agents sharp.
QUICK = {"preset": "ultrafast", "crf": "25"}
# A rendered frame takes seconds, so encoding it well costs nothing.
FINE = {"preset": "slow", "crf": "18"}
# FFmpeg's numbers for BT.709 and for video's range of 16 to 235. Players take untagged HD to be so, but
# FFmpeg converts by BT.601 unless told, which turns greens dark.
BT_709 = LIMITED_RANGE = 1


def check_even(width: int, height: int) -> None:
    if width % 2 or height % 2:
        raise CrowdforgeError(f"A video's sides must be even. Try {width + width % 2}x{height + height % 2}.")


def write_video(
    path: Path, pictures: Iterable[NDArray], size: tuple[int, int], fps: float, quality: dict[str, str]
) -> None:
    """`pictures` are height × width × RGBA, with even sides."""
    import av  # slow to import, and a still needs none
    from av.video.reformatter import VideoReformatter

    # Without the prefix, FFmpeg takes a name with a colon for an address.
    with av.open(f"file:{path}", "w", format="mp4") as container:
        stream = container.add_stream("libx264", Fraction(fps).limit_denominator(1001), dict(quality))
        stream.width, stream.height = size
        stream.pix_fmt = "yuv420p"
        codec = stream.codec_context
        codec.colorspace = codec.color_primaries = codec.color_trc = BT_709
        codec.color_range = LIMITED_RANGE
        stream.thread_type = "FRAME"  # encodes while the next picture is drawn
        converter = VideoReformatter()
        colours: dict[str, Any] = {
            "format": stream.pix_fmt,
            "dst_colorspace": BT_709,
            "dst_color_range": LIMITED_RANGE,
        }
        for picture in pictures:
            frame = av.VideoFrame.from_numpy_buffer(picture, format="rgba")
            container.mux(stream.encode(converter.reformat(frame, **colours)))
        container.mux(stream.encode())
