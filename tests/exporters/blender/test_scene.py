"""What real Blender shows of an export. One Blender process looks at every scene."""

import shutil
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
import rigs
from blenders import needs_blender
from scripted import one_figure_for_all, scripted_trace, skirmish

from crowdforge.exporters import export
from crowdforge.exporters.blender import write_addon
from crowdforge.exporters.blender.process import find_blender
from crowdforge.motion import palettes
from crowdforge.trace import PropFrames, Props

pytestmark = needs_blender

# One walks an L, east and then north. One spins three times. One stands. One comes and goes.
# Each has a twin, ten metres north, who is a hero.
FRAMES = 49
TIME = np.arange(FRAMES) / 24
ZERO = 0 * TIME
POSITION = np.stack(
    [
        [1.4 * TIME.clip(0, 1), 1.4 * (TIME - 1).clip(0), ZERO],
        [ZERO + 5, ZERO, ZERO],
        [ZERO - 2, ZERO + 1, ZERO + 0.5],
        [1.2 * TIME.clip(10 / 24, 29 / 24), ZERO - 3, ZERO],
    ]
).transpose(2, 0, 1)
POSITION = np.concatenate([POSITION, POSITION + np.array([0, 10, 0])], axis=1)
HEADING = np.tile(
    np.column_stack([np.interp(TIME, (0.9, 1.1), (0, np.pi / 2)), 3 * np.pi * TIME, ZERO + 1, ZERO]), 2
)
ACTIVE = np.ones((FRAMES, 8), bool)
ACTIVE[:10, 3::4] = ACTIVE[30:, 3::4] = False
HEIGHT = np.tile([1.7, 1.6, 1.8, 1.9], 2)
IDS = np.arange(8) + 7000
HEROES, STANDING = IDS[4:].tolist(), ("7002", "7006")
CAR = np.column_stack([TIME**2, ZERO + 6, ZERO])
ORIGIN, FAR = (10, 20, 0), (500_000.25, 5_600_000.5, 30)
TIMES = np.arange(0, FRAMES - 0.9, 0.5)  # frames from the first
ODD_NAME = """l'été "2" #1 =x"""


class Case(NamedTuple):
    fps: float = 24
    first: int = 1
    origin: tuple = ORIGIN


CASES = {
    "blend": Case(24000 / 1001, 1001),
    "far": Case(origin=(0, 0, 0)),
    "z m": Case(),
    "z cm": Case(30, -5),
    "y m": Case(25, 0),
    "y cm": Case(),
}


