"""A set keeps its own materials, for as long as its file is there."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from blenders import needs_blender
from pxr import Sdf, Usd, UsdGeom, UsdShade
from shaded import BLUE, GREEN, RED, TILES, YELLOW, gltf_set, obj_set, take_on, usd_set
from stages import open_stage, problems

from crowdforge import export
from crowdforge.errors import CrowdforgeError
from crowdforge.exporters.blender.process import find_blender
from crowdforge.sets.readers import read_model
from crowdforge.trace import open_trace

# Colours from above, by place. The crate at (2, 6) ends between the middles of two pixels.
IN_EVERY_SET = {(1, 4): RED, (11, 4): GREEN, (2.35, 6): BLUE, (2.45, 6): RED, (4, 6): RED}
IN_THE_USD_SET = {(6.35, 6): GREEN, (8, 6): BLUE, (8, 7): GREEN, (10, 7): YELLOW}
IN_THE_USD_SET |= {(2, 2): YELLOW, (4, 2): RED, (8, 2): BLUE, (10, 2): YELLOW}
PLAIN = "The set is exported from the trace, without its own materials."


def around(x, y):
    return f"{{box: [[{x - 0.5}, {y - 0.5}], [{x + 0.5}, {y + 0.5}]], height: [-1, 1]}}"


def leaving_out(far=0):
    """A whole instance, a part of another, one of a PointInstancer's copies and a loose piece of a mesh."""
    return f"ignore: [bench_6, bench_8/sign, {around(far + 4, 2)}, {around(far + 4, 6)}]"


@pytest.fixture(scope="module")
def takes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sets")
    typed = f"ignore: [crate_4], obstacles: [{around(9, 2)}]"
    files = {
        "usd": (usd_set(folder / "usd" / "my set.usda"), leaving_out()),
        "far": (usd_set(folder / "far" / "set.usdc", 5e6 + 0.2), leaving_out(5e6 + 0.2)),
        "obj": (obj_set(folder / "obj" / "set.obj"), typed),
        "gltf": (gltf_set(folder / "gltf" / "set.gltf"), typed),
    }
    return {
        name: take_on(file, folder / "takes" / f"{name}.h5", keys) for name, (file, keys) in files.items()
    }


def copied(take, folder):
    """The take and its set, in another place."""
    shutil.copytree(take.parents[1] / take.stem, folder / take.stem)
    (folder / "takes").mkdir()
    return Path(shutil.copy(take, folder / "takes"))


def middles(corners):
    """Of the triangles that have an area, in order."""
    areas = np.linalg.norm(np.cross(*(corners[:, 1:] - corners[:, :1]).swapaxes(0, 1)), axis=1)
    return np.array(sorted(corners[areas > 1e-9].mean(axis=1).round(3).tolist()))


def surface_of(stage, path):
    material = UsdShade.MaterialBindingAPI(stage.GetPrimAtPath(path)).ComputeBoundMaterial()[0]
    return material.ComputeSurfaceSource()[0]


def image_of(surface):
    (source,), _ = surface.GetInput("diffuseColor").GetConnectedSources()
    return Path(source.source.GetInput("file").Get().resolvedPath)


@pytest.mark.parametrize(
    ("name", "options"),
    [("usd", {}), ("usd", {"up": "z", "units": "m"}), ("far", {}), ("obj", {"units": "cm"}), ("gltf", {})],
)
def test_an_export_shows_just_what_the_crowd_walked_around(takes, tmp_path, name, options):
    export(takes[name], tmp_path / "shot.usdc", **options)
    model = read_model(tmp_path / "shot.usdc")
    parts = [part for part in model.parts if "/Set/" in part.path and not part.hidden]
    corners = np.concatenate([part.vertices[part.faces] for part in parts])
    corners = (corners[..., [0, 2, 1]] * [1, -1, 1] if model.up == "y" else corners) * model.metres_per_unit
    with open_trace(takes[name]) as trace:
        vertices, faces = trace.header.set.scenery
        assert middles(corners - trace.header.origin) == pytest.approx(middles(vertices[faces]), abs=2e-3)
    stage = open_stage(tmp_path / "shot.usdc")
    assert stage.GetPrimAtPath("/Crowd/Set/Scenery").GetChildren()
    assert not problems(stage)


