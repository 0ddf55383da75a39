"""Reading artists' files: meshes with their transforms and instances, curves, and animated prims."""

import json

import numpy as np
import pytest
import trimesh
from modelled import box, plane, set_from, usd_mesh, usd_stage
from pxr import Gf, UsdGeom

from crowdforge.errors import CrowdforgeError
from crowdforge.sets.readers import read_curve, read_model
from crowdforge.sets.readers.animation import read_animation
from crowdforge.sets.readers.contents import matching

UNIT = box((0, 0, 0), (1, 1, 1))
QUAD = "o floor\nv 0 0 0\nv 4 0 0\nv 4 0 -3\nv 0 0 -3\nf 1 2 3 4\n"


def obj(tmp_path, text):
    (tmp_path / "set.obj").write_bytes(text.encode())
    return tmp_path / "set.obj"


def bounds(path):
    return {
        part.path: trimesh.PointCloud(part.vertices).bounds.round(4).tolist()
        for part in read_model(path).parts
    }


def area(part):
    return trimesh.Trimesh(part.vertices, part.faces).area


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + QUAD.replace("\n", "\r\n"),
        QUAD.replace(" ", " \t ").rstrip(),
        "# made in C:\\sets\\\nmtllib gone.mtl\n" + QUAD.replace("3 4", "3 4 # the floor"),
        QUAD.replace("f 1 2 3 4", "vt 0 0\nvn 0 1 0\ns off\nusemtl stone\nf 1/1/1 2//1 3/1 4"),
        QUAD.replace("f 1 2 3 4", "f -4 -3 \\\n-2 -1\nv 9 9 9"),
        QUAD.replace("v 4 0 0", "v 4e0 +0 .0 0.5 0.5 0.5"),
    ],
)
def test_obj_as_tools_save_it_reads_the_same(tmp_path, text):
    (part,) = read_model(obj(tmp_path, text)).parts
    assert (part.path, area(part), len(part.vertices)) == ("floor", 12, 4)


def test_a_concave_polygon_keeps_its_notch(tmp_path):
    corners = [(4, 1), (1, 1), (1, 4), (0, 4), (0, 0), (4, 0)]
    text = "".join(f"v {x} 0 {z}\n" for x, z in corners) + "f 1 2 3 4 5 6"
    assert area(read_model(obj(tmp_path, text)).parts[0]) == 7


def test_a_name_picks_an_object_or_all_in_a_group(tmp_path):
    text = QUAD.replace("o floor", "g chair[1] props") + "g lamp props\nf 1 2 3\ng lamp_post\nf 1 2 3\n"
    paths = [part.path for part in read_model(obj(tmp_path, text)).parts]
    picks = {"props": [0, 1], "lamp": [1], "lamp*": [1, 2], "/props/lamp": [1], "chair[1]": [0], "prop": []}
    assert {name: matching(name, paths) for name in picks} == picks


def test_gltf_nodes_keep_their_names_transforms_and_instances(tmp_path):
    scene, move = trimesh.Scene(), trimesh.transformations.translation_matrix
    scene.graph.update("props", matrix=move([10, 0, 0]))
    scene.add_geometry(UNIT, "crate_1", "crate", "props", np.diag([2, 2, 2, 1]))
    scene.graph.update("crate_2", "props", matrix=move([0, 0, 5]), geometry="crate")
    scene.graph.update("mark", "props", matrix=move([1, 0, 1]))
    scene.export(tmp_path / "set.glb")
    assert bounds(tmp_path / "set.glb") == {
        "props/crate_1": [[10, 0, 0], [12, 2, 2]],
        "props/crate_2": [[10, 0, 5], [11, 1, 6]],
        "props/mark": [[11, 0, 1], [11, 0, 1]],
    }


def test_a_gltf_mesh_of_several_materials_is_one_object(tmp_path):
    halves = {
        name: UNIT.submesh([faces], append=True) for name, faces in (("a", range(6)), ("b", range(6, 12)))
    }

    def as_one_mesh(tree):
        tree["meshes"] = [{"primitives": [mesh["primitives"][0] for mesh in tree["meshes"]]}]
        tree["nodes"], tree["scenes"] = [{"name": "kiosk", "mesh": 0}], [{"nodes": [0]}]

    trimesh.Scene(halves).export(tmp_path / "set.glb", tree_postprocessor=as_one_mesh)
    assert [(part.path, len(part.faces)) for part in read_model(tmp_path / "set.glb").parts] == [
        ("kiosk", 12)
    ]


