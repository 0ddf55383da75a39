"""Heroes: agents with a skeleton and baked animation of their own, as UsdSkel."""

import re
from itertools import product

import numpy as np
from pxr import Gf, Sdf

from crowdforge.characters.character import Character, SkinnedMesh
from crowdforge.characters.skeleton import Skeleton
from crowdforge.exporters.names import identifiers
from crowdforge.exporters.shot import Hero, Progress, Shot
from crowdforge.exporters.usd.layer import (
    Saver,
    Types,
    apply_schema,
    attribute,
    define,
    extent,
    move,
    primvar,
    relate,
    sample,
    set_default,
    show,
    unused_name,
)
from crowdforge.exporters.usd.looks import Looks, colour_primvars, shape

BYTES_PER_JOINT_FRAME = 50


def write_heroes(root: Sdf.PrimSpec, looks: Looks, shot: Shot, progress: Progress) -> None:
    scope = define(root, "Heroes", "Scope")
    rigs: dict[Character, tuple[Sdf.PrimSpec, SkinnedMesh]] = {}
    saver = Saver(root.layer)
    # They are listed by id, and baked as they come on.
    prims = {agent: define(scope, f"agent_{shot.ids[agent]}", "SkelRoot") for agent in shot.heroes}
    for done, hero in enumerate(shot.baked_heroes(), 1):
        if (character := shot.character_of(hero.agent)) not in rigs:
            mesh = character.merged()
            rigs[character] = (
                _write_rig(root, looks.figure(character, mesh), character, mesh),
                _joint_boxes(mesh),
            )
        rig, boxes = rigs[character]
        prim = prims[hero.agent]
        prim.inheritPathList.Prepend(rig.path)
        _write_hero(prim, shot, hero)
        bounds = extent(character.skin(boxes, hero.pose))
        sample(attribute(prim, "extent", Types.Float3Array), hero.numbers, bounds)
        saver.added(hero.pose.translation[..., 0].size * BYTES_PER_JOINT_FRAME)
        progress(done, len(shot.heroes))


def _write_rig(
    root: Sdf.PrimSpec, figure: Sdf.PrimSpec, character: Character, mesh: SkinnedMesh
) -> Sdf.PrimSpec:
    """A class with what heroes of one look share. It is not instanced, which would stop Blender's bones."""
    rig = Sdf.PrimSpec(root, unused_name(root, "_Hero"), Sdf.SpecifierClass, "SkelRoot")
    bones = character.skeleton
    joints = _joint_paths(bones)
    skeleton = define(rig, "Skeleton", "Skeleton")
    attribute(skeleton, "joints", Types.TokenArray, joints, uniform=True)
    for name, pose in (("restTransforms", bones.rest), ("bindTransforms", bones.world(bones.rest))):
        attribute(skeleton, name, Types.Matrix4dArray, pose.matrices().swapaxes(1, 2), uniform=True)
    animation = define(skeleton, "Animation", "SkelAnimation")
    attribute(animation, "joints", Types.TokenArray, joints, uniform=True)
    attribute(animation, "scales", Types.Half3Array, np.ones((len(joints), 3)))  # UsdSkel ignores one without
    apply_schema(skeleton, "SkelBindingAPI")
    relate(skeleton, "skel:animationSource", animation.path)

    body = define(rig, "Body", "Mesh", like=figure)
    shape(body, mesh.vertices, mesh.normals)
    apply_schema(body, "SkelBindingAPI")
    relate(body, "skel:skeleton", skeleton.path)
    attribute(body, "primvars:skel:geomBindTransform", Types.Matrix4d, Gf.Matrix4d(1))
    for name, kind, table in (
        ("skel:jointIndices", Types.IntArray, mesh.joints),
        ("skel:jointWeights", Types.FloatArray, mesh.weights),
    ):
        primvar(body, name, kind, "vertex", table.ravel()).SetInfo("elementSize", table.shape[1])
    return rig


def _write_hero(prim: Sdf.PrimSpec, shot: Shot, hero: Hero) -> None:
    move(prim, hero.numbers, shot.space, hero.position, hero.heading, shot.scale[hero.agent])
    show(prim, hero.numbers, hero.active)
    for spec, colours in colour_primvars(define(prim, "Body", "Mesh"), shot.colours, "constant"):
        set_default(spec, colours[[hero.agent]])
    animation = define(define(prim, "Skeleton", "Skeleton"), "Animation", "SkelAnimation")
    sample(attribute(animation, "translations", Types.Float3Array), hero.numbers, hero.pose.translation)
    sample(attribute(animation, "rotations", Types.QuatfArray), hero.numbers, hero.pose.rotation)


def _joint_boxes(mesh: SkinnedMesh) -> SkinnedMesh:
    """The corners of a box round the vertices that each joint moves. In any pose they enclose the mesh."""
    weighted = mesh.weights > 0
    joints = np.unique(mesh.joints[weighted])
    boxes = (extent(mesh.vertices[(weighted & (mesh.joints == joint)).any(axis=1)]) for joint in joints)
    corners = np.array([corner for box in boxes for corner in product(*box.T)])
    owners = np.repeat(joints, 8)[:, None]
    return SkinnedMesh("boxes", corners, np.zeros((0, 3)), owners, np.ones(owners.shape), np.zeros(0))


def _joint_paths(skeleton: Skeleton) -> list[str]:
    """Scripts find the feet by name, so a foot joint that is called something else gains `_foot`."""
    feet = {joint for leg in skeleton.legs for joint in leg.foot}
    names = identifiers(
        f"{name}_foot" if joint in feet and not re.search("foot|ankle|toe", name.lower()) else name
        for joint, name in enumerate(skeleton.names)
    )
    paths: list[str] = []
    for name, parent in zip(names, skeleton.parents, strict=True):
        paths.append(f"{paths[parent]}/{name}" if parent >= 0 else name)
    return paths
