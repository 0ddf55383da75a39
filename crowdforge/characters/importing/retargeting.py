"""Playing a take on a skeleton with the same joints, whatever its proportions, axes and units."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters import legs, quaternions
from crowdforge.characters.importing import anatomy
from crowdforge.characters.importing.fitting import distinct, rigid, to_local, turned
from crowdforge.characters.importing.source import Rig, Take
from crowdforge.characters.skeleton import Pose, Skeleton
from crowdforge.errors import CrowdforgeError

# Two people's bones differ by less than this; a T-pose and an A-pose differ by more.
SAME_DIRECTION = np.cos(np.radians(20))
SHORTEST_BONE_M = 0.01  # that has a direction


def retarget(skeleton: Skeleton, owner: str, rig: Rig, take: Take, standing: NDArray | None = None) -> Pose:
    """The take, upright and at the skeleton's size. `owner` names the skeleton's file, for messages.

    `standing` is the rig on its feet, as `Take.world`, to tell which way is up in a take that lies down.
    """
    twins = _twins(skeleton, owner, rig)
    rest, moving = rigid(rig.rest[twins]), rigid(take.world[:, twins])
    length = anatomy.leg_length(rest.translation, skeleton.legs)
    if min(length, anatomy.leg_length(moving.translation, skeleton.legs)) < 1e-9:
        raise CrowdforgeError("its legs have no length. Export it again.")
    scale = legs.mean_length(skeleton) / length
    rest = turned(rest, anatomy.standing_turn(rest.translation, skeleton.legs), scale)
    erect = moving.translation if standing is None else standing[:, twins][..., :3, 3]
    moving = turned(moving, anatomy.upright(erect, skeleton.legs), scale)

    correction = _corrections(skeleton, rest, np.flatnonzero(twins >= 0))
    theirs, local = (_local(skeleton, world, correction) for world in (rest, moving))
    roots, lacking = skeleton.roots, twins[:, None] < 0
    # The skeleton keeps its own bones' lengths, and takes any stretch that was animated.
    translation = local.translation + (skeleton.rest.translation - theirs.translation) * ~roots[:, None]
    poses = Pose(
        np.where(lacking, skeleton.rest.translation, translation),
        quaternions.continuous(np.where(lacking, skeleton.rest.rotation, local.rotation)),
    )
    wanted, got = (
        anatomy.hips(world.translation, skeleton.legs) for world in (moving, skeleton.world(poses))
    )
    poses.translation[:, roots] += (wanted - got)[:, None]
    return poses


def _twins(skeleton: Skeleton, owner: str, rig: Rig) -> NDArray:
    """The rig's index for each of the skeleton's joints, or -1 for a finger or the like that it lacks."""
    index = {key: joint for joint, key in enumerate(_keys(rig.names))}
    twins = np.array([index.get(key, -1) for key in _keys(skeleton.names)])
    names, parents = skeleton.names, skeleton.parents
    shared = np.flatnonzero(twins >= 0).tolist()

    long = np.linalg.norm(skeleton.rest.translation, axis=-1) > legs.mean_length(skeleton) / 2
    ends = [*shared, *(leg.ankle for leg in skeleton.legs), *np.flatnonzero(long).tolist()]
    vital = {joint for end in ends for joint in anatomy.lineage(parents, end)}
    if lacking := [f'"{names[joint]}"' for joint in sorted(vital) if twins[joint] < 0]:
        raise _mismatch(owner, f"it has no joint {', '.join(lacking[:3])}{', …' * (len(lacking) > 3)}")
    for joint in shared:
        parent = parents[joint]
        if parent >= 0 and twins[parent] not in anatomy.lineage(list(rig.parents), twins[joint]):
            raise _mismatch(owner, f'its "{names[joint]}" is not under "{names[parent]}"')
    return twins


def _keys(names: Sequence[str]) -> tuple[str, ...]:
    """Names without their namespaces, or the punctuation that only some formats allow."""
    bare = (name.rpartition(":")[2].casefold().removeprefix("mixamorig") for name in names)
    return distinct(["".join(filter(str.isalnum, name)) for name in bare])


def _mismatch(owner: str, how: str) -> CrowdforgeError:
    return CrowdforgeError(
        f"is on a different skeleton from {owner}: {how}. Retarget all the clips to one skeleton first."
    )


def _local(skeleton: Skeleton, world: Pose, correction: NDArray) -> Pose:
    rotation = quaternions.multiply(world.rotation, correction)
    return to_local(skeleton.parents, Pose(world.translation, rotation))


def _corrections(skeleton: Skeleton, rest: Pose, shared: NDArray) -> NDArray:
    """J × 4: the constant turn from each joint's frame in a file, at `rest`, to its frame in the skeleton."""
    parents, offsets = np.array(skeleton.parents), skeleton.rest.translation
    bones = [j for j in shared if parents[j] >= 0 and np.linalg.norm(offsets[j]) > SHORTEST_BONE_M]
    own = quaternions.unit(offsets)

    correction = np.tile(quaternions.IDENTITY, (len(parents), 1))
    theirs = quaternions.unit(_local(skeleton, rest, correction).translation)
    if np.median(np.vecdot(theirs, own)[bones]) < SAME_DIRECTION:
        # The frames are laid out differently, as a BVH's and an armature's are: go by the rest poses.
        frames = skeleton.world(skeleton.rest).rotation
        correction = quaternions.multiply(quaternions.inverse(rest.rotation), frames)
        theirs = quaternions.unit(_local(skeleton, rest, correction).translation)
    for joint in bones:
        only_child = np.count_nonzero(parents[bones] == parents[joint]) == 1
        if only_child and -0.99 < theirs[joint] @ own[joint] < SAME_DIRECTION:
            swing = quaternions.between(own[joint], theirs[joint])
            correction[parents[joint]] = quaternions.multiply(correction[parents[joint]], swing)
    return correction
