"""Record a run as a trace. Frames are interpolated between steps, so the frame rate changes no motion."""

import math
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from crowdforge.engine.capture import Capture
from crowdforge.engine.run import Run
from crowdforge.engine.tables import NONE
from crowdforge.planners.locked import LockedTake
from crowdforge.recording.header import header_of, with_locked
from crowdforge.recording.props import prop_frames
from crowdforge.staging.starts import Starts
from crowdforge.trace import Events, Frames, write_trace

Progress = Callable[[int, int], None]

# Frames are written about 6 MB at a time.
BLOCK_AGENT_FRAMES = 200_000
# A frame within this share of a step from one is taken to lie on it.
ON_STEP = 1e-6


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
    scene, header = stage.scene, header_of(run.model, starts, brain_hashes)
    if locked:
        header = with_locked(header, locked)
    first_time = run.first_time + scene.spec.preroll - scene.spec.handles / scene.fps
    head_start = run.worlds["head_start"][0] * scene.spec.step
    block_length = max(1, BLOCK_AGENT_FRAMES // (len(header.agents.id) + len(header.props.name)))
    capture, collected = Capture(run, count, min(block_length, scene.frame_count)), None
    run.direct([capture])
    with write_trace(path, header) as writer:
        for first in range(0, scene.frame_count, block_length):
            end = min(first + block_length, scene.frame_count)
            for index in range(first, end):
                _capture_frame(run, capture, index)
            *columns, items = capture.drain_frames()
            block = Frames(*columns)
            # An item is hidden for a frame as it goes to its next place.
            counts = np.vstack(
                [items["collected"][0] if collected is None else collected, items["collected"]]
            )
            shown, collected = np.diff(counts, axis=0) == 0, counts[-1]
            if locked:
                old = locked.frames(first, end, header)
                block = Frames(*(np.concatenate(pair, axis=1) for pair in zip(block, old, strict=True)))
            times = first_time + np.arange(first, end) / scene.fps
            writer.add_frames(block, prop_frames(stage, times, head_start, items["place"], shown))
            if progress:
                progress(end, scene.frame_count)
        for old in locked.trimmed_frames(header, block_length) if locked else ():
            writer.add_trimmed(old)
        events = _events(run, capture, starts)
        every = Events(
            *map(np.concatenate, zip(events, *([locked.events(count)] if locked else []), strict=True))
        )
        writer.add_events(Events(*(column[np.argsort(every.time, kind="stable")] for column in every)))
    return events


def _capture_frame(run: Run, capture: Capture, index: int) -> None:
    scene = run.model.stage.scene
    # Handles that reach back before the pre-roll hold the first pose.
    steps = max((index - scene.spec.handles) / scene.fps + scene.spec.preroll, 0) / scene.spec.step
    if (behind := math.ceil(steps - ON_STEP) - run.steps_taken) > 0:
        run.advance(behind - 1)
        capture.remember()
        run.advance()
    capture.add_frame(0.0 if (short := run.steps_taken - steps) < ON_STEP else short)


def _events(run: Run, capture: Capture, starts: Starts) -> Events:
    scene, noted = run.model.stage.scene, capture.events()
    kinds = np.array([*run.model.kit.events], object)[noted["kind"]]
    found = [(noted["step"], noted["agent"], kinds, noted["target"])]
    emitted, everyone = np.flatnonzero(np.isfinite(starts.enters)), np.arange(len(starts.id))
    for kind, field, agents in (("enter", "entered", emitted), ("arrive", "arrived", everyone)):
        ticks = run.read(field)[agents] if len(agents) else agents
        who = agents[ticks != NONE]
        steps = ticks[ticks != NONE] - run.first_tick
        found.append((steps, who, np.full(len(who), kind, object), np.full(len(who), NONE)))
    steps, *rest = map(np.concatenate, zip(*found, strict=True))
    time = steps * scene.spec.step - scene.spec.preroll
    in_shot = time <= scene.duration + scene.spec.handles / scene.fps + 1e-9
    return Events(*(column[in_shot] for column in (time, *rest)))
