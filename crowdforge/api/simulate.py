"""A shot, from scene to trace."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from crowdforge.api.notes import shot_notes
from crowdforge.api.outputs import trace_path
from crowdforge.casting import (
    cast_of,
    find_brains,
    hashes_of,
    paths_of,
    wirings_of,
)
from crowdforge.duel.battles import SHOT, Ring
from crowdforge.duel.parts import find_fighters
from crowdforge.duel.recording import TEXT_SUFFIX, record_battle
from crowdforge.engine.device import Device, start
from crowdforge.engine.tables import NONE
from crowdforge.errors import CrowdforgeError
from crowdforge.files import tracking_inputs
from crowdforge.lineage import outdated
from crowdforge.planners.locked import open_locked
from crowdforge.planners.tally import Reached, Tally
from crowdforge.recording import Progress, record
from crowdforge.recording.shot import shot_model, start_shot
from crowdforge.scene.loading import Scene, load_scene
from crowdforge.staging.stage import build_stage
from crowdforge.trace import check_length, check_room


@dataclass(frozen=True)
class Simulated:
    trace: Path
    agents: int
    frames: int
    arrived: int
    blocked: int  # those whom an emitter still had no room for, over a second after they were due
    outcomes: dict[str, Reached]
    brains: dict[str, Path]  # the file that each brain came from
    notes: list[str]  # what is allowed, but is probably not meant
    ending: str | None = None  # of a duel, in words


@tracking_inputs()
def simulate(
    scene: str | Path,
    output: str | Path = "trace.h5",
    *,
    agents: int | None = None,
    brains: str | Path | None = None,
    duration: float | None = None,
    fps: float | None = None,
    seed: int | None = None,
    plugins: Sequence[str | Path] = (),
    device: str = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
) -> Simulated:
    """Run a scene, given as a file or a bundled scene's name, and write its trace.

    `agents` is the total, which the groups share. `brains` is a folder to look in before the bundled brains.
    A duel is written as text if `output` ends in .txt.
    """
    loaded = load_scene(scene, agents=agents, duration=duration, fps=fps, seed=seed, plugins=plugins)
    path = trace_path(output, loaded)
    if loaded.duel:
        if path.suffix.lower() == TEXT_SUFFIX and (duration, fps) != (None, None):
            raise CrowdforgeError(f"{path}: text has no frames. Leave out --duration and --fps.")
        return _simulate_duel(loaded, path, brains, duration, start(device, threads))
    check_length(loaded.source.path, loaded.frame_count)
    found = find_brains(loaded, brains)
    running = start(device, threads)
    stage = build_stage(loaded)
    emitted = sum(home.count for home in stage.homes.values() if home.rate)
    check_room(path, loaded.frame_count, sum(home.count for home in stage.homes.values()), late=emitted)
    model = shot_model(stage, found, running)
    with open_locked(stage) as locked:
        run, starts = start_shot(model, cast_of(found), locked)
        run.direct([tally := Tally(run)])
        events = record(run, starts, hashes_of(found), path, locked, progress)
        run.advance(max(tally.last_step - run.steps_taken, 0))
    due = starts.enters <= loaded.duration - 1
    return Simulated(
        trace=path,
        agents=run.count,
        frames=loaded.frame_count,
        arrived=int((events.kind == "arrive").sum()),
        blocked=int((run.read("entered")[: len(due)][due] == NONE).sum()),
        outcomes=tally.reached(),
        brains=paths_of(found),
        notes=shot_notes(stage, starts, found, wirings_of(found), locked),
    )


def _simulate_duel(
    scene: Scene, path: Path, brains: str | Path | None, duration: float | None, device: Device
) -> Simulated:
    assert scene.duel
    found = find_fighters(scene, brains)
    ring = Ring(scene.duel, scene.seed, wirings_of(found), device)
    frames, ending = record_battle(scene, ring, found, SHOT, path, duration)
    return Simulated(
        trace=path,
        agents=len(ring.fighters),
        frames=frames,
        arrived=0,
        blocked=0,
        outcomes={},
        brains=paths_of(found),
        notes=outdated(scene, found),
        ending=ending,
    )
