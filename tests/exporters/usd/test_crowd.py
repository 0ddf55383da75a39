"""Where the agents are, in every space, and what else the layer holds."""

from dataclasses import replace

import numpy as np
import pytest
from pxr import Sdf, Usd, UsdGeom, Vt
from scripted import flat_set, scripted_trace
from stages import (
    frames_of,
    heroes_of,
    instance_matrices,
    instancer_of,
    moved,
    open_stage,
    posed_meshes,
    problems,
    to_world,
    value,
    world_matrix,
)
from walks import TIME, journey, pulse, trace_of

from crowdforge.exporters import export
from crowdforge.exporters.props import prop_mesh
from crowdforge.exporters.usd import layer, paths
from crowdforge.motion import cueing
from crowdforge.trace import Mesh, PropFrames, Props

L_SHAPE = journey(1.2, turn=np.pi / 2 * pulse(1, 2.5))
THREE_TURNS = journey(turn=np.pi)
SURVEY = (491_000.25, 5_268_000.125, 430.0)
AWKWARD = ('Joe\'s "taxi"', "=SUM(A1)", "vélo à 2", "velo a 2", "自転車")


@pytest.fixture
def exported(tmp_path):
    def exported(trace, name="out.usd", **options):
        export(trace, tmp_path / name, **options)
        return open_stage(tmp_path / name)

    return exported


@pytest.fixture
def busy_trace(tmp_path):
    """Heroes and extras who come and go, run and stand, among props."""
    position, heading = journey(8.0, turn=0.3)
    count = len(AWKWARD)
    present = np.repeat((TIME < 3)[:, None], count, axis=1)
    return trace_of(
        tmp_path / "busy.h5",
        [L_SHAPE, journey(3 * pulse(1, 5)), journey(), journey(0.5)],
        active=np.column_stack([TIME >= 1, TIME < 4, TIME >= 0, TIME >= 2]),
        groups=AWKWARD,
        group=[0, 1, 2, 4],
        props=Props(AWKWARD, ("box", "cylinder", "box", "box", "box"), np.tile([4, 2, 1.5], (count, 1))),
        prop_frames=PropFrames(
            np.repeat(position[:, None], count, 1), heading[:, None] + 0 * present, present
        ),
    )


@pytest.mark.parametrize("up", ["y", "z"])
@pytest.mark.parametrize("units", ["m", "cm"])
@pytest.mark.usefixtures("one_figure")
def test_agents_follow_the_trace_at_whole_and_half_frames_and_at_true_size(tmp_path, exported, up, units):
    journeys = [L_SHAPE, THREE_TURNS, journey()]
    trace = trace_of(tmp_path / "t.h5", journeys * 2, origin=(30.0, -20.0, 2.0))
    stage = exported(trace, up=up, units=units, heroes=3)
    for index in np.arange(0, len(TIME) - 1, 3.5):
        heroes = [world_matrix(hero, index + 1) for hero in heroes_of(stage)]
        matrices = [*heroes, *instance_matrices(stage, index + 1)]
        for matrix, (position, heading) in zip(matrices, journeys * 2, strict=True):
            x, y, z, angle = (np.interp(index, range(len(TIME)), part) for part in (*position.T, heading))
            assert to_world(stage, matrix[3, :3]) == pytest.approx([x + 30, y - 20, z + 2], abs=1e-4)
            facing = to_world(stage, matrix[0, :3])
            assert abs(np.angle(complex(*facing[:2]) / np.exp(1j * angle), deg=True)) < 0.1

    standing = to_world(stage, moved(posed_meshes(stage, 1)[2], instance_matrices(stage, 1)[2]))
    assert (standing[:, 2].min(), standing[:, 2].max()) == pytest.approx((2, 3.8), abs=0.005)
    toes_and_heels = standing[standing[:, 2] < 2.05, 0] - 30
    assert toes_and_heels.max() > -2 * toes_and_heels.min()


def test_three_full_turns_never_flip_a_quaternion(tmp_path, exported):
    stage = exported(trace_of(tmp_path / "t.h5", [THREE_TURNS]))
    turns = np.array([value(stage, "/Crowd/Agents.orientations", frame)[0] for frame in frames_of(stage)])
    assert np.vecdot(turns[1:], turns[:-1]).min() > 0.99


@pytest.mark.usefixtures("one_figure")
def test_by_default_the_export_lies_on_the_artists_set(tmp_path, exported):
    ground = flat_set((0, 0), (10, 5), up="y", metres_per_unit=0.3048, scale=5.0)
    trace = scripted_trace(tmp_path / "t.h5", [[[3.0, 4.0, 1.0]]], set=ground, origin=(10.0, 0.0, 0.0))
    stage = exported(trace)
    assert (UsdGeom.GetStageUpAxis(stage), UsdGeom.GetStageMetersPerUnit(stage)) == ("Y", 0.3048)
    unit = 0.3048 * 5
    assert instance_matrices(stage, 1)[0, 3, :3] * unit == pytest.approx([13, 1, -4])
    assert value(stage, "/Crowd/Set/Floor.points")[2] * unit == pytest.approx([20, 0, -5])
    assert posed_meshes(stage, 1)[0, :, 1].max() * unit == pytest.approx(1.8, abs=0.005)
    true_size = exported(trace, "true.usd", units="m")
    assert instance_matrices(true_size, 1)[0, 3, :3] == pytest.approx([13, 1, -4])


