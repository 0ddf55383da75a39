import json

import av
import numpy as np
import pytest
from blenders import needs_blender
from click.testing import CliRunner
from PIL import Image
from scripted import flat_set, scripted_trace

from crowdforge import render_shot
from crowdforge.commands import main
from crowdforge.errors import CrowdforgeError
from crowdforge.trace import Mesh, SetGeometry

pytestmark = pytest.mark.usefixtures("one_figure")

QUICK = {"size": (96, 54), "samples": 2}
ORIGIN = np.array([500_000, 5_600_000, 0])
COLOURS = {"red": "#c81e1e", "green": "#1ea01e", "blue": "#1e3cc8"}
RED, GREEN, BLUE = range(3)


def pixels(path):
    with Image.open(path) as image:
        return np.array(image.convert("RGB"), float)


def is_red(picture):
    return picture[..., 0] > 1.6 * picture[..., 1] + 20


def walkers(path, ids, spacing=1.0, **header):
    """A row along Y that walks east for a second. `clips` dresses them by their ids, modulo 3."""
    across = spacing * (np.arange(len(ids)) - (len(ids) - 1) / 2)
    position = np.stack(np.broadcast_arrays(np.arange(24)[:, None] * 1.3 / 24, across), axis=-1)
    return scripted_trace(path, position, ids=ids, group=np.mod(ids, 3), groups=tuple(COLOURS), **header)


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    path = tmp_path_factory.mktemp("cast") / "cast.yaml"
    path.write_text(
        json.dumps({"groups": {name: {"colours": {"top": top}} for name, top in COLOURS.items()}})
    )
    return path


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    path = tmp_path_factory.mktemp("render") / "shot.h5"
    return walkers(path, [RED, GREEN, BLUE], start_frame=-1, fps=24000 / 1001, origin=tuple(ORIGIN))


@needs_blender
def test_a_split_gives_the_same_pictures_as_the_whole(trace, tmp_path):
    options = {"hero_ids": [GREEN], **QUICK}
    whole = render_shot(trace, tmp_path / "#1 l'été" / "a.png", frames=(-1, 3), **options)
    part = render_shot(trace, tmp_path / "b_%03d.PNG", frames=(2, 3), threads=1, **options)
    assert [file.name for file in whole.files[:3]] == ["a.-001.png", "a.0000.png", "a.0001.png"]
    assert [file.name for file in part.files] == ["b_002.PNG", "b_003.PNG"]
    np.testing.assert_array_equal(list(map(pixels, part.files)), list(map(pixels, whole.files[3:])))
    assert len({pixels(file).tobytes() for file in whole.files}) == 5


@needs_blender
def test_a_placed_camera_sees_each_agent_in_its_place_and_colour_in_every_frame_of_a_video(
    trace, clips, tmp_path
):
    camera = "{},{},{}:{},{},{}:54".format(*ORIGIN + np.array([6, 0, 1.3]), *ORIGIN + np.array([0, 0, 1.3]))
    video = tmp_path / "a.mp4"
    render_shot(trace, video, frames=(0, 2), heroes=1, clips=clips, camera=camera, size=(192, 108), samples=2)
    with av.open(video) as container:
        assert float(container.streams.video[0].average_rate) == pytest.approx(23.976, abs=1e-3)
        pictures = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]
    assert len(pictures) == 3
    # At 6 m, this lens puts a metre in 48 pixels.
    for picture in pictures:
        chests = [picture[51:57, column - 3 : column + 3].mean(axis=(0, 1)) for column in (48, 96, 144)]
        assert np.argmax(chests, axis=1).tolist() == [0, 1, 2]
        assert np.ptp(chests, axis=1).min() > 25


@needs_blender
def test_the_default_still_shows_the_crowd_and_a_close_view_shows_people_larger(clips, tmp_path):
    trace = walkers(tmp_path / "row.h5", RED + 3 * np.arange(24), set=flat_set((-200, -50), (50, 200)))
    shares = []
    for name, view in (("wide.png", []), ("close.jpg", ["--view", "Close"])):
        arguments = ["render", trace, "-o", tmp_path / name, "--size", "160x90", "--samples", "2", *view]
        result = CliRunner().invoke(
            main, list(map(str, [*arguments, "--clips", clips])), catch_exceptions=False
        )
        assert result.stdout.startswith(f"Wrote {tmp_path / name} (frame ")
        shares.append(is_red(pixels(tmp_path / name)).mean())
    assert 0.003 < shares[0] < shares[1]


@needs_blender
def test_a_crowd_under_a_roof_is_found_and_lit(clips, tmp_path):
    floor = flat_set((-60, -60), (60, 60)).floor
    roofed = SetGeometry(floor, Mesh(floor.vertices + np.array([0, 0, 2.5]), floor.faces))
    trace = walkers(tmp_path / "hall.h5", [RED], set=roofed)
    picture = pixels(render_shot(trace, tmp_path / "a.png", clips=clips, **QUICK).files[0])
    assert is_red(picture).sum() >= 5
    assert picture.mean() > 80


@pytest.mark.parametrize(
    ("output", "options", "cause"),
    [
        ("a.gif", {}, "suffix"),
        ("a.mp4", {"size": (641, 360)}, "642x360"),
        ("a.png", {"size": (99_999, 360)}, "16384"),
        ("a.png", {"samples": 0}, "samples"),
        ("a.png", {"shutter": 180}, "part of a frame"),
        ("a.png", {"threads": 0}, "--threads"),
        ("a.png", {"engine": "cylces"}, '"cycles"'),
        ("a.png", {"view": "closer"}, '"close"'),
        ("a.png", {"lens": float("nan")}, "lens"),
        ("a.png", {"camera": "0,0,2:0,0,2"}, "apart"),
        ("a.png", {"camera": "0,0,nan:0,0,2"}, "position"),
        ("a.png", {"camera": "0,0,2:5,0,2", "view": "wide"}, "Leave out --view"),
        ("a.png", {"frames": (5, 500)}, "has frames -1 to 22"),
        ("a.png", {"hero_ids": [999]}, "999"),
    ],
)
def test_a_mistake_is_named_before_blender_is_needed(trace, tmp_path, output, options, cause):
    with pytest.raises(CrowdforgeError, match=cause):
        render_shot(trace, tmp_path / output, blender="none", **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("target_x", "edits", "warns"),
    [(0, "hide: [1]", False), (12, "hide: [1]", True), (0, "hide: [1, 2]", True)],
)
def test_a_camera_with_nobody_in_frame_is_reported_before_blender_starts(
    tmp_path, caplog, target_x, edits, warns
):
    trace = walkers(tmp_path / "pair.h5", [1, 2])
    (tmp_path / "edits.yaml").write_text(edits)
    options = {"camera": f"6,0,1.3:{target_x},0,1.3", "edits": tmp_path / "edits.yaml"}
    with pytest.raises(CrowdforgeError, match="no-blender"):
        render_shot(trace, tmp_path / "a.mp4", blender=tmp_path / "no-blender", **options)
    assert ("nobody in frame" in caplog.text) == warns
