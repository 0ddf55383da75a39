"""A crowd's shot, from scene to trace."""

from pathlib import Path

import numpy as np

from crowdforge.casting import (
    cast_of,
    find_brains,
    hashes_of,
    paths_of,
    wirings_of,
)
from crowdforge.crowd.notes import shot_notes, trapped_notes
from crowdforge.engine.device import Device
from crowdforge.engine.tables import NONE
from crowdforge.planners.locked import open_locked
from crowdforge.planners.tally import Tally
from crowdforge.recording import Progress, record
from crowdforge.recording.shot import shot_model, start_shot
from crowdforge.results import Simulated
from crowdforge.scene.loading import Scene
from crowdforge.staging.stage import build_stage
from crowdforge.trace import check_length, check_room


def simulate(
    scene: Scene,
    path: Path,
    brains: str | Path | None,
    duration: float | None,
    fps: float | None,
    device: Device,
    progress: Progress | None,
) -> Simulated:
    check_length(scene.source.path, scene.frame_count)
    found = find_brains(scene, brains)
    stage = build_stage(scene)
    emitted = sum(home.count for home in stage.homes.values() if home.rate)
    check_room(path, scene.frame_count, sum(home.count for home in stage.homes.values()), late=emitted)
    with open_locked(stage) as locked:
        run, starts = start_shot(shot_model(stage, found, device, locked), cast_of(found), locked)
        run.direct([tally := Tally(run)])
        events = record(run, starts, hashes_of(found), path, locked, progress)
        run.advance(max(tally.last_step - run.steps_taken, 0))
    due = np.flatnonzero(np.isfinite(starts.enters) & (starts.enters <= scene.duration - 1))
    return Simulated(
        trace=path,
        agents=run.count,
        frames=scene.frame_count,
        arrived=int((events.kind == "arrive").sum()),
        blocked=int((run.read("entered", due) == NONE).sum()),
        outcomes=tally.reached(),
        brains=paths_of(found),
        notes=shot_notes(stage, starts, found, wirings_of(found), locked) + trapped_notes(run, starts),
    )


def check_steppable(scene: Scene) -> None:
    if scene.spec.locked:
        raise scene.error(("locked",), "a locked take cannot be stepped. Remove it, or use simulate.")
