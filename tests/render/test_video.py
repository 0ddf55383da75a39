import av
import numpy as np
import pytest

from crowdforge.render.video import FINE, QUICK, write_video


@pytest.mark.parametrize(("size", "quality"), [((1280, 720), QUICK), ((64, 48), FINE)])
def test_colours_are_converted_and_tagged_as_bt_709(tmp_path, size, quality):
    red, green, blue = colour = (40, 180, 60)
    write_video(tmp_path / "a.mp4", [np.full((*size[::-1], 4), (*colour, 255), "u1")] * 2, size, 24, quality)
    with av.open(tmp_path / "a.mp4") as container:
        frame, codec = next(container.decode(video=0)), container.streams.video[0].codec_context
        assert (codec.colorspace, codec.color_primaries, codec.color_trc, codec.color_range) == (1, 1, 1, 1)
        stored = [bytes(plane)[0] for plane in frame.planes]
    luma = 0.2126 * red + 0.7152 * green + 0.0722 * blue
    wanted = [
        16 + 219 * luma / 255,
        128 + 224 * (blue - luma) / 1.8556 / 255,
        128 + 224 * (red - luma) / 1.5748 / 255,
    ]
    assert stored == pytest.approx(wanted, abs=1.5)
