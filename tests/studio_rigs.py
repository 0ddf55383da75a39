"""Rigs named and hung as other programs make them, which move as the built-in figure does.

A row is a joint's name, its parent, its place, and the figure's joint that it turns with. A "%" stands for
the side, and a name that starts with "~" has no skin.
"""

from typing import NamedTuple

import numpy as np
from rigs import SKELETON, Saved, write_gltf
from scipy.spatial.transform import Rotation

from crowdforge.characters import quaternions
from crowdforge.characters.character import SkinnedMesh
from crowdforge.characters.importing.anatomy import to_local
from crowdforge.characters.skeleton import Pose, Skeleton

FIGURE = dict(zip(SKELETON.names, SKELETON.world(SKELETON.rest).translation, strict=True))
# Places that the figure has no joint at: part of the way between two that it has.
BETWEEN = {
    "waist": ("pelvis", "spine", 0.5),
    "ribs": ("spine", "chest", 0.5),
    "throat": ("neck", "head", 0.5),
    "crown": ("neck", "head", 2.8),
    "collar": ("neck", "%upper_arm", 0.3),
    "biceps": ("%upper_arm", "%forearm", 0.5),
    "cuff": ("%forearm", "%hand", 0.5),
    "knuckle": ("%forearm", "%hand", 1.3),
    "finger": ("%forearm", "%hand", 1.45),
    "quad": ("%thigh", "%shin", 0.5),
    "calf": ("%shin", "%foot", 0.5),
    "tip": ("%foot", "%toe", 1.3),
}
TURNS_WITH = {
    "floor": None,
    "collar": "chest",
    "crown": "head",
    "knuckle": "%hand",
    "finger": "%hand",
    "tip": "%toe",
}

MIXAMO = """
    Hips - pelvis; Spine Hips spine; Spine1 Spine ribs; Spine2 Spine1 chest; Neck Spine2 neck; Head Neck head
    ~HeadTop_End Head crown; %Shoulder Spine2 collar; %Arm %Shoulder upper_arm; %ForeArm %Arm forearm
    %Hand %ForeArm hand; %HandIndex1 %Hand knuckle; %HandIndex2 %HandIndex1 finger
    %UpLeg Hips thigh; %Leg %UpLeg shin; %Foot %Leg foot; %ToeBase %Foot toe; ~%Toe_End %ToeBase tip"""
UNREAL = """
    pelvis root pelvis; spine_01 pelvis waist; spine_02 spine_01 spine; spine_03 spine_02 ribs
    spine_04 spine_03 chest; neck_01 spine_04 neck; neck_02 neck_01 throat; head neck_02 head
    clavicle_% spine_04 collar; upperarm_% clavicle_% upper_arm; upperarm_twist_01_% upperarm_% biceps
    lowerarm_% upperarm_% forearm; lowerarm_twist_01_% lowerarm_% cuff; hand_% lowerarm_% hand
    index_01_% hand_% knuckle; index_02_% index_01_% finger; thigh_% pelvis thigh
    thigh_twist_01_% thigh_% quad; calf_% thigh_% shin; foot_% calf_% foot; ball_% foot_% toe
    ~ik_foot_root root floor; ~ik_foot_% ik_foot_root foot; ~ik_hand_% root hand"""
RIGIFY = """
    ~torso root pelvis; ~ORG-spine torso pelvis; ~ORG-spine.002 ORG-spine chest; ~head torso head
    ~ORG-shoulder.% ORG-spine.002 collar; ~ORG-thigh.% ORG-spine thigh; ~ORG-shin.% ORG-thigh.% shin
    ~ORG-foot.% ORG-shin.% foot; ~foot_ik.% root foot; ~hand_fk.% ORG-shoulder.% hand
    DEF-spine root pelvis; DEF-spine.001 DEF-spine spine; DEF-spine.002 DEF-spine.001 chest
    DEF-spine.004 DEF-spine.002 neck; DEF-spine.005 DEF-spine.004 throat; DEF-spine.006 DEF-spine.005 head
    DEF-shoulder.% ORG-spine.002 collar; DEF-upper_arm.% ORG-shoulder.% upper_arm
    DEF-upper_arm.%.001 DEF-upper_arm.% biceps; DEF-forearm.% DEF-upper_arm.%.001 forearm
    DEF-forearm.%.001 DEF-forearm.% cuff; DEF-hand.% DEF-forearm.%.001 hand; DEF-thigh.% ORG-spine thigh
    DEF-thigh.%.001 DEF-thigh.% quad; DEF-shin.% DEF-thigh.%.001 shin; DEF-shin.%.001 DEF-shin.% calf
    DEF-foot.% DEF-shin.%.001 foot; DEF-toe.% DEF-foot.% toe"""
