"""Playing one two-legged skeleton's motion on another.

Each joint turns away from the standard stand as its counterpart does, so limbs point the same way. The hips
then go wherever keeps the feet where the performer's were. F counts frames.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d
from scipy.special import softmax

from crowdforge.characters import quaternions
from crowdforge.characters.importing import anatomy, joint_names, stands
from crowdforge.characters.importing.anatomy import below, lineage
from crowdforge.characters.importing.body_finding import unsure
from crowdforge.characters.quaternions import about, between, inverse, multiply, rotate, unit
from crowdforge.characters.skeleton import Leg, Pose, Skeleton

# Lengths are in legs. A foot that is this much higher than the other bears little of the weight.
BEARING = 0.015
BALL = np.array([0.16, 0, -0.07])  # from the ankle, for a foot that has no toe joint
HANDOVER_S = 0.03  # over which the weight passes from foot to foot
# Hips or feet are a cartoon's if, against the legs, they are this many times as large as the performer's.
OUTSIZE = 1.5
STEP_S = 0.3  # hips that are smoothed over this long no longer twist with each step
CLEAR = 0.25  # a foot this far above the other is free to turn
# A capture's single joint for all the fingers is mostly noise.
LEAST_FINGER_JOINTS = 2


class Retargeter:
    def __init__(self, source: Skeleton, stand: Pose, target: Skeleton) -> None:
        """`stand` is the source's standard stand. The target's is taken from its rest pose."""
        self.source, self.target = source, target
        self.scale = anatomy.leg_length(self.own.translation, target.legs) / anatomy.leg_length(
            stand.translation, source.legs
        )
        self.theirs = Pose(stand.translation * self.scale, stand.rotation)
        self._keys = joint_names.keys(target.names), joint_names.keys(source.names)
        frames = [
            [keys[j] for j in _frame(each)] for keys, each in zip(self._keys, (target, source), strict=True)
        ]
        self.same_joints = frames[0] == frames[1]
        # For a joint of the target: two of the source's, and the share of the second in its turn.
        self.leaders: dict[int, tuple[int, int, float]] = {}
        self._aimed: list[
            tuple[int, int, int, int]
        ] = []  # a bone's two joints in the target, then the source
        self._match()

    @cached_property
    def own(self) -> Pose:
        return stands.from_rest(self.target)

    def check_arms(self) -> None:
        """Refuse to leave arms stiff, where a skeleton has joints that may be arms but none were found."""
        pair = {"its": (self.source, self.theirs), "the character's": (self.target, self.own)}
        for whose, (skeleton, stand) in pair.items():
            if not (skeleton.arms or self.same_joints) and anatomy.may_have_arms(
                stand.translation, skeleton.legs
            ):
                raise unsure(f"it is not clear which joints are {whose} arms", joint_names.ARM)

    def __call__(self, world: Pose, fps: float, *, footed: bool = True) -> Pose:
        """The target's poses, from the source's in a space where +Z is up.

        Without `footed` the hips follow the performer's, as they must when the feet bear no weight.
        """
        target, at = self.target, world.translation * self.scale
        theirs = multiply(world.rotation, inverse(self.theirs.rotation))
        turns = np.empty((len(at), len(target.parents), 4))
        for joint, parent in enumerate(target.parents):
            first, second, share = self.leaders.get(joint, (-1, -1, 0))
            if first < 0:
                turns[:, joint] = turns[:, parent]
            else:
                turns[:, joint] = quaternions.mix(theirs[:, first], theirs[:, second], share)
        self._spread_twist(turns)
        if footed:
            self._steady_hips(turns, at, fps)
            self._steady_feet(turns, Pose(at, theirs))
        bones = self._bones(at, theirs)
        for top, end, their_top, their_end in self._aimed:
            line = lineage(target.parents, end)
            now = sum(rotate(turns[:, up], bones[:, j]) for up, j in pairwise(line[line.index(top) :]))
            moved = sorted(set(below(target.parents, top)) - set(below(target.parents, end)))
            swing = between(np.asarray(now), at[:, their_end] - at[:, their_top])
            turns[:, moved] = multiply(swing[:, None], turns[:, moved])

        points = np.zeros(bones.shape)
        for joint, parent in enumerate(target.parents):
            if parent >= 0:
                points[:, joint] = points[:, parent] + rotate(turns[:, parent], bones[:, joint])
        points += (anatomy.hips(at, self.source.legs) - anatomy.hips(points, target.legs))[:, None]
        if footed:
            points += self._footing(Pose(points, turns), Pose(at, theirs), fps)[:, None]
        local = anatomy.to_local(target.parents, Pose(points, multiply(turns, self.own.rotation)))
        return Pose(local.translation, quaternions.continuous(local.rotation))

    def _match(self) -> None:
        source, target = self.source, self.target
        twins: dict[int, int] = {}
        # Legs come first, so arms are paired only if both have them.
        for limb, theirs in zip(_limbs(target), _limbs(source), strict=False):
            twins.update(zip(limb, theirs, strict=True))
            self._aimed += [(limb[n], limb[n + 1], theirs[n], theirs[n + 1]) for n in (0, 1)]
        for leg, their_leg in zip(target.legs, source.legs, strict=True):
            toe, their_toe = (
                stands.ball(leg, self.own.translation),
                stands.ball(their_leg, self.theirs.translation),
            )
            if toe is not None and their_toe is not None:
                twins[toe] = their_toe
        for arm, their_arm in zip(target.arms, source.arms, strict=False):
            if (collars := _collars(target, arm[0])) and (their_collars := _collars(source, their_arm[0])):
                twins[collars[-1]] = their_collars[-1]
            for ours, others in zip(_fingers(target, arm[2]), _fingers(source, their_arm[2]), strict=True):
                if len(others) >= LEAST_FINGER_JOINTS:
                    pairs = list(zip(ours, others, strict=False))
                    twins.update(pairs)
                    self._aimed += [(a, b, c, d) for (a, c), (b, d) in pairwise(pairs)]
        twins |= dict.fromkeys(lineage(target.parents, _pelvis(target)), _pelvis(source))

        if self.same_joints:
            index = {key: joint for joint, key in enumerate(self._keys[1])}
            twins |= {joint: index[key] for joint, key in enumerate(self._keys[0]) if key in index}
        elif target.neck and source.neck:
            self._match_line(_back(target), _back(source))
            self._match_line(target.neck, source.neck)
        self.leaders |= {joint: (twin, twin, 0.0) for joint, twin in twins.items()}

    def _match_line(self, ours: Sequence[int], theirs: Sequence[int]) -> None:
        """A spine or a neck: the ends answer to each other, and a bone between to those as far along."""

        def middles(line: Sequence[int], stand: Pose) -> NDArray:
            lengths = np.linalg.norm(np.diff(stand.translation[list(line)], axis=0), axis=1) + 1e-9
            return np.append((np.cumsum(lengths) - lengths / 2) / (lengths.sum() or 1), 1)

        places = np.interp(middles(ours, self.own), middles(theirs, self.theirs), range(len(theirs)))
        for joint, place in zip(ours[1:], places[1:], strict=True):
            self.leaders[joint] = (theirs[int(place)], theirs[int(np.ceil(place))], float(place % 1))

    def _spread_twist(self, turns: NDArray) -> None:
        """A twist joint on the forearm takes its share of the hand's roll, or the wrist would pinch."""
        parents, at = self.target.parents, self.own.translation
        for _, elbow, wrist in self.target.arms:
            bone = at[wrist] - at[elbow]
            hand = multiply(inverse(turns[:, elbow]), turns[:, wrist])
            hand *= np.where(hand[:, 3:] < 0, -1, 1)
            roll = 2 * np.arctan2(hand[:, :3] @ unit(bone), hand[:, 3])
            for joint in set(below(parents, elbow)) - {*below(parents, wrist), *self.leaders}:
                share = (at[joint] - at[elbow]) @ bone / (bone @ bone)
                if np.linalg.norm(at[joint] - at[elbow] - share * bone) < 0.05 * np.linalg.norm(bone):
                    turns[:, joint] = multiply(
                        turns[:, elbow], about(unit(bone), np.clip(share, 0, 1) * roll)
                    )

    def _steady_hips(self, turns: NDArray, at: NDArray, fps: float) -> None:
        """Wide hips rock and twist less, or they would lift and drag feet that should be planted."""
        wide, narrow = (
            np.linalg.norm(stand.translation[skeleton.legs[0].hip] - stand.translation[skeleton.legs[1].hip])
            for skeleton, stand in ((self.target, self.own), (self.source, self.theirs))
        )
        if wide <= OUTSIZE * narrow:
            return
        pelvis = lineage(self.target.parents, _pelvis(self.target))
        heading = np.unwrap(anatomy.facing(at, self.source.legs))
        heading = gaussian_filter1d(heading, STEP_S * fps, mode="nearest")
        level = np.column_stack([-np.sin(heading), np.cos(heading), 0 * heading])
        undo = between(rotate(turns[:, pelvis[-1]], quaternions.Y), level)
        erect = np.clip(rotate(turns[:, pelvis[-1]], quaternions.Z)[:, 2] * 3 - 1.5, 0, 1)
        undo = quaternions.mix(quaternions.IDENTITY, undo, erect * (1 - narrow / wide))
        turns[:, pelvis] = multiply(undo[:, None], turns[:, pelvis])

    def _steady_feet(self, turns: NDArray, theirs: Pose) -> None:
        """Big feet roll less on the floor, or the knees would have to make room for them.

        Toes that the performer lacks lie flat as the heel lifts.
        """
        length = anatomy.leg_length(self.own.translation, self.target.legs)
        rises = np.array([rise for rise, _ in _soles(self.source, self.theirs, theirs, length)])
        for leg, their_leg, rise in zip(self.target.legs, self.source.legs, rises, strict=True):
            big, small = _foot_size(leg, self.own, length), _foot_size(their_leg, self.theirs, length)
            drop = theirs.translation[:, their_leg.hip, 2] - theirs.translation[:, their_leg.ankle, 2]
            low = np.exp(-(((rise - rises.min(0)) / (CLEAR * length)) ** 2)) * np.clip(
                2 * drop / length - 0.5, 0, 1
            )
            if big > OUTSIZE * small:
                turns[:, leg.foot] = _levelled(turns[:, leg.foot], low * (1 - small / big))
            if (toe := stands.ball(leg, self.own.translation)) is not None and toe not in self.leaders:
                toes = below(self.target.parents, toe)
                dipping = rotate(turns[:, toe], quaternions.X)[:, 2] < 0
                turns[:, toes] = _levelled(turns[:, toes], low * dipping)

    def _bones(self, at: NDArray, turns: NDArray) -> NDArray:
        """F × J × 3: each joint from its parent in the stand, with any stretch that was keyed on this rig."""
        parents, own, theirs = self.target.parents, self.own.translation, self.theirs.translation
        bones = np.tile(own - own[list(parents)], (len(at), 1, 1))
        for joint, (twin, _, _) in self.leaders.items() if self.same_joints else ():
            up = self.source.parents[twin]
            if parents[joint] >= 0 and self.leaders.get(parents[joint], (None,))[0] == up:
                keyed = rotate(inverse(turns[:, up]), at[:, twin] - at[:, up])
                bones[:, joint] += keyed - (theirs[twin] - theirs[up])
        return bones

    def _footing(self, own: Pose, theirs: Pose, fps: float) -> NDArray:
        """F × 3: the shift that makes the foot that bears the weight move as the performer's does."""
        leg = anatomy.leg_length(self.own.translation, self.target.legs)
        rise, steps = map(np.array, zip(*_soles(self.target, self.own, own, leg), strict=True))
        wanted, their_steps = map(np.array, zip(*_soles(self.source, self.theirs, theirs, leg), strict=True))
        weight = softmax(-wanted / (BEARING * leg), axis=0)
        drift = np.cumsum((weight[:, 1:, None] * (their_steps - steps)).sum(0), axis=0)
        shift = np.column_stack([np.pad(drift, [(1, 0), (0, 0)]), (weight * (wanted - rise)).sum(0)])
        return gaussian_filter1d(shift, HANDOVER_S * fps, axis=0, mode="nearest")


