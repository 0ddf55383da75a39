"""The built-in figure's actions. `keying` gives the angles' meaning; a bare number is a pitch."""

import numpy as np

from crowdforge.characters.action import Action
from crowdforge.characters.character import Character
from crowdforge.characters.keying import Keys, keyed, resting
from crowdforge.characters.mannequin.bones import SKELETON
from crowdforge.characters.quaternions import X

# About as long as a ragdoll takes to reach the ground.
FALL_S = 1.15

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
RISE_TIMES = (0, 0.5, 1.0, 1.55, 2.05, 2.5)
# It sits up, draws its feet in, and pushes itself onto them with one hand.
FROM_THE_BACK: Keys = {
    "pelvis":          [-90, -55, (6, -18, 0), 30, 28, 0],
    "spine":           [0, 18, 25, 20, 10, 0],
    "chest":           [0, 15, 15, 10, 5, 0],
    "head":            [0, 20, 0, -30, -22, 0],
    "left_upper_arm":  [(20, 0, 0), (18, 62, 0), (10, -85, 0), (10, -105, 0), (10, -55, 0), 0],
    "left_forearm":    [-5, -25, -30, -25, -35, -13],
    "right_upper_arm": [(-20, 0, 0), (-18, 62, 0), (-20, 5, 0), (-22, -55, 0), (-12, -35, 0), 0],
    "right_forearm":   [-5, -25, -8, -15, -35, -13],
    "left_thigh":      [(5, 0, 0), (5, -58, 0), (8, -112, 0), (8, -120, 0), (4, -75, 0), 0],
    "left_shin":       [4, 50, 120, 120, 70, 0],
    "left_foot":       [20, 25, 10, -30, -23, 0],
    "right_thigh":     [(-5, 0, 0), (-5, -72, 0), (-12, -115, 0), (-8, -120, 0), (-4, -75, 0), 0],
    "right_shin":      [4, 80, 125, 120, 70, 0],
    "right_foot":      [20, 35, 8, -30, -23, 0],
}
# It pushes up onto all fours, brings one foot forward, and stands up over that.
FROM_THE_FACE: Keys = {
    "pelvis":          [90, 68, 85, 42, 28, 0],
    "spine":           [0, -10, 0, 10, 8, 0],
    "chest":           [0, -10, 0, 8, 5, 0],
    "head":            [-20, -20, -30, -25, -15, 0],
    "left_upper_arm":  [(35, 30, 0), (12, -45, 0), (8, -85, 0), (10, -65, 0), (8, -30, 0), 0],
    "left_forearm":    [-125, -20, -12, -55, -35, -13],
    "left_hand":       [0, -65, -70, 0, 0, 0],
    "right_upper_arm": [(-35, 30, 0), (-12, -45, 0), (-8, -85, 0), (-14, -55, 0), (-10, -25, 0), 0],
    "right_forearm":   [-125, -20, -12, -20, -35, -13],
    "right_hand":      [0, -65, -70, 0, 0, 0],
    "left_thigh":      [0, -5, -92, -120, -73, 0],
    "left_shin":       [8, 36, 102, 95, 60, 0],
    "left_foot":       [45, 45, 40, -17, -15, 0],
    "right_thigh":     [0, -5, -88, -37, -30, 0],
    "right_shin":      [8, 36, 98, 90, 50, 0],
    "right_foot":      [45, 45, 40, -15, -18, 0],
}
# fmt: on


def actions(figure: Character) -> tuple[Action, ...]:
    def hips(*places: tuple[float, float]) -> Keys:
        return {"pelvis": [(ahead, 0, up) for ahead, up in places]}

    attack = hips((0, 0), (-0.05, -0.02), (0.09, -0.07), (0.12, -0.09), (0, 0))
    flinch = hips((0, 0), (-0.07, -0.03), (-0.09, -0.1), (0, 0))
    stumble = hips((0, 0), (0.05, -0.05), (0.1, -0.2), (0.04, -0.11), (0, 0))
    rises = []
    for turns, way in (
        (FROM_THE_BACK, (-0.42, -0.42, -0.37, -0.21, -0.15, 0)),
        (FROM_THE_FACE, (0, -0.04, -0.45, -0.3, -0.19, 0)),
    ):
        rise = keyed(SKELETON, "get_up", RISE_TIMES, turns, {"pelvis": list(np.outer(way, X))}, whole=True)
        rises.append(resting(figure, rise, sink=0))
    return (
        keyed(SKELETON, "attack", ATTACK_TIMES, ATTACK, attack, lead=ATTACK_TIMES[2]),
        keyed(SKELETON, "flinch", FLINCH_TIMES, FLINCH, flinch),
        keyed(SKELETON, "stumble", STUMBLE_TIMES, STUMBLE, stumble),
        keyed(SKELETON, "wave", WAVE_TIMES, WAVE, plays="loop"),
        *rises,
        *limp_actions(rises[0]),
    )


def limp_actions(rise: Action) -> tuple[Action, ...]:
    """Those that a ragdoll plays."""
    lies = rise.poses.take(np.zeros(2, int))
    return tuple(Action(name, lies, FALL_S, "hold", limp=True) for name in ("fall", "dead"))
