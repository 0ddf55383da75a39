"""The feet frame by frame, in the root's space, as they take their steps. Angles are in degrees."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters.mannequin.bones import HEEL
from crowdforge.characters.mannequin.footsteps import SHOE_ENDS, Step
from crowdforge.characters.mannequin.gaits import BALL, heel_lift, still_bent, swinging
from crowdforge.characters.mannequin.paths import RootPath

# A foot's columns, after the ankle's x, y and z.
PITCH, YAW, TOE_BEND = 3, 4, 5
# A foot that stands for longer than this rolls no more slowly.
LONGEST_ROLL_S = 0.85
# A swinging foot keeps its middle line this far from the other's, by bowing outward.
CLEARANCE_M = 0.125
# From the ball of the foot to the tip of the shoe, and how far a swing keeps that tip off the floor.
TOES_M, SKIM_M = 0.076, 0.008


def feet(path: RootPath, steps: Sequence[Step], time: NDArray) -> tuple[NDArray, NDArray]:
    """K × 2 × 6, and K × 2: whether each is planted."""
    sides = [_foot(path, Step(*map(np.array, zip(*steps[side::2], strict=True))), time) for side in (0, 1)]
    both, swing, number = (np.stack(part, axis=1) for part in zip(*sides, strict=True))
    bow = np.sin(np.pi * swing) ** 2
    wanted = _crowding(both)[:, None] * (swing > 0) / np.maximum(bow, 0.4)
    for side, sign in enumerate((1, -1)):
        widest = np.zeros(len(steps))
        np.maximum.at(widest, number[:, side], wanted[:, side])
        both[:, side, 1] += sign * np.minimum(widest, CLEARANCE_M)[number[:, side]] * bow[:, side]
    return both, swing == 0


def _foot(path: RootPath, steps: Step, time: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """K × 6; the share of its swing, which is 0 while it is planted; and the step that it last landed."""
    last = np.searchsorted(steps.lands, time, side="right") - 1
    foot = _planted(path, steps, last, time)
    toes, swing = np.maximum(foot[:, PITCH], 0), np.zeros(len(time))
    air = time > np.append(steps.leaves[1:], np.inf)[last]
    step = Step(*(field[last[air] + 1] for field in steps))
    lasts, tick = step.lands - step.leaves, 1e-4
    swing[air] = share = (time[air] - step.leaves) / lasts

    # Swinging in the root's space carries the foot round a turn with the body.
    moments = np.stack([step.leaves, step.lands, step.leaves - tick, step.lands + tick], axis=1)
    controls = _planted(path, steps, last[air, None] + [0, 1, 0, 1], moments)
    controls[:, 2:] = (controls[:, 2:] - controls[:, :2]) * np.outer(lasts, [-1, 1])[..., None] / tick
    foot[air] = swinging(controls, share, step.lift, step.running)
    leaving, landing = np.maximum(controls[:, :2, PITCH], 0).T
    toes[air] = leaving * still_bent(share) + landing * still_bent(1 - share)
    lowest = _depth(foot[air, PITCH], toes[air]) + SKIM_M * np.sin(np.pi * share)
    foot[air, 2] = np.maximum(foot[air, 2], lowest)
    return np.column_stack([foot, toes]), swing, last


def _planted(path: RootPath, steps: Step, number: NDArray, time: NDArray) -> NDArray:
    """… × 5: the foot as it rolls over these steps' footprints."""
    lands, leaves = steps.lands[number], np.append(steps.leaves[1:], np.inf)[number]
    roll, push = np.minimum(leaves - lands, LONGEST_ROLL_S), np.append(steps.push[1:], 0)[number]
    strike = steps.strike[number]
    # A heel is lowered more gently than a sole falls.
    since = (time - lands) / roll * np.where(strike < 0, 0.45, 1)
    pitch = heel_lift(strike, push, since, (leaves - time) / roll)
    # Here the imaginary axis is up.
    pivot = np.where(pitch < 0, complex(*HEEL[::2]), complex(*BALL[::2]))
    rolled = pivot * (1 - np.exp(-1j * np.radians(pitch)))
    yaw, heading = steps.yaw[number], path.heading(time)
    place = (steps.place[number] + rolled.real * np.exp(1j * yaw) - path.place(time)) * np.exp(-1j * heading)
    return np.stack([place.real, place.imag, rolled.imag - HEEL[2], pitch, np.degrees(yaw - heading)], -1)


def _depth(pitch: NDArray, toe_bend: NDArray) -> NDArray:
    """How far the tip of the shoe is below the ankle."""
    foot, toes = np.radians(pitch), np.radians(pitch - toe_bend)
    ball = BALL[0] * np.sin(foot) - BALL[2] * np.cos(foot)
    return ball + TOES_M * np.sin(toes) + (BALL[2] - HEEL[2]) * np.cos(toes)


def _crowding(both: NDArray) -> NDArray:
    """K: how much further apart sideways the feet should be, in metres."""
    pitch, yaw = np.radians(both[..., PITCH]), np.radians(both[..., YAW])
    along = np.stack([np.cos(pitch) * np.cos(yaw), np.cos(pitch) * np.sin(yaw), -np.sin(pitch)], axis=-1)
    points = both[:, :, None, :3] + np.linspace(*SHOE_ENDS, 4)[:, None] * along[:, :, None]
    x, y, z = np.moveaxis(points[:, 0, :, None] - points[:, 1, None], -1, 0)
    needed = np.sqrt(np.maximum(CLEARANCE_M**2 - x**2 - z**2, 0))
    return np.where(needed > 0, np.maximum(needed - y, 0), 0).max(axis=(1, 2))
