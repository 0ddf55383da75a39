import pytest
from pxr import Usd, UsdGeom
from rigs import performed, write_gltf, write_list
from scripted import skirmish

from crowdforge import export


@pytest.mark.parametrize(
    ("two_sides", "sampler", "wrap"),
    [(False, {}, ["repeat", "repeat"]), (True, {"wrapS": 33071, "wrapT": 33648}, ["clamp", "mirror"])],
)
def test_a_gltf_characters_sides_and_wrapping_reach_crowd_and_heroes(tmp_path, two_sides, sampler, wrap):
    def edit(tree, accessor):
        tree["materials"][0]["doubleSided"] = two_sides
        tree["textures"][0]["sampler"], tree["samplers"] = 0, [sampler]

    figure = write_gltf(tmp_path / "figure.glb", {"walk": performed("walk", 1.5)}, edit=edit)
    clips = write_list(tmp_path, {"walk": figure})
    export(skirmish(tmp_path / "t.h5"), tmp_path / "shot.usdc", clips=clips, heroes=1, frames=(1, 1))
    stage = Usd.Stage.Open(str(tmp_path / "shot.usdc"))
    for scope in ("Agents", "Heroes"):
        prims = Usd.PrimRange(
            stage.GetPrimAtPath(f"/Crowd/{scope}"), Usd.TraverseInstanceProxies(Usd.PrimAllPrimsPredicate)
        )
        assert {
            UsdGeom.Mesh(prim).GetDoubleSidedAttr().Get() for prim in prims if prim.IsA(UsdGeom.Mesh)
        } == {two_sides}
    image = stage.GetPrimAtPath("/Crowd/Looks/cloth/Texture")
    assert [image.GetAttribute(f"inputs:wrap{axis}").Get() for axis in "ST"] == wrap