# Exported with only its deform bones, Rigify leaves the limbs hanging from the root.
RIGIFY_DEFORM = "DEF-spine root" + RIGIFY.partition("DEF-spine root")[2]
for _twin in ("ORG-spine.002", "ORG-shoulder.%", "ORG-spine"):
    RIGIFY_DEFORM = RIGIFY_DEFORM.replace(_twin, "root")
IK_FEET = """
    Foot.% root foot; ~PoleTarget.% root shin; ~Body root pelvis; Hips Body pelvis; Abdomen Hips spine
    Torso Abdomen chest; Neck Torso neck; Head Neck head; Shoulder.% Torso collar
    UpperArm.% Shoulder.% upper_arm; LowerArm.% UpperArm.% forearm; Palm.% LowerArm.% hand
    Fingers.% Palm.% knuckle; UpperLeg.% Body thigh; LowerLeg.% UpperLeg.% shin"""
BIPED = """
    ~Bip01 - pelvis; Bip01_Pelvis Bip01 pelvis; Bip01_Spine Bip01_Pelvis spine; Bip01_Spine1 Bip01_Spine chest
    Bip01_Neck Bip01_Spine1 neck; Bip01_Head Bip01_Neck head; Bip01_%_Clavicle Bip01_Neck collar
    Bip01_%_UpperArm Bip01_%_Clavicle upper_arm; Bip01_%_Forearm Bip01_%_UpperArm forearm
    Bip01_%_Hand Bip01_%_Forearm hand; Bip01_%_Thigh Bip01_Spine thigh; Bip01_%_Calf Bip01_%_Thigh shin
    Bip01_%_Foot Bip01_%_Calf foot; Bip01_%_Toe0 Bip01_%_Foot toe"""
CHARACTER_CREATOR = """
    ~Hip root pelvis; Pelvis Hip pelvis; Waist Hip spine; Spine02 Waist chest; NeckTwist01 Spine02 neck
    Head NeckTwist01 head; %_Clavicle Spine02 collar; ~%_Upperarm %_Clavicle upper_arm
    %_UpperarmTwist01 %_Upperarm upper_arm; ~%_Forearm %_Upperarm forearm; %_ForearmTwist01 %_Forearm cuff
    %_Hand %_Forearm hand; ~%_Thigh Pelvis thigh; %_ThighTwist01 %_Thigh thigh; ~%_Calf %_Thigh shin
    %_CalfTwist01 %_Calf calf; %_Foot %_Calf foot; %_ToeBase %_Foot toe"""
SMPL = """
    Pelvis - pelvis; Spine1 Pelvis spine; Spine3 Spine1 chest; Neck Spine3 neck; Head Neck head
    %_Collar Spine3 collar; %_Shoulder %_Collar upper_arm; %_Elbow %_Shoulder forearm; %_Wrist %_Elbow hand
    %_Hand %_Wrist knuckle; %_Hip Pelvis thigh; %_Knee %_Hip shin; %_Ankle %_Knee foot; %_Foot %_Ankle toe"""


