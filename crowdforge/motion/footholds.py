"""Where each planted foot can rest: on a floor, a slope or one step, and clear of the step above.

Lengths are at the character's own size. F counts frames and n agents.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from crowdforge.characters import legs
from crowdforge.characters.character import Character
from crowdforge.characters.footlock import Feet
from crowdforge.characters.quaternions import X, Z, about, inverse, rotate, unit
from crowdforge.motion.treads import Treads

# A shoe's heel and tip, where 0 is under the ankle and 1 under the ball; and half its width, likewise.
HEEL, TIP, HALF_WIDTH = -0.55, 1.7, 0.4
MARGIN = 0.12  # likewise: how far a swinging shoe keeps from a riser
USUAL_BALL = 0.16  # in legs, for a foot that has no toes
# The set is felt this far apart. A foot may then move so many such spaces, along itself and across.
SPACING_M, MOST_ALONG, MOST_ACROSS = 0.025, 7, 4
# Spaces left behind a heel, which lands further back than it is in mid-stance.
HEEL_ROOM = 2
LEVEL_M = 0.012  # a smaller difference is no step


class Path(NamedTuple):
    """F × n, in the trace's space."""

    position: NDArray  # × 3
    heading: NDArray
    uphill: NDArray  # rise over run; complex, in the character's plan
    scale: NDArray  # n

    def placed(self, where: tuple[NDArray, ...], points: NDArray) -> NDArray:
        """M × K × 3 points of the character, at M frames and agents, in the trace's space."""
        turned = rotate(about(Z, self.heading[where[:2]])[:, None], points)
        return self.position[where[:2]][:, None] + turned * self.scale[where[1], None, None]


class Toe(NamedTuple):
    joint: int  # a child of the ankle
    tip: NDArray  # of the mesh, from that joint and in its axes


class Sole(NamedTuple):
    """2 × 3, from each ankle and in its joint's axes."""

    heel: NDArray
    ball: NDArray
    rim: NDArray  # 2 × K × 3: points round its edge
    length: float  # from under the ankle to the ball
    toes: tuple[Toe, ...]  # left and right, or none

    @staticmethod
    def of(character: Character) -> "Sole":
        skeleton = character.skeleton
        at, turned = skeleton.world(skeleton.rest)
        ankles, ahead = [leg.ankle for leg in skeleton.legs], USUAL_BALL * legs.mean_length(skeleton) * X
        ball = np.array([at[leg.toes[0]] - at[leg.ankle] if leg.toes else ahead for leg in skeleton.legs])
        ball[:, 2] = 0
        ball = np.where(np.linalg.norm(ball, axis=1, keepdims=True) < ahead[0] / 3, ahead, ball)
        outline = [
            HEEL,
            1,
            HEEL - MARGIN,
            TIP + MARGIN,
            *(along + way * HALF_WIDTH for along in (0.6 * HEEL, 1.2) for way in (1j, -1j)),
        ]
        plan = np.outer(ball @ [1, 1j, 0], outline)
        points = np.stack([plan.real, plan.imag, np.broadcast_to(-at[ankles, 2:], plan.shape)], axis=-1)
        rim = rotate(inverse(turned[ankles])[:, None], points)
        return Sole(rim[:, 0], rim[:, 1], rim, float(np.linalg.norm(ball, axis=1).mean()), _toes(character))


def _toes(character: Character) -> tuple[Toe, ...]:
    skeleton, mesh, toes = character.skeleton, character.merged(), []
    at, turned = skeleton.world(skeleton.rest)
    mover = np.take_along_axis(mesh.joints, mesh.weights.argmax(axis=1)[:, None], axis=1)[:, 0]
    for leg in skeleton.legs:
        if not len(own := mesh.vertices[np.isin(mover, leg.toes)]):
            return ()
        joint, tip = leg.toes[0], np.array([own[:, 0].max(), at[leg.toes[0], 1], own[:, 2].min()])
        toes.append(Toe(joint, rotate(inverse(turned[joint]), tip - at[joint])))
    return tuple(toes)


class Footholds(NamedTuple):
    """F × n × 2, set at the middle of each stance. A complex number is a vector in the trace's plan."""

    shift: NDArray
    floor: NDArray  # its height under the ankle
    pitch: NDArray  # radians, toward the way that it rises
    uneven: NDArray


