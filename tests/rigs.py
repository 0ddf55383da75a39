"""The built-in figure, saved as an artist's tools would save it: BVH, glTF and UsdSkel."""

import base64
import io
import json
import struct
from typing import NamedTuple

import numpy as np
from matplotlib.image import imsave
from pxr import Gf, Sdf, Usd, UsdGeom, UsdShade, UsdSkel, Vt
from scipy.spatial.transform import Rotation

from crowdforge.characters import quaternions
from crowdforge.characters.mannequin import mannequin
from crowdforge.characters.skeleton import Pose
from crowdforge.motion import cast_list

FIGURE = mannequin().character
SKELETON, MESH = FIGURE.skeleton, FIGURE.merged()
CLIPS = {clip.name: clip for clip in mannequin().clips}
UVS = MESH.vertices[:, 1:] / 4 + 0.25
Y_UP = np.array([-0.5, -0.5, -0.5, 0.5])  # from character space to Y up, facing +Z
FPS = 30


def _png():
    file = io.BytesIO()
    imsave(file, np.eye(2))
    return file.getvalue()


PNG = _png()


class Saved(NamedTuple):
    """How a file differs from the figure."""

    names: tuple = SKELETON.names
    turn: np.ndarray = Y_UP
    unit: float = 1.0  # metres

    def pose(self, pose):
        translation, rotation = pose.translation / self.unit, pose.rotation.copy()
        translation[..., 0, :] = quaternions.rotate(self.turn, translation[..., 0, :])
        rotation[..., 0, :] = quaternions.multiply(self.turn, rotation[..., 0, :])
        return Pose(translation, rotation)

    def points(self):
        return quaternions.rotate(self.turn, MESH.vertices) / self.unit

    def binds(self):
        return SKELETON.world(self.pose(SKELETON.rest)).matrices()


PLAIN = Saved()


def performed(name, cycles=2.5, *, travel=True, course=0.0, start=0.3):
    """A take of a built-in clip at about 30 frames a second, with both ends on a frame."""
    clip = CLIPS[name]
    phase = np.linspace(0, cycles, round(cycles * clip.cycle * FPS) + 1)
    translation, rotation = clip.sample(phase + start)
    translation[:, 0, 0] += travel * phase * clip.stride
    return Saved(turn=quaternions.about(quaternions.Z, course)).pose(Pose(translation, rotation))


def joined(*takes):
    return Pose(*map(np.concatenate, zip(*takes, strict=True)))


