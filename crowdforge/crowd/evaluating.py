"""Score a crowd's brains, and its task's controls."""

from dataclasses import replace
from pathlib import Path

from crowdforge.casting import (
    cast_of,
    find_brains,
    hashes_of,
    judging_recipe,
    paths_of,
    scored_wiring,
)
from crowdforge.engine.device import Device
from crowdforge.lineage import outdated
from crowdforge.recording import Progress, record
from crowdforge.results import Evaluation
from crowdforge.scene.loading import Scene
from crowdforge.training.controls import check_task, control_players
from crowdforge.training.environment import FRESH
from crowdforge.training.environments import environment_of
from crowdforge.training.judging import judge
from crowdforge.training.redirecting import redirected, rewired
from crowdforge.training.rollouts import start_rollouts


def evaluate(
    scene: Scene,
    brains: str | Path | None,
    episodes: int,
    path: Path | None,
    device: Device,
    progress: Progress | None,
) -> Evaluation:
    found = find_brains(scene, brains)
    wirings = {name: scored_wiring(scene, name, each) for name, each in found.items()}
    check_task(scene, wirings)
    environment = environment_of(scene, wirings, device)
    practice = judging_recipe(scene, *next(iter(found.items()))).spec.training.practice
    fresh, seconds = environment.episodes(episodes, None, practice, FRESH, 0), environment.seconds(practice)
    cast = cast_of(found)
    verdict, controls = judge(fresh, cast, seconds), {}

    wanted = scene.spec.task.controls if scene.spec.task else {}
    for done, (name, control) in enumerate(wanted.items(), 1):
        if progress:
            progress(done, len(wanted) + 1)
        players = control_players(scene, name, {brain: (wirings[brain], cast[brain]) for brain in found})
        own, parts = fresh[: control.episodes], {brain: wiring for brain, (wiring, _) in players.items()}
        if control.agents:
            larger = environment_of(replace(scene, agents=control.agents), parts, device)
            own = larger.episodes(len(own), None, practice, FRESH, 0)
        elif parts != wirings:
            own = rewired(own, parts)
        own = redirected(own, control.groups)
        controls[name] = judge(own, {brain: networks for brain, (_, networks) in players.items()}, seconds)

    if path:
        for rollout in start_rollouts(fresh[:1], [cast]):
            record(rollout.run, fresh[0].starts, hashes_of(found), path)
    paths = paths_of(found)
    comparisons, notes = environment.comparisons(None, cast, practice), outdated(scene, found)
    return Evaluation(episodes, verdict.success, verdict.measures, controls, paths, notes, comparisons)
