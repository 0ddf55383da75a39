"""Where a character's hands hold a prop. `models.hand_props` gives a prop's own axes."""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from crowdforge.characters import quaternions
from crowdforge.characters.character import Actor, Character
from crowdforge.characters.mannequin.bones import HEIGHT_M
from crowdforge.characters.skeleton import Pose, Skeleton

# From the wrist to the middle of the fist, as a share of the forearm.
FIST = 0.32


Manner = Literal["hang", "roll", "raise"]


class Carry(NamedTuple):
    """How a prop that has a pose of its own is carried: as a case, a trolley or a phone is."""

    manner: Manner
    length: float  # from the fist down to its foot, as it is modelled, m

    @staticmethod
    def of(manner: Manner, prop: Character) -> "Carry":
        return Carry(manner, -float(prop.merged().vertices[:, 2].min()) * (manner == "roll"))


class Grip(NamedTuple):
    joint: int  # the wrist
    offset: Pose  # of the prop, from that joint: 3 and 4
    scale: float  # props are made for the built-in figure

    def placed(self, skeleton: Skeleton, pose: Pose) -> Pose:
        """… × 3 and … × 4: the prop in character space, in these poses."""
        at, turned = skeleton.located(pose, self.joint)
        return Pose(
            at + quaternions.rotate(turned, self.offset.translation),
            quaternions.multiply(turned, self.offset.rotation),
        )


def grips(actor: Actor) -> tuple[Grip, ...]:
    """Left and right. At rest a thumb points forward, whether the arms hang or are held out."""
    skeleton = actor.character.skeleton
    at, turned = skeleton.world(skeleton.rest)
    found = []
    for _, elbow, wrist in skeleton.arms:
        forearm, undo = at[wrist] - at[elbow], quaternions.inverse(turned[wrist])
        aim = quaternions.between(quaternions.Z, -forearm)
        offset = Pose(quaternions.rotate(undo, FIST * forearm), quaternions.multiply(undo, aim))
        found.append(Grip(wrist, offset, actor.character.height / HEIGHT_M))
    return tuple(found)


def held(character: Character, grip: Grip, prop: Character) -> Character:
    """The prop as a part of the character, bound to its hand."""
    mesh, (at, turned) = prop.merged(), grip.placed(character.skeleton, character.skeleton.rest)
    mesh = replace(
        mesh,
        vertices=at + quaternions.rotate(turned, mesh.vertices * grip.scale),
        normals=None if mesh.normals is None else quaternions.rotate(turned, mesh.normals),
        joints=np.full(mesh.joints.shape, grip.joint),
    )
    return replace(character, meshes=(mesh,), materials=prop.materials)