def write_bvh(path, poses, saved=PLAIN, *, order="ZXY"):
    """Every joint's axes are the file's own, as they are in any BVH."""
    translation = quaternions.rotate(saved.turn, poses.translation) / saved.unit
    offsets = quaternions.rotate(saved.turn, SKELETON.rest.translation) / saved.unit
    turn = Rotation.from_quat(saved.turn)
    lines, columns = ["HIERARCHY"], [translation[:, 0]]

    def add(joint):
        moves = [] if joint else ["Xposition", "Yposition", "Zposition"]
        channels = moves + [f"{axis}rotation" for axis in order]
        lines.extend([f"{'JOINT' if joint else 'ROOT'} {saved.names[joint]}", "{"])
        lines.append("OFFSET " + " ".join(f"{value:.5f}" for value in offsets[joint]))
        lines.append(f"CHANNELS {len(channels)} {' '.join(channels)}")
        turns = turn * Rotation.from_quat(poses.rotation[:, joint]) * turn.inv()
        columns.append(turns.as_euler(order, degrees=True))
        children = [child for child, parent in enumerate(SKELETON.parents) if parent == joint]
        for child in children:
            add(child)
        lines.extend(["}"] if children else ["End Site", "{", "OFFSET 0 0 0", "}", "}"])

    add(0)
    lines += ["MOTION", f"Frames: {len(translation)}", f"Frame Time: {1 / FPS:.7f}"]
    lines += [" ".join(f"{value:.4f}" for value in row) for row in np.hstack(columns)]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def write_gltf(path, takes, saved=PLAIN, *, skinned=True, edit=None):
    """An armature node scales the file's units to metres, as it does in a file that came through FBX."""
    blob = bytearray()
    tree = {"asset": {"version": "2.0"}, "accessors": [], "bufferViews": [], "animations": []}

    def view(data):
        tree["bufferViews"].append({"buffer": 0, "byteOffset": len(blob), "byteLength": len(data)})
        blob.extend(data + bytes(-len(data) % 4))
        return len(tree["bufferViews"]) - 1

    def accessor(values, dtype="<f4"):
        values = np.asarray(values, dtype).reshape(len(values), -1)
        kind = {1: "SCALAR", 16: "MAT4"}.get(values.shape[1], f"VEC{values.shape[1]}")
        component = {"<f4": 5126, "<u2": 5123}[dtype]
        entry = {"componentType": component, "count": len(values), "type": kind}
        tree["accessors"].append(entry | {"bufferView": view(values.tobytes())})
        return len(tree["accessors"]) - 1

    rest, count = saved.pose(SKELETON.rest), len(saved.names)
    tree["nodes"] = [
        {
            "name": name,
            "translation": rest.translation[joint].tolist(),
            "rotation": rest.rotation[joint].tolist(),
            "children": [child for child, parent in enumerate(SKELETON.parents) if parent == joint],
        }
        for joint, name in enumerate(saved.names)
    ] + [{"name": "Armature", "scale": [saved.unit] * 3, "children": [0]}]
    for name, poses in takes.items():
        times, samplers, channels = accessor(np.arange(len(poses.rotation)) / FPS), [], []
        for kind, values in saved.pose(poses)._asdict().items():
            for joint in range(count):
                channels.append({"sampler": len(samplers), "target": {"node": joint, "path": kind}})
                samplers.append({"input": times, "output": accessor(values[:, joint])})
        tree["animations"].append({"name": name, "samplers": samplers, "channels": channels})
    if skinned:
        wide = [(0, 0), (0, 4 - MESH.joints.shape[1])]
        columns = {
            "POSITION": accessor(saved.points()),
            "TEXCOORD_0": accessor(UVS * [1, -1] + [0, 1]),
            "JOINTS_0": accessor(np.pad(MESH.joints, wide), "<u2"),
            "WEIGHTS_0": accessor(np.pad(MESH.weights, wide)),
        }
        primitive = {"attributes": columns, "indices": accessor(MESH.faces.ravel(), "<u2"), "material": 0}
        shading = {
            "baseColorTexture": {"index": 0},
            "baseColorFactor": [1, 0.5, 0.25, 1],
            "roughnessFactor": 0.5,
        }
        tree["nodes"].append({"name": "Body", "mesh": 0, "skin": 0})
        tree |= {
            "meshes": [{"primitives": [primitive]}],
            "skins": [
                {"joints": [*range(count)], "inverseBindMatrices": accessor(np.linalg.inv(saved.binds()).mT)}
            ],
            "materials": [{"name": "cloth", "pbrMetallicRoughness": shading}],
            "textures": [{"source": 0}],
            "images": [{"bufferView": view(PNG), "mimeType": "image/png"}],
        }
    if edit:
        edit(tree, accessor)
    tree["buffers"] = [{"byteLength": len(blob)}]
    if path.suffix == ".gltf":
        tree["buffers"][0]["uri"] = "data:application/gltf-buffer;base64," + base64.b64encode(blob).decode()
        path.write_text(json.dumps(tree), encoding="utf-8")
        return path
    text = json.dumps(tree).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(blob), b"BIN") + blob
    path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)
    return path


