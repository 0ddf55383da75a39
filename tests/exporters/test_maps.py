"""A character's maps and tints, from its file to each kind of export."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import rigs
from blenders import needs_blender
from maya_reader import MayaScene
from pxr import Gf, Sdf, UsdShade
from scripted import scripted_trace
from shaded import CLOTH, NORMALS, PACKED, image, mapped_figure
from stages import open_stage, problems

from crowdforge import export
from crowdforge.blender.fbx import convert
from crowdforge.characters.importing.gltf import read_gltf
from crowdforge.characters.importing.usd import read_usd
from crowdforge.characters.material import Map, Material, linear
from crowdforge.exporters import usd
from crowdforge.exporters.blender.process import find_blender
from crowdforge.exporters.opening import open_shot

HERE = Path(__file__).parent
# At the left and the right of the images.
ROUGHNESS, METALLIC = [0.2, 0.4], [0.8, 0]
GREY = float(linear(np.array(200 / 255)))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Three people 2 m apart along y, a figure with every map, and lists that do and do not tint it."""
    folder = tmp_path_factory.mktemp("maps")
    scripted_trace(folder / "t.h5", [[[0, -2], [0, 0], [0, 2]]] * 2)
    figure = mapped_figure(folder / "figure.glb")
    for key in ("tints", "zones"):
        listed = rigs.write_list(folder, {"walk": figure}, character={"file": figure, key: {"top": "cloth"}})
        listed.rename(folder / f"{key}.yaml")
    rigs.write_list(folder, {"walk": figure})
    return folder


@pytest.fixture(scope="module")
def tinted(folder):
    """An export with an armature, a hero on shared meshes and an instance; and their tops' colours."""
    with open_shot(folder / "t.h5", clips=folder / "tints.yaml") as shot:
        usd.write(replace(shot, heroes=np.arange(2), editable=np.arange(1)), folder / "tinted.usdc")
        return folder / "tinted.usdc", shot.colours["top"]


def material_in(path):
    return (read_usd if path.suffix == ".usdc" else read_gltf)(path).parts()[0].materials[0]


def ends(each):
    return each.values()[0, [0, -1]]


def source(shader, name):
    (found,), _ = shader.GetInput(name).GetConnectedSources()
    return UsdShade.Shader(found.source), found.sourceName


def test_a_gltfs_maps_become_a_preview_surface_that_reads_back_the_same(folder, tmp_path):
    export(folder / "t.h5", tmp_path / "shot.usdc", clips=folder / "clips.yaml", heroes=1)
    stage = open_stage(tmp_path / "shot.usdc")
    surface = UsdShade.Shader.Get(stage, "/Crowd/Looks/cloth/Surface")
    for name, (texture, output, space, scale, bias) in {
        "normal": (NORMALS, "rgb", "raw", (2, 2, 2, 1), (-1, -1, -1, 0)),
        "roughness": (PACKED, "g", "raw", (0.5,) * 4, None),
        "metallic": (PACKED, "b", "raw", (1,) * 4, None),
        "opacity": (CLOTH, "a", "sRGB", (1,) * 4, None),
    }.items():
        node, plug = source(surface, name)
        values = {each.GetBaseName(): each.Get() for each in node.GetInputs()}
        assert Path(values["file"].resolvedPath).read_bytes() == texture.data
        assert (plug, values["sourceColorSpace"], values["scale"], values.get("bias")) == (
            output,
            space,
            scale,
            bias,
        )
    # The cut-off of 0.4 was for an alpha multiplied by 0.8.
    assert surface.GetInput("opacityThreshold").Get() == 0.5
    assert len(list((tmp_path / "shot_textures").iterdir())) == 3
    assert not problems(stage)
    assert material_in(tmp_path / "shot.usdc").maps == material_in(folder / "figure.glb").maps


