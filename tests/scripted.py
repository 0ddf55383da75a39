"""Traces with exactly known motion, for testing what lies downstream of the engine."""

from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from crowdforge.characters.mannequin import mannequin
from crowdforge.motion import troupe
from crowdforge.motion.cast import deal
from crowdforge.motion.troupe import Troupe
from crowdforge.scene import people
from crowdforge.trace import Agents, Events, Frames, Header, Mesh, PropFrames, Props, SetGeometry, write_trace

SHARED = Path(__file__).parents[2] / "shared"
needs_shared = pytest.mark.skipif(
    not SHARED.is_dir(), reason="the public test data is not beside the checkout"
)


def flat_set(low, high, **transform):
    (x0, y0), (x1, y1) = low, high
    corners = np.array([[x0, y0, 0], [x1, y0, 0], [x1, y1, 0], [x0, y1, 0]], float)
    nothing = Mesh(np.zeros((0, 3)), np.zeros((0, 3), int))
    return SetGeometry(Mesh(corners, np.array([[0, 1, 2], [0, 2, 3]])), nothing, **transform)


def scripted_trace(
    path,
    position,
    *,
    fps=24.0,
    heading=None,
    active=None,
    brain=0,
    state=0,
    group=0,
    height=1.8,
    radius=0.17,
    ids=None,
    events=None,
    prop_frames=None,
    **header,
):
    """Write a trace of `position` (F × N × 2 or 3). Agents face the way they move unless told."""
    position = np.asarray(position, float)
    position = np.pad(position, [(0, 0), (0, 0), (0, 3 - position.shape[2])])
    shape = frames, count = position.shape[:2]
    velocity = np.gradient(position, axis=0) * fps if frames > 1 else np.zeros_like(position)
    if heading is None:
        heading = np.unwrap(np.arctan2(velocity[..., 1], velocity[..., 0]), axis=0)
    agents = Agents(
        id=np.arange(count) + 7000 if ids is None else np.asarray(ids),
        group=np.broadcast_to(group, count),
        radius=np.broadcast_to(radius, count),
        height=np.broadcast_to(height, count),
        has_goal=np.ones(count, bool),
    )
    plan = position[..., :2].reshape(-1, 2)
    defaults = {
        "groups": ("people",),
        "brains": {"walker": "", "runner": ""},
        "set": flat_set(plan.min(0) - 2, plan.max(0) + 2),
    }
    columns = (heading, True if active is None else active, brain, state)
    with write_trace(path, Header(fps=fps, frame_count=frames, agents=agents, **defaults | header)) as writer:
        writer.add_frames(
            Frames(position, velocity, *(np.broadcast_to(c, shape) for c in columns)), prop_frames
        )
        if events is not None:
            writer.add_events(events)
    return path


@contextmanager
def one_figure_for_all():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(troupe, "person", lambda _: mannequin())
        patch.setattr(people, "by_height", lambda seed, ids, height: 0 * ids)
        yield


def played_by(shot, actor):
    """The shot with this actor in place of the built-in figure."""
    return replace(shot, cast=deal(shot.trace, shot.agents, Troupe({"pedestrian": (actor,)})))


ODD_KIND = '=cheer "été"; $x$'


def skirmish(path, **header):
    """Two seconds in a 20 × 10 m room, frames 1 to 49, with every sort of event, state and prop.

    7000 walks east from (2, 2) at 1 m/s, and at 0.5 s shoots 7001, who stands at (8, 6) facing north and
    dies at 1 s. 7002, at (14, 2), calls all through the first second, and then cheers. A red car drives
    along a road at y = 8, is absent in frame 25, and starts again. Green food lies at (17, 4).
    """
    time = np.arange(49) / 24
    zero = 0 * time
    calls = [(at, 2, "call", -1) for at in np.arange(10) / 10]
    events = [(0, 0, "enter", -1), (0.5, 0, "shoot", 1), (1, 1, "die", -1), (1.5, 2, ODD_KIND, -1), *calls]
    car = np.array([2 + 12 * (time % 1), zero + 8, zero])
    still = [np.array([zero + x, zero + y, zero]) for x, y in ((10, 8), (17, 4))]
    defaults = {
        "set": flat_set((0, 0), (20, 10)),
        "heading": np.array([0, np.pi / 2, np.pi]),
        "group": [0, 1, 1],
        "groups": ("red", "blue"),
        "states": ("moving", "calling", "dead"),
        "state": np.column_stack([zero, 2 * (time >= 1), time < 1]),
        "events": Events(*zip(*events, strict=True)),
        "props": Props(
            ("car", "road", "food"),
            ("box", "box", "cylinder"),
            np.array([[4.4, 1.8, 1.5], [30, 3, 0.02], [0.5, 0.5, 0.3]]),
            np.array([[1, 0, 0], [0.5, 0.5, 0.5], [0, 0.6, 0]]),
        ),
        "prop_frames": PropFrames(
            np.transpose([car, *still], (2, 0, 1)),
            np.zeros((49, 3)),
            np.column_stack([time % 1 > 0, zero + 1, zero + 1]).astype(bool) | (time == 0)[:, None],
        ),
    }
    position = np.transpose([[2 + time, zero + 2], [zero + 8, zero + 6], [zero + 14, zero + 2]], (2, 0, 1))
    return scripted_trace(path, position, **defaults | header)


def stream(path, count, *, every=4, stay=20, **options):
    """Agent k enters at index `every` × k, and walks east for `stay` frames in one of 11 lanes."""
    lane = np.arange(count)
    age = np.arange(every * count)[:, None] - every * lane
    position = np.dstack(np.broadcast_arrays(age.clip(0, stay - 1) * (1.2 + lane / 1e6) / 24, lane * 5 % 11))
    defaults = {"heading": 0, "active": (age >= 0) & (age < stay), "height": 1.5 + lane % 7 / 20}
    return scripted_trace(path, position, **defaults | options)
