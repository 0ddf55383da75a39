"""The frame that a still shows."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from crowdforge.exporters.camera import Camera
from crowdforge.trace import Trace
from crowdforge.trace.timeline import Timeline

# A still is chosen among this many frames, by how much the velocities in each square differ.
CANDIDATE_FRAMES = 40
MEETING_SQUARE_M = 4.0
BODY_M = 1.0  # one whose feet are this near the picture is in it

# For a frame's index and some agents' positions (M × 3), which of them are in the picture.
InView = Callable[[int, NDArray], NDArray]


def within(bounds: NDArray) -> InView:
    """Between two corners in plan."""
    return lambda _, position: ((position[:, :2] >= bounds[0]) & (position[:, :2] <= bounds[1])).all(1)


def seen_by(camera: Camera, size: tuple[int, int]) -> InView:
    return lambda index, position: camera.sees(index, size, position, BODY_M)


def busiest_frame(trace: Trace, indices: range, in_view: InView | None = None) -> range:
    """The frame in which most people in view are passing one another; of equals, the nearest the middle.

    Any frame with a marked event in view comes before all that have none.
    """
    events = Timeline(trace)

    def bustle(index: int) -> tuple[bool, float]:
        frame = trace.frames(index, index + 1)
        plan, velocity = frame.position[frame.active, :2], frame.velocity[frame.active, :2]
        shown = in_view(index, frame.position[0]) if in_view else np.ones(frame.active.size, bool)
        seen = shown[frame.active[0]]
        _, square, crowd = np.unique(
            plan[seen] // MEETING_SQUARE_M, axis=0, return_inverse=True, return_counts=True
        )
        flow = np.zeros((len(crowd), 2))
        np.add.at(flow, square.ravel(), velocity[seen])
        against_flow = np.linalg.norm(velocity[seen] - (flow / crowd[:, None])[square.ravel()], axis=1)
        has_mark = bool(shown[events.agent[events.showing(index, events.life)]].any())
        # Where nobody meets, a fuller frame is the better one.
        return has_mark, round(float(against_flow.sum() + 0.05 * seen.sum()), 2)

    eventful = np.intersect1d(events.frame[events.marked], indices).tolist()
    candidates = [
        index
        for some in (indices, eventful)
        for index in some[:: math.ceil(len(some) / CANDIDATE_FRAMES) or 1]
    ]
    middle = indices[len(indices) // 2]
    best = max(candidates, key=lambda index: (bustle(index), -abs(index - middle)))
    return range(best, best + 1)
