"""Reading a USD export back through USD's own queries, and checking it."""

import re

import numpy as np
from pxr import Usd, UsdGeom, UsdSkel, UsdValidation
from scipy.spatial import KDTree

from crowdforge.characters.outfits import assembled
from crowdforge.exporters import usd
from crowdforge.exporters.opening import open_shot


def open_stage(path):
    return Usd.Stage.Open(str(path))


def frames_of(stage):
    return range(round(stage.GetStartTimeCode()), round(stage.GetEndTimeCode()) + 1)


def value(stage, path, time=None):
    attribute = stage.GetAttributeAtPath(path)
    return np.array(attribute.Get() if time is None else attribute.Get(time))


def world_matrix(prim, time):
    return np.array(UsdGeom.Xformable(prim).ComputeLocalToWorldTransform(time))


def moved(points, matrix):
    return np.asarray(points) @ matrix[:3, :3] + matrix[3, :3]


def to_world(stage, points):
    """From the stage's axes and units to Z up, in metres."""
    points = np.asarray(points) * UsdGeom.GetStageMetersPerUnit(stage)
    return points[..., [0, 2, 1]] * [1, -1, 1] if UsdGeom.GetStageUpAxis(stage) == "Y" else points


def instancer_of(stage):
    return UsdGeom.PointInstancer.Get(stage, "/Crowd/Agents")


def instance_matrices(stage, time):
    """n × 4 × 4, hidden instances included."""
    instancer = instancer_of(stage)
    local = instancer.ComputeInstanceTransformsAtTime(
        time, time, instancer.IncludeProtoXform, instancer.IgnoreMask
    )
    return np.array(local) @ world_matrix(instancer, time)


def posed_meshes(stage, time):
    """n × V × 3: the mesh that each instance shows, before it is placed."""
    prototypes = instancer_of(stage).GetPrototypesRel().GetTargets()
    indices = instancer_of(stage).GetProtoIndicesAttr().Get(time)
    return np.array([value(stage, prototypes[index].AppendProperty("points")) for index in indices])


def heroes_of(stage):
    return stage.GetPrimAtPath("/Crowd/Heroes").GetChildren()


def skeleton_query(hero):
    skeleton = (hero.GetChild("Figure") or hero).GetChild("Skeleton")
    return UsdSkel.Cache().GetSkelQuery(UsdSkel.Skeleton(skeleton))


def skinned_points(hero, time):
    """V × 3 in the stage's space: all a hero's meshes, as UsdSkel's own queries skin them."""
    cache, root, proxies = UsdSkel.Cache(), UsdSkel.Root(hero), Usd.TraverseInstanceProxies()
    cache.Populate(root, proxies)
    (binding,) = cache.ComputeSkelBindings(root, proxies)
    moves, meshes = cache.GetSkelQuery(binding.GetSkeleton()).ComputeSkinningTransforms(time), []
    for query in binding.GetSkinningTargets():
        meshes.append(query.GetPrim().GetAttribute("points").Get())
        assert query.ComputeSkinnedPoints(moves, meshes[-1], time)
    return moved(np.vstack(meshes), world_matrix(binding.GetSkeleton(), time))


def foot_joints(query):
    names = [path.rsplit("/")[-1].lower() for path in query.GetJointOrder()]
    return [joint for joint, name in enumerate(names) if re.search("foot|ankle|toe", name)]


def hero_feet(hero):
    """F × foot joints × 3, in world metres."""
    stage, query = hero.GetStage(), skeleton_query(hero)
    joints = [query.ComputeJointWorldTransforms(UsdGeom.XformCache(frame)) for frame in frames_of(stage)]
    return to_world(stage, np.array(joints)[:, foot_joints(query), 3, :3])


def drawn(stage, time):
    """By id, and by the prim that shows them: the points of an agent's meshes, in the stage's space."""
    found = {}
    for prim in stage.Traverse():
        if re.fullmatch(r"/Crowd(/Edited)?/(Agents|Held|Worn|Viewport/\w+)", str(prim.GetPath())):
            for agent, prototype, matrix in instances_of(prim, time):
                if prototype.IsA(UsdGeom.Mesh):
                    points = moved(prototype.GetAttribute("points").Get(), matrix)
                    found.setdefault(agent, {}).setdefault(prim.GetName(), []).append(points)
    for hero in heroes_of(stage):
        if UsdGeom.Imageable(hero).ComputeVisibility(time) != "invisible":
            found.setdefault(int(hero.GetName()[6:]), {})["Heroes"] = [skinned_points(hero, time)]
    return {agent: {name: np.vstack(each) for name, each in own.items()} for agent, own in found.items()}


def instances_of(prim, time):
    """The agent, the prototype and the matrix of each that is shown."""
    instancer = UsdGeom.PointInstancer(prim)
    owners = (prim.GetAttribute("primvars:agent") or instancer.GetIdsAttr()).Get(time)
    prototypes, indices = instancer.GetPrototypesRel().GetTargets(), instancer.GetProtoIndicesAttr().Get(time)
    local = instancer.ComputeInstanceTransformsAtTime(
        time, time, instancer.IncludeProtoXform, instancer.IgnoreMask
    )
    for index in np.flatnonzero(instancer.ComputeMaskAtTime(time) or np.ones(len(owners))).tolist():
        prototype = prim.GetStage().GetPrimAtPath(prototypes[indices[index]])
        yield owners[index], prototype, np.array(local[index]) @ world_matrix(prim, time)


