import numpy as np
import pytest
from cameras import seen_at, to_stage, write_crane
from click.testing import CliRunner
from manual import blocks
from maya_reader import MayaScene
from pxr import Usd, UsdGeom
from scripted import flat_set, scripted_trace, skirmish

from crowdforge import CrowdforgeError, export
from crowdforge.commands import main
from crowdforge.exporters.opening import open_shot

SIZE = (1280, 720)
ORIGIN = np.array([40.0, -30.0, 2.0])
FAR = np.array([500_000.25, 5_600_000.5, 30])
POINTS = np.array([[2, 2, 0], [8, 6, 1.8], [14, 2, 1], [19, 9, 0]])  # from the origin
STAGE = '#usda 1.0\n(\n    upAxis = "Z"\n    metersPerUnit = 1\n)\n'


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    return skirmish(tmp_path_factory.mktemp("camera") / "shot.h5", origin=tuple(ORIGIN))


def loaded(trace, camera):
    with open_shot(trace, camera=camera) as shot:
        return shot.camera


def pixels(camera, index, points=POINTS):
    *place, depth = camera.projection(index, SIZE) @ np.column_stack([points, np.ones(len(points))]).T
    return np.transpose(place / depth)


def written(path, text):
    path.write_text(text, encoding="utf-8")
    return path


@pytest.mark.parametrize(
    ("up", "unit", "rate", "optics"),
    [("y", 0.01, 30, 1), ("z", 1, 24, 0.01), ("z", 1, 48, 1), ("y", 0.3048, 25, 1)],
)
def test_a_usd_camera_sees_what_usd_says_in_any_axis_unit_and_rate(trace, tmp_path, up, unit, rate, optics):
    file = write_crane(tmp_path / "cam.usda", up=up, unit=unit, rate=rate, origin=ORIGIN, optics=optics)
    camera = loaded(trace, file)
    for frame in (1, 20, 49):
        expected = seen_at(file, "/rig/main", frame / 24 * rate, POINTS + ORIGIN, SIZE)
        np.testing.assert_allclose(pixels(camera, frame - 1), expected, atol=0.01)
    assert camera.film[0] == pytest.approx((32, 18))
    assert camera.clip == pytest.approx((0.5, 900))


def test_a_camera_grows_with_a_set_that_the_scene_scales(tmp_path):
    trace = skirmish(tmp_path / "t.h5", set=flat_set((0, 0), (20, 10), scale=5))
    file = write_crane(tmp_path / "cam.usda", seconds=(1, 2))
    assert loaded(trace, file).eye[0] == pytest.approx((35, -45, 20))
    assert loaded(trace, written(tmp_path / "c.yml", "{file: cam.usda, scale: 1}")).eye[0] == pytest.approx(
        (7, -9, 4)
    )


def test_a_move_that_misses_the_shot_starts_with_it_and_says_so(tmp_path, caplog):
    trace = skirmish(tmp_path / "t.h5", handles=3, start_frame=-2)
    file = write_crane(tmp_path / "cam.usda", rate=24, seconds=(50, 51))
    assert loaded(trace, file).eye[[0, 3, 15, 27], 0] == pytest.approx([7, 7, 10.5, 14])
    assert "1200 plays at its first frame" in caplog.text
    caplog.clear()
    assert loaded(trace, written(tmp_path / "c.yaml", "{file: cam.usda, start: 1212}")).eye[
        3, 0
    ] == pytest.approx(10.5)
    assert not caplog.text


def test_a_stage_that_declares_nothing_is_in_the_sets_space(trace, tmp_path, caplog):
    text = posed("double3 xformOp:translate = (41, -28, 5)").replace(STAGE, "#usda 1.0\n")
    camera = loaded(trace, written(tmp_path / "c.usda", text))
    assert camera.eye[0] == pytest.approx((1, 2, 3))
    assert camera.clip[0] == 0.1
    assert "no upAxis" in caplog.text and "no metersPerUnit" in caplog.text