@pytest.mark.parametrize("recentre", [False, True])
def test_survey_coordinates_keep_their_millimetres(tmp_path, exported, recentre):
    trace = trace_of(tmp_path / "t.h5", [L_SHAPE] * 2, origin=SURVEY)
    stage = exported(trace, frames=(100, 101), heroes=1, up="y", units="cm", recentre=recentre)
    expected = L_SHAPE[0][99] + (0 if recentre else SURVEY)
    for matrix in (instance_matrices(stage, 100)[0], world_matrix(heroes_of(stage)[0], 100)):
        assert np.abs(to_world(stage, matrix[3, :3]) - expected).max() < 1e-4


def test_a_fractional_frame_rate_is_kept_exactly(tmp_path, exported):
    stage = exported(scripted_trace(tmp_path / "t.h5", np.zeros((3, 1, 2)), fps=24000 / 1001), start_frame=-1)
    assert stage.GetTimeCodesPerSecond() == stage.GetFramesPerSecond() == 24000 / 1001
    assert frames_of(stage) == range(-1, 2)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("out.usd", {"heroes": 1}),
        ("out.usda", {"heroes": 1, "frames": (40, 50), "up": "y"}),
        ("out.usdc", {"heroes": 4, "frames": (7, 7)}),
        ("out.usd", {"frames": (1, 2), "ids": [7003]}),
    ],
)
def test_the_layer_is_valid(busy_trace, exported, tmp_path, name, options):
    stage = exported(busy_trace, name, **options)
    assert problems(stage) == []
    assert stage.GetDefaultPrim().GetPath() == "/Crowd"
    assert (tmp_path / name).read_bytes().startswith(b"#usda" if name.endswith("a") else b"PXR-USDC")


@pytest.mark.parametrize(
    ("path", "spoiled", "message"),
    [
        ("Agents.positions", Vt.Vec3fArray([(np.nan, 0, 0)] * 4), "not finite"),
        ("Agents.protoIndices", Vt.IntArray([0, 0, 0, 9999]), "out of range"),
        ("Cues.primvars:phase", Vt.FloatArray([0]), "wrong length"),
    ],
)
def test_the_checks_catch_what_usds_validators_miss(busy_trace, exported, path, spoiled, message):
    stage = exported(busy_trace, frames=(1, 2))
    stage.GetAttributeAtPath(f"/Crowd/{path}").Set(spoiled, 2)
    assert message in " ".join(problems(stage))


def test_those_who_are_absent_are_hidden_from_half_a_frame_before(busy_trace, exported):
    stage = exported(busy_trace, heroes=1)
    hidden = {
        time: value(stage, "/Crowd/Agents.invisibleIds", time).tolist() for time in (48.4, 48.5, 96.4, 96.5)
    }
    assert hidden == {48.4: [7003], 48.5: [], 96.4: [], 96.5: [7001]}
    hero, prop = heroes_of(stage)[0], stage.GetPrimAtPath("/Crowd/Props").GetChildren()[0]
    for prim, time, seen in [
        (hero, 1, 0),
        (hero, 24.4, 0),
        (hero, 24.5, 1),
        (prop, 72.4, 1),
        (prop, 72.5, 0),
    ]:
        assert (UsdGeom.Imageable(prim).ComputeVisibility(time) == "inherited") == seen
        assert np.linalg.det(world_matrix(prim, time)) == pytest.approx(seen)


@pytest.mark.usefixtures("one_figure")
def test_a_range_holds_the_same_poses_as_the_whole_shot(busy_trace, exported, monkeypatch):
    monkeypatch.setattr(cueing, "BLOCK_AGENT_FRAMES", 100)
    monkeypatch.setattr(layer, "UNSAVED_BYTES", 1)
    whole = exported(busy_trace, heroes=2)
    part = exported(busy_trace, "part.usd", heroes=2, frames=(70, 110))
    animation = "/Crowd/Heroes/agent_7001/Skeleton/Animation"
    for frame in (70, 76, 110):
        assert (posed_meshes(part, frame) == posed_meshes(whole, frame)).all()
        for path in ("/Crowd/Cues.primvars:phase", f"{animation}.rotations", f"{animation}.translations"):
            assert (value(part, path, frame) == value(whole, path, frame)).all()