def _soles(skeleton: Skeleton, stand: Pose, moving: Pose, length: float) -> Iterator[tuple[NDArray, NDArray]]:
    """For each foot: F heights above where it stands, and the (F − 1) × 2 steps of its lowest part."""
    for leg in skeleton.legs:
        points, rest = moving.translation[:, leg.foot], stand.translation[leg.foot]
        if stands.ball(leg, stand.translation) is None:
            ball = points[:, :1] + rotate(moving.rotation[:, [leg.ankle]], BALL * length)
            points, rest = np.hstack([points, ball]), np.vstack([rest, rest[0] + BALL * length])
        rise = points[..., 2] - rest[:, 2]
        weight = softmax(-(rise[1:] + rise[:-1]) / (2 * BEARING * length), axis=1)
        yield rise.min(1), (weight[..., None] * np.diff(points[..., :2], axis=0)).sum(1)


def _levelled(turns: NDArray, share: NDArray) -> NDArray:
    """F × n turns, less this share of their tilt in each frame."""
    undo = between(rotate(turns, quaternions.Z), quaternions.Z)
    return multiply(quaternions.mix(quaternions.IDENTITY, undo, share[:, None]), turns)


def _foot_size(leg: Leg, stand: Pose, length: float) -> float:
    at = stand.translation
    toe = stands.ball(leg, at)
    return float(np.linalg.norm(BALL * length if toe is None else at[toe] - at[leg.ankle]))


