"""Agents whom Geometry Nodes skin, in a .blend and through the add-on."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import rigs
from blenders import needs_blender
from scripted import scripted_trace
from three_people import FRAMES, IDS, posed_vertices, three_people

from crowdforge.exporters import export
from crowdforge.exporters.blender.process import find_blender
from crowdforge.exporters.opening import open_shot

pytestmark = needs_blender

TIMES = [1, 5.25, 5.75, 6, 9.5, 12, 12.25, 12.75, 20]
CASES = ["blend", "add-on", "relay"]


def relay(path):
    """Three who are on stage one after another, far apart."""
    position = np.zeros((FRAMES, 3, 2)) + np.arange(FRAMES)[:, None, None] * [0.05, 0] + [[0], [9], [18]]
    frame = np.arange(1, FRAMES + 1)
    return scripted_trace(path, position, active=np.column_stack([frame < 4, abs(frame - 9) < 4, frame > 14]))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("skinning")


@pytest.fixture(scope="module")
def posed(folder):
    """It also makes the exports."""
    trace, passing = three_people(folder / "t.h5", origin=(10, 20, 1)), relay(folder / "relay.h5")
    (armed := folder / "armed.yaml").write_text("groups: {people: {right_hand: spear}}")
    rigs.write_gltf(folder / "extra.glb", {"walk": rigs.performed("walk")})
    own = rigs.write_list(folder, {"walk": "extra.glb"})
    export(trace, folder / "made/shot.blend", heroes="all", hero_ids=[7001], clips=armed)
    shutil.move(folder / "made", folder / "moved")
    export(trace, folder / "shot.usd", heroes="all", up="y", units="cm")
    export(passing, folder / "relay.usda", heroes="all", clips=own)
    return {
        "blend": posed_vertices(trace, clips=armed),
        "add-on": posed_vertices(trace),
        "relay": posed_vertices(passing, clips=own),
    }


@pytest.fixture(scope="module")
def seen(folder, posed):
    files = [str(folder / name) for name in ("moved/shot.blend", "shot.usd", "relay.usda")]
    plain = (folder / "shot.usd").read_bytes()
    scenes = find_blender().run(Path(__file__).with_name("probe_skinning.py"), files=files, times=TIMES)
    assert (folder / "shot.usd").read_bytes() == plain
    return dict(zip(CASES, scenes, strict=True))


def sightings(scene):
    for time, moment in zip(TIMES, scene["times"], strict=True):
        for agent, figure in moment.items():
            yield time, int(agent), figure


@pytest.mark.parametrize("case", CASES)
def test_every_vertex_is_within_a_millimetre_of_the_pose_stage(seen, posed, case):
    errors = [
        np.linalg.norm(figure["vertices"] - posed[case][agent][time], axis=1).max()
        for time, agent, figure in sightings(seen[case])
        if time % 1 == 0
    ]
    assert len(errors) >= 4
    assert max(errors) < 1e-3


@pytest.mark.parametrize("case", CASES)
def test_agents_come_and_go_between_frames_and_never_drift_toward_another(seen, posed, case):
    for time, moment in zip(TIMES, seen[case]["times"], strict=True):
        frame = int(time + 0.5)
        assert sorted(map(int, moment)) == [agent for agent in IDS if frame in posed[case][agent]]
        for agent, figure in moment.items():
            moved = np.mean(figure["vertices"] - posed[case][int(agent)][frame], axis=0)
            assert np.linalg.norm(moved) < 0.001 + 0.3 * abs(time - frame)


def test_limbs_move_between_frames(seen, posed):
    runner = posed["add-on"][7000]
    between = np.array(seen["add-on"]["times"][TIMES.index(9.5)]["7000"]["vertices"])
    assert np.linalg.norm(between - (runner[9] + runner[10]) / 2, axis=1).max() < 0.03
    assert np.linalg.norm(between - runner[9], axis=1).max() > 0.1


def test_every_part_has_its_agents_colours_and_normals_that_turn_with_it(seen, folder):
    with open_shot(folder / "t.h5") as shot:
        skins = dict(zip(IDS, shot.colours["skin"], strict=True))
    for case in ("blend", "add-on"):
        for _, agent, figure in sightings(seen[case]):
            assert np.abs(figure["skins"] - skins[agent]).max() < 1e-6
            assert figure["normals"] > 0.6


def test_only_a_named_hero_is_an_armature(seen):
    assert [seen[case]["armatures"] for case in CASES] == [["agent_7001_skeleton"], [], []]


def test_a_newcomer_takes_over_the_joints_of_one_who_has_left(seen):
    assert seen["relay"]["joints"] == 1 + len(rigs.SKELETON.names)


def test_a_blend_needs_only_its_usd_and_the_addon_keeps_joints_beside_a_plain_one(seen, folder):
    assert seen["blend"]["streams"] == ["shot.blend.usd"]
    (joints,) = folder.glob("shot.joints-*.usd")
    assert seen["add-on"]["streams"] == [joints.name, "shot.usd"]
    assert not list(folder.glob(".*"))
