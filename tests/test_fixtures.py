"""What every later release owes to the files of earlier ones. Mend the reader, never the fixture."""

import json
import re

import h5py
import numpy as np
import pytest
from released import FIXTURES, copy_project, edit
from shots import Shot
from stages import instance_matrices, open_stage, to_world

import crowdforge
from crowdforge import CrowdforgeError
from crowdforge.brain.file import load_brain
from crowdforge.exporters.opening import open_picture_shot
from crowdforge.trace import open_trace

SECOND_RELEASE = FIXTURES[0].with_name("release-0.2")
KEPT_WITH_A_SHOT = {"clips": "cast", "edits": "edits", "camera": "camera"}
every_version = pytest.mark.parametrize("fixture", FIXTURES, ids=lambda folder: folder.name)


@every_version
def test_a_released_brain_opens_whole(fixture):
    path = fixture / "brains" / "steady.json"
    stored, read = json.loads(path.read_bytes()), load_brain(path)
    assert stored.items() <= read.model_dump(mode="json").items()
    assert read.sha256.encode() in (fixture / "trace.h5").read_bytes()


@every_version
def test_a_released_scene_and_brain_still_make_the_same_people_arrive(tmp_path, fixture):
    scene = copy_project(tmp_path, fixture)
    checked, made = crowdforge.check(scene), crowdforge.simulate(scene, "new.h5")
    assert checked.notes == made.notes == []
    old, new = Shot(fixture / "trace.h5"), Shot(made.trace)
    for name in ("id", "group", "radius", "height", "prop_names"):
        np.testing.assert_array_equal(getattr(new, name), getattr(old, name))
    assert (new.attrs["start_frame"], new.position.shape) == (1000, old.position.shape)
    np.testing.assert_allclose(new.props, old.props, atol=1e-3)
    np.testing.assert_allclose(new.position[0], old.position[0], atol=0.3)
    assert new.arrived.all()


@every_version
def test_a_released_trace_opens_whole(fixture):
    plain = Shot(fixture / "trace.h5")
    with open_trace(fixture / "trace.h5") as trace:
        header, frames, events, props = trace.header, trace.frames(), trace.events(), trace.prop_frames()
    assert (header.fps, header.start_frame, header.handles, header.seed) == (4, 1000, 1, 7)
    assert (header.groups, list(header.areas)) == (("commuters", "écoliers"), ["west", "east", "ramp"])
    assert json.loads(header.scene)["set"]["file"] == "floor.wkt"
    assert len(header.set.floor.faces) and len(header.set.scenery.faces)
    np.testing.assert_array_equal(frames.position + np.array(header.origin), plain.position)
    np.testing.assert_array_equal(props.position + np.array(header.origin), plain.props)
    assert sorted(events.agent[events.kind == "arrive"]) == list(range(8))


@every_version
def test_a_released_trace_is_reported_and_exported(tmp_path, fixture):
    trace, plain = fixture / "trace.h5", Shot(fixture / "trace.h5")
    assert crowdforge.report(trace)["overall"]["arrived"] == 1
    for name in ("shot.csv", "shot.ma", "shot.usd"):
        assert crowdforge.export(trace, name, frames=(1020, 1021)) == (8, 0, range(1020, 1022))
    assert len((tmp_path / "shot.csv").read_bytes().splitlines()) == 1 + plain.active[20:22].sum()
    assert (tmp_path / "shot.ma").read_bytes().endswith(b"// End of scene\n")
    stage = open_stage(tmp_path / "shot.usd")
    places = to_world(stage, instance_matrices(stage, 1020)[:, 3, :3])
    np.testing.assert_allclose(places[:, :2], plain.position[20, :, :2], atol=1e-3)


def test_a_shot_of_the_second_release_keeps_its_spots_parties_and_cues(tmp_path):
    scene = copy_project(tmp_path, SECOND_RELEASE)
    made = crowdforge.simulate(scene, "new.h5")
    assert made.notes == []
    for shot in (Shot(tmp_path / "trace.h5"), Shot(made.trace)):
        assert (shot.state[:, shot.group == "readers"] == "sitting").all()
        assert (shot.state[:, shot.group == "family"] == "talking").any(axis=0).all()
        assert (shot.state[:, shot.group == "buyers"] == "served").any()
        assert shot.count("do:clap").sum() == 2
        assert shot.arrived[shot.group == "porter"].all()
    with open_trace(tmp_path / "trace.h5") as trace:
        assert len(trace.header.spots.heading) == 8
        assert len(set(trace.header.agents.party)) == 7


def test_the_cast_edits_and_camera_of_the_second_release_still_apply():
    files = {key: SECOND_RELEASE / f"{name}.yaml" for key, name in KEPT_WITH_A_SHOT.items()}
    plain = Shot(SECOND_RELEASE / "trace.h5")
    with open_picture_shot(SECOND_RELEASE / "trace.h5", **files) as shot:
        frames, (porter,) = shot.trace.frames(), np.flatnonzero(plain.group == "porter")
        assert shot.cast.role_of(porter).name == "robot"
        assert (frames.active.any(axis=0) == (plain.group != "buyers")).all()
        moved = frames.position[0, porter] + shot.header.origin - plain.position[0, porter]
        assert moved == pytest.approx([0, 0.25, 0], abs=1e-4)
    assert crowdforge.export(SECOND_RELEASE / "trace.h5", "shot.usd", frames=(1081, 1081), **files)
    stage = open_stage("shot.usd")
    (camera,) = (prim for prim in stage.Traverse() if prim.GetTypeName() == "Camera")
    film, lens = (camera.GetAttribute(name).Get(1081) for name in ("horizontalAperture", "focalLength"))
    assert lens / film == pytest.approx(28 / 36)


def test_a_newer_version_of_each_is_refused_by_name(tmp_path):
    scene = copy_project(tmp_path, FIXTURES[0])
    edit(tmp_path / "brains" / "steady.json", '"version": 1', '"version": 99, "lobes": 2')
    with pytest.raises(CrowdforgeError, match=r"steady\.json:1: brain format version 99 is newer"):
        crowdforge.check(scene)
    edit(scene, "version: 1", "version: 99\nweather: rain")
    with pytest.raises(CrowdforgeError, match=re.escape("scene.yaml:1: version: 99 is newer")):
        crowdforge.check(scene)
    with h5py.File(tmp_path / "trace.h5", "r+") as file:
        file.attrs["version"] = 99
        del file["frames"]
    with pytest.raises(CrowdforgeError, match=r"trace\.h5: trace format version 99 is newer"):
        crowdforge.report(tmp_path / "trace.h5")
