"""Which joints of an unknown rig are its legs, arms and neck, hung together as a body's are.

The artist's `joints:` come first, then the joints' names, then the rig's shape.
"""

from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters.importing import anatomy, joint_names
from crowdforge.characters.importing.anatomy import Limb, below, fork, lineage
from crowdforge.characters.importing.joint_names import ARM, LEG, SIDES
from crowdforge.characters.importing.source import Rig
from crowdforge.characters.skeleton import Arm, Leg
from crowdforge.errors import CrowdforgeError

NEAR_HIPS = 0.5  # legs; a joint further off only places the figure
# Of a limb's two bones, neither is this many times the other.
UNEVEN_BONES = 2.5
LEAST_DEFORM_JOINTS = 10


class Body(NamedTuple):
    """A rig without its controls and placing nodes. All but `joints` count in the body's own order."""

    joints: list[int]  # the rig's index for each
    names: tuple[str, ...]
    parents: tuple[int, ...]
    legs: tuple[Leg, ...]
    arms: tuple[Arm, ...]
    neck: tuple[int, ...]


def find_body(rig: Rig, points: NDArray, given: Mapping[str, int], weighted: Collection[int] = ()) -> Body:
    """`points` (F × J × 3) shows it on its feet. `given` is by role, and `weighted` move some skin."""
    return _Finder(rig, points[:: 1 + len(points) // 100], given, set(weighted)).body()


def unsure(what: str, parts: Sequence[str]) -> CrowdforgeError:
    roles = ", ".join(f"{side}_{part}: NAME" for side in SIDES for part in parts)
    return CrowdforgeError(f"{what}. Name the joints in the clip list, as `joints: {{{roles}}}`.")


class _Finder:
    def __init__(self, rig: Rig, points: NDArray, given: Mapping[str, int], weighted: set[int]) -> None:
        self.names, self.points, self.given, self.weighted = rig.names, points, given, weighted
        self.parents: list[int] = rig.parents.tolist()
        self.kept = set(range(len(rig.names)))
        self._keep_deform_joints()
        self.flesh = {up for joint in weighted for up in lineage(self.parents, joint)}

    def body(self) -> Body:
        legs = self._legs()
        self.length = anatomy.leg_length(self.points, legs)
        # From here on the figure is upright, faces +X and has its hips at the origin, in every frame.
        self.points = anatomy.centred(self.points, legs)
        self.mean = self.points.mean(0) / self.length
        base = self._pelvis(legs)
        named = [self._named_limb(side, ARM) for side in SIDES]
        self._gather(base, named)
        arms = self._arms(legs, named)
        neck = self._neck(base, legs, arms)

        order = self._order(
            base, {*neck, *(joint for limb in (*map(anatomy.three, legs), *arms) for joint in limb)}
        )
        new = {joint: place for place, joint in enumerate(order)}
        parents = tuple(new.get(self.parents[joint], -1) for joint in order)
        return Body(
            order,
            joint_names.distinct([self.names[joint] for joint in order]),
            parents,
            tuple(Leg(new[h], new[k], new[a], tuple(below(parents, new[a])[1:])) for h, k, a, _ in legs),
            tuple(Arm(*(new[joint] for joint in arm)) for arm in arms),
            tuple(new[joint] for joint in neck),
        )

    def _keep_deform_joints(self) -> None:
        """Rigify's DEF- joints are the body, but some hang from their ORG- twins among the machinery."""
        deform = {name[4:]: j for j, name in enumerate(self.names) if name[:4] in ("DEF-", "DEF_")}
        if len(deform) < LEAST_DEFORM_JOINTS:
            return
        self.kept = {*deform.values(), *self.weighted, *self.given.values()}
        lines = {joint: lineage(self.parents, joint)[-2::-1] for joint in sorted(self.kept)}
        self.parents = [-1] * len(self.parents)
        for joint, line in lines.items():
            ups = (deform.get(self.names[up][4:], up) if self.names[up][:3] == "ORG" else up for up in line)
            fit = (up for up in ups if up in self.kept and joint not in lineage(self.parents, up))
            self.parents[joint] = next(fit, -1)

    def _candidates(self, side: str | None, part: str) -> list[int]:
        """The joints whose names fit best, without the twist joints that repeat a name further down."""
        if (role := f"{side}_{part}" if side else part) in self.given:
            return [self.given[role]]
        ranks = {
            joint: (joint not in self.flesh, joint_names.is_control(name), row)
            for joint, name in enumerate(self.names)
            for row, endings in enumerate(joint_names.ENDINGS[part])
            if joint in self.kept and joint_names.side(name) == side
            if joint_names.ending(name) in endings.split() and joint not in self.given.values()
        }
        best: dict[str, int] = {}
        for joint in sorted(ranks, key=lambda j: (len(lineage(self.parents, j)), len(self.names[j]))):
            if ranks[joint] == min(ranks.values()):
                best.setdefault(joint_names.ending(self.names[joint]), joint)
        return list(best.values())

    def _named_limb(self, side: str, parts: Sequence[str]) -> list[int | None]:
        """Its three joints, as far as names tell. With all three, each is hung from the last."""
        tops, middles, ends = (self._candidates(side, part) for part in parts)
        said = [self.given.get(f"{side}_{part}") for part in parts]

        def unevenness(limb: Limb) -> float:
            upper, lower = (self._distance(*pair) + 1e-12 for pair in pairwise(limb))
            return max(upper / lower, lower / upper)

        limbs = [(a, b, c) for a in tops for b in middles for c in ends if len({a, b, c}) == 3]
        if limbs:
            limb = min(limbs, key=unevenness)
            in_order = not any(low in lineage(self.parents, high) for high, low in pairwise(limb))
            if in_order and unevenness(limb) < (UNEVEN_BONES if None in said else 1e3):
                for high, low in pairwise(limb):
                    self._hang(low, high)
                return list(limb)
        if None not in said:
            listed = ", ".join(f'"{self.names[self.given[f"{side}_{part}"]]}"' for part in parts)
            raise CrowdforgeError(f"{listed} do not follow one another down a limb. Check `joints`.")
        if said[2] is None and ends and (len(lineage(self.parents, ends[0])) > 3 or parts is LEG):
            said[2] = ends[0]
        return said

    def _legs(self) -> list[Leg]:
        named = [self._named_limb(side, LEG) for side in SIDES]
        ends = [limb[2] for limb in named if limb[2] is not None]
        by_shape = len(ends) < 2
        if by_shape:
            ends = anatomy.lowest_limbs(self.parents, self.points)
        legs = []
        for end, known in zip(ends, named, strict=False):
            chain = [
                j
                for j in lineage(self.parents, end)
                if j not in lineage(self.parents, fork(self.parents, *ends))
            ]
            found = None if by_shape else _complete(known)
            found = found or anatomy.limb(chain, self.points, [None] * 3 if by_shape else known)
            if found:
                legs.append(Leg(*found, tuple(below(self.parents, found[2])[1:])))
        if len(legs) < 2 or set(legs[0][:3]) & set(legs[1][:3]):
            raise unsure("no pair of legs with a hip, knee and ankle was found in the skeleton", LEG)
        if anatomy.leg_length(self.points, legs) < 1e-9:
            raise CrowdforgeError("its legs have no length. Export it again.")
        if by_shape:
            legs = self._checked(legs, named)
        for side, leg in zip(SIDES, legs, strict=True):
            for toe in self._candidates(side, "toe"):
                wanted = toe in self.flesh or not joint_names.is_control(self.names[toe])
                if wanted and self._distance(toe, leg.ankle) < self._distance(leg.knee, leg.ankle):
                    self._hang(toe, leg.ankle)
        return legs

    def _checked(self, legs: list[Leg], named: list[list[int | None]]) -> list[Leg]:
        """Limbs that were found by shape alone, left first, if they are surely the legs."""
        listed = " and ".join(f'"{self.names[leg.hip]}"' for leg in legs)
        if not anatomy.bear_weight(self.points, legs):
            raise unsure(f"the limbs from {listed} may be arms, and no other legs were found", LEG)
        sides = [joint_names.side(self.names[leg.knee]) for leg in legs]
        lead = anatomy.leftness(self.points, legs)
        if set(sides) == set(SIDES):
            lead = 1 if sides[0] == "left" else -1
        if not lead:
            raise unsure(f"it is not clear which of the legs from {listed} is the left", ["foot"])
        legs = legs if lead > 0 else legs[::-1]
        for leg, known in zip(legs, named, strict=True):
            if any(j in self.given.values() and j != own for j, own in zip(known, leg, strict=False)):
                raise unsure("the given `joints` are not enough to tell its legs", LEG)
        return legs

    def _pelvis(self, legs: list[Leg]) -> int:
        """Hang the legs from one pelvis, and return the joint that carries both it and the trunk."""
        away = np.linalg.norm(self.mean, axis=1)
        pelvis = fork(self.parents, legs[0].hip, legs[1].hip)
        if "pelvis" in self.given or pelvis < 0 or (away[pelvis] > NEAR_HIPS and pelvis not in self.weighted):
            in_legs = {joint for leg in legs for joint in below(self.parents, leg.hip)}
            middle = [j for j in sorted(self.kept - in_legs) if not joint_names.side(self.names[j])]
            near = [j for j in sorted(middle, key=lambda joint: away[joint]) if away[j] < NEAR_HIPS]
            choices = [
                j for j in (*self._candidates(None, "pelvis"), *near, pelvis) if j not in {-1, *in_legs}
            ]
            if not choices:
                raise CrowdforgeError(
                    "its legs hang from no one joint. Name it, as `joints: {pelvis: NAME}`."
                )
            pelvis = choices[0]
            if "pelvis" in self.given and (
                pelvis != self.given["pelvis"] or self.mean[pelvis, 2] > NEAR_HIPS
            ):
                name = self.names[self.given["pelvis"]]
                raise CrowdforgeError(f'"{name}" is not at the hips, and is no pelvis. Check `joints`.')
            for leg in legs:
                self._hang(leg.hip, pelvis)
        while self.parents[pelvis] >= 0 and away[self.parents[pelvis]] < NEAR_HIPS:
            pelvis = self.parents[pelvis]
        return pelvis

    def _gather(self, base: int, arms: list[list[int | None]]) -> None:
        """Hang each part of the body that is left outside it from the nearest bone within."""
        parts = {joint for arm in arms for joint in arm} | set(self.given.values()) | self.flesh
        for side, (shoulder, _, _) in zip(SIDES, arms, strict=True):
            for collar in self._candidates(side, "collar") if shoulder is not None else ():
                if shoulder is not None and base not in lineage(self.parents, shoulder):
                    self._hang(shoulder, collar)
        for joint in self.kept:
            name = self.names[joint]
            trunk = any(joint_names.is_part(name, part) for part in ("spine", "neck", "head"))
            if (trunk and not joint_names.is_control(name) and not self.weighted) or name.startswith("DEF"):
                parts.add(joint)
        above = set(lineage(self.parents, base))
        lines = (lineage(self.parents, joint) for joint in parts - above if joint is not None)
        strays = {next(j for j in line if j not in above) for line in lines if base not in line}
        # The trunk is built first, from the hips outward.
        for stray in sorted(
            strays, key=lambda j: (bool(joint_names.side(self.names[j])), np.linalg.norm(self.mean[j]), j)
        ):
            sides = {None, joint_names.side(self.names[stray])}
            inside = [j for j in below(self.parents, base) if joint_names.side(self.names[j]) in sides]
            bones = [(j, j) for j in (base, *inside)] + [(self.parents[j], j) for j in inside if j != base]
            self.parents[stray] = anatomy.nearest_bone(self.mean, bones, self.mean[stray])

    def _arms(self, legs: list[Leg], named: list[list[int | None]]) -> list[Limb]:
        in_legs = {joint for leg in legs for joint in below(self.parents, leg.hip)}
        body = set(below(self.parents, lineage(self.parents, legs[0].hip)[0])) - in_legs
        free = sorted(j for j in body if j in self.flesh or not joint_names.is_control(self.names[j]))
        arms = [
            _complete(known) or anatomy.find_arm(self.parents, free, self.points / self.length, sign, known)
            for sign, known in zip((1, -1), named, strict=True)
        ]
        if arms[0] and arms[1] and not set(arms[0]) & set(arms[1]):
            return [arms[0], arms[1]]
        if any(f"{side}_{part}" in self.given for side in SIDES for part in ARM):
            raise unsure("the given `joints` are not enough to tell its arms", ARM)
        return []

    def _neck(self, base: int, legs: list[Leg], arms: list[Limb]) -> list[int]:
        parents = self.parents
        chest = self.given.get("chest", fork(parents, arms[0][0], arms[1][0]) if arms else base)
        # 3ds Max's Biped hangs the collarbones from the neck.
        if "chest" not in self.given and joint_names.is_part(self.names[chest], "neck") and chest != base:
            chest = parents[chest]
        collars = []
        for shoulder, _, _ in arms:
            shared = lineage(parents, fork(parents, arms[0][0], arms[1][0]))
            collars.append(next(j for j in lineage(parents, shoulder) if j not in shared))
        limbs = {joint for top in (*collars, legs[0].hip, legs[1].hip) for joint in below(parents, top)}
        if chest in limbs:
            raise CrowdforgeError(f'"{self.names[chest]}" is in a limb, and is no chest. Check `joints`.')
        for collar in collars:
            parents[collar] = chest
        over = [joint for joint in below(parents, chest)[1:] if joint not in limbs]
        heads = [joint for joint in self._candidates(None, "head") if joint in over]
        if "head" in self.given and not heads:
            name = self.names[self.given["head"]]
            raise CrowdforgeError(f'"{name}" is not above the chest, and is no head. Check `joints`.')
        over = [j for j in over if j in self.flesh or not (self.weighted or _is_marker(self.names[j]))]
        if (
            not (heads or over)
            or self.mean[top := (heads or [max(over, key=lambda j: self.mean[j, 2])])[0], 2] <= 0
        ):
            return []
        line = lineage(parents, top)
        line = line[line.index(chest) :]
        if not heads:  # a face or hair branches from the head
            forks = [j for j in line[1:] if arms and sum(parents[k] == j for k in over) > 1]
            line = line[: line.index(forks[0]) + 1] if forks else line
        return line if arms or "chest" in self.given else line[len(line) // 2 :] * (len(line) > 2)

    def _order(self, base: int, vital: set[int]) -> list[int]:
        """The joints that are kept, parents first and otherwise as in the file."""
        needed = {up for joint in vital | self.weighted for up in lineage(self.parents, joint)}
        kept = set(needed)
        for joint in below(self.parents, base):
            if self.parents[joint] in kept and not joint_names.is_control(self.names[joint]):
                kept.add(joint)
        order = list(dict.fromkeys(up for joint in sorted(kept) for up in lineage(self.parents, joint)))
        while order[0] not in self.weighted and [self.parents[j] for j in order].count(order[0]) == 1:
            del order[0]
        return order

    def _hang(self, joint: int, parent: int) -> None:
        if parent not in lineage(self.parents, joint) and joint not in lineage(self.parents, parent):
            self.parents[joint] = parent
            self.flesh |= set(lineage(self.parents, joint)) if joint in self.flesh else set()

    def _distance(self, one: int, other: int) -> float:
        return float(np.linalg.norm(self.points[:, one] - self.points[:, other], axis=-1).mean())


def _complete(known: Sequence[int | None]) -> Limb | None:
    top, middle, end = known
    return None if top is None or middle is None or end is None else (top, middle, end)


def _is_marker(name: str) -> bool:
    """Of a joint that only shows where the last bone ends."""
    return not {"end", "top", "nub", "tip"}.isdisjoint(joint_names.words(name)) or joint_names.is_control(
        name
    )