def instance_feet(stage, shot):
    """n × F × foot joints × 3, in world metres."""
    frames, prototypes = frames_of(stage), instancer_of(stage).GetPrototypesRel().GetTargets()
    shown = np.array([value(stage, "/Crowd/Agents.protoIndices", frame) for frame in frames])
    agents = [shot.ids.tolist().index(each) for each in value(stage, "/Crowd/Agents.ids")]
    from_vertices, feet = {}, []
    for number, prototype in enumerate(map(stage.GetPrimAtPath, prototypes)):
        if (figure := prototype.GetInherits().GetAllDirectInherits()[0]) not in from_vertices:
            skeleton = shot.cast.role_of(agents[np.argwhere(shown == number)[0, 1]]).skeleton
            parts = [part for part in shot.cast.parts if part.skeleton is skeleton]
            from_vertices[figure] = _unskinning(
                shot.space.character(assembled(parts)), value(stage, f"{figure}.points")
            )
        feet.append(from_vertices[figure] @ prototype.GetAttribute("points").Get())
    places = [
        list(map(moved, np.array(feet)[row], instance_matrices(stage, frame)))
        for row, frame in zip(shown, frames, strict=True)
    ]
    return to_world(stage, np.swapaxes(places, 0, 1))


def _unskinning(character, rest):
    """Foot joints × V. A posed mesh has no joints, but skinning is linear in their matrices."""
    mesh, skeleton = character.merged(), character.skeleton
    source = KDTree(mesh.vertices).query(rest)[1]
    weights = np.zeros((len(rest), len(skeleton.names)))
    np.add.at(weights, (np.arange(len(rest))[:, None], mesh.joints[source]), mesh.weights[source])
    rest, bind = (
        np.pad(each, [(0, 0), (0, 1)], constant_values=1)
        for each in (rest, skeleton.world(skeleton.rest).translation)
    )
    unskin = np.linalg.pinv((weights[..., None] * rest[:, None]).reshape(len(rest), -1), 1e-6)
    feet = [joint for leg in skeleton.legs for joint in leg.foot if (weights[:, joint] > 0.1).sum() > 4]
    return np.einsum("jk,jkv->jv", bind[feet], unskin.reshape(len(bind), 4, -1)[feet])


def exported_feet(trace, output, **options):
    """The stage, and its heroes' and its instances' feet."""
    with open_shot(trace, **options) as shot:
        usd.write(shot, output)
        stage = open_stage(output)
        return stage, np.array([hero_feet(hero) for hero in heroes_of(stage)]), instance_feet(stage, shot)


def foot_slide(feet, fps=24):
    """… × (F − 1): the horizontal speed of the slowest foot joint, in m/s."""
    return np.linalg.norm(np.diff(feet[..., :2], axis=-3), axis=-1).min(axis=-1) * fps


def problems(stage):
    """What USD's validators find, and what they miss."""
    validators = UsdValidation.ValidationRegistry().GetOrLoadAllValidators()
    found = [error.GetMessage() for error in UsdValidation.ValidationContext(validators).Validate(stage)]
    for prim in stage.Traverse():
        for attribute in prim.GetAuthoredAttributes():
            if re.match(
                "float|double|half|point|normal|color|quat|matrix|texCoord", str(attribute.GetTypeName())
            ):
                samples = (attribute.Get(time) for time in attribute.GetTimeSamples() or [0])
                if not all(np.isfinite(s).all() for s in samples if s is not None):
                    found.append(f"{attribute.GetPath()} is not finite")
    for frame in frames_of(stage):
        found += _instancer_problems(stage, frame)
    counts, points = (value(stage, f"/Crowd/Paths.{name}") for name in ("curveVertexCounts", "points"))
    if counts.min() < 2 or counts.sum() != len(points):
        found.append("the paths' vertex counts are wrong")
    return found


def _instancer_problems(stage, frame):
    for path in ("/Crowd/Agents", "/Crowd/Cues"):
        count = len(value(stage, f"{path}.ids", frame))
        for attribute in stage.GetPrimAtPath(path).GetAuthoredAttributes():
            per_agent = not re.match("extent|invisibleIds|purpose|crowdforge:", attribute.GetName())
            if per_agent and len(attribute.Get(frame)) != count:
                yield f"{attribute.GetPath()} has the wrong length at {frame}"
    indices = value(stage, "/Crowd/Agents.protoIndices", frame)
    if not np.isin(indices, range(len(instancer_of(stage).GetPrototypesRel().GetTargets()))).all():
        yield f"protoIndices is out of range at {frame}"
    if not np.isin(
        value(stage, "/Crowd/Agents.invisibleIds", frame), value(stage, "/Crowd/Agents.ids", frame)
    ).all():
        yield f"invisibleIds names a stranger at {frame}"