def gltf(folder, corners, mode=4, kind="<f4", accessor=None, **tables):
    """One mesh of unindexed corners, in a buffer beside the file."""
    data = np.array(corners, kind).tobytes()
    (folder / "set.bin").write_bytes(data)
    own = {"bufferView": 0, "componentType": 5126, "count": len(corners), "type": "VEC3"}
    tree = {
        "asset": {"version": "2.0"},
        "buffers": [{"uri": "set.bin", "byteLength": len(data)}],
        "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
        "accessors": [own | (accessor or {})],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": mode}]}],
        "nodes": [{"name": "floor", "mesh": 0}],
    }
    (folder / "set.gltf").write_text(json.dumps(tree | tables))
    return folder / "set.gltf"


RING = np.array([[0, 0, 0], [0, 0, 3], [4, 0, 3], [4, 0, 0]])


@pytest.mark.parametrize(("mode", "order"), [(4, [0, 1, 2, 0, 2, 3]), (5, [0, 1, 3, 2]), (6, [0, 1, 2, 3])])
def test_gltf_strips_and_fans_are_the_surface_that_triangles_are(tmp_path, mode, order):
    (part,) = read_model(gltf(tmp_path, RING[order], mode)).parts
    assert trimesh.triangles.cross(part.vertices[part.faces]).tolist() == [[0, 12, 0]] * 2


def test_only_the_default_scene_of_a_gltf_is_the_set(tmp_path):
    turned = {"mesh": 0, "rotation": [0, 0.5**0.5, 0, 0.5**0.5], "scale": [2, 1, 1], "translation": [0, 1, 0]}
    nodes = [{"name": "draft", "mesh": 0}, {"name": "final"} | turned, {"name": "stray", "mesh": 0}]
    file = gltf(tmp_path, RING, 6, nodes=nodes, scenes=[{"nodes": [0]}, {"nodes": [1]}], scene=1)
    assert bounds(file) == {"final": [[0, 1, -8], [3, 1, 0]]}


def test_a_gltf_may_require_quantised_points_and_any_kind_of_texture(tmp_path):
    file = gltf(
        tmp_path,
        RING * 51,
        6,
        "<u1",
        {"componentType": 5121, "normalized": True},
        nodes=[{"name": "floor", "mesh": 0, "scale": [5, 5, 5]}],
        extensionsRequired=["KHR_mesh_quantization", "KHR_texture_basisu"],
    )
    assert bounds(file) == {"floor": [[0, 0, 0], [4, 0, 3]]}


def test_a_gltf_names_the_file_that_its_geometry_is_in(tmp_path):
    file = gltf(tmp_path, RING, 6)
    assert read_model(file).sources == [tmp_path / "set.bin"]
    (tmp_path / "set.bin").unlink()
    with pytest.raises(CrowdforgeError, match=r'needs the file "set\.bin"'):
        read_model(file)


def test_usd_instances_and_simple_shapes_are_placed(tmp_path):
    stage = usd_stage(tmp_path / "set.usda")
    stage.CreateClassPrim("/Crate")
    usd_mesh(stage, "/Crate/mesh", UNIT)
    UsdGeom.Xform.Define(stage, "/Set").AddTranslateOp().Set((100, 0, 0))
    for number in (1, 2):
        crate = UsdGeom.Xform.Define(stage, f"/Set/crate_{number}")
        crate.GetPrim().GetReferences().AddInternalReference("/Crate")
        crate.GetPrim().SetInstanceable(True)
        crate.AddRotateZOp().Set(90 * number)
    UsdGeom.Cube.Define(stage, "/Set/cube").AddScaleOp().Set((1, 2, 3))
    UsdGeom.Cylinder.Define(stage, "/Set/log").CreateAxisAttr("X").GetPrim().GetAttribute("height").Set(8)
    UsdGeom.Plane.Define(stage, "/Set/lawn").CreateWidthAttr(6)
    stage.Save()
    assert bounds(tmp_path / "set.usda") == {
        "Set/crate_1/mesh": [[99, 0, 0], [100, 1, 1]],
        "Set/crate_2/mesh": [[99, -1, 0], [100, 0, 1]],
        "Set/cube": [[99, -2, -3], [101, 2, 3]],
        "Set/log": [[96, -1, -1], [104, 1, 1]],
        "Set/lawn": [[97, -1, 0], [103, 1, 0]],
    }


def test_a_point_instancer_places_its_visible_instances_and_not_its_prototypes(tmp_path):
    stage = usd_stage(tmp_path / "set.usda")
    posts = UsdGeom.PointInstancer.Define(stage, "/posts")
    posts.AddTranslateOp().Set((0, 50, 0))
    stage.OverridePrim("/posts/kinds")
    usd_mesh(stage, "/posts/kinds/post", UNIT).AddScaleOp().Set((1, 1, 3))
    posts.CreatePrototypesRel().AddTarget("/posts/kinds/post")
    posts.CreateProtoIndicesAttr([0, 0, 0])
    posts.CreatePositionsAttr([(10, 0, 0), (20, 0, 0), (30, 0, 0)])
    posts.InvisId(2, 0)
    stage.Save()
    assert bounds(tmp_path / "set.usda") == {"posts/kinds/post": [[10, 50, 0], [21, 51, 3]]}


