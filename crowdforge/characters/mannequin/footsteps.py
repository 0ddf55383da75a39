"""When and where the feet land along a root's path. Places on the floor are complex: x + iy."""

from cmath import rect
from itertools import count
from math import ceil, radians
from typing import Any, NamedTuple

import numpy as np

from crowdforge.characters.mannequin.bones import HEEL
from crowdforge.characters.mannequin.gaits import GAITS, STANCE, TOE_OUT, gait_at
from crowdforge.characters.mannequin.paths import TIMES, Plan, RootPath

SLOWEST, WALK = GAITS["start"], GAITS["walk"]
# From the ankle to the back and the front of the shoe, in metres.
SHOE_ENDS = (HEEL[0], 0.19)
# Between the middle lines of two shoes that stand side by side.
GAP_M = 0.125
# The angle between the feet, as far as the hips turn in and out.
NARROWEST, WIDEST = radians(-12), radians(88)
# A foot that would land this near to where it ends up goes straight there.
NEAR_M, NEAR_RADIANS = 0.07, radians(16)
# Steps come faster by this share for each radian a second of turning.
HURRY = 0.16
# The inner foot opens a turn this much early, and the outer one follows as much late; less so at speed.
OPENING_S = 0.16
# For each m/s², a foot lands this far behind a start or outside a curve, to push against it.
BRACE_M = 0.025


class Step(NamedTuple):
    """One swing of a foot and its footprint; or, with an array in each field, all of one foot's."""

    leaves: Any  # s
    lands: Any  # s
    place: Any  # under the ankle, with the foot flat
    yaw: Any  # radians
    push: Any = 0.0  # this and the rest are as in `Gait`
    strike: Any = 0.0
    lift: Any = 0.0
    running: Any = 0.0


def footsteps(plan: Plan, path: RootPath, until: float) -> list[Step]:
    """Left and right by turns, until both stand where the path ends, or it has gone on past `until` seconds.

    The first two are where the feet stood to begin with.
    """
    time = plan.lands
    if plan.velocity:
        # Far enough back for the steps to be steady by time 0.
        cycle = _cycle(plan, path, TIMES[0])
        time -= cycle * ceil(time / cycle + 1.3)
    steps = [Step(-100.0, -99.0, *_standing(path, min(time, 0), sign)) for sign in (1, -1)]
    stops, settled = abs(path.velocity(TIMES[-1])) < 1e-6, 0
    for number in count():
        sign = (-1) ** number
        step = _step(plan, path, time, sign, *steps[-2:])
        place, yaw = _standing(path, TIMES[-1], sign)
        near = abs(step.place - place) < NEAR_M and abs(step.yaw - yaw) < NEAR_RADIANS
        if stops and (near or settled):
            step, settled = step._replace(place=place, yaw=yaw), settled + 1
        steps.append(step)
        if settled == 2 or (not stops and time > until + 1.5):
            break
        time += _cycle(plan, path, time + 0.25) / 2
    return steps


def _cycle(plan: Plan, path: RootPath, time: float) -> float:
    usual = min(gait_at(abs(path.velocity(time))).cycle, 2 * plan.step_s)
    return float(usual / (1 + HURRY * abs(path.turning(time))))


def _standing(path: RootPath, time: float, sign: int) -> tuple[complex, float]:
    heading, (x, y, _) = float(path.heading(time)), STANCE.translation[0]
    place = complex(path.place(time)) + complex(x, sign * y) * rect(1, heading)
    return place, heading + sign * radians(1.5 * TOE_OUT)


def _step(plan: Plan, path: RootPath, lands: float, sign: int, last: Step, other: Step) -> Step:
    """`last` is this foot's step before, and `other` the other foot's."""
    velocity, cycle = complex(path.velocity(lands)), _cycle(plan, path, lands)
    gait = gait_at(abs(velocity))
    leaves = _leaves(path, last, lands - (1 - gait.stance) * _cycle(plan, path, lands - 0.2))
    # The foot goes where the hips will pass over it.
    paced = gait if gait.speed > SLOWEST.speed else SLOWEST
    passing = lands + paced.ahead / paced.speed * min(1, cycle / min(paced.cycle, WALK.cycle))
    sideways = abs(complex(path.velocity(passing)).imag)
    # Going sideways, the feet cannot pass each other, so they straddle the path.
    track = gait.track + 0.2 * sideways * cycle
    pull = complex(path.acceleration(passing))
    offset = 1j * sign * track - BRACE_M * complex(max(pull.real, 0), pull.imag)
    place = complex(path.place(passing)) + offset * rect(1, float(path.heading(passing)))
    opening = (
        sign * np.sign(path.heading(TIMES[-1])) * OPENING_S * np.interp(gait.speed, (0.4, 1.1), (1, 0.3))
    )
    yaw = float(path.heading(passing + opening)) + sign * radians(TOE_OUT)
    place, yaw = _clear_of(other, place, yaw, sign, min(GAP_M, 2 * gait.track - 0.015))

    # Backward, a foot rolls from toe to heel. Sideways, it leaves and lands on its ball.
    back, across = min(max(-velocity.real / 0.15, 0), 1), min(abs(velocity.imag) / 0.15, 1)
    ahead = max(1 - back - across, 0)
    leaving = gait_at(abs(path.velocity(leaves)))
    push = ahead * leaving.push - 7 * back + 16 * across
    strike = ahead * gait.strike - 17 * back - 8 * across
    lift = ahead * max(leaving.lift, (leaving.lift + gait.lift) / 2) + (1 - ahead) * 0.025
    return Step(leaves, lands, place, yaw, push, strike, lift, gait.running)


def _leaves(path: RootPath, last: Step, latest: float) -> float:
    """Sooner than `latest` if the hips would leave the foot behind, as they do when a runner brakes."""
    time = np.linspace(max(last.lands, latest - 1), latest, 40)
    gait = gait_at(np.maximum(abs(path.velocity(time)), WALK.speed))
    behind = ((path.place(time) - last.place) * np.exp(-1j * path.heading(time))).real
    within = behind < gait.speed * gait.cycle * gait.stance - gait.ahead + 0.005
    return float(time[within].max(initial=time[0]))


def _clear_of(other: Step, place: complex, yaw: float, sign: int, gap: float) -> tuple[complex, float]:
    """A footprint, turned and moved outward until it neither crosses the other foot nor strains a hip."""
    # A foot that is a long step away cannot tread on the other, and may toe in further.
    spare = max(abs(((place - other.place) / rect(1, other.yaw)).real) - 0.3, 0)
    gap, narrowest = gap - 0.3 * spare, NARROWEST - spare
    yaw = other.yaw + sign * min(max(sign * (yaw - other.yaw), narrowest), WIDEST)
    outward = 1j * sign * rect(1, (yaw + other.yaw) / 2)
    apart = min(
        ((place + rect(end, yaw) - other.place - rect(end, other.yaw)) / outward).real for end in SHOE_ENDS
    )
    return place + outward * max(gap - apart, 0), yaw
