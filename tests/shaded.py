"""A character and sets with materials, saved as an artist's tools would save them."""

import base64
import json

import numpy as np
import rigs
from modelled import box, plane, scene_on
from pxr import Gf, Sdf, Usd, UsdGeom, UsdShade
from scripted import scripted_trace

from crowdforge.characters.material import Texture
from crowdforge.recording.header import set_geometry
from crowdforge.scene.loading import load_scene
from crowdforge.staging.site import load_site

Types = Sdf.ValueTypeNames
RED, GREEN, BLUE, YELLOW = (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 0)


def image(*texels):
    """A row of texels, each eight pixels square, with values from 0 to 255."""
    return Texture.of(np.array([texels]).repeat(8, axis=0).repeat(8, axis=1) / 255)


CLOTH = image((200, 200, 200, 255), (200, 200, 200, 60))
NORMALS = image((204, 128, 230), (128, 128, 255))
PACKED = image((0, 102, 204), (0, 204, 0))  # roughness in green, metalness in blue
TILES = image((255, 0, 0), (0, 255, 0))


def uri(data):
    return f"data:application/octet-stream;base64,{base64.b64encode(data).decode()}"


def mapped_figure(path, **material):
    """A glTF character with every map, and these keys in its material."""

    def edit(tree, accessor):
        tree["images"] = [{"uri": uri(each.data)} for each in (CLOTH, NORMALS, PACKED)]
        tree["textures"] = [{"source": index} for index in range(3)]
        shading = {"baseColorTexture": {"index": 0}, "metallicRoughnessTexture": {"index": 2}}
        shading |= {"roughnessFactor": 0.5, "baseColorFactor": [1, 0.5, 0.25, 0.8]}
        tree["materials"][0] |= {
            "pbrMetallicRoughness": shading,
            "normalTexture": {"index": 1},
            "alphaMode": "MASK",
            "alphaCutoff": 0.4,
        } | material

    return rigs.write_gltf(path, {"walk": rigs.performed("walk", 1.5)}, edit=edit)


def usd_set(path, far=0.0):
    """Y up, in centimetres, with its materials under a root of their own. In plan, from (far, 0), in metres:

    A floor to (12, 8), red in its west half and green in its east. Blue crates in one mesh at (2, 6) and
    (4, 6). Instances of a blue bench with a yellow sign at (6, 6), (8, 6) and (10, 6). A PointInstancer's
    yellow posts at (2, 2), (4, 2) and (6, 2). A blue Cube at (8, 2), and a yellow mat with no material at
    (10, 2). An invisible mesh over all of it, and a camera.
    """
    path.parent.mkdir(exist_ok=True)
    stage = Usd.Stage.CreateNew(str(path))
    UsdGeom.SetStageUpAxis(stage, "Y")
    path.with_name("tiles.png").write_bytes(TILES.data)

    def material(name, colour):
        look = UsdShade.Material.Define(stage, name)
        surface = UsdShade.Shader.Define(stage, f"{name}/surface")
        surface.CreateIdAttr("UsdPreviewSurface")
        look.CreateSurfaceOutput().ConnectToSource(surface.ConnectableAPI(), "surface")
        socket = surface.CreateInput("diffuseColor", Types.Color3f)
        socket.Set(colour)
        return look, socket

    def bound(thing, look):
        if look:
            UsdShade.MaterialBindingAPI.Apply(thing.GetPrim()).Bind(look)
        return thing

    def mesh(name, shape, look=None):
        thing = UsdGeom.Mesh.Define(stage, name)
        thing.CreatePointsAttr(np.array(shape.vertices)[:, [0, 2, 1]] * [100, 100, -100])
        thing.CreateFaceVertexCountsAttr([3] * len(shape.faces))
        thing.CreateFaceVertexIndicesAttr(np.ravel(shape.faces).tolist())
        return bound(thing, look)

    UsdGeom.Xform.Define(stage, "/World").AddTranslateOp().Set((100 * far, 0, 0))
    UsdGeom.Scope.Define(stage, "/Looks")
    (tiles, socket), (blue, _), (yellow, _) = map(
        material, ("/Looks/tiles", "/Looks/blue", "/Looks/yellow"), ((1, 1, 1), BLUE, YELLOW)
    )
    texture, uvs = (UsdShade.Shader.Define(stage, f"/Looks/tiles/{name}") for name in ("image", "uvs"))
    texture.CreateIdAttr("UsdUVTexture")
    texture.CreateInput("file", Types.Asset).Set("./tiles.png")
    uvs.CreateIdAttr("UsdPrimvarReader_float2")
    uvs.CreateInput("varname", Types.String).Set("st")
    texture.CreateInput("st", Types.Float2).ConnectToSource(uvs.CreateOutput("result", Types.Float2))
    socket.ConnectToSource(texture.CreateOutput("rgb", Types.Float3))
    floor = plane(0, 0, 12, 8)
    primvars = UsdGeom.PrimvarsAPI(mesh("/World/floor", floor, tiles))
    primvars.CreatePrimvar("st", Types.TexCoord2fArray, "vertex").Set(floor.vertices[:, :2] / [12, 8])
    mesh("/World/crates", block(2, 6) + block(4, 6), blue)

    stage.CreateClassPrim("/Bench").SetTypeName("Xform")
    mesh("/Bench/seat", block(0, 0), material("/Bench/blue", BLUE)[0])
    mesh("/Bench/sign", block(0, 1), material("/Bench/yellow", YELLOW)[0])
    for x in (6, 8, 10):
        bench = UsdGeom.Xform.Define(stage, f"/World/bench_{x}")
        bench.AddTranslateOp().Set((100 * x, 0, -600))
        bench.GetPrim().GetReferences().AddInternalReference("/Bench")
        bench.GetPrim().SetInstanceable(True)

    posts = UsdGeom.PointInstancer.Define(stage, "/World/posts")
    posts.CreatePrototypesRel().AddTarget(mesh("/World/posts/post", block(0, 0), yellow).GetPath())
    posts.CreatePositionsAttr([(100 * x, 0, -200) for x in (2, 4, 6)])
    posts.CreateProtoIndicesAttr([0, 0, 0])
    cube = bound(UsdGeom.Cube.Define(stage, "/World/cube"), blue)
    cube.CreateSizeAttr(80)
    cube.AddTranslateOp().Set(Gf.Vec3d(800, 40, -200))
    mesh("/World/mat", block(10, 2)).CreateDisplayColorAttr([YELLOW])
    mesh("/World/roof", plane(0, 0, 12, 8, 3), blue).CreateVisibilityAttr("invisible")
    UsdGeom.Camera.Define(stage, "/World/camera")
    stage.Save()
    return path


