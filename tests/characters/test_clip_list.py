import numpy as np
import pytest
import stages
from rigs import CLIPS, FIGURE, Saved, load, performed, write_bvh, write_gltf, write_list
from scripted import SHARED, needs_shared, scripted_trace

from crowdforge.errors import CrowdforgeError
from crowdforge.motion import cast_list

MOCAP = SHARED / "data" / "mocap"
ROGUE = MOCAP / "characters" / "KayKit_Rogue.glb"
PUBLIC_LISTS = {
    "cmu": {
        name: MOCAP / "cmu" / f"16_{take}.bvh"
        for name, take in {"start": 32, "walk": 15, "fast": 21, "jog": 35}.items()
    },
    "cgspeed": {"walk": MOCAP / "cmu_cgspeed/02_01.bvh", "idle": MOCAP / "cmu_cgspeed/113_21.bvh"},
    "accad": {
        name: MOCAP / "accad" / f"Male1_{take}.bvh"
        for name, take in {"idle": "A2_Sway", "walk": "B3_Walk", "run": "C03_Run"}.items()
    },
    "cesium-glb": {"walk": MOCAP / "characters/CesiumMan.glb"},
    "cesium-usdz": {"walk": MOCAP / "characters/CesiumMan.usdz"},
    "kaykit": {"idle": ROGUE, "walk": ROGUE, "run": ROGUE},
}


@pytest.fixture
def walk(tmp_path):
    return write_bvh(tmp_path / "walk.bvh", performed("walk"), Saved(unit=0.01))


def foot_slides(folder, clips):
    """The median slide of heroes and of instances, for four walkers who weave and change pace."""
    time = np.arange(60)[:, None] / 24
    course = 0.25 * np.sin(1.2 * time) + np.arange(4)
    speed = np.array([0.8, 1.1, 1.34, 1.7]) * (1 + 0.08 * np.sin(2 * time))
    way = np.cumsum(np.stack([np.cos(course), np.sin(course)], -1) * speed[..., None] / 24, axis=0)
    trace = scripted_trace(folder / "trace.h5", np.hstack([way, way + 9]), height=1.72)
    _, *feet = stages.exported_feet(trace, folder / "crowd.usdc", heroes=4, clips=write_list(folder, clips))
    return [np.median(stages.foot_slide(each)) for each in feet]


def test_a_crowd_with_one_clip_does_not_slide(tmp_path, walk):
    heroes, instances = foot_slides(tmp_path, {"walk": walk})
    assert heroes < 0.05 and instances < 0.15


def test_a_character_that_only_stands_borrows_a_walk(tmp_path, caplog):
    idle = write_gltf(tmp_path / "idle.glb", {"idle": performed("idle", 0.3)})
    heroes, instances = foot_slides(tmp_path, {"idle": idle})
    assert heroes < 0.05 and instances < 0.15
    assert "built-in footsteps" in caplog.text


@needs_shared
@pytest.mark.parametrize("name", PUBLIC_LISTS)
def test_crowds_of_public_clips_do_not_slide(tmp_path, name):
    heroes, instances = foot_slides(tmp_path, PUBLIC_LISTS[name])
    assert heroes < 0.05 and instances < 0.15


@needs_shared
def test_cmu_gaits_measure_as_published(tmp_path):
    figures = {15: (1.09, 1.17, 1.28), 21: (1.69, 0.97, 1.63), 35: (2.76, 0.81, 2.23), 45: (3.94, 0.70, 2.76)}
    actor = load(tmp_path, {take: MOCAP / "cmu" / f"16_{take}.bvh" for take in figures})
    measured = [(clip.speed, clip.cycle, clip.stride) for clip in actor.clips]
    np.testing.assert_allclose(measured, list(figures.values()), rtol=0.025)


@needs_shared
def test_public_clips_of_two_studios_mix(tmp_path):
    actor = load(tmp_path, {"walk": PUBLIC_LISTS["cgspeed"]["walk"], "run": PUBLIC_LISTS["accad"]["run"]})
    assert [clip.speed for clip in actor.clips] == pytest.approx([1.27, 4.4], rel=0.1)


@pytest.mark.parametrize(
    ("units", "ratio"), [("cm", 1), ("Centimetres", 1), (0.01, 1), ("1e-2", 1), ("in", 2.54)]
)
def test_units_are_a_name_or_a_number_of_metres(tmp_path, walk, units, ratio):
    assert load(tmp_path, {"walk": walk}, units=units).clips[0].speed == pytest.approx(
        ratio * CLIPS["walk"].speed, rel=0.01
    )


def test_paths_start_at_the_list_and_may_have_spaces_accents_and_capitals(tmp_path, walk):
    (tmp_path / "prises é").mkdir()
    walk.rename(tmp_path / "prises é" / "Marche 1.BVH")
    assert [clip.name for clip in load(tmp_path, {"à pied": "prises é/Marche 1.BVH"}).clips] == ["à pied"]


def test_the_first_clip_with_a_mesh_is_the_character(tmp_path, walk):
    run = write_gltf(tmp_path / "run.glb", {"take": performed("run")})
    character = load(tmp_path, {"walk": walk, "run": run}).character
    assert [material.name for material in character.materials] == ["cloth"]
    assert character.height == pytest.approx(FIGURE.height)


def test_a_clip_with_no_file_is_in_the_characters(tmp_path):
    figure = write_gltf(tmp_path / "figure.glb", {"A": performed("walk"), "B": performed("run")})
    clip = load(tmp_path, {"dash": {"animation": "B"}}, character=figure).clips[0]
    assert clip.speed == pytest.approx(CLIPS["run"].speed, rel=0.03)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("clips: {}", r":1: clips: .*at least 1"),
        ("clip:\n  walk: walk.bvh", r':1: clip: unknown key. Did you mean "clips"'),
        ("clips:\n  walk: walk.bvh\n  run: gone.bvh", r":3: clips.run: .*gone.bvh: there is no such file"),
        ("clips:\n  walk: walk.c3d", r":2: clips.walk: .*is not a BVH, glTF, USD or FBX file"),
        ("clips:\n  walk:", r":2: clips.walk: has no file"),
        (
            "clips:\n  walk: {file: walk.bvh, frames: [5, 900]}",
            r":2: clips.walk.frames: should lie within \[1, \d+\]",
        ),
        ("clips: {walk: walk.bvh}\nunits: furlongs", r':2: units: no unit named "furlongs"'),
        ("clips: {walk: walk.bvh}\nunits: 0,01", r":2: units: .*has a comma"),
        ("clips: {walk: walk.bvh}\nunits: .nan", r":2: units: "),
        ("clips: {walk: walk.bvh}\nunits: m", r"legs 8\d(\.\d)? m long. Write `units: cm`"),
        ("clips: {walk: walk.bvh}\nfeet: [left_fot, right_foot]", r'Did you mean "left_foot"'),
        (
            "clips: {walk: walk.bvh}\ncharacter: {file: walk.bvh, hide: hat}",
            r':2: character.hide: no mesh named "hat"',
        ),
    ],
)
def test_a_mistake_in_the_list_is_named_with_its_line(tmp_path, walk, text, message):
    (tmp_path / "clips.yaml").write_text(text)
    with pytest.raises(CrowdforgeError, match=message):
        cast_list.load(tmp_path / "clips.yaml")
