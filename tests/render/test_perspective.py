import json
from dataclasses import replace
from pathlib import Path

import av
import numpy as np
import pytest
import rigs
from blenders import needs_blender
from cameras import seen_at, write_crane
from click.testing import CliRunner
from matplotlib.colors import to_rgb
from PIL import Image
from scripted import flat_set, scripted_trace, skirmish

from crowdforge import export, preview, render_shot
from crowdforge.characters.character import ZONES
from crowdforge.characters.mannequin import mannequin
from crowdforge.characters.material import Material, Texture
from crowdforge.commands import main
from crowdforge.exporters.blender.process import find_blender
from crowdforge.exporters.props import prop_mesh
from crowdforge.render import crowd_drawing, palette
from crowdforge.render.burn_in import HERO
from crowdforge.render.puppets import painted
from crowdforge.trace import Mesh
from crowdforge.trace.timeline import COLOURS

SIZE = (640, 360)
RED, GREEN, BLUE = range(3)
ORIGIN = np.array([500_000, 5_600_000, 20])
# From here, a metre at y = 0 is 64 pixels, and the picture's middle is at a height of 1 m.
FRONT = "0,-10,1:0,0,1:36"
YARD = flat_set((-20, -20), (20, 20))


def trio(path, position, **options):
    """Agents who are red, green and blue all over, and the option that dresses them."""
    names = ("red", "lime", "blue")[: np.shape(position)[1]]
    clips = path.with_suffix(".yaml")
    clips.write_text(
        json.dumps({"groups": {name: {"colours": dict.fromkeys(ZONES, name)} for name in names}})
    )
    return scripted_trace(
        path, position, group=range(len(names)), groups=names, **{"set": YARD} | options
    ), clips


def pixels(path):
    with Image.open(path) as image:
        return np.array(image.convert("RGB"), float)


def still(trace, clips=None, **options):
    preview(trace, "still.png", clips=clips, **{"camera": FRONT, "size": SIZE} | options)
    return pixels("still.png")


def video(path):
    with av.open(path) as container:
        return [frame.to_ndarray(format="rgb24").astype(float) for frame in container.decode(video=0)]


def mask(picture, channel):
    return picture[..., channel] > np.delete(picture, channel, axis=2).max(axis=2) + 45


def silhouette(picture, channel):
    """Pixels that are half covered, whether the figure is lit to a strong colour or a pale one."""
    excess = picture[..., channel] - np.delete(picture, channel, axis=2).max(axis=2)
    return excess > np.median(excess[mask(picture, channel)]) / 2


def box(shown):
    """Left, top, right and bottom."""
    rows, columns = np.nonzero(shown)
    return np.array([columns.min(), rows.min(), columns.max(), rows.max()])


def middle(shown):
    return np.mean(np.nonzero(shown), axis=1)[::-1]


def near(picture, colour):
    return np.abs(picture / 255 - to_rgb(colour)).max(axis=2) < 0.06


@needs_blender
def test_agents_are_where_blender_renders_them_from_the_same_moving_camera(tmp_path):
    start = np.array([[5, 1], [10, 9], [14.5, 3]])
    trace, clips = trio(tmp_path / "t.h5", np.linspace(start, start + 1, 40), origin=tuple(ORIGIN))
    camera = write_crane(tmp_path / "cam.usd", seconds=(0, 2), origin=ORIGIN)
    options = {"camera": camera, "clips": clips, "frames": (30, 30), "size": SIZE}
    theirs = pixels(render_shot(trace, "blender.png", samples=2, shutter=0, heroes=1, **options).files[0])
    preview(trace, "video.mp4", **options | {"frames": (28, 30)})
    ours, filmed = still(trace, **options), video("video.mp4")[-1]
    # One pixel here is two at 720p. Video has a colour for each 2 × 2, so there each side is judged.
    for channel in (RED, GREEN, BLUE):
        assert np.linalg.norm(middle(silhouette(ours, channel)) - middle(silhouette(theirs, channel))) < 0.5
        off = box(mask(filmed, channel)) - box(mask(theirs, channel))
        assert np.abs(off).max() <= 1