def test_a_usd_set_is_referred_to_and_moves_with_the_project(takes, tmp_path):
    take = copied(takes["usd"], tmp_path / "project")
    (tmp_path / "project/out/v1").mkdir(parents=True)
    export(take, tmp_path / "project/out/v1/shot.usda", start_frame=1001)
    (tmp_path / "project").rename(tmp_path / "moved")
    stage = open_stage(tmp_path / "moved/out/v1/shot.usda")
    (reference,) = stage.GetRootLayer().GetPrimAtPath("/Crowd/Set/Scenery/World").referenceList.prependedItems
    assert reference == Sdf.Reference("../../usd/my set.usda", "/World", Sdf.LayerOffset(1000))
    assert image_of(surface_of(stage, "/Crowd/Set/Scenery/World/floor")) == tmp_path / "moved/usd/tiles.png"
    assert surface_of(stage, "/Crowd/Set/Scenery/World/bench_8/seat").GetInput("diffuseColor").Get() == BLUE
    assert stage.GetPrimAtPath("/Crowd/Set/Scenery/World/bench_10").IsInstance()
    assert not any(prim.IsA(UsdGeom.Camera) for prim in stage.Traverse())


@pytest.mark.parametrize("name", ["obj", "gltf"])
def test_textures_lie_on_the_set_as_in_its_file(takes, tmp_path, name):
    export(takes[name], tmp_path / "shot.usdc")
    stage = open_stage(tmp_path / "shot.usdc")
    floor = UsdGeom.Mesh.Get(stage, "/Crowd/Set/Scenery/tiles")
    assert image_of(surface_of(stage, floor.GetPath())).read_bytes() == TILES.data
    x, _, z = np.array(floor.GetPointsAttr().Get())[np.array(floor.GetFaceVertexIndicesAttr().Get())].T
    v = -z / 8 if name == "obj" else 1 + z / 8
    assert np.array(floor.GetPrim().GetAttribute("primvars:st").Get()) == pytest.approx(np.c_[x / 12, v])


def test_a_mirrored_object_faces_outward(takes, tmp_path):
    export(takes["gltf"], tmp_path / "shot.usdc")
    stage = open_stage(tmp_path / "shot.usdc")
    crate = UsdGeom.Mesh.Get(stage, "/Crowd/Set/Scenery/painted")
    corners = np.array(crate.GetPointsAttr().Get())[
        np.reshape(crate.GetFaceVertexIndicesAttr().Get(), (-1, 3))
    ]
    outward = corners.mean(axis=1) - [2, 0.4, -6]
    for normals in (
        crate.GetNormalsAttr().Get()[::3],
        np.cross(*(corners[:, 1:] - corners[:, :1]).swapaxes(0, 1)),
    ):
        assert ((normals * outward).sum(axis=1) > 0).all()


def test_new_materials_need_no_new_take(takes, tmp_path, caplog):
    take = copied(takes["obj"], tmp_path)
    (tmp_path / "obj/set looks.mtl").write_text(
        "newmtl blue paint\nKd 1 0 0\nNs 250\nd 0.25\nnewmtl tiles\nKd 0 1 0\nmap_Kd lost.png"
    )
    export(take, tmp_path / "shot.usdc")
    stage = open_stage(tmp_path / "shot.usdc")
    paint, tiles = (surface_of(stage, f"/Crowd/Set/Scenery/{name}") for name in ("blue_paint", "tiles"))
    assert [paint.GetInput(name).Get() for name in ("diffuseColor", "roughness", "opacity")] == [
        RED,
        0.5,
        0.25,
    ]
    assert tiles.GetInput("diffuseColor").Get() == GREEN
    assert 'set.obj: is exported without its missing image "lost.png"' in caplog.text


def test_an_obj_keeps_its_vertex_colours_and_names_its_emission(tmp_path):
    (tmp_path / "set.mtl").write_text("newmtl lamp\nKe 1 1 0\nnewmtl dull\nKe 0 0 0")
    points = "v 0 0 0 1 0 0\nv 1 0 0 0 0.5 0\nv 0 0 1 0 0 1\nv 1 0 1\n"
    for name, not_kept in (("dull", set()), ("lamp", {"emission"})):
        (tmp_path / "set.obj").write_text(f"mtllib set.mtl\n{points}f 1 2 3\nusemtl {name}\nf 2 3 4")
        shading = read_model(tmp_path / "set.obj").shading()
        assert [shading.materials[index].vertex_colours for index in shading.material] == [True, False]
        assert shading.colours[0] == pytest.approx(np.diag([1, 0.214, 1]), abs=1e-3)
        assert shading.not_kept == not_kept


