"""Record a run as a trace. Frames are interpolated between steps, so the frame rate changes no motion."""

import math
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.engine.run import Run
from crowdforge.engine.tables import NONE, NOT_SENT
from crowdforge.planners.locked import LockedTake
from crowdforge.recording.chronicle import Chronicle
from crowdforge.recording.header import STATES, header_of, with_locked
from crowdforge.recording.props import prop_frames
from crowdforge.staging.starts import Starts
from crowdforge.trace import Events, Frames, write_trace

Progress = Callable[[int, int], None]

# Frames are written about 6 MB at a time.
BLOCK_AGENT_FRAMES = 200_000
# A frame within this share of a step from one is taken to lie on it.
ON_STEP = 1e-6


class _Moment(NamedTuple):
    pose: NDArray  # N × 4: position and heading
    velocity: NDArray  # N × 2
    brain: NDArray
    state: NDArray
    entered: NDArray  # the step at which each came, or infinity
    left: NDArray  # likewise
    items: NDArray  # I × 4: position, and times collected


def record(
    run: Run,
    starts: Starts,
    brain_hashes: Mapping[str, str],
    path: Path,
    locked: LockedTake | None = None,
    progress: Progress | None = None,
) -> Events:
    """Run the scene's whole length into a trace at `path`. Gives the events of those who were simulated."""
    stage, count = run.model.stage, len(starts.id)
    scene, frames = stage.scene, _frames(run, count)
    header, chronicle = header_of(run.model, starts, brain_hashes), Chronicle(run, starts)
    run.direct([chronicle])
    if locked:
        header = with_locked(header, locked)
    first_time = run.first_time + scene.spec.preroll - scene.spec.handles / scene.fps
    head_start = run.state["worlds"]["head_start"][0] * scene.spec.step
    block_length = max(1, BLOCK_AGENT_FRAMES // (len(header.agents.id) + len(header.props.name)))
    with write_trace(path, header) as writer:
        while some := list(islice(frames, block_length)):
            *columns, items = map(np.stack, zip(*some, strict=True))
            block = Frames(*columns)
            first, end = writer.frames_written, writer.frames_written + len(some)
            if locked:
                old = locked.frames(first, end, header)
                block = Frames(*(np.concatenate(pair, axis=1) for pair in zip(block, old, strict=True)))
            times = first_time + np.arange(first, end) / scene.fps
            writer.add_frames(block, prop_frames(stage, times, head_start, items))
            if progress:
                progress(end, scene.frame_count)
        for old in locked.trimmed_frames(header, block_length) if locked else ():
            writer.add_trimmed(old)
        events = chronicle.events(run)
        every = Events(
            *map(np.concatenate, zip(events, *([locked.events(count)] if locked else []), strict=True))
        )
        writer.add_events(Events(*(column[np.argsort(every.time, kind="stable")] for column in every)))
    return events


def _frames(run: Run, count: int) -> Iterator[tuple[NDArray, ...]]:
    """Each frame's fields, and last its items: their positions, and whether they are shown."""
    scene = run.model.stage.scene
    step = scene.spec.step
    before = after = _moment(run, count)
    shown, collected = None, after.items[:, 3]
    for index in range(scene.frame_count):
        # Handles that reach back before the pre-roll hold the first pose.
        steps = max((index - scene.spec.handles) / scene.fps + scene.spec.preroll, 0) / step
        if (behind := math.ceil(steps - ON_STEP) - run.steps_taken) > 0:
            run.advance(behind - 1)
            before = after if behind == 1 else _moment(run, count)
            run.advance()
            after = _moment(run, count)
        short = np.float32(0 if run.steps_taken - steps < ON_STEP else run.steps_taken - steps)
        pose = after.pose + (before.pose - after.pose) * short
        gone = steps > after.left + ON_STEP
        active = (steps >= after.entered - ON_STEP) & ~gone
        if shown is not None:
            pose = np.where(gone[:, None], shown, pose)
        plan = after.velocity + (before.velocity - after.velocity) * short
        climb = (after.pose[:, 2] - before.pose[:, 2]) / np.float32(step)
        velocity = np.column_stack([plan, climb]) * active[:, None]
        latest = before if short else after
        # An item is hidden for a frame as it goes to its next place.
        items = np.column_stack([latest.items[:, :3], latest.items[:, 3] == collected])
        yield pose[:, :3], velocity, pose[:, 3], active, latest.brain, latest.state, items
        shown, collected = pose, latest.items[:, 3]


def states_of(run: Run) -> NDArray:
    """Each agent's index into STATES and then the kit's `shows`."""
    roams = run.model.fixed["groups"]["roams"][run.read("group")]
    standing = (run.read("walking") == NONE) & (roams == 0)
    state = np.where(run.read("sent") == NOT_SENT, standing, run.read("urge") == 0).astype("u1")
    # Death hides whatever else an agent was doing.
    for number, name in sorted(enumerate(run.model.kit.shows), key=lambda shown: shown[1] == "dead"):
        state[run.read(name) != 0] = len(STATES) + number
    return state


def _moment(run: Run, count: int) -> _Moment:
    entered, left = (
        np.where((ticks := run.read(f)) == NONE, np.inf, ticks - run.first_tick) for f in ("entered", "left")
    )
    pose = np.column_stack([run.positions(), run.read("heading")])
    agents = (pose, run.read("velocity"), run.read("brain").astype("u1"), states_of(run), entered, left)
    items = np.column_stack([run.state["items"][field] for field in ("position", "elevation", "collected")])
    return _Moment._make((*(part[:count] for part in agents), items))
