import numpy as np
import pytest
from pxr import Sdf, Usd, UsdGeom, UsdShade, UsdUtils
from rigs import MESH, PNG, load, performed, write_usd

from crowdforge.characters.importing.usd import read_usd
from crowdforge.errors import CrowdforgeError


@pytest.fixture
def figure(tmp_path):
    return write_usd(tmp_path / "figure.usda", {"walk": performed("walk", 1)})


def test_a_texture_is_read_from_inside_a_usdz(tmp_path, figure):
    UsdUtils.CreateNewUsdzPackage(str(figure), str(tmp_path / "figure.usdz"))
    (tmp_path / "cloth.png").unlink()
    assert read_usd(tmp_path / "figure.usdz").parts()[0].materials[0].texture == (PNG, ".png")


def test_a_missing_texture_is_named(tmp_path, figure):
    (tmp_path / "cloth.png").unlink()
    with pytest.raises(CrowdforgeError, match=r'texture "\./cloth\.png" is missing'):
        read_usd(figure).parts()


def test_quads_become_triangles_that_keep_their_subsets_material(figure):
    stage = Usd.Stage.Open(str(figure))
    mesh = UsdGeom.Mesh.Get(stage, "/Figure/Body")
    mesh.GetFaceVertexCountsAttr().Set([3] * (len(MESH.faces) - 4) + [4] * 3)
    subset = UsdShade.MaterialBindingAPI(mesh).CreateMaterialBindSubset("belt", [len(MESH.faces) - 2])
    UsdShade.MaterialBindingAPI.Apply(subset.GetPrim()).Bind(UsdShade.Material.Define(stage, "/Figure/belt"))
    stage.Save()
    skinned, materials = read_usd(figure).parts()[0]
    assert len(skinned.faces) == len(MESH.faces) + 2
    assert np.flatnonzero(skinned.face_material).tolist() == [len(MESH.faces), len(MESH.faces) + 1]
    assert [material.name for material in materials] == ["cloth", "belt"]


def test_a_stage_with_no_skeleton_is_refused(tmp_path):
    (tmp_path / "set.usda").write_text('#usda 1.0\ndef Cube "box" {}\n')
    with pytest.raises(CrowdforgeError, match="has no Skeleton"):
        read_usd(tmp_path / "set.usda")


def test_sides_and_wrapping_are_read(figure):
    stage = Usd.Stage.Open(str(figure))
    UsdGeom.Mesh.Get(stage, "/Figure/Body").CreateDoubleSidedAttr(True)
    UsdShade.Shader.Get(stage, "/Figure/cloth/image").CreateInput("wrapT", Sdf.ValueTypeNames.Token).Set(
        "clamp"
    )
    stage.Save()
    (cloth,) = read_usd(figure).parts()[0].materials
    assert (cloth.double_sided, cloth.wrap) == (True, ("repeat", "clamp"))


def test_a_mesh_that_is_not_bound_is_not_swapped_for_the_built_in_body(tmp_path, figure):
    stage = Usd.Stage.Open(str(figure))
    stage.GetPrimAtPath("/Figure").SetTypeName("Xform")
    stage.Save()
    with pytest.raises(CrowdforgeError, match=r'no mesh can be worn: "Body" \(not skinned'):
        load(tmp_path, {"walk": figure})