def test_one_of_several_cameras_is_picked_by_name_parent_or_path(trace, tmp_path):
    cameras = "".join(
        f'def Xform "{name}" {{\ndef Camera "{shape}" {{\nfloat focalLength = {lens}\n}}\n}}\n'
        for name, shape, lens in (("wide", "lens", 18), ("close", "lens", 85), ("rig", "top", 40))
    )
    file = written(tmp_path / "lay:out.USDA", STAGE + cameras)
    assert [loaded(trace, f"{file}:{name}").lens[0] for name in ("close", "/wide/lens", "top")] == [
        85,
        18,
        40,
    ]
    for name, message in (
        ("", "3 cameras.*/wide/lens, /close/lens"),
        (":lens", "2 cameras"),
        (":tpo", '"tpo".*"top"'),
    ):
        with pytest.raises(CrowdforgeError, match=message):
            loaded(trace, f"{file}{name}")


def test_a_position_and_target_are_the_same_inline_and_in_yaml(trace, tmp_path):
    file = written(tmp_path / "c.yaml", "position: [48, -34, 3]\ntarget: [48, -24, 3]\nlens: 72")
    for given in (file, "48,-34,3:48,-24,3:72", "[48, -34, 3] : (48, -24, 3) : 72"):
        # At 10 m, this lens puts a metre in 256 pixels.
        seen = pixels(loaded(trace, given), 5, [[8, 6, 1], [9, 6, 2]])
        np.testing.assert_allclose(seen, [[639.5, 359.5], [895.5, 103.5]])


def test_looking_straight_down_puts_north_at_the_top(trace):
    seen = pixels(loaded(trace, "40,-30,12:40,-30,2:72"), 0, [[1, 1, 0]])
    np.testing.assert_allclose(seen, [[895.5, 103.5]])


def test_keys_hold_what_they_do_not_give(trace, tmp_path):
    keys = "{frame: 11, position: [40, -40, 4], target: [50, -25, 3], lens: 20}"
    keys += ", {frame: 21}, {frame: 41, lens: 60}"
    camera = loaded(trace, written(tmp_path / "c.yaml", f"keys: [{keys}]"))
    assert camera.lens[[0, 15, 20, 40, 48]] == pytest.approx([20, 20, 20, 60, 60])
    assert (np.diff(camera.lens[20:41]) > 0).all()
    np.testing.assert_allclose(camera.eye, np.tile([0, -10, 2], (49, 1)))


def test_the_manuals_cameras_load(trace, tmp_path):
    stage = Usd.Stage.Open(str(write_crane(tmp_path / "layout.usd")))
    UsdGeom.Camera.Define(stage, "/closeup")
    stage.Save()
    lenses = [
        loaded(trace, written(tmp_path / "c.yaml", text)).lens[0]
        for text in blocks("reference/camera.md", "yaml")
    ]
    assert lenses == [50, 24, 50]


def rig(body):
    return f'{STAGE}def Camera "c" {{\n{body}\n}}\n'


