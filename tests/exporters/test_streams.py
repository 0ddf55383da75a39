"""Every export of a stream grows with its length, and shows each agent as if it had a place of its own."""

import csv
from pathlib import Path

import numpy as np
import pytest
from blenders import needs_blender
from maya_reader import MayaScene
from PIL import Image
from pxr import UsdGeom
from scripted import stream
from stages import frames_of, heroes_of, open_stage, problems, value, world_matrix

from crowdforge.exporters import export
from crowdforge.exporters.blender.process import find_blender
from crowdforge.exporters.usd import slots
from crowdforge.motion import cueing
from crowdforge.trace import open_trace

COUNT = 50
CAST = "groups: {people: {characters: {pedestrian: 4, vehicle: 1}, right_hand: [spear, sword, none]}}"


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    return stream(tmp_path_factory.mktemp("stream") / "stream.h5", COUNT, start_frame=1001)


@pytest.fixture(scope="module")
def frames(trace):
    with open_trace(trace) as opened:
        return opened.frames()


@pytest.fixture(scope="module")
def layers(trace):
    """The stream with shared slots, and with one for each agent."""
    (cast := trace.with_name("cast.yaml")).write_text(CAST)
    options = {"clips": cast, "hero_ids": list(range(7001, 7000 + COUNT, 5))}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cueing, "BLOCK_AGENT_FRAMES", 31 * COUNT)
        export(trace, shared := trace.with_name("shared.usd"), **options)
        patch.setattr(slots, "is_stream", lambda *_: False)
        export(trace, apart := trace.with_name("apart.usd"), **options)
    return shared, apart


def by_id(stage, name, time, shown=None):
    """All that a prim says of each point that is visible, or else of those in `shown`."""
    prim = stage.GetPrimAtPath(f"/Crowd/{name}")
    ids = value(stage, f"/Crowd/{name}.ids", time).tolist()
    assert len(set(ids)) == len(ids)
    if shown is None:
        shown = set(ids) - set(value(stage, f"/Crowd/{name}.invisibleIds", time).tolist())
    arrays = {
        each.GetName(): np.array(each.Get(time))
        for each in prim.GetAuthoredAttributes()
        if not each.GetName().startswith(("extent", "invisibleIds", "crowdforge:", "primvars:slot"))
    }
    if "protoIndices" in arrays:
        meshes = UsdGeom.PointInstancer(prim).GetPrototypesRel().GetTargets()
        arrays["protoIndices"] = np.array([meshes[index].name for index in arrays["protoIndices"]])
    if name == "Held":  # either sign is the same turn
        turns = arrays["orientations"]
        arrays["orientations"] = turns[:, :, None] * turns[:, None]
    return {each: {key: array[ids.index(each)] for key, array in arrays.items()} for each in shown}


def assert_alike(points, others):
    """USD's blend of two equal numbers can be a rounding error away from them."""
    assert points.keys() == others.keys()
    for each, point in points.items():
        assert point.keys() == others[each].keys()
        for key, values in point.items():
            other = others[each][key]
            assert np.abs(values - other).max() < 1e-6 if values.dtype.kind == "f" else values == other, key


def test_sharing_slots_changes_nothing_that_is_seen_at_any_moment_of_a_shutter(layers, frames):
    shared, apart = map(open_stage, layers)
    assert len(value(shared, "/Crowd/Agents.ids", 1001)) < len(value(apart, "/Crowd/Agents.ids")) / 2
    for index, active in enumerate(frames.active):
        for time in np.array([-0.5, 0, 0.45]) + 1001 + index:
            present = set(7000 + np.flatnonzero(active))
            agents = by_id(shared, "Agents", time)
            assert agents.keys() == {each for each in present if each % 5 != 1}
            assert_alike(agents, by_id(apart, "Agents", time))
            assert_alike(by_id(shared, "Held", time), by_id(apart, "Held", time))
            assert_alike(by_id(shared, "Cues", time, present), by_id(apart, "Cues", time, present))
        for each, point in by_id(shared, "Cues", 1001 + index, present).items():
            assert (point["points"] == frames.position[index, each - 7000]).all()


