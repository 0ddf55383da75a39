from dataclasses import replace

import numpy as np
import pytest
from rigs import (
    SKELETON,
    Saved,
    joint_error,
    load,
    performed,
    write_bvh,
    write_gltf,
    write_usd,
)

from crowdforge.characters import quaternions
from crowdforge.characters.importing.bvh import read_bvh
from crowdforge.characters.importing.retargeting import retarget
from crowdforge.errors import CrowdforgeError

WALK = performed("walk", course=2.0)


@pytest.mark.parametrize(
    "write",
    [
        lambda folder: write_bvh(folder / "a.bvh", WALK, Saved(unit=0.01)),
        lambda folder: write_gltf(folder / "a.glb", {"take": WALK}, Saved(unit=0.01), skinned=False),
        lambda folder: write_usd(
            folder / "a.usda", {"take": WALK}, Saved(turn=quaternions.IDENTITY), skinned=False
        ),
    ],
)
def test_a_character_plays_a_clip_from_a_file_with_other_axes_and_units(tmp_path, write):
    names = tuple(f"rig:{name}" for name in SKELETON.names)
    actor = load(
        tmp_path, {"walk": write(tmp_path)}, character=write_gltf(tmp_path / "figure.glb", {}, Saved(names))
    )
    assert joint_error(actor, actor.clips[0], "walk") < 0.03


def test_a_character_modelled_with_an_arm_out_swings_it_by_its_side(tmp_path):
    source = read_bvh(write_bvh(tmp_path / "a.bvh", WALK))
    rest = SKELETON.rest.rotation.copy()
    rest[SKELETON.names.index("left_upper_arm")] = [0.6, 0, 0, 0.8]
    skeleton = replace(SKELETON, rest=SKELETON.rest._replace(rotation=rest))
    poses = retarget(skeleton, "figure", source.rig, source.takes["a"]())
    np.testing.assert_allclose(
        skeleton.world(poses).translation[..., 2], SKELETON.world(WALK).translation[..., 2], atol=0.02
    )


def test_clips_on_different_skeletons_are_refused_with_both_files_and_a_joint(tmp_path):
    other = Saved(tuple(name.replace("shin", "calf") for name in SKELETON.names))
    clips = {"walk": write_bvh(tmp_path / "a.bvh", WALK), "run": write_bvh(tmp_path / "b.bvh", WALK, other)}
    message = r':4: clips\.run: b\.bvh: is on a different skeleton from a\.bvh: it has no joint "left_shin"'
    with pytest.raises(CrowdforgeError, match=message):
        load(tmp_path, clips)


def test_a_clip_may_lack_the_characters_toes(tmp_path):
    other = Saved(tuple(name.replace("toe", "tip") for name in SKELETON.names))
    actor = load(
        tmp_path,
        {"walk": write_bvh(tmp_path / "a.bvh", WALK, other)},
        character=write_gltf(tmp_path / "b.glb", {}),
    )
    assert joint_error(actor, actor.clips[0], "walk") < 0.03
