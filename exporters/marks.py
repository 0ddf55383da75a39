"""Events as things to see: a marker above the agent, and a streak to its target.

Shapes are in the trace's space, for an agent 1 m tall, and grow with the agent. M counts marks.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.exporters.props import prop_mesh
from crowdforge.exporters.shot import Shot
from crowdforge.motion.palettes import decoded
from crowdforge.trace import Mesh

MARKER_RADIUS, MARKER_HEIGHT = 0.09, 1.16
# Kinds sit at different heights, so that two markers on one agent both show.
TIER, TIERS = 0.08, 4
STREAK_WIDTH, STREAK_HEIGHT = 0.02, 0.7


class Streaks(NamedTuple):
    """Where to put `streak_mesh`: scaled, pitched up from +X, turned about the up axis, and moved."""

    start: NDArray  # M × 3, in the export's space
    yaw: NDArray  # M, radians
    pitch: NDArray  # M, radians
    scale: NDArray  # M × 3


def mark_colour(shot: Shot, kind: int) -> NDArray:
    """In linear RGB."""
    return decoded([shot.timeline.colours[kind].removeprefix("#")])[0]


def marker_mesh(shot: Shot, kind: int) -> Mesh:
    """A diamond over the head of an agent that stands at the origin."""
    corners = np.array([[1, 0, 0], [0, 1, 0], [-1, 0, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1]])
    upper = np.array([[side, (side + 1) % 4, 4] for side in range(4)])
    lower = np.array([[(side + 1) % 4, side, 5] for side in range(4)])
    height = MARKER_HEIGHT + TIER * (list(shot.timeline.colours).index(kind) % TIERS)
    return Mesh(shot.space.vectors(corners * MARKER_RADIUS + [0, 0, height]), np.vstack([upper, lower]))


def streak_mesh(shot: Shot) -> Mesh:
    """A rod from the origin to 1 m along +X."""
    vertices, faces = prop_mesh("box", np.array([1, STREAK_WIDTH, STREAK_WIDTH]))
    return Mesh(shot.space.vectors(vertices + np.array([0.5, 0, -STREAK_WIDTH / 2])), faces)


def marked_frames(shot: Shot) -> Iterator[tuple[int, NDArray, NDArray]]:
    """For each frame with marks: its number in the export, its events, and everyone's position (N × 3)."""
    timeline = shot.timeline
    if not timeline.marked[timeline.during(shot.indices, timeline.life)].any():
        return
    for number, index in zip(shot.frames, shot.indices, strict=True):
        if len(rows := timeline.showing(index, timeline.life)):
            yield number, rows, shot.trace.positions(index)


def streaks(shot: Shot, rows: NDArray, position: NDArray) -> Streaks:
    """From chest to chest, for events that have a target."""
    height, agent, target = shot.header.agents.height, shot.timeline.agent[rows], shot.timeline.target[rows]
    start, end = (position[who] + np.outer(height[who], [0, 0, STREAK_HEIGHT]) for who in (agent, target))
    x, y, z = (end - start).T
    scale = np.column_stack([np.linalg.norm(end - start, axis=1), height[agent], height[agent]])
    return Streaks(shot.space.points(start), np.arctan2(y, x), np.arctan2(z, np.hypot(x, y)), scale)
