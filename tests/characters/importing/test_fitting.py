import numpy as np
import pytest
from rigs import (
    CLIPS,
    FIGURE,
    MESH,
    PNG,
    UVS,
    Saved,
    joint_error,
    load,
    performed,
    write_bvh,
    write_gltf,
    write_usd,
)

from crowdforge.characters import quaternions

WALK = performed("walk", course=2.0)
AXES = {
    "y up": Saved().turn,
    "z up": quaternions.IDENTITY,
    "x up": quaternions.about(quaternions.Y, np.pi / 2),
}


@pytest.mark.parametrize(
    ("write", "name"),
    [(write_gltf, "a.glb"), (write_gltf, "a.gltf"), (write_usd, "a.usda"), (write_usd, "a.usdc")],
)
@pytest.mark.parametrize("saved", [Saved(), Saved(turn=quaternions.about(quaternions.Z, 1), unit=0.01)])
def test_a_character_keeps_its_shape_uvs_material_and_motion(tmp_path, write, name, saved):
    actor = load(tmp_path, {"walk": write(tmp_path / name, {"take": WALK}, saved)})
    (mesh,), (material,) = actor.character.meshes, actor.character.materials
    np.testing.assert_allclose(mesh.vertices[mesh.faces], MESH.vertices[MESH.faces], atol=1e-3)
    np.testing.assert_allclose(mesh.uvs[mesh.faces], UVS[MESH.faces], atol=1e-6)
    assert (material.name, material.colour, material.roughness) == ("cloth", (1, 0.5, 0.25), 0.5)
    assert material.texture == (PNG, ".png")
    assert actor.character.height == pytest.approx(FIGURE.height, abs=1e-3)
    assert joint_error(actor, actor.clips[0], "walk") < 0.03


@pytest.mark.parametrize(("axes", "unit"), [("y up", 0.01), ("z up", 0.0254), ("x up", 1), ("y up", 0.05644)])
def test_a_bvhs_up_axis_and_units_are_found(tmp_path, axes, unit):
    actor = load(tmp_path, {"walk": write_bvh(tmp_path / "a.bvh", WALK, Saved(turn=AXES[axes], unit=unit))})
    assert actor.clips[0].speed == pytest.approx(CLIPS["walk"].speed, rel=0.01)
    assert joint_error(actor, actor.clips[0], "walk") < 0.03