def test_invisible_and_guide_prims_do_not_block_but_can_be_areas(tmp_path):
    stage = usd_stage(tmp_path / "set.usda")
    usd_mesh(stage, "/floor", plane(-5, -5, 5, 5))
    UsdGeom.Xform.Define(stage, "/hidden").MakeInvisible()
    usd_mesh(stage, "/hidden/crate", UNIT)
    usd_mesh(stage, "/guide", UNIT).CreatePurposeAttr("guide")
    UsdGeom.Xform.Define(stage, "/locator").AddTranslateOp().Set((3, 2, 0))
    stage.Save()
    loaded = set_from(tmp_path / "set.usda", areas="a: {object: guide}, b: {object: locator}")
    assert len(loaded.scenery[1]) == 2
    assert loaded.object_areas["guide"].outline.bounds == pytest.approx((0, 0, 1, 1))
    assert loaded.object_areas["locator"].outline.bounds == pytest.approx((2, 1, 4, 3))
    assert set_from(tmp_path / "set.usda", "keep: crate").floor_m2 < loaded.floor_m2 - 1


def test_obj_edges_in_any_order_make_one_curve_in_the_world(tmp_path):
    path = obj(
        tmp_path,
        "o guide\nv 0 0 0\nv 100 0 0\nv 200 0 -100\nv 200 50 -300\nl 3 2\nl 1 2\nl 3 4\no loop\nl 1 2 3 1",
    )
    assert np.allclose(read_curve(path, "guide", units="cm"), [[0, 0, 0], [1, 0, 0], [2, 1, 0], [2, 3, 0.5]])
    assert read_curve(path, "loop")[:, 0].tolist() == [0, 100, 200, 0]
    with pytest.raises(CrowdforgeError, match="2 curves could be meant, in guide, loop"):
        read_curve(path)
    with pytest.raises(CrowdforgeError, match='Did you mean "guide"'):
        read_curve(path, "gide")


@pytest.mark.parametrize(
    ("kind", "middle"), [("linear", None), ("bezier", (2, 3)), ("nurbs", (2, 3)), ("catmullRom", (2, 4.5))]
)
def test_usd_curves_are_followed_not_their_hulls(tmp_path, kind, middle):
    stage = usd_stage(tmp_path / "guide.usda")
    if kind == "nurbs":
        curve = UsdGeom.NurbsCurves.Define(stage, "/guide")
        curve.CreateOrderAttr([4])
        curve.CreateKnotsAttr([0] * 4 + [1] * 4)
    else:
        curve = UsdGeom.BasisCurves.Define(stage, "/guide")
        curve.CreateTypeAttr("cubic" if middle else "linear")
        curve.CreateBasisAttr(kind if middle else "bezier")
        curve.CreateWrapAttr("pinned")
    curve.CreatePointsAttr([(0, 0, 0), (0, 4, 0), (4, 4, 0), (4, 0, 0)])
    curve.CreateCurveVertexCountsAttr([4])
    curve.AddTranslateOp().Set((0, 0, 7))
    stage.Save()
    points = read_curve(tmp_path / "guide.usda")
    assert np.allclose(points[[0, len(points) // 2, -1]], [(0, 0, 7), (*(middle or (4, 4)), 7), (4, 0, 7)])


def test_an_animated_prim_gives_its_path_heading_and_size(tmp_path):
    stage = usd_stage(tmp_path / "car.usda", "y", 0.01)
    car = UsdGeom.Xform.Define(stage, "/shot/car")
    move, turn = car.AddTranslateOp(), car.AddRotateYOp()
    for frame, z, degrees in ((1001, 0, 0), (1011, 1000, 0), (1015, 1000, 270)):
        move.Set(Gf.Vec3d(0, 0, z), frame)
        turn.Set(degrees, frame)
    usd_mesh(stage, "/shot/car/body", box((-100, 0, -200), (100, 150, 200)))
    stage.Save()
    animation = read_animation(tmp_path / "car.usda")
    assert animation.frames.tolist() == list(range(1001, 1016))
    assert np.allclose(animation.positions[[0, 5, -1]], [[0, 0, 0], [0, -5, 0], [0, -10, 0]])
    assert np.degrees(animation.headings[[0, -1]]) == pytest.approx([-90, 180])
    assert animation.size == pytest.approx([4, 2, 1.5])
    with pytest.raises(CrowdforgeError, match='Did you mean "car"'):
        read_animation(tmp_path / "car.usda", "cart")