def block(x, y):
    return box((x - 0.4, y - 0.4, 0), (x + 0.4, y + 0.4, 0.8))


def obj_set(path):
    """In metres: the same floor, and blue crates at (2, 6) and (4, 6). One at (6, 6) has no material."""
    path.parent.mkdir(exist_ok=True)
    path.with_name("floor tiles.png").write_bytes(TILES.data)
    path.with_name("set looks.mtl").write_text(
        "newmtl tiles\nKd 0 0 0\nmap_Kd -s 0.5 1 1 C:\\art\\floor tiles.png\n"
        "newmtl blue paint\nKd 0 0 1\nNs 250\n"
    )
    lines = ["mtllib set looks.mtl", "o floor", "v 0 0 0", "v 12 0 0", "v 12 0 -8", "v 0 0 -8"]
    lines += ["vt 0 0", "vt 2 0", "vt 2 1", "vt 0 1", "usemtl tiles", "f 1/1 2/2 3/-2 4/-1"]
    for x, look in ((2, "blue paint"), (4, "blue paint"), (6, "(null)")):
        crate = block(x, 6)
        lines += [f"o crate_{x}", f"usemtl {look}", *(f"v {a} {c} {-b}" for a, b, c in crate.vertices)]
        lines += [f"f {a} {b} {c}" for a, b, c in crate.faces - len(crate.vertices)]
    path.write_text("\n".join(lines))
    return path


def gltf_set(path):
    """The same floor, and crates at (2, 6) and (4, 6) with blue vertices. The first is mirrored."""
    path.parent.mkdir(exist_ok=True)
    path.with_name("tiles.png").write_bytes(TILES.data)
    tree = {"asset": {"version": "2.0"}, "buffers": [], "bufferViews": [], "accessors": []}

    def accessor(values):
        values, index = np.array(values, "<f4"), len(tree["accessors"])
        tree["buffers"].append({"uri": uri(values.tobytes()), "byteLength": values.nbytes})
        tree["bufferViews"].append({"buffer": index, "byteLength": values.nbytes})
        kind = {"componentType": 5126, "type": f"VEC{values.shape[1]}"}
        tree["accessors"].append({"bufferView": index, "count": len(values)} | kind)
        return index

    def upright(points):
        return accessor(points[:, [0, 2, 1]] * [1, 1, -1])

    floor, crate = (each.triangles.reshape(-1, 3) for each in (plane(0, 0, 12, 8), block(0, 0)))
    tiled = {"POSITION": upright(floor), "TEXCOORD_0": accessor(floor[:, :2] / [12, 8])}
    painted = {"POSITION": upright(crate), "COLOR_0": accessor([BLUE] * len(crate))}
    painted["NORMAL"] = upright(block(0, 0).face_normals.repeat(3, axis=0))
    tree |= {
        "meshes": [
            {"primitives": [each]} for each in ({"attributes": tiled, "material": 0}, {"attributes": painted})
        ],
        "nodes": [
            {"name": "floor", "mesh": 0},
            {"name": "crate_2", "mesh": 1, "translation": [2, 0, -6], "scale": [-1, 1, 1]},
            {"name": "crate_4", "mesh": 1, "translation": [4, 0, -6]},
        ],
        "materials": [
            {"name": "tiles", "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}, "metallicFactor": 0}}
        ],
        "textures": [{"source": 0}],
        "images": [{"uri": "tiles.png"}],
    }
    path.write_text(json.dumps(tree))
    return path


def take_on(file, trace, keys=""):
    """A trace of one who stands at the middle of this set, with no need of the engine."""
    site = load_site(load_scene(scene_on(file, keys)))
    trace.parent.mkdir(exist_ok=True)
    return scripted_trace(trace, np.zeros((2, 1, 2)), set=set_geometry(site), origin=site.set.typing.origin)