@needs_blender
def test_a_blend_and_the_addon_carry_the_camera(tmp_path):
    trace, points = skirmish(tmp_path / "t.h5", origin=(40, -30, 2)), [[42, -28, 2], [54, -22, 4]]
    camera = write_crane(tmp_path / "cam.usd", origin=(40, -30, 2))
    options = {"camera": camera, "ids": [7001], "frames": (10, 20), "start_frame": 1001, "events": False}
    export(trace, "shot.blend", **options)
    export(trace, "shot.usd", up="y", units="cm", **options)
    probe, files = (
        Path(__file__).with_name("camera_probe.py"),
        [str(tmp_path / f"shot.{s}") for s in ("blend", "usd")],
    )
    expected = [seen_at(camera, "/rig/main", frame * 30 / 24, points, (1920, 1080)) for frame in (10, 16, 20)]
    seen = find_blender().run(probe, files=files, frames=[1010, 1016, 1020], points=points)
    np.testing.assert_allclose(seen, [expected, expected], atol=0.05)


def test_the_nearer_hides_the_farther_among_agents_and_the_set(tmp_path):
    block = prop_mesh("box", np.array([2, 0.2, 1]))
    walled = replace(YARD, scenery=Mesh(block.vertices + np.array([3, -0.5, 0]), block.faces))
    position = [[[0, 3], [0, -3], [3, 0]]]
    picture = still(*trio(tmp_path / "t.h5", position, set=walled, heading=-np.pi / 2))
    assert mask(picture, GREEN)[130:175, 320].all()
    assert mask(picture, RED)[130:175, 310:330].sum() == 0
    assert box(mask(picture, BLUE))[1::2] == pytest.approx([128, 179], abs=1.5)  # from the crown to the wall


def test_a_floor_that_runs_behind_the_camera_is_drawn_and_the_clipping_range_holds(tmp_path):
    trace, clips = trio(tmp_path / "t.h5", [[[-0.5, -8], [0, 0], [3, 12]]])
    Path("c.usda").write_text("""#usda 1.0
        (upAxis = "Z"; metersPerUnit = 1)
        def Camera "c" {
            float2 clippingRange = (2.5, 15)
            float focalLength = 15
            double3 xformOp:translate = (0, -10, 1)
            float xformOp:rotateX = 90
            uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:rotateX"]
        }""")
    whole, clipped = still(trace, clips), still(trace, clips, camera="c.usda")
    assert [mask(whole, channel).any() for channel in range(3)] == [True, True, True]
    assert [mask(clipped, channel).any() for channel in range(3)] == [False, True, False]
    paving = np.divide(to_rgb(palette.PAVING), to_rgb(palette.PAVING)[0])
    assert whole[0, 0, BLUE] - whole[0, 0, RED] > 25 > whole[175, 0, BLUE] - whole[175, 0, RED]  # sky
    assert np.abs(whole[-1, 400:] / whole[-1, 400:, :1] - paving).max() < 0.015


def test_far_figures_stand_where_their_meshes_would_and_still_hide_each_other(tmp_path, monkeypatch):
    start = np.array([[-3, 0], [2, 0], [2.5, 2]])
    trace, clips = trio(tmp_path / "t.h5", np.linspace(start, start + np.array([1.4, 0]), 25))
    meshes = still(trace, clips, frames=(20, 20))
    monkeypatch.setattr(crowd_drawing, "TRIANGLES", 0)
    blobs = still(trace, clips, frames=(20, 20))
    for channel in range(3):
        one, other = mask(meshes, channel), mask(blobs, channel)
        assert 0.6 < (one & other).sum() / (one | other).sum() < 0.97
        assert box(other) == pytest.approx(box(one), abs=4)


def test_props_streaks_and_the_fallen_show(tmp_path):
    trace, camera = skirmish(tmp_path / "t.h5"), "8,-8,1:8,2,1:36"
    shooting = still(trace, camera=camera, frames=(13, 13))
    # The streak runs from chest to chest, and the marker is over the shooter.
    assert box(near(shooting, COLOURS["shoot"])[155:])[::2] == pytest.approx([0, 316], abs=8)
    assert not near(still(trace, camera=camera, frames=(13, 13), events=False), COLOURS["shoot"]).any()
    assert box(mask(shooting, RED) & (shooting[..., 1] < 5))[::2] == pytest.approx(
        [226, 413], abs=2
    )  # the car

    def head(frame):
        picture = still(trace, camera=camera, frames=(frame, frame), colour="group", events=False)
        return box((mask(picture, RED) & (picture[..., 1] > 30))[40:, 300:340])[1] + 40

    assert head(24) == pytest.approx(143, abs=3) and head(49) > 175


