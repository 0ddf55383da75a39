"""A motor launch, 8 m long, with a wake that grows with its speed. The water is at z = 0."""

import numpy as np

from crowdforge.characters.action import Action
from crowdforge.characters.character import TEAMS, Actor, Character
from crowdforge.characters.clip import Clip
from crowdforge.characters.keying import keyed, lying, turn
from crowdforge.characters.material import Material
from crowdforge.characters.models.cycles import WAVE, standing, travelling
from crowdforge.characters.models.kit import MIRROR, Kit, box, loft, rig, rod
from crowdforge.characters.quaternions import Z

# The foam lies folded inside the hull, and these joints draw its ends out.
SKELETON = rig(
    {
        "hull": (None, (0, 0, 0)),
        "water": (None, (0, 0, 0)),
        "left_wave": ("water", (0, 0, 0)),
        "wake": ("water", (0, 0, 0)),
    }
)
PAINT = Material("boat_paint", (0.1, 0.2, 0.5), roughness=0.35, zone="top")
WHITE = Material("boat_white", (0.8, 0.8, 0.77), roughness=0.4)
DECK = Material("boat_deck", (0.42, 0.25, 0.11))
GLASS = Material("boat_glass", (0.01, 0.02, 0.035), roughness=0.15)
FOAM = Material("boat_foam", (0.62, 0.74, 0.8), roughness=1.0)
# x, half width and height, from the stern.
GUNWALE = np.array(
    [(-3.8, 1.1, 0.72), (-1.5, 1.3, 0.74), (0.8, 1.25, 0.86), (2.6, 0.78, 1.0), (4, 0.03, 1.12)]
)
CHINE = np.array([(-3.7, 0.95, -0.5), (-1.5, 1.05, -0.6), (0.8, 0.9, -0.6), (2.9, 0.02, -0.6)])


def boat() -> Actor:
    swell = {"hull": turn(roll=2.2 * np.sin(WAVE), pitch=0.9 * np.cos(WAVE))}
    idle = standing(SKELETON, 4.0, swell, {"hull": np.outer(0.04 * np.sin(WAVE + 1), Z)})
    gaits = (_motor("slow", 0.8, 2.8, 0.3), _motor("fast", 5, 11, 1))
    return Actor(_boat(), (idle, *gaits), _actions(), {"top": TEAMS})


def _boat() -> Character:
    kit = Kit(SKELETON)

    def both_sides(*outlines: np.ndarray) -> np.ndarray:
        return np.vstack([*outlines, *(outline * MIRROR for outline in outlines)])

    kit.add(both_sides(GUNWALE, CHINE), PAINT)
    rail, planks = GUNWALE * [1, 1.04, 1], GUNWALE * [0.95, 0.86, 1]
    kit.add(both_sides(rail - 0.08 * Z, rail + 0.05 * Z), WHITE)
    kit.add(both_sides(planks, planks + 0.09 * Z), DECK)
    kit.add(loft((0.9, 0.75, 0.8, 1.38), (2.4, 0.42, 0.9, 1.2), bevel=0.35), WHITE)
    kit.add(loft((-1.5, 0.85, 0.7, 1.45), (1.0, 0.8, 0.7, 1.45)), WHITE)
    kit.add(
        np.vstack(
            [box((-1.45, 0.95), (-0.78, 0.78), (1.4, 1.4)), box((-1.4, 0.45), (-0.7, 0.7), (1.95, 1.95))]
        ),
        GLASS,
    )
    for foot, head in ((-1.45, -1.4), (-0.4, -0.5), (0.93, 0.45)):
        kit.pair(rod((foot, 0.77, 1.4), (head, 0.69, 1.96), 0.06, sides=4), WHITE)
    kit.add(loft((-1.9, 0.82, 1.95, 2.08), (0.65, 0.78, 1.95, 2.08), bevel=0.6), PAINT)
    kit.add(rod((-0.8, 0, 2.05), (-1.0, 0, 2.66), 0.05, 0.03, 4), WHITE)
    kit.add(box((-0.75, -0.6), (-0.4, 0.4), (2.25, 2.33)), WHITE)
    kit.add(box((-3.5, -3.0), (-0.75, 0.75), (0.7, 1.05)), WHITE)

    # The foam slopes, since two sheets that cross in one plane would render black.
    bow = [("water", 3.1, 0.02, 0.12), ("left_wave", 0, 0.7, 0.01), ("left_wave", -0.9, 0.4, 0.02)]
    kit.sheet([*bow, ("water", 0.3, 0.9, 0.07), ("water", 0.3, 0, 0.12)], FOAM)
    stern = [("water", -3.3, 0, 0.12), ("water", -3.3, 0.95, 0.05), ("wake", -3.4, 0.3, 0.01)]
    kit.sheet([*stern, ("wake", -3.6, 0, 0.02)], FOAM)
    return kit.character()


def _motor(name: str, speed: float, stride: float, power: float) -> Clip:
    turns = {"hull": turn(roll=1.2 * np.sin(WAVE), pitch=np.cos(WAVE) - 3 * power)}
    moves = {"hull": np.outer(0.04 * np.sin(WAVE + 1), Z), "wake": power * np.array([-6, 0, 0])}
    moves |= {"left_wave": power * np.array([-4, 2.4, 0]), "right_wave": power * np.array([-4, -2.4, 0])}
    return travelling(SKELETON, name, speed, stride, turns, moves)


def _actions() -> tuple[Action, ...]:
    rock = keyed(SKELETON, "flinch", (0, 0.3, 0.8, 1.3), {"hull": [0, (11, 2, 0), (-6, -1, 0), 0]})
    times = (0, 0.8, 2, 3.5)
    sink = keyed(
        SKELETON,
        "fall",
        times,
        {"hull": [0, (12, -3, 0), (26, -12, 4), (32, -20, 6)]},
        {"hull": np.outer([0, -0.1, -0.6, -1.1], Z), "water": np.outer([0, -0.3, -0.3, -0.3], Z)},
        plays="hold",
        whole=True,
    )
    return rock, Action("stumble", rock.poses, rock.duration, joints=rock.joints), sink, lying(sink)
