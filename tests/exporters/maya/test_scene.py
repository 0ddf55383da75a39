import re
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from maya_reader import BrokenScene, MayaScene
from scipy.spatial import KDTree
from scripted import played_by, scripted_trace

from crowdforge.characters.mannequin import mannequin
from crowdforge.characters.material import Material, Texture
from crowdforge.characters.skeleton import Pose
from crowdforge.commands import main
from crowdforge.errors import CrowdforgeError
from crowdforge.exporters import export, maya
from crowdforge.exporters.opening import open_shot

ORIGIN = np.array([10, 20, 0])
SURVEY = np.array([395146.25, 5268193.5, 0])


def in_maya(world):
    x, y, z = np.moveaxis(world, -1, 0)
    return 100 * np.stack([x, z, -y], -1)


def read(path):
    return MayaScene(path.read_text(encoding="utf-8"))


def exported(trace, folder, **options):
    export(trace, folder / "shot.ma", **options)
    return read(folder / "shot.ma")


def halves(values):
    """At whole and half frames."""
    return np.stack(
        [(values[step // 2] + values[(step + 1) // 2]) / 2 for step in range(2 * len(values) - 1)]
    )


@pytest.fixture(scope="module")
def text(trace):
    export(trace, trace.with_suffix(".ma"), heroes=1)
    return trace.with_suffix(".ma").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def scene(text):
    return MayaScene(text)


@pytest.mark.parametrize(("origin", "up"), [(ORIGIN, None), (SURVEY, None), (ORIGIN, "z")])
def test_paths_give_back_the_trace_within_a_millimetre(tmp_path, cast, origin, up):
    scene = exported(scripted_trace(tmp_path / "t.h5", origin=origin, **cast), tmp_path, up=up)
    convert = (lambda world: 100 * world) if up else in_maya
    places, heading = convert(halves(cast["position"]) + origin), halves(cast["heading"])
    fronts = convert(np.stack([np.cos(heading), np.sin(heading), 0 * heading], -1)) / 100
    for agent, height in enumerate(cast["height"]):
        node = scene[f"agent_{7000 + agent}"]
        matrices = np.array([scene.world_matrix(node, frame) for frame in np.arange(1, 97.5, 0.5)])
        assert np.linalg.norm(matrices[:, 3, :3] - places[:, agent], axis=1).max() < 0.1
        assert abs(matrices[:, 0, :3] * 1.8 / height - fronts[:, agent]).max() < np.radians(0.1)
        assert [scene.visible(node, frame) for frame in range(1, 98)] == list(cast["active"][:, agent])


def test_a_left_turn_is_not_mirrored_and_three_turns_never_flip(scene):
    assert scene.value(scene["agent_7000"], "t", 97) == pytest.approx([1300, 22.5, -2225])
    yaw = scene.value(scene["agent_7001"], "ry", np.arange(1, 98))
    assert np.diff(yaw) == pytest.approx(3 * 360 / 96, abs=0.02)


@pytest.mark.parametrize("kind", ["positionMarker", "orientationMarker"])
@pytest.mark.parametrize(
    ("options", "whole", "brief"),
    [
        ([], [1, 31, 61, 91, 97], [21, 31, 61, 70]),
        (["--marker-step", "48"], [1, 49, 97], [21, 49, 70]),
        (["--marker-step", "0"], [], []),
    ],
)
def test_markers_stand_at_the_chosen_frames_while_an_agent_is_present(
    trace, tmp_path, kind, options, whole, brief
):
    result = CliRunner().invoke(main, ["export", str(trace), "-o", str(tmp_path / "shot.ma"), *options])
    assert result.exit_code == 0, result.output
    markers = read(tmp_path / "shot.ma").of_kind(kind)
    stop_and_start = [49, 61] if whole and kind == "positionMarker" else []
    for agent, frames in (("agent_7000", sorted({*whole, *stop_and_start})), ("agent_7003", brief)):
        assert [marker.values["t"] for marker in markers if marker.name.startswith(agent)] == frames


def test_timing_has_keys_only_at_markers_stops_and_starts(scene):
    keys = scene["agent_7000_motionPath"].source("u").array("ktv")
    assert list(keys[:, 0]) == [1, 31, 49, 61, 91, 97]


def test_each_agent_knows_its_motion_path(scene):
    for agent in range(7000, 7004):
        assert scene[f"agent_{agent}"].inputs["sml"] == (scene[f"agent_{agent}_motionPath"], "msg")


@pytest.mark.parametrize("fps", [90, 120000 / 1001, 250])
def test_the_high_rates_that_maya_plays_are_written(tmp_path, fps):
    assert exported(scripted_trace(tmp_path / "t.h5", np.ones((2, 1, 2)), fps=fps), tmp_path).fps == fps


def test_clip_weights_and_phase_are_keyed(trace, scene):
    with open_shot(trace) as shot:
        (block,), names = shot.blocks(), shot.cast.clip_names
    for agent in range(4):
        node, frames = scene[f"agent_{7000 + agent}"], np.arange(1, 98)
        weights = np.column_stack([scene.value(node, f"weight_{name}", frames) for name in names])
        assert weights == pytest.approx(block.cues.weights[:, agent], abs=1e-4)
        assert scene.value(node, "phase", frames) == pytest.approx(block.cues.phase[:, agent], abs=1e-4)


def skin_error(scene, shot, frames):
    """The furthest that any vertex lies from where the character's own skinning puts it, in centimetres."""
    (hero,), worst = shot.baked_heroes(), 0
    mesh = shot.character_of(hero.agent).merged()
    shapes = [shape for shape in scene.of_kind("mesh") if "i" in shape.inputs]
    for frame in frames:
        row = shot.frames.index(frame)
        turn = Pose(
            shot.space.offset + hero.position[row], shot.space.orientations(hero.heading[row])
        ).matrices()
        local = shot.character_of(hero.agent).skin(mesh, hero.pose.take(row)) * shot.scale[hero.agent]
        wanted = local @ turn[:3, :3].T + turn[:3, 3]
        found = np.vstack([scene.world_points(shape, frame) for shape in shapes])
        worst = max(worst, KDTree(found).query(wanted)[0].max(), KDTree(wanted).query(found)[0].max())
    return worst


@pytest.mark.parametrize(("origin", "up"), [(SURVEY, "y"), (ORIGIN, "z")])
def test_a_heros_skin_follows_its_baked_pose(tmp_path, cast, origin, up):
    trace = scripted_trace(tmp_path / "t.h5", origin=origin, **cast)
    with open_shot(trace, hero_ids=[7001], up=up, units="cm") as shot:
        maya.write(shot, tmp_path / "shot.ma")
        scene = read(tmp_path / "shot.ma")
        assert skin_error(scene, shot, range(1, 98, 12)) < 0.1
    for curve in scene.of_kind("animCurveTA"):
        assert abs(np.diff(scene.value(curve, "o", np.arange(1, 98)))).max() < 60


@pytest.mark.usefixtures("one_figure")
def test_a_standing_hero_has_its_height_and_an_absent_one_is_hidden(trace, tmp_path):
    scene = exported(trace, tmp_path, ids=[7002, 7003], heroes=2)
    skins = [shape for shape in scene.of_kind("mesh") if "i" in shape.inputs]
    heights = np.vstack([scene.world_points(s, 50) for s in skins if s.name.startswith("agent_7002")])[:, 1]
    assert (heights.min(), heights.max()) == pytest.approx((0, 170), abs=2)
    assert {s.name[:10] for s in skins if scene.visible(s, 80)} == {"agent_7002"}


def test_a_characters_uvs_and_texture_survive(trace, tmp_path):
    with open_shot(trace, heroes=1, up="y", units="cm") as shot:
        mesh = mannequin().character.merged()
        mesh = replace(mesh, uvs=mesh.vertices[:, [0, 2]] / 2, face_material=0 * mesh.face_material)
        cloth = Material(
            'mon "étoffe"', texture=Texture(b"image", ".png"), wrap=("clamp", "mirror"), double_sided=True
        )
        character = replace(mannequin().character, meshes=(mesh,), materials=(cloth,))
        maya.write(played_by(shot, replace(mannequin(), character=character)), tmp_path / "a b.ma")
    scene = read(tmp_path / "a b.ma")
    (cluster,) = scene.of_kind("skinCluster")
    original = cluster.source("ip[0].ig")
    uvs = original.array("uvst[0].uvsp")[original.array("fc")[:, 3:]]
    assert uvs == pytest.approx(original.array("vt")[scene.faces(original)][..., :2] / 200, abs=1e-4)
    shape = scene[original.name.removesuffix("Orig")]
    image = scene.members[shape.name].source("ss").source("c")
    assert (tmp_path / image.values["ftn"]).read_bytes() == b"image"
    assert [scene.value(image, name, 1) for name in ("wu", "wv", "mu", "mv")] == [False, True, False, True]
    assert shape.values["ds"]


def test_the_set_lies_in_place_facing_up_and_props_are_keyed(scene):
    floor = scene["set_floorShape"]
    a, b, c = scene.world_points(floor, 1)[scene.faces(floor).T]
    assert (np.cross(b - a, c - a)[:, 1] > 0).all()
    assert np.vstack([a, b, c]).min(0) == pytest.approx([600, 0, -2425])
    car = scene["prop_car"]
    assert np.ptp(scene.world_points(scene["prop_carShape"], 1), axis=0) == pytest.approx([400, 150, 200])
    assert scene.world_matrix(car, 49)[3, :3] == pytest.approx([1400, 0, -2600])
    assert scene.value(car, "ry", 49) == pytest.approx(np.degrees(0.2), abs=0.01)
    assert (scene.visible(car, 72), scene.visible(car, 73)) == (True, False)


def test_moving_the_root_moves_agents_and_skins_once(text):
    root = 'createNode transform -n "Crowd";\n'
    moved, still = (
        MayaScene(text.replace(root, root + 'setAttr ".t" -type "double3" 5 0 0;\n')),
        MayaScene(text),
    )
    skin = next(shape.name for shape in still.of_kind("mesh") if "i" in shape.inputs)
    shift = moved.world_points(moved[skin], 9) - still.world_points(still[skin], 9)
    assert shift - [5, 0, 0] == pytest.approx(0, abs=0.01)


def test_chosen_agents_and_frames_are_renumbered_at_a_fractional_rate(tmp_path, cast):
    trace = scripted_trace(tmp_path / "t.h5", fps=24000 / 1001, **cast)
    scene = exported(trace, tmp_path, ids=[7001], frames=(11, 20), start_frame=1001)
    assert [path.name for path in scene.of_kind("motionPath")] == ["agent_7001_motionPath"]
    assert scene.fps == 24000 / 1001
    assert "-min 1011 -max 1020" in scene["sceneConfigurationScriptNode"].values["b"]
    assert scene.value(scene["agent_7001"], "t", 1011) == pytest.approx(
        in_maya(cast["position"][10, 1]), abs=0.1
    )


def test_a_single_frame_is_a_whole_scene(trace, tmp_path):
    scene = exported(trace, tmp_path, frames=(49, 49), heroes=1)
    assert scene.value(scene["agent_7000"], "t", 49) == pytest.approx([1300, 0, -2000])


def test_the_size_of_a_batch_changes_nothing(trace, text, tmp_path, monkeypatch):
    monkeypatch.setattr("crowdforge.motion.performance.BATCH_AGENT_FRAMES", 3 * 97)
    export(trace, tmp_path / "shot.ma", heroes=1)
    assert (tmp_path / "shot.ma").read_text(encoding="utf-8") == text


def test_names_stay_text(tmp_path):
    names = ('=a "b"; c\\', "café\n", "cafe_", "人", "群")
    trace = scripted_trace(tmp_path / "t.h5", np.ones((2, 5, 2)), group=range(5), groups=names)
    scene = exported(trace, tmp_path)
    assert tuple(scene[f"agent_{7000 + i}"].parent.values["crowdName"] for i in range(5)) == names


@pytest.mark.parametrize(
    ("fps", "options", "message"),
    [(7.5, {}, "--fps 8"), (24, {"units": "m"}, "in centimetres"), (24, {"marker_step": -1}, "0 for none")],
)
def test_what_maya_cannot_hold_is_refused_and_the_earlier_file_kept(tmp_path, fps, options, message):
    (tmp_path / "shot.ma").write_text("earlier")
    with pytest.raises(CrowdforgeError, match=message):
        export(
            scripted_trace(tmp_path / "t.h5", np.ones((2, 1, 2)), fps=fps), tmp_path / "shot.ma", **options
        )
    assert (tmp_path / "shot.ma").read_text() == "earlier"


def test_the_script_is_put_beside_the_scene_but_an_edited_one_is_kept(trace, tmp_path):
    export(trace, tmp_path / "shot.ma")
    assert "def attach_rig" in (tmp_path / "crowdforge_maya.py").read_text()
    (tmp_path / "crowdforge_maya.py").write_text("mine")
    export(trace, tmp_path / "shot.ma")
    assert (tmp_path / "crowdforge_maya.py").read_text() == "mine"


@pytest.mark.parametrize(
    ("pattern", "damage", "complaint"),
    [
        ("createNode motionPath", "createNode motionPth", "unknown node type"),
        (r'"agent_7001_motionPath\.gp"', '"agent_9_motionPath.gp"', "no node named"),
        (r'connectAttr "agent_7001_pathShape\.ws".*\n', "", "nothing drives"),
        (r'\.ac" "agent_7001\.t"', '.ac" "agent_7000.t"', "two sources"),
        ("createNode animCurveTL", "createNode animCurveTA", "does not fit"),
        (r'"\.uwo"', '".uwx"', "no attribute"),
        (r"(1 \d+ 0 no 3\s+)\d+", r"\g<1>3", "wrong knot count"),
        (r'-s \d+ "\.ktv"', '-s 1 ".ktv"', "wrong size"),
        (r'(ktv\[0:\d+\]") 1 ', r"\1 999 ", "out of order"),
        (r'(ktv\[0:\d+\]") 1 ', r"\1 nan ", "not a number"),
        (r'"\.t" 31;', '".t" 30.5;', "marker out of place"),
        (r'"\.fm" no', '".fm" yes', "fraction mode"),
        (r"f 3 (\S+) (\S+) ", r"f 3 \2 \1 ", "no loop"),
        (r'(wl\[0\]\.w\[\d+\]") \S+;', r"\1 7;", "sum to 1"),
        (r'connectAttr \S+\.liw" .*\n', "", "no lock"),
        (r'connectAttr \S+bindPose\.msg" .*\n', "", "nothing drives"),
        (r'("xform" 1 1 1 0 0 0 0) 0', r"\1 9", "does not add up"),
        (r'connectAttr .*\.pmt\[1\]";\n', "", "a key has no marker"),
        ('-n "Props"', '-n "Set"', "two nodes"),
        ('-n "Props"', '-n "my props"', "illegal name"),
        ('"walkers"', '"walk"ers"', "stray"),
        (r'"\.wgt" no;', '".wgt" no', "yes or no"),
        (r"(?s)connectAttr.*", "", "cut short"),
    ],
)
def test_the_reader_rejects_a_broken_file(text, pattern, damage, complaint):
    with pytest.raises(BrokenScene, match=complaint):
        MayaScene(re.sub(pattern, damage, text, count=1))


@pytest.mark.parametrize(("heroes", "skinned"), [(None, 0), ("all", 4)])
def test_a_camera_skins_nobody_unasked_and_many_heroes_get_a_warning(
    trace, tmp_path, monkeypatch, caplog, heroes, skinned
):
    monkeypatch.setattr(maya, "MANY_HEROES", 3)
    scene = exported(trace, tmp_path, camera="10,14,1:10,20,1:35", heroes=heroes, frames=(30, 31))
    assert sum(name.endswith("_bindPose") for name in scene.nodes) == skinned
    assert scene["shot_camera"]
    assert ("4 heroes make a very large scene" in caplog.text) == bool(skinned)
