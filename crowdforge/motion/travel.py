"""How an agent gets along, as its clips must: at its character's own size.

An agent is the character at some scale. Distances grow with that scale, and times and speeds with its square
root, as a pendulum's do. So a tall agent takes longer, slower steps, and breaks into a run later.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import convolve1d, maximum_filter1d

from crowdforge.trace import Frames, Header

# Speeds are averaged this far each way, so that a bump from a neighbour does not change the gait.
SMOOTHING_S = 0.3
# Turning counts as the speed of a point this far from the body's axis, about where the toes are.
TURNING_ARM_M = 0.25
# The speeds, in any direction, between which an agent begins to lift its feet.
STEPPING_M_S = (0.05, 0.12)
# Between these, in rise over run, a slope comes to be walked as stairs are.
STAIRS = (0.25, 0.42)
FLOORED = ("dead", "down", "getting_up")


class Travel(NamedTuple):
    """F × n. All but the first are smoothed."""

    step: NDArray  # metres forward since the frame before
    forward: NDArray  # m/s
    aside: NDArray  # m/s, to the left
    turning: NDArray  # rad/s
    slope: NDArray  # rise over run, along the way that it goes
    effort: NDArray  # m/s; it counts sidestepping and turning too
    alert: NDArray  # 0 while the agent idles, rising to 1 before its first step and falling after its last

    @property
    def uphill(self) -> NDArray:
        """The slope as a complex number that points up it, in the character's plan."""
        return self.slope * np.exp(1j * np.arctan2(self.aside, self.forward))

    @property
    def stairs(self) -> NDArray:
        """From 0 on the level to 1."""
        return np.interp(abs(self.slope), STAIRS, (0, 1))


def afoot(header: Header, frames: Frames) -> NDArray:
    """F × n. One who is thrown along the ground takes no steps, and none in readiness for that."""
    return frames.active & ~np.isin(header.states, FLOORED)[frames.state]


def smoothing_frames(fps: float) -> int:
    return max(1, round(SMOOTHING_S * fps))


def travel_of(position: NDArray, heading: NDArray, active: NDArray, scale: NDArray, fps: float) -> Travel:
    def change(values: NDArray) -> NDArray:
        return np.diff(values, axis=0, prepend=values[:1])

    # An agent that appears in mid-stride, or in the first frame, has not just set off from rest.
    seen = active & np.roll(active, 1, axis=0)
    seen[0] = False
    dx, dy, dz = (change(position[..., axis]) * seen / scale for axis in range(3))
    turn = change(heading) * seen
    facing = heading - turn / 2
    cos, sin = np.cos(facing), np.sin(facing)
    step = dx * cos + dy * sin

    # A step lies half a frame before its frame, so the window has an even length.
    margin = smoothing_frames(fps)
    window = margin + 0.5 - np.abs(np.arange(2 * margin) - margin + 0.5)
    frames_seen = np.maximum(convolve1d(seen.astype(float), window, axis=0, mode="constant"), 1e-9)
    forward, aside, turning, climb = (
        convolve1d(values, window, axis=0, output=float, mode="constant")
        * (fps * np.sqrt(scale) / frames_seen)
        for values in (step, dy * cos - dx * sin, turn, dz)
    )
    speed_sq = forward**2 + aside**2
    effort = np.sqrt(speed_sq + (TURNING_ARM_M * turning) ** 2)
    near_a_step = maximum_filter1d(effort > STEPPING_M_S[0], len(window) + 1, axis=0)
    alert = convolve1d(near_a_step, window, axis=0, output=float) / window.sum()
    slope = climb / np.sqrt(np.maximum(speed_sq, STEPPING_M_S[0] ** 2))
    return Travel(step, forward, aside, turning, slope, effort, alert)
