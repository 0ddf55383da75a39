"""Score trained brains on layouts that they never trained on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from crowdforge.api.outputs import trace_path
from crowdforge.casting import (
    cast_of,
    find_brains,
    hashes_of,
    judging_recipe,
    paths_of,
    scored_wiring,
    wirings_of,
)
from crowdforge.duel.parts import find_fighters
from crowdforge.duel.recording import record_battle
from crowdforge.engine.device import Device, start
from crowdforge.errors import whole
from crowdforge.files import tracking_inputs
from crowdforge.lineage import outdated
from crowdforge.recording import Progress, record
from crowdforge.scene.loading import Scene, load_scene
from crowdforge.scene.recipes import Practice
from crowdforge.training.arena import FRESH, Arena
from crowdforge.training.controls import check_task, control_players
from crowdforge.training.duelling import DuelArena
from crowdforge.training.judging import Verdict, judge
from crowdforge.training.redirecting import redirected
from crowdforge.training.rollouts import start_rollouts

MAX_EPISODES = 100_000


@dataclass(frozen=True)
class Evaluation:
    episodes: int
    success: float  # the share of agents who do the scene's task, or else reach their goal in time
    measures: dict[str, float]  # means; docs/brains.md gives their units
    controls: dict[str, Verdict]  # the same two for each of the task's controls
    brains: dict[str, Path]
    notes: list[str]  # what is allowed, but is probably not meant


@tracking_inputs()
def evaluate(
    scene: str | Path,
    *,
    brains: str | Path | None = None,
    episodes: int = 50,
    seed: int | None = None,
    trace: str | Path | None = None,
    plugins: Sequence[str | Path] = (),
    device: str = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Run a scene's brains, and its task's controls, on fresh layouts. `trace` records the first of them."""
    episodes = whole("episodes", episodes, 1, MAX_EPISODES)
    loaded = load_scene(scene, seed=seed, plugins=plugins)
    path = None if trace is None else trace_path(trace, loaded, "--trace")
    if loaded.duel:
        return _evaluate_duel(loaded, brains, episodes, path, start(device, threads))
    found = find_brains(loaded, brains)
    wirings = {name: scored_wiring(loaded, name, each) for name, each in found.items()}
    check_task(loaded, wirings)
    arena = Arena(loaded, wirings, start(device, threads))
    practice = judging_recipe(loaded, *next(iter(found.items()))).spec.training.practice
    fresh, seconds = arena.episodes(episodes, None, practice, FRESH, 0), arena.seconds(practice)
    cast = cast_of(found)
    verdict, controls = judge(fresh, cast, seconds), {}

    wanted = loaded.spec.task.controls if loaded.spec.task else {}
    for done, (name, control) in enumerate(wanted.items(), 1):
        if progress:
            progress(done, len(wanted) + 1)
        players = control_players(loaded, name, {brain: (wirings[brain], cast[brain]) for brain in found})
        own, parts = fresh[: control.episodes], {brain: wiring for brain, (wiring, _) in players.items()}
        if control.agents:
            larger = Arena(replace(loaded, agents=control.agents), parts, arena.device)
            own = larger.episodes(len(own), None, practice, FRESH, 0)
        elif parts != wirings:
            own = arena.rewired(own, parts)
        own = redirected(own, control.groups)
        controls[name] = judge(own, {brain: networks for brain, (_, networks) in players.items()}, seconds)

    if path:
        for rollout in start_rollouts(fresh[:1], [cast]):
            record(rollout.run, fresh[0].starts, hashes_of(found), path)
    paths = paths_of(found)
    return Evaluation(episodes, verdict.success, verdict.measures, controls, paths, outdated(loaded, found))


def _evaluate_duel(
    scene: Scene, brains: str | Path | None, episodes: int, trace: Path | None, device: Device
) -> Evaluation:
    found = find_fighters(scene, brains)
    arena = DuelArena(scene, wirings_of(found), device)
    fresh = arena.episodes(episodes, None, Practice(), FRESH, 0)
    verdict, controls = arena.judge(cast_of(found), fresh)
    if trace:
        record_battle(scene, arena.ring, found, fresh[0], trace)
    paths = paths_of(found)
    return Evaluation(episodes, verdict.success, verdict.measures, controls, paths, outdated(scene, found))