def test_edits_and_the_cast_show(tmp_path):
    trace, clips = trio(tmp_path / "t.h5", [[[-3, 0], [0, 0], [3, 0]]])
    Path("edits.yaml").write_text(
        "hide: [7000]\noffset: {7001: [-1, 0]}\nrecast: {7002: {right_hand: spear}}"
    )
    plain, edited = still(trace, clips), still(trace, clips, edits="edits.yaml")
    assert not mask(edited, RED)[:, :200].any()
    assert box(mask(edited, GREEN)) - box(mask(plain, GREEN)) == pytest.approx([-64, 0, -64, 0], abs=2)
    assert np.abs(edited - plain)[:235, 545:].max() > 50  # the spear's point


def test_ids_label_only_those_who_show_and_each_frame_has_its_number(tmp_path):
    block = prop_mesh("box", np.array([2, 0.2, 2.2]))
    walled = replace(YARD, scenery=Mesh(block.vertices + np.array([3, -1, 0]), block.faces))
    trace, _ = trio(tmp_path / "t.h5", np.tile([[-3, 0], [0, 0], [3.3, 0]], (5, 1, 1)), set=walled)
    plain, named = still(trace), still(trace, burn_ids=True, heroes=1)
    changed = np.abs(named - plain).max(axis=2) > 0
    assert middle(near(named, HERO)) == pytest.approx([320, 115], abs=4)
    assert middle(changed[:, :250]) == pytest.approx([128, 115], abs=4)
    assert not changed[:, 400:].any()

    flags = ["--camera", FRONT, "--burn-frames", "--every", "2"]
    assert CliRunner().invoke(main, ["preview", str(trace), "-o", "a.mp4", *flags]).exit_code == 0
    first, second, _ = video("a.mp4")
    assert first.shape == (720, 1280, 3)
    assert box(np.abs(first - second)[600:].max(axis=2) > 100) == pytest.approx([67, 93, 76, 105], abs=4)


def test_a_camera_that_sees_nobody_is_reported(tmp_path, caplog):
    trace, _ = trio(tmp_path / "t.h5", [[[0, 0]]])
    still(trace)
    assert not caplog.text
    still(trace, camera="0,-10,1:0,-20,1")
    assert "sees nobody" in caplog.text


def test_a_textured_face_takes_the_colour_under_it():
    actor = mannequin()
    mesh = replace(actor.character.merged(), face_material=0 * actor.character.merged().face_material)
    # The top of the figure is on the image's top left texel, which is yellow, and the rest below it.
    uvs = np.column_stack([0 * mesh.vertices[:, 2] + 0.25, mesh.vertices[:, 2] / 2.468])
    cloth = Material("cloth", texture=Texture(rigs.PNG, ".png"))
    figure = replace(actor.character, meshes=(replace(mesh, uvs=uvs),), materials=(cloth,))
    colours = painted(figure, blank=False).colours
    np.testing.assert_array_equal(colours[:, 1] > 0.5, mesh.vertices[mesh.faces, 2].mean(axis=1) > 1.234)


@pytest.mark.parametrize(
    ("wrap", "v", "yellow"),
    [("repeat", 1.25, False), ("clamp", 2.25, True), ("mirror", 1.25, True), ("mirror", 1.75, False)],
)
def test_a_texture_wraps_as_its_material_says(wrap, v, yellow):
    actor, mesh = mannequin(), mannequin().character.merged()
    mesh = replace(mesh, face_material=0 * mesh.face_material, uvs=0 * mesh.vertices[:, :2] + [0.25, v])
    cloth = Material("cloth", texture=Texture(rigs.PNG, ".png"), wrap=("repeat", wrap))
    figure = replace(actor.character, meshes=(mesh,), materials=(cloth,))
    assert set(painted(figure, blank=False).colours[:, 1] > 0.5) == {yellow}
