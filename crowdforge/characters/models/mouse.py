"""A mouse, 0.6 m from nose to tail."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from crowdforge.characters.action import Action
from crowdforge.characters.character import Actor, Character
from crowdforge.characters.clip import Clip
from crowdforge.characters.keying import keyed, lying, resting, turn
from crowdforge.characters.material import Material
from crowdforge.characters.models.cycles import WAVE, standing, travelling
from crowdforge.characters.models.kit import Kit, ball, rig, rod
from crowdforge.characters.quaternions import X, Z

SKELETON = rig(
    {
        "body": (None, (0, 0, 0)),
        "head": ("body", (0.11, 0, 0.12)),
        "tail": ("body", (-0.14, 0, 0.08)),
        "left_fore": ("body", (0.08, 0.055, 0.07)),
        "left_hind": ("body", (-0.07, 0.08, 0.07)),
    }
)
FUR = Material("mouse_fur", (0.3, 0.27, 0.24), roughness=0.95, zone="top")
PINK = Material("mouse_skin", (0.8, 0.36, 0.36), roughness=0.6)
EYE = Material("mouse_eye", (0.005, 0.005, 0.005), roughness=0.15)
PALETTES = {"top": "f1ede4 f1ede4 a39d96 77726e 9c7650 6b4d35 c9ab80 45403e"}
TAIL = [(-0.13, 0, 0.08), (-0.21, 0, 0.065), (-0.27, 0, 0.1), (-0.295, 0, 0.17), (-0.275, 0, 0.24)]


def mouse() -> Actor:
    figure = _mouse()
    sniff = {
        "head": turn(pitch=4 * np.sin(6 * WAVE) - 6 * np.sin(WAVE), yaw=20 * np.sin(WAVE + 1)),
        "tail": turn(roll=20 * np.sin(WAVE)),
    }
    gaits = (_scurry("slow", 0.4, 0.2, 0.004), _scurry("fast", 5, 1.3, 0.025))
    return Actor(figure, (standing(SKELETON, 3.0, sniff, {}), *gaits), _actions(figure), PALETTES)


def _mouse() -> Character:
    kit = Kit(SKELETON)
    rump, chest = ball((-0.04, 0, 0.125), (0.125, 0.105, 0.1), 10), ball((0.07, 0, 0.115), 0.072)
    kit.add(np.vstack([rump, chest]), FUR, smooth=True)
    skull, snout = ball((0.165, 0, 0.145), (0.07, 0.064, 0.062), 10), ball((0.265, 0, 0.12), 0.018, 6)
    kit.add(np.vstack([skull, snout]), FUR, "head", smooth=True)
    kit.add(ball((0.285, 0, 0.123), 0.015, 6), PINK, "head", smooth=True)
    kit.pair(ball((0.212, 0.039, 0.168), 0.013, 6), EYE, "head", smooth=True)
    kit.pair(rod((0.128, 0.062, 0.222), (0.139, 0.068, 0.223), 0.052, sides=10), FUR, "head")
    kit.pair(rod((0.136, 0.066, 0.223), (0.142, 0.07, 0.224), 0.039, sides=8), PINK, "head")
    for rise in (-0.015, 0.015):
        kit.pair(rod((0.26, 0.015, 0.122), (0.265, 0.095, 0.122 + rise), 0.002, sides=3), EYE, "head")
    for index, (start, end) in enumerate(pairwise(TAIL)):
        kit.add(rod(start, end, 0.015 - 0.003 * index, 0.012 - 0.003 * index, 5), PINK, "tail", smooth=True)
    for leg, x, y in (("left_fore", 0.08, 0.055), ("left_hind", -0.07, 0.08)):
        kit.pair(rod((x, y - 0.01, 0.09), (x, y, 0.015), 0.028, 0.012, 5), FUR, leg, smooth=True)
        kit.pair(ball((x + 0.018, y, 0.011), (0.034, 0.018, 0.012), 6), PINK, leg, smooth=True)
    return kit.character()


def _scurry(name: str, speed: float, stride: float, hop: float) -> Clip:
    """A trot: each foot moves with the one across the body."""
    turns = {
        "body": turn(pitch=150 * hop * np.sin(2 * WAVE), yaw=3 * np.sin(WAVE)),
        "tail": turn(pitch=-1200 * hop, yaw=16 * np.cos(WAVE)),
    }
    moves = {"body": np.outer(hop * np.sin(WAVE) ** 2, Z)}
    for leg, sign in {"left_fore": 1, "right_hind": 1, "right_fore": -1, "left_hind": -1}.items():
        turns[leg] = turn(pitch=-(24 + 800 * hop) * sign * np.cos(WAVE))
        moves[leg] = np.outer(0.012 * np.maximum(-sign * np.sin(WAVE), 0), Z)
    return travelling(SKELETON, name, speed, stride, turns, moves)


def _actions(figure: Character) -> tuple[Action, ...]:
    times = (0, 0.12, 0.25, 0.5)
    bite = keyed(
        SKELETON, "attack", times, {"head": [0, -25, 20, 0]}, {"body": np.outer([0, -0.02, 0.06, 0], X)}
    )
    start = keyed(
        SKELETON,
        "flinch",
        times,
        {"body": [0, -18, -8, 0], "head": [0, -20, 10, 0]},
        {"body": np.outer([0, 0.07, 0.04, 0], Z)},
    )
    over = {
        "body": [0, (50, 0, 0), (165, 0, 12), (150, 0, 15)],
        "tail": [0, 0, -40, -60],
        "head": [0, 0, 15, 25],
    }
    fall = keyed(SKELETON, "fall", (0, 0.2, 0.5, 0.7), over, plays="hold", whole=True)
    fall = resting(figure, fall, sink=0.04)
    return replace(bite, lead=times[2]), start, replace(start, name="stumble"), fall, lying(fall)