def write_usd(path, takes, saved=PLAIN, *, skinned=True):
    """Without `skinned`, the file holds nothing but its animations."""
    stage = Usd.Stage.CreateInMemory()
    stage.SetTimeCodesPerSecond(FPS)
    UsdGeom.SetStageMetersPerUnit(stage, saved.unit)
    joints = []
    for name, parent in zip(saved.names, SKELETON.parents, strict=True):
        joints.append(f"{joints[parent]}/{name}" if parent >= 0 else name)
    for name, poses in takes.items():
        animation = UsdSkel.Animation.Define(stage, f"/Takes/{name}")
        animation.CreateJointsAttr(joints)
        for frame, matrices in enumerate(saved.pose(poses).matrices()):
            animation.SetTransforms(Vt.Matrix4dArray.FromNumpy(matrices.mT.copy()), 101 + frame)
    if skinned:
        UsdSkel.Root.Define(stage, "/Figure")
        skeleton = UsdSkel.Skeleton.Define(stage, "/Figure/Skeleton")
        skeleton.CreateJointsAttr(joints)
        skeleton.CreateBindTransformsAttr(Vt.Matrix4dArray.FromNumpy(saved.binds().mT.copy()))
        rest = saved.pose(SKELETON.rest).matrices()
        skeleton.CreateRestTransformsAttr(Vt.Matrix4dArray.FromNumpy(rest.mT.copy()))
        _write_usd_body(stage, skeleton, saved)
        path.with_name("cloth.png").write_bytes(PNG)
    stage.GetRootLayer().Export(str(path))
    return path


def _write_usd_body(stage, skeleton, saved):
    mesh = UsdGeom.Mesh.Define(stage, "/Figure/Body")
    mesh.CreatePointsAttr(saved.points())
    mesh.CreateFaceVertexCountsAttr([3] * len(MESH.faces))
    mesh.CreateFaceVertexIndicesAttr(MESH.faces.ravel().tolist())
    uvs = UsdGeom.PrimvarsAPI(mesh).CreatePrimvar("st", Sdf.ValueTypeNames.TexCoord2fArray, "faceVarying")
    uvs.Set(UVS[MESH.faces.ravel()])
    binding = UsdSkel.BindingAPI.Apply(mesh.GetPrim())
    binding.CreateSkeletonRel().SetTargets([skeleton.GetPath()])
    binding.CreateJointIndicesPrimvar(False, MESH.joints.shape[1]).Set(MESH.joints.ravel().tolist())
    binding.CreateJointWeightsPrimvar(False, MESH.joints.shape[1]).Set(MESH.weights.ravel().tolist())

    material = UsdShade.Material.Define(stage, "/Figure/cloth")
    surface, image = (UsdShade.Shader.Define(stage, f"/Figure/cloth/{name}") for name in ("surface", "image"))
    image.CreateIdAttr("UsdUVTexture")
    image.CreateInput("file", Sdf.ValueTypeNames.Asset).Set("./cloth.png")
    image.CreateInput("scale", Sdf.ValueTypeNames.Float4).Set(Gf.Vec4f(1, 0.5, 0.25, 1))
    surface.CreateIdAttr("UsdPreviewSurface")
    colour = surface.CreateInput("diffuseColor", Sdf.ValueTypeNames.Color3f)
    colour.ConnectToSource(image.CreateOutput("rgb", Sdf.ValueTypeNames.Float3))
    material.CreateSurfaceOutput().ConnectToSource(surface.ConnectableAPI(), "surface")
    UsdShade.MaterialBindingAPI.Apply(mesh.GetPrim()).Bind(material)


def write_list(folder, clips, **keys):
    path = folder / "clips.yaml"
    path.write_text(
        json.dumps(({"clips": clips} if clips else {}) | keys, default=str, indent=1), encoding="utf-8"
    )
    return path


def load(folder, clips, **keys):
    return cast_list.load(write_list(folder, clips, **keys)).characters["pedestrian"][0]


def joint_error(actor, clip, name):
    """The most metres that an imported gait's joints are from the built-in's, at the best shift of phase."""
    skeleton, phase = actor.character.skeleton, np.arange(24) / 24
    order = [SKELETON.names.index(joint.rpartition(":")[2]) for joint in skeleton.names]
    points = skeleton.world(clip.sample(phase)).translation
    shifted = CLIPS[name].sample(phase + np.linspace(-0.05, 0.05, 21)[:, None])
    return (
        np.linalg.norm(SKELETON.world(shifted).translation[:, :, order] - points, axis=-1).max((1, 2)).min()
    )
