"""The built-in figure's actions. `keying` gives the angles' meaning; a bare number is a pitch."""

import numpy as np

from crowdforge.characters.action import Action
from crowdforge.characters.character import Character
from crowdforge.characters.keying import Keys, keyed, lying, resting
from crowdforge.characters.mannequin.bones import SKELETON
from crowdforge.characters.quaternions import X

# A body flattens where it lies.
SINK_M = 0.04

# fmt: off
ATTACK_TIMES = (0, 0.28, 0.42, 0.55, 0.9)
ATTACK: Keys = {
    "pelvis":          [0, (0, -3, -10), (0, 8, 12), (0, 11, 16), 0],
    "spine":           [0, (0, -5, -10), (0, 7, 8), (0, 10, 10), 0],
    "chest":           [0, (0, -5, -14), (0, 6, 12), (0, 8, 14), 0],
    "head":            [0, (0, 8, 28), (0, -14, -26), (0, -18, -32), 0],
    "right_upper_arm": [-10, (-25, -135, -20), (-8, -85, -22), (-4, -45, -12), -8],
    "right_forearm":   [-30, -85, -12, -8, -25],
    "right_hand":      [0, -15, 35, 45, 0],
    "left_upper_arm":  [-5, (12, -50, 0), (18, -10, 0), (20, 10, 0), -5],
    "left_forearm":    [-30, -75, -90, -85, -25],
}
FLINCH_TIMES = (0, 0.12, 0.3, 0.6)
FLINCH: Keys = {
    "pelvis":          [0, -5, 4, 0],
    "spine":           [0, (4, -8, 8), (3, 14, 10), 0],
    "chest":           [0, (4, -10, 12), (3, 14, 12), 0],
    "head":            [0, (0, -18, 10), (0, 20, 22), 0],
    "left_upper_arm":  [0, (25, -35, 0), (5, -45, -25), 0],
    "left_forearm":    [-15, -85, -120, -20],
    "right_upper_arm": [0, (-25, -45, 0), (-5, -60, 25), 0],
    "right_forearm":   [-15, -85, -115, -20],
}
STUMBLE_TIMES = (0, 0.2, 0.42, 0.7, 1.2)
STUMBLE: Keys = {
    "pelvis":          [0, 14, (6, 30, 8), (-4, 18, -6), 0],
    "spine":           [0, 6, 16, 10, 0],
    "chest":           [0, 2, (6, 10, 0), (-6, 6, 0), 0],
    "head":            [0, -8, -32, -16, 0],
    "left_upper_arm":  [0, (25, -50, 0), (45, -105, 0), (65, -20, 0), 0],
    "left_forearm":    [-15, -45, -25, -35, -15],
    "right_upper_arm": [0, (-30, 10, 0), (-70, -30, 0), (-40, -65, 0), 0],
    "right_forearm":   [-15, -30, -30, -45, -15],
}
WAVE_TIMES = (0, 0.35, 0.7)
WAVE: Keys = {
    "chest":           [(-4, 0, 0), (-6, 0, 0), (-4, 0, 0)],
    "head":            [(3, -4, 0), (4, -4, 0), (3, -4, 0)],
    "right_upper_arm": [(-98, 0, 25), (-110, 0, 25), (-98, 0, 25)],
    "right_forearm":   [(-35, 0, 0), (-78, 0, 0), (-35, 0, 0)],
    "right_hand":      [(0, 0, -70), (0, 0, -70), (0, 0, -70)],
}
FALL_TIMES = (0, 0.2, 0.5, 0.78, 0.92, 1.15)
ON_THE_BACK: Keys = {
    "pelvis":          [0, -8, -32, (0, -86, 6), (0, -92, 8), (0, -90, 8)],
    "spine":           [0, -8, 14, 8, 0, 0],
    "chest":           [0, -10, 14, 8, 2, 0],
    "head":            [0, -22, 18, 16, (0, -6, 20), (0, -8, 50)],
    "left_upper_arm":  [0, (30, -40, 0), (35, -70, 0), (60, -40, 0), (75, 0, 0), (72, 25, 0)],
    "left_forearm":    [-15, -60, -45, -40, (20, -15, 0), (45, 0, 0)],
    "right_upper_arm": [0, (-30, -50, 0), (-25, -60, 0), (-35, -35, 0), (-32, 0, 0), (-30, 16, 0)],
    "right_forearm":   [-15, -60, -50, -35, -15, -6],
    "right_hand":      [0, 0, 0, (0, 0, -30), (0, 0, -70), (0, 0, -80)],
    "left_thigh":      [0, -12, -45, (6, -30, 0), (9, -10, 10), (10, -1, 20)],
    "left_shin":       [0, 30, 100, 45, 16, 2],
    "left_foot":       [0, -10, -22, 10, 25, 30],
    "right_thigh":     [0, -8, -38, (-4, -42, 0), (-6, -30, -15), (-8, -20, -40)],
    "right_shin":      [0, 26, 92, 75, 55, 45],
    "right_foot":      [0, -10, -22, 10, 25, 30],
}
ON_THE_FACE: Keys = {
    "pelvis":          [0, 4, 14, (0, 78, -8), (0, 90, -10), (0, 87, -10)],
    "spine":           [0, -8, 12, 0, -2, 0],
    "chest":           [0, -12, 14, -6, -2, 0],
    "head":            [0, -22, 22, -20, (0, -8, -45), (0, -4, -72)],
    "left_upper_arm":  [0, (25, 10, 0), (15, -25, 0), (60, -45, 0), (112, -8, 0), (118, 10, 0)],
    "left_forearm":    [-15, -50, -45, -50, (35, -8, 0), (45, 0, 0)],
    "right_upper_arm": [0, (-25, 10, 0), (-15, -25, 0), (-35, -30, 0), (-26, -10, 0), (-22, -10, 0)],
    "right_forearm":   [-15, -50, -45, -35, -8, 0],
    "right_hand":      [0, 0, 0, (0, 0, 30), (0, 0, 70), (0, 0, 80)],
    "left_thigh":      [0, -18, -22, (4, -22, 0), (8, -6, 0), (10, -2, 0)],
    "left_shin":       [0, 28, 98, 60, 22, 0],
    "left_foot":       [0, -14, 10, 40, 55, 60],
    "right_thigh":     [0, -14, -16, (-4, -20, 0), (-12, -8, -5), (-16, -8, -12)],
    "right_shin":      [0, 24, 92, 65, 30, 8],
    "right_foot":      [0, -14, 10, 40, 55, 60],
}
# fmt: on