def posed(operation):
    return rig(f'{operation}\nuniform token[] xformOpOrder = ["{operation.split()[1]}"]')


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("c.usda", STAGE + 'def Xform "set" {}', "c.usda: has no camera"),
        ("c.usda", rig("float focalLength = = 3"), "c.usda:7: not valid USD"),
        ("c.usd", "PXR-USDC and no more", "c.usd: not valid USD"),
        ("c.usda", rig('token projection = "orthographic"'), "/c is orthographic"),
        ("c.usda", rig("float focalLength.timeSamples = {1: 20, 5: 0}"), "focal length.*time code 5"),
        ("c.usda", rig('string focalLength = "long"'), "wrong type"),
        ("c.usda", rig("float2 clippingRange = (9, 1)"), "clipping range"),
        ("c.usda", posed("float3 xformOp:scale = (-1, 1, 1)"), "mirrored"),
        ("c.usda", posed("double3 xformOp:translate = (nan, 1, 1)"), "NaN"),
        ("c.usda", posed("double3 xformOp:translate = (1e9, 1, 1)"), "1,000 km"),
        ("c.usda", rig("").replace("metersPerUnit = 1", "metersPerUnit = 0"), "metersPerUnit"),
        ("c.yaml", "position: [0, 0, 2]\ntraget: [1, 1, 1]", 'c.yaml:2: traget: .*"target"'),
        ("c.yaml", "position: [0, 0]\ntarget: [1, 1, 1]", "c.yaml:1: position: should be three numbers"),
        ("c.yaml", "position: [0, 0, 2]\ntarget: [0, 0, 2]", "c.yaml:2: target: .* apart"),
        ("c.yaml", "position: [0, 0, 2]\ntarget: [1, 1, 1]\nlens: 0", "c.yaml:3: lens: "),
        ("c.yaml", "[1, 2, 3]", "c.yaml:1: should be keys with values"),
        ("c.yaml", "name: a\nfile: gone.usd", "c.yaml:2: file: .*gone.usd: no such file"),
        (
            "c.yaml",
            "keys:\n- {frame: 9, position: [0, 0, 2], target: [1, 1, 1]}\n- {frame: 9}",
            "c.yaml:3: .*after frame 9",
        ),
        (
            "c.yaml",
            "keys:\n- {frame: 9, position: [0, 0, 2], target: [1, 1, 1]}\n- {lens: 9}",
            "c.yaml:3: .*frame: is missing",
        ),
        (
            "c.yaml",
            "keys:\n- {frame: 1, position: [0, 0, 2], target: [1, 0, 2]}\n- {frame: 9, position: [2, 0, 2]}",
            "c.yaml:1: .*meets the target in frame 5",
        ),
        ("c.abc", "", '"c.abc" is not a camera. Give a USD file'),
        ("1,2:3,4,5", None, "position: should be three numbers"),
        ("1,2,3:4,5,6:wide", None, "lens: "),
    ],
)
def test_a_bad_camera_is_named_and_an_earlier_export_is_kept(trace, tmp_path, name, text, message):
    if text is not None:
        written(tmp_path / name, text)
    with pytest.raises(CrowdforgeError, match=message):
        export(trace, written(tmp_path / "out.usda", "earlier"), camera=name)
    assert (tmp_path / "out.usda").read_text() == "earlier"


def test_an_export_never_replaces_its_camera(trace, tmp_path):
    before = write_crane(tmp_path / "cam.usda").read_text()
    for camera in ("cam.usda:main", written(tmp_path / "c.yaml", "file: cam.usda")):
        with pytest.raises(CrowdforgeError, match="is the camera's file"):
            export(trace, tmp_path / "cam.usda", camera=camera)
    assert (tmp_path / "cam.usda").read_text() == before


@pytest.mark.parametrize(("up", "units", "origin"), [("y", "cm", ORIGIN), ("z", "m", FAR)])
def test_a_usd_export_carries_the_camera_through_a_new_space_and_numbering(tmp_path, up, units, origin):
    trace, file = (
        skirmish(tmp_path / "t.h5", origin=tuple(origin)),
        write_crane(tmp_path / "c.usda", origin=origin),
    )
    flags = f"--frames 10-20 --start-frame 1001 --up {up} --units {units} --ids 7001 --camera c.usda"
    assert CliRunner().invoke(main, ["export", str(trace), "-o", "out.usd", *flags.split()]).exit_code == 0
    for frame in (10, 20):
        np.testing.assert_allclose(
            seen_at("out.usd", "/Crowd/Camera", 1000 + frame, POINTS + origin, SIZE),
            seen_at(file, "/rig/main", frame * 30 / 24, POINTS + origin, SIZE),
            atol=0.01,
        )