@pytest.mark.parametrize(
    ("keys", "opacity", "cutoff", "alphas"),
    [
        ({"alphaMode": "OPAQUE"}, 1, 0, None),
        ({"alphaCutoff": 0}, 1, 0, None),
        ({"alphaMode": "BLEND"}, 1, 0, [0.8, 0.8 * 60 / 255]),
        ({"alphaMode": "BLEND", "pbrMetallicRoughness": {"baseColorFactor": [1, 1, 1, 0.25]}}, 0.25, 0, None),
        ({"pbrMetallicRoughness": {"baseColorFactor": [1, 1, 1, 0.25]}}, 0, 0.5, None),
        ({"alphaMode": "BLEND", "pbrMetallicRoughness": {"baseColorTexture": {"index": 2}}}, 1, 0, None),
    ],
)
def test_a_gltfs_alpha_counts_as_its_mode_says(tmp_path, keys, opacity, cutoff, alphas):
    look = material_in(mapped_figure(tmp_path / "figure.glb", **keys))
    assert (look.opacity, look.cutoff) == (opacity, cutoff)
    assert (look.opacity_map and ends(look.opacity_map).tolist()) == pytest.approx(alphas)


def test_the_clear_parts_of_a_blended_map_do_not_shine(folder, tmp_path):
    clips = rigs.write_list(tmp_path, {"walk": mapped_figure(tmp_path / "figure.glb", alphaMode="BLEND")})
    export(folder / "t.h5", tmp_path / "shot.usdc", clips=clips)
    stage = open_stage(tmp_path / "shot.usdc")
    assert (
        UsdShade.Shader.Get(stage, "/Crowd/Looks/cloth/Surface").GetInput("opacityMode").Get() == "presence"
    )
    assert not problems(stage)


def test_a_normal_maps_strength_goes_into_its_image(tmp_path):
    look = material_in(mapped_figure(tmp_path / "figure.glb", normalTexture={"index": 1, "scale": 0.5}))
    x, _, z = look.normal_map.image.texels("rgb")[0, 0] * look.normal_map.scale + look.normal_map.bias
    assert (look.normal_map.scale, x / z) == pytest.approx((2, 0.5 * 0.6 / 0.8), abs=0.01)


def test_a_usd_characters_gloss_and_flipped_green_are_understood_and_lost_maps_named(tmp_path, caplog):
    stage = open_stage(rigs.write_usd(tmp_path / "figure.usdc", {"walk": rigs.performed("walk")}))
    surface = UsdShade.Shader.Get(stage, "/Figure/cloth/surface")
    for name, (texture, output, scale, bias) in {
        "normal": (image((128, 51, 230)), "rgb", (2, -2, 2, 1), (-1, 1, -1, 0)),
        "roughness": (PACKED, "g", (1, -1, 1, 1), (0, 1, 0, 0)),
        "metallic": (None, "r", (1, 1, 1, 1), (0, 0, 0, 0)),
    }.items():
        node = UsdShade.Shader.Define(stage, f"/Figure/cloth/{name}")
        node.CreateInput("file", Sdf.ValueTypeNames.Asset).Set(f"./{name}.png")
        for key, value in (("scale", scale), ("bias", bias)):
            node.CreateInput(key, Sdf.ValueTypeNames.Float4).Set(Gf.Vec4f(value))
        surface.CreateInput(name, Sdf.ValueTypeNames.Float).ConnectToSource(node.ConnectableAPI(), output)
        if texture:
            (tmp_path / f"{name}.png").write_bytes(texture.data)
    stage.Save()
    look = material_in(tmp_path / "figure.usdc")
    assert look.normal_map.image.texels("g")[0, 0] == pytest.approx(0.8, abs=0.01)
    assert ends(look.roughness_map) == pytest.approx([0.6, 0.2])
    assert not look.metallic_map and 'without its metallic map "./metallic.png"' in caplog.text


def test_another_texture_brings_its_own_cut_out_if_it_has_one():
    hair, other = Material("hair", texture=CLOTH, opacity_map=Map(CLOTH, "a")), image((9, 9, 9, 9))
    assert [hair.with_texture(each).opacity_map.image for each in (other, PACKED)] == [other, CLOTH]


def test_a_zone_replaces_the_texture_and_keeps_the_cut_out(folder, tmp_path):
    export(folder / "t.h5", tmp_path / "shot.usdc", clips=folder / "zones.yaml")
    stage = open_stage(tmp_path / "shot.usdc")
    surface = UsdShade.Shader.Get(stage, "/Crowd/Looks/cloth/Surface")
    assert source(surface, "diffuseColor")[0].GetInput("varname").Get() == "colour_top"
    assert source(surface, "opacity")[1] == "a"