def footholds(treads: Treads, sole: Sole, feet: Feet, path: Path, middles: NDArray) -> Footholds:
    # Where the set shows no surface, the ground is taken to slope as the path does.
    height = (path.position[..., 2] / path.scale)[..., None]
    height = height + (np.conj(path.uphill)[..., None] * (feet.ankles @ [1, 1j, 0])).real
    shift, pitch = np.zeros((2, *middles.shape), complex)
    holds = Footholds(shift, height.copy(), pitch, np.zeros(middles.shape, bool))
    if not treads.any():
        return holds
    where = np.nonzero(middles)
    ahead = unit(rotate(feet.turns[where], (sole.ball - sole.heel)[where[2]]) * [1, 1, 0]) @ [1, 1j, 0]
    heel, ball, tip, side = (round(share * sole.length / SPACING_M) for share in (HEEL, 1, TIP, HALF_WIDTH))
    heel -= HEEL_ROOM
    along = np.arange(heel - MOST_ALONG, tip + MOST_ALONG + 1)
    spaces = along[:, None] + 1j * np.arange(-side - MOST_ACROSS, side + MOST_ACROSS + 1)

    def felt(which: NDArray | slice, spaces: NDArray) -> NDArray:
        own = tuple(each[which] for each in where)
        plan = (feet.ankles[own] @ [1, 1j, 0])[:, None] + ahead[which, None] * SPACING_M * spaces
        rise = (np.conj(path.uphill[own[:2]])[:, None] * plan).real
        placed = path.placed(own, np.stack([plan.real, plan.imag, rise], -1))
        return (placed[..., 2] + treads.gap(placed)) / path.scale[own[1], None]

    # Most feet stand on a level floor, which five points show.
    coarse = felt(slice(None), np.append(0, spaces[[0, 0, -1, -1], [0, -1, 0, -1]]))
    holds.floor[where] = np.where(np.isnan(coarse[:, 0]), height[where], coarse[:, 0])
    sloping = abs(path.uphill[where[:2]]) > LEVEL_M / (SPACING_M * len(along))
    uneven = np.flatnonzero((np.fmax.reduce(coarse, 1) - np.fmin.reduce(coarse, 1) > LEVEL_M / 4) | sloping)
    if not len(uneven):
        return holds
    heights, where = felt(uneven, spaces.ravel()), tuple(each[uneven] for each in where)
    lowest = np.fmin(np.fmin.reduce(heights, 1), height[where])[:, None]
    heights = np.where(np.isnan(heights), lowest, heights).reshape(-1, *spaces.shape)

    # On stairs most neighbours are level with each other, and on a slope none are.
    grade = sum(way * np.median(np.diff(heights, axis=k), axis=(1, 2)) for k, way in ((1, 1), (2, 1j)))
    level = heights - (np.conj(grade)[:, None, None] * spaces).real
    soles = sliding_window_view(level, (tip - heel + 1, 2 * side + 1), axis=(1, 2))
    moves = np.add.outer(
        np.arange(-MOST_ALONG, MOST_ALONG + 1), 1j * np.arange(-MOST_ACROSS, MOST_ACROSS + 1)
    ).ravel()
    # Heel and toes may hang over an edge, but not ankle or ball; and nothing may be in the step above.
    top = soles.max(axis=(3, 4)).reshape(-1, len(moves))
    bearing = soles[..., max(-heel - 1, 0) : ball - heel + 2, side].min(axis=3).reshape(-1, len(moves))
    best = (abs(moves) + len(moves) * (top - bearing > LEVEL_M)).argmin(axis=1)
    way = ahead[uneven] * np.exp(1j * path.heading[where[:2]])
    holds.shift[where] = way * SPACING_M * moves[best]
    holds.pitch[where] = way * np.exp(1j * np.angle(grade)) * np.arctan(abs(grade) / SPACING_M)
    holds.floor[where] = top[np.arange(len(best)), best] + (np.conj(grade) * moves[best]).real
    holds.uneven[where] = np.ptp(heights, axis=(1, 2)) > LEVEL_M
    return holds
