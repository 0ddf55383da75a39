"""A rig that takes were made on: its body, which way is up, and how it stands."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters import legs, quaternions
from crowdforge.characters.importing import anatomy, cycles, joint_names, stands
from crowdforge.characters.importing.body_finding import Body, find_body
from crowdforge.characters.importing.retargeting import Retargeter
from crowdforge.characters.importing.source import Rig, Source, Take
from crowdforge.characters.skeleton import Pose, Skeleton
from crowdforge.errors import CrowdforgeError

# Two people's bones differ by less than this; a T-pose and an A-pose differ by more.
SAME_DIRECTION = np.cos(np.radians(20))
SHORTEST_BONE = 0.02  # legs, that has a direction
SAMPLE_FPS = 15


@dataclass(frozen=True, eq=False)
class Performer:
    """Lengths are in its file's units."""

    rig: Rig
    body: Body
    samples: Sequence[NDArray]  # of its takes, as `Take.world`; most frames are on their feet

    @cached_property
    def up(self) -> NDArray:
        return anatomy.upright(np.concatenate(self.samples)[..., :3, 3][:, self.body.joints], self.body.legs)

    @cached_property
    def skeleton(self) -> Skeleton:
        """In its file's rest pose, stood up."""
        body, rest = self.body, anatomy.rigid(self.rig.rest[self.body.joints])
        if anatomy.leg_length(rest.translation, body.legs) < 1e-9:
            raise CrowdforgeError("its legs have no length in the rest pose. Export it again.")
        rest = anatomy.turned(rest, anatomy.standing_turn(rest.translation, body.legs))
        local = anatomy.to_local(body.parents, rest)
        return Skeleton(body.names, body.parents, local, body.legs, body.arms, body.neck)

    @cached_property
    def motion(self) -> list[Pose]:
        takes = [self.upright(sample) for sample in self.samples]
        return [take.take(cycles.unbroken(take.translation, self.body.legs)) for take in takes]

    def upright(self, world: NDArray) -> Pose:
        """A take's `world`, as the body's joints in a space where +Z is up."""
        return anatomy.turned(anatomy.rigid(world[:, self.body.joints]), self.up)

    def stand(self, character: Skeleton, *, captured: bool, alike: bool) -> Pose:
        """Its standard stand, for playing on this character.

        A `captured` rest pose says nothing of the floor. With `alike`, the character has no skin to
        bind it, and a rig with the same axes stands just as it does.
        """
        skeleton = self.skeleton
        modelled = stands.is_modelled(skeleton) and not self._rests_in_mid_take()
        if (alike or not modelled) and _same_axes(skeleton, character):
            stand = standing_like(skeleton, character)
        elif modelled:
            stand = stands.from_rest(skeleton)
        else:
            return stands.from_motion(skeleton, self.motion)
        frames = stands.erect_frames(skeleton, self.motion)
        stand = stands.hinged(skeleton, stand, frames, beyond=stands.WRONG_HINGE)
        return stands.flat_footed(skeleton, stand, self.motion) if captured else stand

    def _rests_in_mid_take(self) -> bool:
        """A file with no skin has no bind pose, and some programs then save the first frame for one."""
        rest = self.skeleton.rest.rotation[1:]
        firsts = (anatomy.to_local(self.body.parents, take.take(0)).rotation[1:] for take in self.motion)
        return any(np.abs(np.vecdot(first, rest)).min() > 1 - 1e-6 for first in firsts)


def cast_as(
    character: Skeleton, source: Source, samples: Sequence[NDArray], given: Mapping[str, int], *, alike: bool
) -> tuple[Performer, Retargeter]:
    """A file's rig, and what plays its takes on the character. `alike` is as for `Performer.stand`."""
    rig = source.rig
    known = {
        role: joint for role, joint in _roles_like(rig, character).items() if joint not in given.values()
    }
    performer = Performer(
        rig, find_body(rig, np.concatenate(samples)[..., :3, 3], known | dict(given)), samples
    )
    stand = performer.stand(character, captured=source.metres is None, alike=alike)
    retarget = Retargeter(performer.skeleton, stand, character)
    retarget.check_arms()
    return performer, retarget