def _limbs(skeleton: Skeleton) -> list[anatomy.Limb]:
    return [*map(anatomy.three, skeleton.legs), *map(anatomy.three, skeleton.arms)]


def _pelvis(skeleton: Skeleton) -> int:
    return anatomy.fork(skeleton.parents, skeleton.legs[0].hip, skeleton.legs[1].hip)


def _back(skeleton: Skeleton) -> list[int]:
    """From the pelvis to the chest."""
    pelvis = _pelvis(skeleton)
    under = lineage(skeleton.parents, pelvis)
    return [pelvis, *(joint for joint in lineage(skeleton.parents, skeleton.neck[0]) if joint not in under)]


def _frame(skeleton: Skeleton) -> list[int]:
    """The joints of the limbs and the trunk."""
    trunk = [*_back(skeleton), *skeleton.neck] if skeleton.neck else []
    return [*(joint for limb in _limbs(skeleton) for joint in limb), *trunk]


def _collars(skeleton: Skeleton, shoulder: int) -> list[int]:
    line = lineage(skeleton.parents, shoulder)
    chest = anatomy.fork(skeleton.parents, skeleton.arms[0].shoulder, skeleton.arms[1].shoulder)
    return line[line.index(chest) + 1 : -1]


def _fingers(skeleton: Skeleton, wrist: int) -> list[list[int]]:
    """From the thumb to the little finger, the joints of each from the knuckle on."""
    fingers: list[list[int]] = [[] for _ in range(5)]
    for joint in below(skeleton.parents, wrist)[1:]:
        number = joint_names.finger(skeleton.names[joint])
        if number is not None and fingers[number][-1:] in ([], [skeleton.parents[joint]]):
            fingers[number].append(joint)
    return fingers
