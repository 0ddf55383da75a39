"""The built-in figure's starts, stops, turns, single steps and backing away, on paths like an agent's.

Each is made to the left, or left foot first. Motion matching plays its mirror image too.
"""

from collections.abc import Sequence

from crowdforge.characters.clip import Clip
from crowdforge.characters.mannequin.gaits import GAITS
from crowdforge.characters.mannequin.paths import Change, Plan
from crowdforge.characters.mannequin.stepping import stepped
from crowdforge.characters.move import Move

WALK, JOG, RUN = (GAITS[name].speed for name in ("walk", "jog", "run"))
# In m/s. An imaginary speed is to the left.
CREEP, BACK = 0.3, -0.45
# When a path first changes, in seconds. The head and the weight move up to 0.3 s sooner.
GO = 0.8
# For each of these, when the left foot lands in a walk that turns: the inner foot leads, or the outer.
LEADING = {"inner": GO + 0.2, "outer": GO - 0.35}
# For a turn of so many degrees, the seconds that keep it under an agent's 2.5 rad/s.
TURN_S = {45: 0.8, 90: 1.1, 180: 2.0}


def _start(speed: complex, lasts: float, first_step: float, step_s: float = 0.55) -> Plan:
    return Plan(0, (Change(GO, lasts, speed),), GO + first_step, step_s=step_s)


def _stop(speed: complex, lasts: float, lands: float, step_s: float = 0.55) -> Plan:
    return Plan(speed, (Change(GO, lasts, -speed),), GO + lands, step_s=step_s)


def _single(speed: complex, lasts: float) -> Plan:
    """One step out, and the other foot closes up."""
    return Plan(0, (Change(GO, 0.7, speed), Change(GO + lasts, 0.7, -speed)), GO + 0.48, step_s=0.5)


def _turn(degrees: int) -> Change:
    return Change(GO, TURN_S[degrees], degrees)


def _walking_turn(degrees: int, lands: float) -> Plan:
    """The sharper it is, the more the walker slows."""
    slowing = WALK * degrees / 290
    changes = Change(GO - 0.1, 1.0, -slowing), Change(GO + 0.6 * TURN_S[degrees], 1.2, slowing)
    return Plan(WALK, changes, lands, _turn(degrees))


def _turning_start(degrees: int) -> Plan:
    return Plan(0, (Change(GO + degrees / 250, 1.7, WALK),), GO + 0.42, _turn(degrees))


# Each goes to the left, or leads with the left foot.
PLANS = {
    "walk_start": _start(WALK, 1.5, 0.52),
    "walk_stop": _stop(WALK, 1.5, 0.05),
    "jog_start": _start(JOG, 1.7, 0.42, 0.45),
    "jog_stop": _stop(JOG, 1.8, 0.1, 0.45),
    "run_start": _start(RUN, 2.1, 0.4, 0.42),
    "run_stop": _stop(RUN, 2.3, 0.1, 0.42),
    "creep_start": _start(CREEP, 1.2, 0.55, 0.6),
    "creep": Plan(CREEP, (), 0.3, step_s=0.6),
    "creep_stop": _stop(CREEP, 1.2, 0.3, 0.6),
    "step_forward": _single(0.45, 0.7),
    "shuffle": _single(0.6, 1.25),  # one place up a queue
    "back_start": _start(BACK, 1.2, 0.52),
    "back": Plan(BACK, (), 0.3),
    "back_slow": Plan(BACK / 2, (), 0.3),
    "back_stop": _stop(BACK, 1.2, 0.3),
    "step_back": _single(BACK, 0.6),
    "step_aside": _single(0.5j, 0.6),
    **{f"turn_{degrees}": Plan(0, (), GO + 0.45, _turn(degrees), 0.52) for degrees in TURN_S},
    **{f"walk_start_{degrees}": _turning_start(degrees) for degrees in (90, 180)},
    **{
        f"walk_turn_{degrees}_{foot}": _walking_turn(degrees, lands)
        for degrees in TURN_S
        for foot, lands in LEADING.items()
    },
    # Round a corner without slowing.
    "walk_bend": Plan(WALK, (), LEADING["inner"], Change(GO, 1.6, 110)),
}


def moves(clips: Sequence[Clip]) -> tuple[Move, ...]:
    """`clips` are the stand and the gaits, by rising speed."""
    return tuple(stepped(PLANS, clips))
