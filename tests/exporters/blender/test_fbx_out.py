"""The way out to FBX, as Blender reads it back."""

from pathlib import Path

import numpy as np
import pytest
import rigs
from blenders import needs_blender
from scripted import scripted_trace
from three_people import IDS, posed_vertices, three_people

from crowdforge.errors import CrowdforgeError
from crowdforge.exporters import export
from crowdforge.exporters.blender.process import find_blender
from crowdforge.exporters.opening import open_shot

SEEN = np.array([0, 4, 5, 11, 12, 19])  # indices of frames
FPS = {"default": 25, "own character": 24000 / 1001}


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    """For each: what Blender shows, the pose stage's vertices, and the frames' numbers."""
    folder = tmp_path_factory.mktemp("fbx")
    trace, other = (three_people(folder / f"{k}.h5", fps=fps, origin=(10, 20, 1)) for k, fps in FPS.items())
    rigs.write_gltf(folder / "extra.glb", {"walk": rigs.performed("walk")})
    own = {"clips": rigs.write_list(folder, {"walk": "extra.glb"}), "start_frame": 0}
    export(trace, folder / "a.fbx", start_frame=1001, camera="20,20,2:10,20,2:50")
    assert export(other, folder / "b.fbx", up="z", units="m", hero_ids=IDS[1:], **own).agents == 2
    numbers = [(SEEN + 1001).tolist(), SEEN.tolist()]
    files = [(str(folder / name), each) for name, each in zip(("a.fbx", "b.fbx"), numbers, strict=True)]
    seen = find_blender().run(Path(__file__).with_name("probe_fbx.py"), files=files)
    posed = posed_vertices(trace, start_frame=1001), posed_vertices(other, **own)
    return dict(zip(FPS, zip(seen, posed, numbers, strict=True), strict=True))


@needs_blender
@pytest.mark.parametrize(("case", "ids"), [("default", IDS), ("own character", IDS[1:])])
def test_an_fbx_comes_back_within_a_millimetre_of_the_pose_stage(cases, case, ids):
    seen, posed, numbers = cases[case]
    assert sorted(seen["colours"]) == [f"agent_{agent}_body" for agent in ids]
    assert seen["fps"] == pytest.approx(FPS[case], abs=1e-3)
    for number, moment in zip(numbers, seen["frames"], strict=True):
        for agent in ids:
            vertices = np.array(moment[f"agent_{agent}_body"])
            if number in posed[agent]:
                assert np.linalg.norm(vertices - posed[agent][number], axis=1).max() < 1e-3
            else:
                assert np.ptp(vertices, axis=0).max() < 1e-4


@needs_blender
def test_an_fbx_has_each_agents_colours_and_the_camera(cases, tmp_path):
    seen = cases["default"][0]
    with open_shot(three_people(tmp_path / "t.h5")) as shot:
        for agent, skin in zip(IDS, shot.colours["skin"], strict=True):
            assert np.abs(seen["colours"][f"agent_{agent}_body"] - skin).max(axis=1).min() < 1e-5
    assert seen["frames"][2]["camera"] == pytest.approx([20, 20, 2, -1, 0, 0, 50], abs=1e-3)


@pytest.mark.parametrize(
    ("shape", "options", "cause"),
    [
        ((2, 201), {}, "not 201 × 2. Choose fewer with --ids"),
        ((1001, 100), {}, "not 100 × 1,001"),
        ((2, 1), {"start_frame": -3}, "--start-frame 1001"),
        ((2, 1), {"heroes": 0}, "only heroes"),
    ],
)
def test_too_much_for_an_fbx_is_refused_before_blender_is_needed(tmp_path, shape, options, cause):
    trace = scripted_trace(tmp_path / "t.h5", np.zeros((*shape, 2)))
    (tmp_path / "a.fbx").write_text("approved")
    with pytest.raises(CrowdforgeError, match=cause):
        export(trace, tmp_path / "a.fbx", blender="none", **options)
    assert (tmp_path / "a.fbx").read_text() == "approved"
