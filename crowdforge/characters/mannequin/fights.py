"""Sword and shield. Each blow, block and wound starts and ends on guard, and they are listed in step."""

from crowdforge.characters.action import Playing
from crowdforge.characters.mannequin.scores import Hand, Score

# fmt: off
#                   wrist                 elbow              fingers             thumb
SWORD =     Hand((0.20, 0.29, -0.15),  (-0.4, 0.3, -1),   (1, 0, 0.05),      (0, -0.1, 1))
OVERHEAD =  Hand((0.02, 0.26, 0.30),   (0.6, 0.7, -0.1),  (0, -0.1, 1),      (-1, -0.1, 0))
CHOPPING =  Hand((0.30, 0.21, 0.30),   (0.5, 0.5, -0.6),  (0.8, 0, 0.6),     (-0.6, 0, 0.8))
CHOPPED =   Hand((0.46, 0.14, -0.02),  (0, 0.4, -1),      (0.65, 0, -0.75),  (0.75, -0.15, 0.65))
CUT_DOWN =  Hand((0.40, 0.05, -0.24),  (-0.2, 0.5, -1),   (0.35, -0.2, -0.9), (0.9, -0.2, 0.4))
BEHIND =    Hand((-0.08, 0.46, 0.04),  (-0.5, 0.2, -0.8), (0.1, 0.8, 0.5),   (-0.9, 0, 0.3))
SWINGING =  Hand((0.26, 0.47, -0.04),  (-0.5, 0.2, -0.8), (0.9, 0.3, 0),     (-0.3, 0.85, 0.4))
SWUNG =     Hand((0.46, 0.20, -0.12),  (-0.2, 0.3, -1),   (0.55, -0.8, -0.1), (0.8, 0.5, 0.1))
ACROSS =    Hand((0.42, 0.02, -0.18),  (0, 0.4, -1),      (0.2, -1, -0.1),   (1, 0.2, 0))
DRAWN =     Hand((-0.10, 0.30, -0.26), (-1, 0.3, 0),      (0.5, 0, -0.85),   (0.85, -0.1, 0.5))
THRUSTING = Hand((0.16, 0.25, -0.27),  (-0.7, 0.4, -0.6), (0.5, 0, -0.85),   (0.85, -0.1, 0.5))
THRUST =    Hand((0.47, 0.14, -0.20),  (-0.2, 0.5, -0.9), (0.35, 0, -0.95),  (0.95, -0.1, 0.35))
FLUNG =     Hand((0.08, 0.48, -0.16),  (-0.6, 0.2, -0.8), (0.6, 0.7, -0.1),  (0, 0.2, 1))
SHIELD =    Hand((0.32, 0.09, -0.23),  (0, 0.6, -0.7),    (0.35, -1, 0.2),   (0, 0.2, 1))
ASIDE =     Hand((0.14, 0.26, -0.27),  (-0.6, 0.4, -0.7), (0.8, -0.6, 0.1),  (0, 0.1, 1))
RAISED =    Hand((0.32, 0.03, 0.10),   (0.3, 0.8, -0.4),  (0.1, -1, 0.2),    (-0.5, 0.15, 0.85))
TO_A_SIDE = Hand((0.34, 0.17, -0.05),  (0, 0.5, -0.9),    (0.5, -0.85, 0.3), (-0.15, 0.25, 1))
LOW =       Hand((0.39, 0.01, -0.24),  (0.1, 0.7, -0.6),  (0.1, -1, 0.1),    (0.1, 0.1, 1))
# fmt: on
# On guard, the shield's shoulder leads.
PELVIS, SPINE, CHEST, HEAD = (0, 5, -16), (0, 4, -3), (0, 2, -2), (0, -9, 20)
STILL = (0, 0, 0)


