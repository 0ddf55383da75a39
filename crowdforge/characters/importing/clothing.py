"""A body for a bare skeleton: the built-in figure's, stretched limb by limb to fit."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters import legs, quaternions
from crowdforge.characters.character import Character
from crowdforge.characters.clip import Clip
from crowdforge.characters.importing import anatomy
from crowdforge.characters.importing.fitting import to_local
from crowdforge.characters.mannequin.body import body
from crowdforge.characters.mannequin.bones import JOINT, SIDES, SKELETON, TRUNK
from crowdforge.characters.skeleton import Arm, Pose, Skeleton

FIGURE = SKELETON.world(SKELETON.rest).translation
ARM, LEG = ("upper_arm", "forearm", "hand"), ("thigh", "shin", "foot")
# However wide a skeleton's hips or shoulders are set, or long its feet, the flesh stays human.
BUILD = (0.85, 1.2)


class Likeness(NamedTuple):
    """How a skeleton answers to the built-in figure's."""

    stand: Pose  # in character space, posed as the figure is at rest
    twins: dict[int, int]  # its joint for each of the figure's that it has
    size: float  # of its legs, against the figure's


def likeness(skeleton: Skeleton, clips: Sequence[Clip]) -> Likeness:
    points = np.vstack([skeleton.world(clip.poses).translation[::4] for clip in clips])
    arms = anatomy.find_arms(skeleton.parents, skeleton.legs, points)
    # A gait evens out to a squarer stance than anyone stands in.
    gait = min(clips, key=lambda clip: clip.speed or np.inf)
    stand = _stand(skeleton, gait, arms)
    size = legs.mean_length(skeleton) / legs.mean_length(SKELETON)
    stand.translation[:] -= _footing(skeleton, stand.translation, size)
    return Likeness(stand, _twins(skeleton, stand.translation, arms), size)


def with_upper_body(skeleton: Skeleton, clips: Sequence[Clip]) -> Skeleton:
    twins = likeness(skeleton, clips).twins
    limbs = [_figure_limb(side, ARM) for side in SIDES]
    arms = tuple(Arm(*(twins[joint] for joint in limb)) for limb in limbs if limb[0] in twins)
    line = anatomy.lineage(skeleton.parents, twins[JOINT["head"]]) if JOINT["head"] in twins else []
    return replace(skeleton, arms=arms, neck=tuple(j for j in line if j >= twins[JOINT["chest"]]))


def clothe(skeleton: Skeleton, clips: Sequence[Clip]) -> Character:
    """The character's skeleton has a new rest pose, since a capture's own is often no pose at all."""
    stand, twins, size = likeness(skeleton, clips)
    figure = body()
    mesh = figure.merged()
    places, stretches = _tailor(twins, stand.translation, size)
    offsets = np.einsum("vkij,vkj->vki", stretches[mesh.joints], mesh.vertices[:, None] - FIGURE[mesh.joints])
    vertices = np.einsum("vk,vki->vi", mesh.weights, places[mesh.joints] + offsets)
    # What the skeleton lacks, such as toes or arms, moves with the nearest joint above.
    lines = (anatomy.lineage(SKELETON.parents, joint) for joint in range(len(FIGURE)))
    movers = np.array([twins[max(set(line) & set(twins))] for line in lines])
    return Character(
        replace(skeleton, rest=to_local(skeleton.parents, stand)),
        (replace(mesh, vertices=vertices, joints=movers[mesh.joints], normals=None),),
        figure.materials,
        float(vertices[:, 2].max()),
    )


def _figure_limb(side: str, names: Sequence[str]) -> list[int]:
    return [JOINT[f"{side}_{name}"] for name in names]


def _stand(skeleton: Skeleton, clip: Clip, arms: list[anatomy.Limb]) -> Pose:
    """The clip's mean pose straightened into the figure's, in character space."""
    parents = skeleton.parents
    at, turned = skeleton.world(clip.poses.mean())

    def swing(joint: int, turn: NDArray) -> None:
        family = anatomy.below(parents, joint)
        at[family] = at[joint] + quaternions.rotate(turn, at[family] - at[joint])
        turned[family] = quaternions.multiply(turn, turned[family])

    if arms:
        trunk = (at[arms[0][0]] + at[arms[1][0]]) / 2 - anatomy.hips(at, skeleton.legs)
        swing(anatomy.lineage(parents, arms[0][0])[0], quaternions.between(trunk, quaternions.Z))
    for names, limbs in ((LEG, [leg[:3] for leg in skeleton.legs]), (ARM, arms)):
        for side, limb in zip(SIDES, limbs, strict=False):
            wanted = np.diff(FIGURE[_figure_limb(side, names)], axis=0)
            for joint, child, direction in zip(limb, limb[1:], wanted, strict=False):
                swing(joint, quaternions.between(at[child] - at[joint], direction))

    moving = skeleton.world(clip.poses)
    for leg, planted in zip(skeleton.legs, clip.contacts.T, strict=True):
        # A foot lies flat where its ankle is lowest and it turns least.
        spin = 1 - np.abs(np.vecdot(moving.rotation, np.roll(moving.rotation, 2, axis=0)))[:, leg.ankle]
        ranks = sum(np.argsort(np.argsort(each)) for each in (spin, moving.translation[:, leg.ankle, 2]))
        flat = moving.take(int(np.argmin(np.where(planted, ranks, np.inf))))
        at[leg.foot] = at[leg.ankle] + flat.translation[leg.foot] - flat.translation[leg.ankle]
        turned[leg.foot] = flat.rotation[leg.foot]
        forward, aside, _ = at[leg.foot[-1]] - at[leg.ankle]
        if forward > abs(aside):
            swing(leg.ankle, quaternions.about(quaternions.Z, -np.arctan2(aside, forward)))
    return Pose(at, turned)


