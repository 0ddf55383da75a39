"""Record a run as a trace. Frames are interpolated between steps, so the frame rate changes no motion."""

import math
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from crowdforge import chance
from crowdforge.engine.capture import Capture
from crowdforge.engine.run import Run
from crowdforge.engine.tables import NONE
from crowdforge.planners.locked import LockedTake
from crowdforge.recording.gazes import gazes_of
from crowdforge.recording.header import header_of, with_locked
from crowdforge.recording.props import prop_frames
from crowdforge.recording.splicing import Splice
from crowdforge.scene.loading import Scene
from crowdforge.staging.starts import Starts
from crowdforge.trace import Events, Frames, write_trace
from crowdforge.trace.records import CUE, CUE_END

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
    """Run the scene's whole length into a trace at `path`. Gives its events."""
    stage, count = run.model.stage, len(starts.id)
    scene, header = stage.scene, header_of(run.model, starts, brain_hashes)
    if locked:
        header = with_locked(header, locked)
    first_time = run.first_time + scene.spec.preroll - scene.spec.handles / scene.fps
    head_start = run.worlds["head_start"][0] * scene.spec.step
    block_length = max(1, BLOCK_AGENT_FRAMES // (len(header.agents.id) + len(header.props.name)))
    capture, collected = Capture(run, count, min(block_length, scene.frame_count)), None
    redone = locked.places_in(starts.id) if locked else np.zeros(0, int)
    splice = Splice(len(redone), scene.fps)
    run.direct([capture])
    with write_trace(path, header) as writer:
        for first in range(0, scene.frame_count, block_length):
            end = min(first + block_length, scene.frame_count)
            for index in range(first, end):
                _capture_frame(run, capture, index)
            *columns, replays, items = capture.drain_frames()
            block = Frames(*columns)
            # An item is hidden for a frame as it goes to its next place.
            counts = np.vstack(
                [items["collected"][0] if collected is None else collected, items["collected"]]
            )
            shown, collected = np.diff(counts, axis=0) == 0, counts[-1]
            if locked and len(redone):
                own = Frames(*(column[:, redone] for column in block))
                spliced = splice(own, locked.frames(first, end, header, redone=True), replays[:, redone])
                for column, values in zip(block, spliced, strict=True):
                    column[:, redone] = values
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
        if locked:
            taken = locked.events(starts.id)
            taken = _among(taken, (taken.agent >= count) | _replayed(taken, splice, redone, scene))
            events = _among(events, ~_replayed(events, splice, redone, scene))
            events = Events(*map(np.concatenate, zip(events, taken, strict=True)))
        writer.add_gazes(tuple(gazes_of(stage, run.spans[0])) + tuple(locked.gazes if locked else ()))
        writer.add_events(_among(events, np.argsort(events.time, kind="stable")))
    return events


def _among(events: Events, which: NDArray) -> Events:
    return Events(*(column[which] for column in events))


def _replayed(events: Events, splice: Splice, redone: NDArray, scene: Scene) -> NDArray:
    """Whether each is of someone who is redone, while it followed the locked take."""
    places = dict(zip(redone.tolist(), range(len(redone)), strict=True))
    place = np.array([places.get(agent, NONE) for agent in events.agent.tolist()], int)
    frames, replayed = (
        np.floor(events.time * scene.fps + ON_STEP).astype(int) + scene.spec.handles,
        place != NONE,
    )
    replayed[replayed] = splice.replayed(frames[replayed], place[replayed])
    # The scene's regions cue it all along.
    return replayed & ~np.array([kind.startswith((CUE, CUE_END)) for kind in events.kind], bool)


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
    cues = [CUE + region.do.action if region.do else "" for region in scene.spec.regions]
    kinds = np.array([*run.model.kit.events, *cues], object)[noted["kind"]]
    found = [(noted["step"], noted["agent"], kinds, noted["target"])]
    for number, region in enumerate(scene.spec.regions):
        if region.do and region.do.lasts:
            cued = noted[noted["kind"] == len(run.model.kit.events) + number]
            lasts = np.interp(
                chance.uniform(scene.seed, "cue", starts.id[cued["agent"]], number), (0, 1), region.do.lasts
            )
            kinds = np.full(len(cued), CUE_END + region.do.action, object)
            found.append((cued["step"] + lasts / scene.spec.step, cued["agent"], kinds, cued["target"]))
    emitted, everyone = np.flatnonzero(np.isfinite(starts.enters)), np.arange(len(starts.id))
    for kind, field, agents in (("enter", "entered", emitted), ("arrive", "arrived", everyone)):
        ticks = run.read(field)[agents] if len(agents) else agents
        who = agents[ticks != NONE]
        steps = ticks[ticks != NONE] - run.first_tick
        found.append((steps, who, np.full(len(who), kind, object), np.full(len(who), NONE)))
    steps, *rest = map(np.concatenate, zip(*found, strict=True))
    time = steps * scene.spec.step - scene.spec.preroll
    in_shot = time <= scene.duration + scene.spec.handles / scene.fps + 1e-9
    # Without its end, an action that is to last would play only once.
    in_shot |= np.char.startswith(rest[1].astype(str), CUE_END)
    return _among(Events(time, *rest), in_shot)