def test_cues_and_paths_list_the_instancers_agents_and_then_the_heroes(busy_trace, exported):
    stage = exported(busy_trace, heroes=1)
    assert value(stage, "/Crowd/Agents.ids").tolist() == [7001, 7002, 7003]
    for path in ("/Crowd/Cues.ids", "/Crowd/Paths.primvars:id"):
        assert value(stage, path).tolist() == [7001, 7002, 7003, 7000]
    names = [
        primvar.GetPrimvarName()
        for primvar in UsdGeom.PrimvarsAPI(stage.GetPrimAtPath("/Crowd/Cues")).GetPrimvars()
    ]
    weights = {name: value(stage, f"/Crowd/Cues.primvars:{name}", 72) for name in names if "weight_" in name}
    assert sum(weights.values()) == pytest.approx(1)
    heaviest = [max(weights, key=lambda name: weights[name][agent]) for agent in range(4)]
    assert heaviest == ["weight_jog", "weight_idle", "weight_start", "weight_walk"]
    counts = value(stage, "/Crowd/Paths.curveVertexCounts")
    assert counts[1] == 2
    assert value(stage, "/Crowd/Paths.points")[-counts[-1] :] == pytest.approx(L_SHAPE[0][24:], abs=1e-5)


def test_paths_are_guides_which_renderers_leave_out(busy_trace, exported):
    stage = exported(busy_trace, frames=(1, 2))
    assert UsdGeom.Imageable(stage.GetPrimAtPath("/Crowd/Paths")).ComputePurpose() == "guide"


def test_the_paths_of_a_huge_shot_are_thinned_but_keep_their_ends(tmp_path, exported, monkeypatch):
    monkeypatch.setattr(paths, "PATH_VERTICES", 30)
    points = value(exported(trace_of(tmp_path / "t.h5", [L_SHAPE])), "/Crowd/Paths.points")
    assert points == pytest.approx(L_SHAPE[0][[*range(0, 143, 5), 143]], abs=1e-5)


@pytest.mark.usefixtures("one_figure")
def test_the_instancers_extent_holds_the_crowd(busy_trace, exported):
    stage = exported(busy_trace, up="y")
    for frame in (1, 72):
        vertices = np.vstack(list(map(moved, posed_meshes(stage, frame), instance_matrices(stage, frame))))
        low, high = np.array(instancer_of(stage).GetExtentAttr().Get(frame))
        assert (low <= vertices).all() and (vertices <= high).all()
        assert high[1] - low[1] < 1.85


@pytest.mark.parametrize("name", ["out.usda", "out.usd"])
def test_awkward_names_stay_text(busy_trace, exported, name):
    stage = exported(busy_trace, name, frames=(1, 2))
    props = stage.GetPrimAtPath("/Crowd/Props").GetChildren()
    assert tuple(prop.GetMetadata("displayName") for prop in props) == AWKWARD
    assert all(prop.GetName().isascii() and Sdf.Path.IsValidIdentifier(prop.GetName()) for prop in props)
    assert tuple(stage.GetAttributeAtPath("/Crowd/Cues.crowdforge:groups").Get()) == AWKWARD
    assert value(stage, "/Crowd/Cues.primvars:group").tolist() == [0, 1, 2, 4]


def test_props_move_as_in_the_trace(busy_trace, exported):
    stage = exported(busy_trace, up="y", units="cm", frames=(20, 30))
    shape = stage.GetPrimAtPath("/Crowd/Props").GetChildren()[0].GetChild("Shape")
    corners = to_world(stage, moved(shape.GetAttribute("points").Get(), world_matrix(shape, 25)))
    position, heading = (part[24] for part in journey(8.0, turn=0.3))
    assert corners.mean(axis=0) - position == pytest.approx([0, 0, 0.75], abs=1e-4)
    assert np.ptp(corners @ [np.cos(heading), np.sin(heading), 0]) == pytest.approx(4, abs=1e-4)


@pytest.mark.parametrize(("shape", "volume"), [("box", 12), ("cylinder", 3 * np.pi)])
def test_a_props_mesh_is_closed_and_wound_outward(shape, volume):
    vertices, faces = prop_mesh(shape, np.array([4, 2, 1.5]))
    assert np.linalg.det(vertices[faces] + 1).sum() / 6 == pytest.approx(volume, rel=0.02)


def test_scenery_is_written_beside_the_floor(tmp_path, exported):
    ground = replace(flat_set((0, 0), (9, 9)), scenery=prop_mesh("box", np.array([1, 2, 3])))
    stage = exported(scripted_trace(tmp_path / "t.h5", np.zeros((1, 1, 2)), set=ground))
    box = UsdGeom.BBoxCache(Usd.TimeCode(1), ["default"]).ComputeWorldBound(stage.GetPrimAtPath("/Crowd/Set"))
    assert tuple(box.GetRange().GetSize()) == (9.5, 10, 3)


def test_each_face_of_the_set_has_its_own_normal_even_one_with_no_area(tmp_path, exported):
    vertices, faces = prop_mesh("box", np.array([1, 2, 3]))
    ground = replace(flat_set((0, 0), (9, 9)), scenery=Mesh(vertices, np.vstack([faces, [0, 1, 1]])))
    stage = exported(scripted_trace(tmp_path / "t.h5", np.zeros((1, 1, 2)), set=ground), up="y")
    assert value(stage, "/Crowd/Set/Floor.normals").tolist() == [[0, 1, 0]] * 2
    assert np.abs(value(stage, "/Crowd/Set/Scenery.normals")[:-1]).max(axis=1).tolist() == [1] * 12
    assert problems(stage) == []