def test_a_tint_is_a_materialx_product_of_the_texture_and_the_agents_colour(tinted):
    stage = open_stage(tinted[0])
    surface = UsdShade.Material.Get(stage, "/Crowd/Looks/cloth").ComputeSurfaceSource("mtlx")[0]
    product, _ = source(surface, "diffuseColor")
    texture, colour = (source(product, name)[0] for name in ("in1", "in2"))
    assert (product.GetShaderId(), colour.GetInput("geomprop").Get()) == ("ND_multiply_color3", "colour_top")
    assert Path(texture.GetInput("file").Get().resolvedPath).read_bytes() == CLOTH.data
    # The wheel's USD has no MaterialX. Blender's has, and checks these nodes below.
    assert all("'ND_" in problem for problem in problems(stage))


def test_a_maya_hero_has_the_maps_and_its_own_tint(folder, tinted, tmp_path):
    export(folder / "t.h5", tmp_path / "shot.ma", clips=folder / "tints.yaml", heroes=3)
    shaders = MayaScene((tmp_path / "shot.ma").read_text(encoding="utf-8")).of_kind("standardSurface")
    assert np.array([each.source("bc").values["cg"] for each in shaders]) == pytest.approx(
        tinted[1], abs=1e-4
    )
    (rough, channel), cut, normals = shaders[0].inputs["sr"], shaders[0].source("opg"), shaders[0].source("n")
    assert (channel, rough.values["cs"], *rough.values["cg"]) == ("ocg", "Raw", 0.5, 0.5, 0.5)
    assert (cut.values["st"], cut.inputs["ft"][1], shaders[0].inputs["m"][1]) == (0.5, "oa", "ocb")
    assert Path(normals.source("bv").values["ftn"]).read_bytes() == NORMALS.data


@needs_blender
def test_blender_renders_the_maps_and_everyones_tint(tinted):
    (seen,) = find_blender().run(HERE / "probe_maps.py", path=str(tinted[0]))
    assert not seen["problems"]
    assert np.array(seen["chests"]) == pytest.approx(tinted[1] * GREY, abs=0.005)
    for name, values in {"Roughness": ROUGHNESS, "Metallic": METALLIC, "Alpha": [1, 0]}.items():
        assert np.array(seen[name])[:, 0] == pytest.approx(values, abs=0.005)
    assert seen["Normal"][0] == pytest.approx([0.6, 0, 0.8], abs=0.01)


@needs_blender
def test_maps_and_a_tint_go_out_to_fbx_and_come_back(folder, tinted, tmp_path):
    export(folder / "t.h5", tmp_path / "hero.fbx", clips=folder / "tints.yaml", heroes=1)
    convert(tmp_path / "hero.fbx", tmp_path / "hero.glb")
    look = material_in(tmp_path / "hero.glb")
    assert linear(look.texture.texels("rgb")[0, 0]) * look.colour == pytest.approx(
        tinted[1][0] * GREY, abs=0.01
    )
    for each, values in (
        (look.roughness_map, ROUGHNESS),
        (look.metallic_map, METALLIC),
        (look.opacity_map, [1, 0]),
    ):
        assert ends(each) == pytest.approx(values, abs=0.005)
    assert np.array_equal(look.normal_map.image.texels("rgb"), NORMALS.texels("rgb"))


@needs_blender
def test_an_fbxs_grey_opacity_map_outranks_its_colours_alpha(folder, tmp_path):
    (tmp_path / "opacity.png").write_bytes(image((51, 51, 51), (255, 255, 255)).data)
    files = {"glb": folder / "figure.glb", "fbx": tmp_path / "a.fbx", "opacity": tmp_path / "opacity.png"}
    find_blender().run(HERE / "blender/save_fbx.py", **{key: str(path) for key, path in files.items()})
    convert(tmp_path / "a.fbx", tmp_path / "a.glb")
    assert ends(material_in(tmp_path / "a.glb").opacity_map) == pytest.approx([0.2, 1], abs=0.005)