def _from_guard(
    name: str, times: tuple[float, ...], lead: float, bends: list, left: list, right: list, hips: list
) -> Score:
    """`bends` are of the whole trunk, from on guard. But for a reel, the eyes stay on the foe."""

    def joint(usual: tuple[int, int, int], share: float) -> list:
        return [
            usual,
            *(tuple(a + share * b for a, b in zip(usual, bend, strict=True)) for bend in bends),
            usual,
        ]

    head = joint(HEAD, 0.8 if name == "reel" else -0.8)
    trunk = {
        "pelvis": joint(PELVIS, 0.35),
        "spine": joint(SPINE, 0.3),
        "chest": joint(CHEST, 0.35),
        "head": head,
    }
    hands = [SHIELD, *left, SHIELD], [SWORD, *right, SWORD]
    plays: Playing = "loop" if name == "guard" else "once"
    return Score(name, times, trunk, *hands, plays, hips=[STILL, *hips, STILL], lead=lead)


def _strike(right: list[Hand], wound_up: tuple, landed: tuple) -> Score:
    bends = [wound_up, (0, 2, 8), landed, (landed[0], landed[1] + 3, landed[2] + 8)]
    hips = [(-0.06, 0, 0.01), (0.02, 0, -0.01), (0.09, 0, -0.04), (0.1, 0, -0.05)]
    times, left = (0, 0.28, 0.38, 0.46, 0.6, 0.95), [SHIELD.moved(0.04, 0.03, 0.04), SHIELD, ASIDE, ASIDE]
    return _from_guard("strike", times, times[3], bends, left, right, hips)


def _block(shield: Hand, bend: tuple) -> Score:
    left, right = (
        [shield.moved(0.02), shield, shield.moved(-0.09, 0, -0.03)],
        [SWORD.moved(-0.13, 0.03, -0.03)] * 3,
    )
    bends, hips = (
        [bend, bend, (bend[0], bend[1] - 9, bend[2])],
        [(0, 0, -0.03), (0, 0, -0.04), (-0.08, 0, -0.07)],
    )
    return _from_guard("block", (0, 0.22, 0.32, 0.43, 0.8), 0.32, bends, left, right, hips)


def _reel(struck: tuple, sagging: tuple) -> Score:
    left, right = (
        [ASIDE.moved(0, 0.14, 0.08), ASIDE.moved(0.03, 0, -0.12)],
        [FLUNG, FLUNG.moved(0.08, -0.1, -0.2)],
    )
    hips = [(-0.12, 0, -0.02), (-0.15, 0, -0.11)]
    return _from_guard("reel", (0, 0.13, 0.4, 0.9), 0.0, [struck, sagging], left, right, hips)


FIGHTING = (
    # Out of the fight: the sword is upright, where it pricks nobody in the rank ahead.
    Score("ready", (0, 2), {}, [ASIDE.moved(0.07, -0.06, -0.05)], [SWORD.moved(-0.02, -0.03, -0.17)]),
    _from_guard(
        "guard",
        (0, 0.5, 1, 1.5),
        0.0,
        [(2, 2, 4), (-2, 0, -3)],
        [SHIELD.moved(0.02, -0.02, 0.03), SHIELD.moved(-0.01, 0.01, 0)],
        [SWORD.moved(-0.03, 0.01, 0.05), SWORD.moved(0.03, -0.01, 0.01)],
        [(0.025, 0.01, -0.025), (-0.02, -0.01, -0.01)],
    ),
    # From above, from the side, and straight in.
    _strike([OVERHEAD, CHOPPING, CHOPPED, CUT_DOWN], (-6, -14, -18), (0, 12, 42)),
    _strike([BEHIND, SWINGING, SWUNG, ACROSS], (0, -4, -35), (4, 8, 48)),
    _strike([DRAWN, THRUSTING, THRUST, THRUST.moved(0.02)], (0, -3, -25), (0, 12, 48)),
    _block(RAISED, (0, -2, -4)),
    _block(TO_A_SIDE, (5, 2, 10)),
    _block(LOW, (0, 8, -8)),
    _reel((0, -30, 6), (4, 10, 12)),
    _reel((18, -12, -22), (10, 14, -14)),
    _reel((0, 24, 10), (-4, 36, 16)),
)