def _footing(skeleton: Skeleton, at: NDArray, size: float) -> NDArray:
    """The point on the floor under the hips, which leaves room for the shoes."""
    floors = [
        min(at[leg.ankle, 2] - size * FIGURE[JOINT["left_foot"], 2], at[leg.foot, 2].min() - size * 0.01)
        for leg in skeleton.legs
    ]
    return np.array([*anatomy.hips(at, skeleton.legs)[:2], np.mean(floors)])


def _twins(skeleton: Skeleton, at: NDArray, arms: list[anatomy.Limb]) -> dict[int, int]:
    """The skeleton's joint for each of the figure's that it has."""
    parents = skeleton.parents
    pelvis = anatomy.fork(parents, skeleton.legs[0].hip, skeleton.legs[1].hip)
    twins = {JOINT["pelvis"]: pelvis}
    for side, leg in zip(SIDES, skeleton.legs, strict=True):
        twins.update(zip(_figure_limb(side, LEG), leg[:3], strict=True))
        ahead = [toe for toe in leg.toes if at[toe, 0] - at[leg.ankle, 0] > 0.06 * at[leg.hip, 2]]
        twins.update(zip(_figure_limb(side, ["toe"]), ahead, strict=False))
    for side, arm in zip(SIDES, arms, strict=False):
        twins.update(zip(_figure_limb(side, ARM), arm, strict=True))

    tops = [leg.hip for leg in skeleton.legs] + [arm[0] for arm in arms]
    limbs = {joint for top in tops for joint in anatomy.below(parents, top)}
    trunk = [joint for joint in range(len(parents)) if joint not in limbs]
    heads = [joint for joint in trunk if "head" in anatomy.words(skeleton.names[joint])]
    spine = anatomy.lineage(parents, heads[0] if heads else max(trunk, key=lambda joint: at[joint, 2]))
    chest = anatomy.fork(parents, arms[0][0], arms[1][0]) if arms else spine[len(spine) // 2]
    back, neck = [joint for joint in spine if joint <= chest], [joint for joint in spine if joint > chest]
    twins[JOINT["spine"]] = back[len(back) // 2] if back else chest
    twins[JOINT["chest"]] = chest
    if neck:
        twins[JOINT["neck"]], twins[JOINT["head"]] = neck[max(len(neck) - 2, 0)], neck[-1]
    return twins


def _tailor(twins: dict[int, int], at: NDArray, size: float) -> tuple[NDArray, NDArray]:
    """For each of the figure's joints: where it goes, and the 3 × 3 stretch of the flesh about it."""
    places = FIGURE * size
    stretches = np.tile(np.eye(3) * size, (len(FIGURE), 1, 1))

    def pair(name: str) -> tuple[NDArray, NDArray]:
        joints = [JOINT[f"{side}_{name}"] for side in SIDES]
        return FIGURE[joints], at[[twins[joint] for joint in joints]]

    def width(name: str) -> float:
        own, theirs = (float(np.ptp(points[:, 1])) for points in pair(name))
        return size * float(np.clip(theirs / own / size, *BUILD))

    # Captures put the spine's joints anywhere, so the trunk is sized from hips to shoulders.
    has_arms = JOINT["left_upper_arm"] in twins
    own_hips, hips = (points.mean(0) for points in pair("thigh"))
    own_top, top = (points.mean(0) for points in pair("upper_arm" if has_arms else "thigh"))
    tall = (top - hips)[2] / (own_top - own_hips)[2] if has_arms else size
    for name in TRUNK:
        joint = JOINT[name]
        if name in ("neck", "head"):
            places[joint] = top + (FIGURE[joint] - own_top) * size
        else:
            stretches[joint] = np.diag(
                [size, width("upper_arm" if name == "chest" and has_arms else "thigh"), tall]
            )
            places[joint] = hips + stretches[joint] @ (FIGURE[joint] - own_hips)

    for side in SIDES:
        for limb in (_figure_limb(side, ARM), _figure_limb(side, LEG)):
            if limb[0] not in twins:
                places[limb] = hips + (FIGURE[limb] - own_hips) * size
                continue
            places[limb] = at[[twins[joint] for joint in limb]]
            for joint, own, theirs in zip(
                limb, np.diff(FIGURE[limb], axis=0), np.diff(places[limb], axis=0), strict=False
            ):
                stretches[joint] += np.outer(theirs - size * own, own) / (own @ own)
        foot, toe = _figure_limb(side, ["foot", "toe"])
        own = FIGURE[toe] - FIGURE[foot]
        long = np.clip((at[twins[toe]] - places[foot])[0] / own[0] / size, *BUILD) if toe in twins else 1
        stretches[[foot, toe]] = np.diag([size * long, size, places[foot, 2] / FIGURE[foot, 2]])
        places[toe] = places[foot] + stretches[foot] @ own
    return places, stretches