def actions(figure: Character) -> tuple[Action, ...]:
    def hips(*places: tuple[float, float]) -> Keys:
        return {"pelvis": [(ahead, 0, up) for ahead, up in places]}

    attack = hips((0, 0), (-0.05, -0.02), (0.09, -0.07), (0.12, -0.09), (0, 0))
    flinch = hips((0, 0), (-0.07, -0.03), (-0.09, -0.1), (0, 0))
    stumble = hips((0, 0), (0.05, -0.05), (0.1, -0.2), (0.04, -0.11), (0, 0))
    backward, forward = (0, -0.05, -0.3, -0.6, -0.63, -0.63), (0, 0.1, 0.36, 0.68, 0.76, 0.76)
    falls = [
        _fall(figure, turns, way, mirrored)
        for mirrored in (False, True)
        for turns, way in ((ON_THE_BACK, backward), (ON_THE_FACE, forward))
    ]
    return (
        keyed(SKELETON, "attack", ATTACK_TIMES, ATTACK, attack, lead=ATTACK_TIMES[2]),
        keyed(SKELETON, "flinch", FLINCH_TIMES, FLINCH, flinch),
        keyed(SKELETON, "stumble", STUMBLE_TIMES, STUMBLE, stumble),
        keyed(SKELETON, "wave", WAVE_TIMES, WAVE, plays="loop"),
        *falls,
        *map(lying, falls),
    )


def _fall(figure: Character, turns: Keys, way: tuple[float, ...], mirrored: bool) -> Action:
    """`way` is how far the hips have gone forward at each key. The floor sets their height."""
    if mirrored:
        swap = {"left": "right", "right": "left"}
        turns = {
            "_".join(swap.get(word, word) for word in joint.split("_")): [
                np.multiply(value, (-1, 1, -1)) if np.ndim(value) else value for value in values
            ]
            for joint, values in turns.items()
        }
    moves = {"pelvis": list(np.outer(way, X))}
    fall = keyed(SKELETON, "fall", FALL_TIMES, turns, moves, plays="hold", whole=True)
    return resting(figure, fall, sink=SINK_M)
