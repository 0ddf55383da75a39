"""A body for a bare skeleton: the built-in figure's, stretched limb by limb to fit."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters import legs
from crowdforge.characters.character import Character
from crowdforge.characters.importing import anatomy, stands
from crowdforge.characters.importing.joint_names import ARM, LEG
from crowdforge.characters.importing.stands import FIGURE
from crowdforge.characters.mannequin.body import body
from crowdforge.characters.mannequin.bones import JOINT, SIDES, SKELETON, TRUNK
from crowdforge.characters.skeleton import Skeleton

# However wide a skeleton's hips or shoulders are set, or long its feet, the flesh stays human.
BUILD = (0.85, 1.2)


def clothe(skeleton: Skeleton) -> Character:
    """The skeleton must be at rest in the standard stand. The character's is moved to stand on the origin."""
    stand = skeleton.world(skeleton.rest)
    size = legs.mean_length(skeleton) / legs.mean_length(SKELETON)
    stand.translation[:] -= _footing(skeleton, stand.translation, size)
    twins = _twins(skeleton, stand.translation)
    figure = body()
    mesh = figure.merged()
    places, stretches = _tailor(twins, stand.translation, size)
    offsets = np.einsum("vkij,vkj->vki", stretches[mesh.joints], mesh.vertices[:, None] - FIGURE[mesh.joints])
    vertices = np.einsum("vk,vki->vi", mesh.weights, places[mesh.joints] + offsets)
    # What the skeleton lacks, such as toes or arms, moves with the nearest joint above.
    lines = (anatomy.lineage(SKELETON.parents, joint) for joint in range(len(FIGURE)))
    movers = np.array([twins[max(set(line) & set(twins))] for line in lines])
    return Character(
        stands.resting_in(skeleton, stand),
        (replace(mesh, vertices=vertices, joints=movers[mesh.joints], normals=None),),
        figure.materials,
        float(vertices[:, 2].max()),
    )


def _figure_limb(side: str, names: Sequence[str]) -> list[int]:
    return [JOINT[f"{side}_{name}"] for name in names]


def _footing(skeleton: Skeleton, at: NDArray, size: float) -> NDArray:
    """The point on the floor under the hips, which leaves room for the shoes."""
    floors = [
        min(at[leg.ankle, 2] - size * FIGURE[JOINT["left_foot"], 2], at[leg.foot, 2].min() - size * 0.01)
        for leg in skeleton.legs
    ]
    return np.array([*anatomy.hips(at, skeleton.legs)[:2], np.mean(floors)])


def _twins(skeleton: Skeleton, at: NDArray) -> dict[int, int]:
    """The skeleton's joint for each of the figure's that it has."""
    parents = skeleton.parents
    pelvis = anatomy.fork(parents, skeleton.legs[0].hip, skeleton.legs[1].hip)
    twins = {JOINT["pelvis"]: pelvis}
    for side, leg in zip(SIDES, skeleton.legs, strict=True):
        twins.update(zip(_figure_limb(side, LEG), leg[:3], strict=True))
        if (toe := stands.ball(leg, at)) is not None:
            twins[JOINT[f"{side}_toe"]] = toe
    for side, arm in zip(SIDES, skeleton.arms, strict=False):
        twins.update(zip(_figure_limb(side, ARM), arm, strict=True))
    if skeleton.neck:
        chest, *neck = skeleton.neck
        back = anatomy.lineage(parents, chest)
        twins[JOINT["spine"]], twins[JOINT["chest"]] = back[len(back) // 2], chest
        twins[JOINT["neck"]], twins[JOINT["head"]] = neck[max(len(neck) - 2, 0)], neck[-1]
    elif skeleton.arms:
        twins[JOINT["chest"]] = anatomy.fork(parents, skeleton.arms[0].shoulder, skeleton.arms[1].shoulder)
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