def replaced(name, old, new):
    return lambda folder: (folder / name).write_text((folder / name).read_text().replace(old, new))


@pytest.mark.parametrize(
    ("name", "spoil", "reason"),
    [
        ("usd", shutil.rmtree, "my set.usda: the set's file has gone"),
        ("usd", replaced("my set.usda", "(800, 40, -200)", "(810, 40, -200)"), "its shape has changed"),
        ("usd", replaced("my set.usda", "def Cube", "def Scope"), "its shape has changed"),
        ("gltf", replaced("set.gltf", "{", "["), "set.gltf: is not glTF"),
        ("obj", replaced("set.obj", "2/2", "2/9"), "set.obj:12: uses vt 9, and the file has 4"),
        (
            "obj",
            replaced("set looks.mtl", "0 0 1", "0,5 0 1"),
            'set looks.mtl:5: cannot read the numbers "0,5',
        ),
    ],
)
def test_without_its_file_the_set_comes_from_the_trace(takes, tmp_path, caplog, name, spoil, reason):
    take = copied(takes[name], tmp_path)
    spoil(tmp_path / name)
    export(take, tmp_path / "shot.usdc")
    (message,) = caplog.messages
    assert reason in message and PLAIN in message
    stage = open_stage(tmp_path / "shot.usdc")
    with open_trace(take) as trace:
        faces = UsdGeom.Mesh.Get(stage, "/Crowd/Set/Scenery").GetFaceVertexCountsAttr().Get()
        assert len(faces) == len(trace.header.set.scenery.faces)


def test_a_set_is_also_found_beside_its_trace(takes, tmp_path, caplog):
    shutil.copytree(takes["obj"].parents[1] / "obj", tmp_path / "sent")
    export(shutil.copy(takes["obj"], tmp_path / "sent"), tmp_path / "shot.usdc")
    assert not caplog.messages and (tmp_path / "shot_textures/tiles.png").is_file()


def test_a_piece_of_one_copy_cannot_be_left_out_by_reference(tmp_path, caplog):
    file = usd_set(tmp_path / "set.usda")
    stage = Usd.Stage.Open(str(file))
    UsdGeom.PointInstancer.Get(stage, "/World/posts").GetPrototypesRel().SetTargets(["/Bench"])
    stage.Save()
    export(take_on(file, tmp_path / "t.h5", f"ignore: [{around(4, 2)}]"), tmp_path / "shot.usdc")
    assert "only a part of /Bench/seat" in caplog.text and PLAIN in caplog.text
    stage = open_stage(tmp_path / "shot.usdc")
    assert stage.GetPrimAtPath("/Crowd/Set/Scenery").IsA(UsdGeom.Mesh)


def test_a_damaged_record_of_the_set_is_refused(takes, tmp_path):
    with h5py.File(take := copied(takes["obj"], tmp_path), "r+") as file:
        del file["set/source/shown"]
        file["set/source/shown"] = np.ones(1000, bool)
    with pytest.raises(CrowdforgeError, match="damaged: set/source/shown"):
        export(take, tmp_path / "shot.usdc")


@needs_blender
@pytest.mark.parametrize(
    ("name", "colours"),
    [("far", IN_THE_USD_SET), ("gltf", {})],
)
def test_a_blend_shows_the_sets_colours_wherever_the_project_goes(takes, tmp_path, name, colours):
    take = copied(takes[name], tmp_path / "project")
    (tmp_path / "project/out").mkdir()
    export(take, tmp_path / "project/out/shot.blend")
    blend = (tmp_path / "project").rename(tmp_path / "moved") / "out/shot.blend"
    assert not open_stage(f"{blend}.usd").GetCompositionErrors()
    corner = (-5.8, -4) if name == "far" else (0, 0)
    (seen,) = find_blender().run(Path(__file__).with_name("probe_plan.py"), blend=str(blend), corner=corner)
    for (x, y), colour in (IN_EVERY_SET | colours).items():
        pixel = np.array(seen[int(y * 10)][int(x * 10)])
        assert tuple(pixel > pixel.max() * 0.6) == colour, (x, y)