def test_a_streams_layer_is_valid_and_has_each_path_and_each_hero_where_it_goes(layers, frames):
    stage = open_stage(layers[0])
    assert problems(stage) == []
    ids, counts = (value(stage, f"/Crowd/Paths.{name}") for name in ("primvars:id", "curveVertexCounts"))
    assert sorted(ids) == list(range(7000, 7000 + COUNT))
    curves = np.split(value(stage, "/Crowd/Paths.points"), counts.cumsum()[:-1])
    for agent, curve in zip(ids - 7000, curves, strict=True):
        assert curve.tolist() == frames.position[frames.active[:, agent], agent].tolist()
    for agent, hero in zip(range(1, COUNT, 5), heroes_of(stage), strict=True):
        for index, frame in enumerate(frames_of(stage)):
            matrix, present = world_matrix(hero, frame), frames.active[index, agent]
            assert (UsdGeom.Imageable(hero).ComputeVisibility(frame) == "inherited") == present
            assert matrix[:3, :3].any() == present
            assert matrix[3, :3] == pytest.approx(frames.position[index, agent])


@pytest.mark.parametrize("span", [(1060, 1130), (1100, 1100)])
def test_a_range_of_a_stream_holds_what_the_whole_does(trace, layers, span):
    options = {"clips": trace.with_name("cast.yaml"), "hero_ids": list(range(7001, 7000 + COUNT, 5))}
    export(trace, "part.usd", frames=span, **options)
    part, whole = open_stage(Path("part.usd").absolute()), open_stage(layers[0])
    assert problems(part) == []
    joints = "/Crowd/Heroes/agent_7021/Skeleton/Animation.rotations"
    assert (value(part, joints, 1100) == value(whole, joints, 1100)).all()
    for frame in span:
        for name in ("Agents", "Held"):
            assert_alike(by_id(part, name, frame), by_id(whole, name, frame))


def test_maya_and_csv_have_everyone_while_they_are_there(trace, frames):
    export(trace, "stream.csv")
    with Path("stream.csv").open() as file:
        rows = [(int(row["frame"]), int(row["id"]), float(row["x"])) for row in csv.DictReader(file)]
    index, agent = np.nonzero(frames.active)
    expected = np.column_stack([index + 1001, agent + 7000, frames.position[index, agent, 0]])
    assert np.array(rows) == pytest.approx(expected, abs=1e-4)

    export(trace, "stream.ma", hero_ids=[7030])
    scene, numbers = (
        MayaScene(Path("stream.ma").read_text(encoding="utf-8")),
        np.arange(len(frames.active)) + 1001,
    )
    for agent in (0, 30, COUNT - 1):
        node = scene[f"agent_{7000 + agent}"]
        assert [scene.visible(node, number) for number in numbers] == frames.active[:, agent].tolist()
        places = [scene.world_matrix(node, number)[3, 0] for number in numbers]
        assert places == pytest.approx(100 * frames.position[:, agent, 0], abs=0.01)


@pytest.mark.parametrize(("suffix", "heroes"), [(".usd", 0), (".usd", 0.1), (".ma", 0.02), (".csv", 0)])
@pytest.mark.usefixtures("one_figure")
def test_an_export_grows_with_the_streams_length(tmp_path, suffix, heroes):
    """What all lengths have, such as the poses, cancels out. Growth with the square would give 4."""
    sizes = []
    for count in (100, 200, 400):
        export(stream(tmp_path / "t.h5", count), f"{count}{suffix}", heroes=round(heroes * count))
        sizes.append(Path(f"{count}{suffix}").stat().st_size)
    assert sizes[2] - sizes[1] < 2.3 * (sizes[1] - sizes[0])


@needs_blender
def test_blender_blurs_and_colours_a_stream_as_if_each_had_its_own_slot(layers):
    """Slots change hands between frames 1096 and 1097."""
    probe = Path(__file__).parent / "blender/probe_blur.py"
    pictures = find_blender().run(probe, files=list(map(str, layers)), frames=[1096, 1097, 1101])
    shared, apart = np.array([np.array(Image.open(path), int) for path, _ in pictures]).reshape(2, 3, -1)
    assert np.abs(shared - apart).max() <= 8
    assert np.abs(shared[0] - shared[2]).max() > 100
    shared, apart = np.split(np.vstack([rows for _, both in pictures for rows in both]), 2)
    assert shared == pytest.approx(apart, abs=1e-6)