def write_trace(path, **header):
    return scripted_trace(
        path,
        POSITION,
        heading=HEADING,
        active=ACTIVE,
        height=HEIGHT,
        props=Props(("car",), ("box",), np.array([[4, 2, 1.5]])),
        prop_frames=PropFrames(CAR[:, None], ZERO[:, None], TIME[:, None] < 1.5),
        **{"origin": ORIGIN} | header,
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("blender")


@pytest.fixture(scope="module")
@one_figure_for_all()
def seen(folder):
    def exported(name, output, trace=None, **options):
        case = CASES.get(name, Case())
        trace = trace or write_trace(folder / f"{name}.h5", fps=case.fps)
        export(trace, folder / output, start_frame=case.first, **{"hero_ids": HEROES} | options)
        return str(folder / output)

    rigs.write_gltf(folder / "extra.glb", {"walk": rigs.performed("walk")})
    exported("blend", f"made/{ODD_NAME}.blend")
    exported("textured", "made/textured.blend", clips=rigs.write_list(folder, {"walk": "extra.glb"}))
    shutil.move(folder / "made", folder / "moved é")
    scenes = {
        "blend": str(folder / "moved é" / f"{ODD_NAME}.blend"),
        "textured": str(folder / "moved é" / "textured.blend"),
        "far": exported("far", "far.blend", write_trace(folder / "far.h5", origin=FAR)),
    }
    imports = {
        name: [exported(name, f"{name}.usd", up=name[0], units=name[2:])] for name in CASES if " " in name
    }
    imports["twice"] = imports["z m"] + imports["y cm"]
    imports["with paths"] = [exported("with paths", "with paths.usd")]
    imports["only heroes"] = [exported("only heroes", "heroes.usd", heroes=8)]
    imports["one frame"] = [exported("one frame", "one.usda", frames=(21, 21))]
    imports["skirmish"] = [
        exported("skirmish", "skirmish.usd", skirmish(folder / "s.h5"), hero_ids=[], up="y")
    ]
    (folder / "foreign.usda").write_text('#usda 1.0\ndef Xform "Crowd" {}\n')
    (folder / "cut.usd").write_bytes(Path(imports["z m"][0]).read_bytes()[:5000])
    refused = ["foreign.usda", "cut.usd", "missing.usd"]
    write_addon(folder / "addon.zip")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BLENDER_USER_RESOURCES", str(folder))  # where the add-on is installed
        results = find_blender().run(
            Path(__file__).with_name("probe.py"),
            scenes=list(scenes.values()),
            addon=str(folder / "addon.zip"),
            imports=list(imports.values()),
            refused=[str(folder / name) for name in refused],
            times=TIMES.tolist(),
        )
    return dict(zip([*scenes, *imports, *refused], results, strict=True))


def sightings(scene):
    """The trace's index for each agent that Blender shows, at each time."""
    for time, moment in zip(TIMES, scene["times"], strict=True):
        for name, figure in moment["agents"].items():
            yield time, int(name) - 7000, figure


def at(time, values):
    return (values[int(np.floor(time))] + values[int(np.ceil(time))]) / 2


@pytest.mark.parametrize("name", CASES)
def test_every_agent_is_within_a_millimetre_at_whole_and_half_frames(seen, name):
    origin = CASES[name].origin
    errors = [
        np.linalg.norm(np.array(figure["matrix"])[:3, 3] - origin - at(time, POSITION)[agent])
        for time, agent, figure in sightings(seen[name])
    ]
    assert len(errors) == 2 * ACTIVE.sum() - 6
    assert max(errors) < 1e-3


@pytest.mark.parametrize("name", CASES)
def test_headings_are_within_a_tenth_of_a_degree_through_three_turns_and_unmirrored(seen, name):
    for time, agent, figure in sightings(seen[name]):
        axes = np.array(figure["matrix"])[:3, :3]
        heading = at(time, HEADING)[agent]
        ahead, wanted = axes[:, 0], [np.cos(heading), np.sin(heading), 0]
        assert np.degrees(np.arctan2(np.linalg.norm(np.cross(ahead, wanted)), ahead @ wanted)) < 0.1
        assert np.linalg.det(axes) > 0


@pytest.mark.parametrize("name", [*CASES, "only heroes"])
def test_absent_agents_are_hidden_from_half_a_frame_before(seen, name):
    for time, moment in zip(TIMES, seen[name]["times"], strict=True):
        assert sorted(map(int, moment["agents"])) == IDS[ACTIVE[int(np.ceil(time))]].tolist(), time


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("agent", STANDING)
def test_an_agent_of_180_cm_stands_that_tall_on_its_floor(seen, name, agent):
    low, high = seen[name]["times"][40]["agents"][agent]["box"]
    assert (low[2], high[2]) == pytest.approx((0.5, 2.3), abs=0.015)


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("agent", ["7000", "7004"])
def test_walkers_stride(seen, name, agent):
    lengths = [np.ptp(moment["agents"][agent]["box"], axis=0)[0] for moment in seen[name]["times"][:36]]
    assert np.ptp(lengths) > 0.3


@pytest.mark.parametrize("name", CASES)
def test_agents_keep_their_own_colours_as_poses_change_and_others_leave(seen, name):
    tops = palettes.colours(1, IDS)["top"]
    for _, agent, figure in sightings(seen[name]):
        assert figure["top"] == pytest.approx(tops[agent], abs=1e-6)


@pytest.mark.parametrize("name", CASES)
def test_the_scene_has_the_shots_rate_and_range_a_light_and_a_camera(seen, name):
    scene, case = seen[name], CASES[name]
    assert scene["fps"] == pytest.approx(case.fps, rel=1e-6)
    assert scene["range"] == [case.first, case.first + FRAMES - 1]
    assert (scene["camera"], scene["lights"]) == ("CAMERA", ["SUN"])


@pytest.mark.parametrize("name", CASES)
def test_props_move_and_leave(seen, name):
    driving, gone = (np.array(seen[name]["times"][2 * index]["car"]) for index in (24, 40))
    assert driving[:3, 3] == pytest.approx(CAR[24] + CASES[name].origin, abs=1e-3)
    assert not gone[:3, :3].any()


@pytest.mark.parametrize("name", CASES)
def test_a_box_is_shaded_as_six_flat_sides(seen, name):
    assert seen[name]["times"][48]["car normals"] == sorted(np.vstack([np.eye(3), -np.eye(3)]).tolist())


def test_marks_come_and_go_in_a_collection_of_their_own_and_the_dead_lie_down(seen):
    moments = seen["skirmish"]["times"][::2]
    assert [len(moments[index]["marks"]) for index in (0, 11, 12, 23, 24, 35, 36, 48)] == [
        1,
        1,
        3,
        3,
        2,
        1,
        1,
        0,
    ]
    streak = max(np.array(moments[18]["marks"]), key=lambda box: box[1, 0] - box[0, 0])
    assert streak == pytest.approx(np.array([[2.75, 2, 1.26], [8, 6, 1.26]]), abs=0.03)
    low, high = moments[48]["agents"]["7001"]["box"]
    # A second after the shot, its ragdoll is most of the way down.
    assert high[2] < 1.0 < max(np.subtract(high, low)[:2])


def test_a_moved_scene_streams_from_the_usd_beside_it_and_keeps_its_textures(seen, folder):
    assert seen["blend"]["streams"] == [f"//{ODD_NAME}.blend.usd"]
    assert seen["textured"]["images"] == [[2, 2]]
    assert not list((folder / "moved é").glob(".*"))


def test_a_set_at_survey_coordinates_is_brought_near_and_records_its_place(seen):
    assert seen["far"]["origin"] == list(FAR)


def test_imports_ran_the_installed_addon(seen, folder):
    assert Path(seen["z m"]["addon"]).is_relative_to(folder)


def test_paths_come_only_when_asked_for_and_show_in_the_viewport_but_not_in_a_render(seen):
    assert seen["blend"]["curves"] == seen["z m"]["curves"] == []
    assert seen["with paths"]["curves"] == [[len(IDS), True, False]]


def test_a_second_crowd_joins_the_first(seen):
    assert seen["twice"]["times"][40]["count"] == 16


def test_an_export_of_one_frame_shows_that_frame(seen):
    agents = seen["one frame"]["times"][0]["agents"]
    places = [np.array(agents[str(agent)]["matrix"])[:3, 3] for agent in IDS]
    np.testing.assert_allclose(places, POSITION[20] + ORIGIN, atol=1e-3)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("foreign.usda", "not a crowd"), ("cut.usd", "damaged"), ("missing.usd", "no such file")],
)
def test_the_addon_refuses_other_files_and_adds_nothing(seen, name, cause):
    assert cause in seen[name]["error"]
    assert "Traceback" not in seen[name]["error"]
    assert seen[name]["added"] == 0