def sampled(take: Take) -> NDArray:
    return take.world[:: max(1, min(round(take.fps / SAMPLE_FPS), len(take.world) // 20))]


def same_rig(one: Rig, other: Rig) -> bool:
    """Whether two files hold one performer, wherever each has placed them."""
    if one.names != other.names or (one.parents != other.parents).any():
        return False
    first, second = (rig.rest[:, :3, 3] - rig.rest[-1, :3, 3] for rig in (one, other))
    return bool(
        np.abs(first - second).max() <= 0.005 * np.abs(first).max()
        and np.allclose(
            one.rest[:, :3, :3], other.rest[:, :3, :3], atol=1e-3 * np.abs(one.rest[:, :3, :3]).max()
        )
    )


def _roles_like(rig: Rig, character: Skeleton) -> dict[str, int]:
    """The character's limbs, if the rig names its joints as the character does. Else nothing."""
    index = {key: joint for joint, key in enumerate(joint_names.keys(rig.names))}
    keys = joint_names.keys(character.names)
    roles = {
        f"{side}_{part}": joint
        for limbs, parts in ((character.legs, joint_names.LEG), (character.arms, joint_names.ARM))
        for side, limb in zip(joint_names.SIDES, limbs, strict=False)
        for part, joint in zip(parts, anatomy.three(limb), strict=True)
    }
    # Numbered joints may stand for anything in another rig, unless it has them all.
    telling = all(joint_names.side(character.names[joint]) for joint in roles.values())
    if all(keys[joint] in index for joint in (roles.values() if telling else range(len(keys)))):
        return {role: index[keys[joint]] for role, joint in roles.items()}
    return {}


def standing_like(skeleton: Skeleton, character: Skeleton) -> Pose:
    """The stand of a skeleton whose joints have the same names and axes as the character's."""
    wanted = dict(zip(joint_names.keys(character.names), stands.from_rest(character).rotation, strict=True))
    turned = skeleton.world(skeleton.rest).rotation
    for joint, (key, parent) in enumerate(
        zip(joint_names.keys(skeleton.names), skeleton.parents, strict=True)
    ):
        if key in wanted:
            turned[joint] = wanted[key]
        elif parent >= 0:
            turned[joint] = quaternions.multiply(turned[parent], skeleton.rest.rotation[joint])
    local = anatomy.to_local(skeleton.parents, Pose(skeleton.rest.translation, turned))
    return skeleton.world(Pose(skeleton.rest.translation, local.rotation))


def _same_axes(one: Skeleton, other: Skeleton) -> bool:
    """Whether the bones of the trunk and limbs have the same names, and lie alike in their joints' frames."""

    def bones(skeleton: Skeleton) -> dict[tuple[str, str], NDArray]:
        keys, parents = joint_names.keys(skeleton.names), skeleton.parents
        ends = [*(leg.ankle for leg in skeleton.legs), *(arm.wrist for arm in skeleton.arms), *skeleton.neck]
        joints = {joint for end in ends for joint in anatomy.lineage(parents, end)[1:]}
        offsets = skeleton.rest.translation / legs.mean_length(skeleton)
        return {(keys[parents[joint]], keys[joint]): offsets[joint] for joint in joints}

    ours, theirs = bones(one), bones(other)
    if ours.keys() != theirs.keys():
        return False
    pairs = np.array([(ours[key], theirs[key]) for key in ours])
    pairs = quaternions.unit(pairs[np.linalg.norm(pairs, axis=-1).min(1) > SHORTEST_BONE])
    return bool(np.mean(np.vecdot(pairs[:, 0], pairs[:, 1]) > SAME_DIRECTION) > 0.85)
