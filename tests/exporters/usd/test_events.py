"""Events, falls, and the colours and jumps of props."""

import numpy as np
import pytest
from click.testing import CliRunner
from pxr import UsdGeom, UsdShade
from scripted import ODD_KIND, scripted_trace, skirmish
from stages import (
    drawn,
    moved,
    open_stage,
    problems,
    to_world,
    value,
    world_matrix,
)

from crowdforge.commands import main
from crowdforge.exporters import export
from crowdforge.exporters.props import prop_meshes
from crowdforge.motion import cueing
from crowdforge.trace import Props


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    return skirmish(tmp_path_factory.mktemp("events") / "t.h5")


@pytest.fixture(scope="module", params=[("z", "m"), ("y", "cm")])
def stage(trace, request):
    up, units = request.param
    export(trace, trace.with_name(f"{up}.usd"), up=up, units=units)
    return open_stage(trace.with_name(f"{up}.usd"))


def marks(stage, kind, time):
    """The corners of a box round each instance, in world metres."""
    instancer = UsdGeom.PointInstancer.Get(stage, f"/Crowd/Events/{kind}")
    shapes = [value(stage, f"{path}.points") for path in instancer.GetPrototypesRel().GetTargets()]
    matrices = np.array(instancer.ComputeInstanceTransformsAtTime(time, time))
    indices = instancer.GetProtoIndicesAttr().Get(time)
    placed = (to_world(stage, moved(shapes[i], matrix)) for i, matrix in zip(indices, matrices, strict=True))
    return [np.array([points.min(0), points.max(0)]) for points in placed]


def table(stage):
    kinds, *columns = (
        value(stage, f"/Crowd/Events.crowdforge:{name}").tolist()
        for name in ("kinds", "kind", "time", "frame", "agent", "target")
    )
    return [(kinds[kind], *rest) for kind, *rest in zip(*columns, strict=True)]


def test_a_shot_has_a_marker_that_follows_the_agent_and_a_streak_to_the_victim(stage):
    assert [len(marks(stage, "shoot", time)) for time in (1, 12.4, 12.5, 24.4, 24.5)] == [0, 0, 2, 2, 0]
    for time in (18.6, 19, 19.4):
        marker, streak = marks(stage, "shoot", time)
        assert marker.mean(0)[:2] == pytest.approx([2.75, 2], abs=1e-4)
        assert 1.8 < marker[0, 2] < 2.5
        assert streak == pytest.approx(np.array([[2.75, 2, 1.26], [8, 6, 1.26]]), abs=0.03)
    assert len(marks(stage, "call", 15)) == 1
    assert problems(stage) == []


def test_events_are_data_and_their_names_stay_text(stage):
    rows = table(stage)
    assert len(rows) == 14
    assert rows[value(stage, "/Crowd/Events/shoot.primvars:event", 13)[0]] == ("shoot", 0.5, 13, 7000, 7001)
    assert rows[-1] == (ODD_KIND, 1.5, 37, 7002, -1)
    names = {prim.GetDisplayName() for prim in stage.GetPrimAtPath("/Crowd/Events").GetChildren()}
    assert names == {ODD_KIND, "call", "die", "shoot"}
    states = value(stage, "/Crowd/Cues.crowdforge:states")
    assert [list(states[value(stage, "/Crowd/Cues.primvars:state", frame)]) for frame in (24, 25)] == [
        ["moving", "moving", "calling"],
        ["moving", "dead", "moving"],
    ]


def test_a_part_keeps_its_agents_fresh_events_and_streaks_to_those_left_out(trace, tmp_path):
    export(trace, tmp_path / "part.usda", frames=(19, 19), ids=[7000], start_frame=101)
    stage = open_stage(tmp_path / "part.usda")
    assert table(stage) == [("shoot", 0.5, 113, 7000, 7001)]
    assert marks(stage, "shoot", 119)[1][1, :2] == pytest.approx([8, 6], abs=0.03)


def test_events_can_be_left_out(trace, tmp_path):
    CliRunner().invoke(main, ["export", str(trace), "-o", str(tmp_path / "t.usd"), "--no-events"])
    stage = open_stage(tmp_path / "t.usd")
    assert table(stage) == [] and not stage.GetPrimAtPath("/Crowd/Events").GetChildren()


@pytest.mark.usefixtures("one_figure")
def test_the_dead_fall_and_lie_still_within_the_extent(tmp_path):
    state, places = np.repeat(np.arange(120)[:, None] >= 6, 6, axis=1), np.outer(range(6), (3, 0))
    trace = scripted_trace(
        tmp_path / "t.h5", np.tile(places, (120, 1, 1)), states=("moving", "dead"), state=state
    )
    export(trace, tmp_path / "t.usd")
    stage = open_stage(tmp_path / "t.usd")
    upright, falling, down, later = (
        np.array([own["Agents"] for own in drawn(stage, frame).values()]) for frame in (6, 19, 110, 120)
    )
    assert (
        upright[..., 2].max(1).min() > 1.79
        and 0.5 < falling[..., 2].max(1).min() < falling[..., 2].max() < 1.6
    )
    assert down[..., 2].min() > -0.08 and down[..., 2].max() < 0.55
    assert (down == later).all()
    assert len(np.unique(down[..., 2], axis=0)) == 6  # no two lie alike
    low, high = value(stage, "/Crowd/Agents.extent", 110)
    assert (low <= down).all() and (down <= high).all()


@pytest.mark.parametrize("up", ["y", "z"])
@pytest.mark.usefixtures("one_figure")
def test_a_hero_falls_like_an_instance_even_in_a_range_that_starts_mid_fall(trace, tmp_path, monkeypatch, up):
    export(trace, tmp_path / "whole.usd", up=up)
    monkeypatch.setattr(cueing, "BLOCK_AGENT_FRAMES", 90)
    export(trace, tmp_path / "part.usd", up=up, hero_ids=[7001], frames=(32, 41))
    whole, part = open_stage(tmp_path / "whole.usd"), open_stage(tmp_path / "part.usd")
    for frame in (32, 41):
        assert drawn(part, frame)[7001]["Heroes"] == pytest.approx(
            drawn(whole, frame)[7001]["Agents"], abs=0.01
        )


def test_props_have_their_own_colours(stage):
    for name, colour in {"car": (1, 0, 0), "road": (0.214, 0.214, 0.214)}.items():
        shape = stage.GetPrimAtPath(f"/Crowd/Props/{name}/Shape")
        material, _ = UsdShade.MaterialBindingAPI(shape).ComputeBoundMaterial()
        assert value(stage, f"{material.GetPath()}/Surface.inputs:diffuseColor") == pytest.approx(
            colour, abs=1e-3
        )
        assert value(stage, f"{shape.GetPath()}.primvars:displayColor")[0] == pytest.approx(colour, abs=1e-3)


def test_a_prop_that_jumps_is_never_seen_on_the_way(stage):
    car = stage.GetPrimAtPath("/Crowd/Props/car")
    for time, x in ((24, 13.5), (24.45, 13.5), (25.5, 2.5), (26, 2.5)):
        assert to_world(stage, world_matrix(car, time)[3, :3])[0] == pytest.approx(x, abs=1e-4)
    assert not world_matrix(car, 24.5)[:3, :3].any()


def test_markings_that_cross_do_not_share_a_plane():
    roads = Props(("road",) * 50, ("box",) * 50, np.tile([9, 3, 0.02], (50, 1)))
    tops = np.array([mesh.vertices[:, 2].max() for mesh in prop_meshes(roads)])
    assert np.diff(tops).min() > 1e-4 and tops.max() <= 0.03