def test_a_maya_export_carries_the_camera(trace, tmp_path):
    file = write_crane(tmp_path / "c.usda", up="z", unit=1, origin=ORIGIN)
    export(trace, "out.ma", camera=file, ids=[7001])
    scene = MayaScene((tmp_path / "out.ma").read_text())
    [shape] = scene.of_kind("camera")
    assert [shape.values[name] for name in ("ff", "ncp", "fcp")] == [1, 50, 90_000]
    for frame in (1, 30, 49):
        world = np.column_stack([to_stage(POINTS + ORIGIN, "y", 0.01), np.ones(4)])
        local = world @ np.linalg.inv(scene.world_matrix(shape.parent, frame))
        lens, width, height, right, up = (
            scene.value(shape, n, frame) for n in ("fl", "hfa", "vfa", "hfo", "vfo")
        )
        film = (local[:, :2] / -local[:, 2:3] * lens / 25.4 - [right, up]) / [width, -height]
        expected = seen_at(file, "/rig/main", frame * 30 / 24, POINTS + ORIGIN, SIZE)
        np.testing.assert_allclose((film + 0.5) * SIZE - 0.5, expected, atol=0.01)


@pytest.mark.parametrize("up", ["y", "z"])
def test_an_orbiting_camera_does_not_spin_between_its_keys(trace, tmp_path, up):
    corners = [(10, 0), (0, 10), (-10, 0), (0, -10), (10, 0)]
    keys = [
        f"- {{frame: {1 + 12 * n}, position: [{x}, {y}, 5], target: [0, 0, 0]}}"
        for n, (x, y) in enumerate(corners)
    ]
    export(
        trace, "out.usd", camera=written(tmp_path / "c.yaml", "\n".join(["keys:", *keys])), ids=[7001], up=up
    )
    for time in np.arange(1.5, 49):
        assert np.abs(seen_at("out.usd", "/Crowd/Camera", time, [[0, 0, 0]], SIZE) - [640, 360]).max() < 6


def test_heroes_are_those_who_come_nearest_while_in_view(tmp_path):
    # The camera is at the origin and looks east. In order of id: far, behind it, absent, running up, near.
    start, end = [[30, 0], [-2, 0], [3, 0], [40, 1], [9, -1]], [[30, 0], [-2, 0], [3, 0], [5, 1], [9, -1]]
    trace = scripted_trace(tmp_path / "t.h5", np.linspace(start, end, 20), active=[1, 1, 0, 1, 1])

    def heroes(count, **options):
        with open_shot(trace, camera="0,0,1.5:10,0,1.5", heroes=count, **options) as shot:
            return (shot.ids[shot.heroes] - 7000).tolist()

    assert [heroes(count) for count in (1, 2, 3, 4)] == [[3], [3, 4], [0, 3, 4], [0, 1, 3, 4]]
    assert heroes(2, hero_ids=[7001]) == [1, 3]
    assert heroes(1, frames=(1, 5)) == [3]
    assert heroes(1, ids=[7000, 7001, 7004]) == [4]
    assert heroes(1, edits=written(tmp_path / "edits.yaml", "hide: [7003]")) == [3]


def test_by_default_whoever_ever_gets_large_in_frame_is_skinned_in_every_range(tmp_path):
    # Far, behind the camera, absent, running up, near, and at 29 m just a tenth of the picture's height.
    start = np.array([[40, 0], [-2, 0], [3, 0], [60, 1], [9, -1], [29, 3]])
    end = np.where(np.arange(6)[:, None] == 3, [5, 1], start)
    trace = scripted_trace(tmp_path / "t.h5", np.linspace(start, end, 20), active=[1, 1, 0, 1, 1, 1])

    def heroes(lens=35, **options):
        with open_shot(trace, camera=f"0,0,1.5:10,0,1.5:{lens}", **options) as shot:
            return [(shot.ids[who] - 7000).tolist() for who in (shot.heroes, shot.editable)]

    assert heroes() == heroes(frames=(1, 2)) == [[3, 4, 5], []]
    assert heroes(lens=30) == [[3, 4], []]
    assert heroes(hero_ids=[7001]) == [[1, 3, 4, 5], [1]]
    assert heroes(heroes=0) == [[], []]
    assert heroes(heroes="all", hero_ids=[7002]) == [[0, 1, 2, 3, 4, 5], [2]]
    skinned = {
        name: export(trace, tmp_path / name, camera="0,0,1.5:10,0,1.5").heroes for name in ("a.usd", "a.ma")
    }
    assert skinned == {"a.usd": 3, "a.ma": 0}