class StudioRig(NamedTuple):
    table: str
    sides: tuple[str, str] = ("L", "R")
    prefix: str = ""
    arms_out: float = 80.0  # degrees, at rest
    rolls: int = 0  # seeds the joints' axes
    legs: float = 1.0  # their length, against the figure's
    nameless: bool = False

    def rows(self):
        """Name, parent, place, the figure's joint, and whether it has skin."""
        rows = {"root": (None, "floor", "", False)} if " root " in self.table else {}
        for row in self.table.strip().replace("\n", ";").split(";"):
            name, parent, place = row.split()
            for mark, side in zip(self.sides, ("left_", "right_"), strict=True):
                up = None if parent == "-" else parent.replace("%", mark)
                rows[name.lstrip("~").replace("%", mark)] = (up, place, side, name[0] != "~")
        return rows

    def world(self, poses):
        """K × J: its joints as the figure takes these poses, each with the figure's axes."""
        offsets = [self.legs if name.endswith(("shin", "foot")) else 1 for name in SKELETON.names]
        translation = poses.translation * np.array(offsets)[:, None]
        translation[:, 0] = (translation[:, 0] - [0, 0, 0.13]) * self.legs + [0, 0, 0.13]
        at, turned = SKELETON.world(Pose(translation, poses.rotation))
        points, turns = [], []
        for _, place, side, _ in self.rows().values():
            own = place if place in FIGURE else "%" + place
            start, end, share = BETWEEN.get(place, (own, own, 0))
            if (leader := TURNS_WITH.get(place, start)) is None:
                points.append(0 * at[:, 0])
                turns.append(np.tile(quaternions.IDENTITY, (len(at), 1)))
                continue
            start, end, leader = (SKELETON.names.index(n.replace("%", side)) for n in (start, end, leader))
            rest = SKELETON.world(
                Pose(SKELETON.rest.translation * np.array(offsets)[:, None], SKELETON.rest.rotation)
            )
            offset = (
                rest.translation[start] * (1 - share)
                + rest.translation[end] * share
                - rest.translation[leader]
            )
            points.append(at[:, leader] + quaternions.rotate(turned[:, leader], offset))
            turns.append(turned[:, leader])
        return Pose(np.stack(points, 1), np.stack(turns, 1))

    def bind(self):
        rest = Pose(*(part[None].copy() for part in SKELETON.rest))
        for sign, arm in zip((1, -1), SKELETON.arms, strict=True):
            rest.rotation[0, arm.shoulder] = quaternions.about(
                quaternions.X, sign * np.radians(self.arms_out)
            )
        return self.world(rest).take(0)

    @property
    def names(self):
        return tuple(
            f"bone{n}" if self.nameless else self.prefix + name for n, name in enumerate(self.rows())
        )

    def write(self, path, takes, *, skinned=True):
        rows, bind = self.rows(), self.bind()
        parents = tuple(list(rows).index(up) if up else -1 for up, *_ in rows.values())
        axes = Rotation.random(len(rows), np.random.default_rng(self.rolls)).as_quat()

        def local(world):
            return to_local(parents, Pose(world.translation, quaternions.multiply(world.rotation, axes)))

        # A small triangle at each joint that has skin, and on the floor under each foot.
        joints = np.flatnonzero([skin for *_, skin in rows.values()])
        places = bind.translation[joints]
        places[places[:, 2] < 0.1, 2] = 0
        vertices = (places[:, None] + 0.02 * np.eye(3)).reshape(-1, 3)
        faces = np.arange(len(vertices)).reshape(-1, 3)
        ones = np.ones((len(vertices), 1))
        mesh = SkinnedMesh("body", vertices, faces, np.repeat(joints, 3)[:, None], ones, 0 * joints)
        saved = Saved(self.names, skeleton=Skeleton(self.names, parents, local(bind), ()), mesh=mesh)
        takes = {name: local(self.world(poses)) for name, poses in takes.items()}
        return write_gltf(path, takes, saved, skinned=skinned)


LONG = ("Left", "Right")
RIGS = {
    "mixamo": StudioRig(MIXAMO, LONG, "mixamorig:", rolls=1),
    "ready player me": StudioRig(MIXAMO, LONG, arms_out=35, rolls=2, legs=0.9),
    "unreal": StudioRig(UNREAL, ("l", "r"), arms_out=35, rolls=3, legs=1.1),
    "rigify": StudioRig(RIGIFY, arms_out=50, rolls=4),
    "rigify deform": StudioRig(RIGIFY_DEFORM, rolls=5),
    "ik feet": StudioRig(IK_FEET, arms_out=0, rolls=6, legs=0.8),
    "biped": StudioRig(BIPED, rolls=7),
    "character creator": StudioRig(CHARACTER_CREATOR, prefix="CC_Base_", rolls=8),
    "smpl": StudioRig(SMPL, rolls=9),
    "nameless": StudioRig(MIXAMO, LONG, arms_out=40, rolls=10, nameless=True),
}
