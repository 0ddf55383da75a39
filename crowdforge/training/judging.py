"""Play a cast through episodes, and measure how it did."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from crowdforge.engine.casts import Cast
from crowdforge.engine.run import Run
from crowdforge.engine.tables import ALIVE, NONE
from crowdforge.scene.task import names_apart
from crowdforge.training.chases import ChaseWatch
from crowdforge.training.controls import judged_brains, judged_groups
from crowdforge.training.environment import terms_of
from crowdforge.training.rollouts import Episode, start_rollouts, term_values

# One who has no goal succeeds by ending this near its mark, and one on an endless route by reaching a stop.
ON_MARK_M = 1.0
# A crowd's middle is followed in strides of this long, so that milling about counts for little.
STRIDE_S = 10.0


@dataclass(frozen=True)
class Verdict:
    success: float  # the share of agents who do what the scene asks, or of episodes that meet its outcomes
    measures: dict[str, float]
    conditions: dict[str, float] = field(default_factory=dict)  # the share who meet each of task.success


def judge(episodes: Sequence[Episode], cast: Cast, seconds: float) -> Verdict:
    """Costs are taken over `seconds`, as in training. Then the agents go on for the shot's length."""
    model = episodes[0].model
    scene = model.stage.scene
    steps, task = round((scene.spec.preroll + scene.duration) / scene.spec.step), scene.spec.task
    brains = [name in judged_brains(scene) for name in model.wirings]
    cost, objectives, columns = 0.0, np.zeros((len(brains), len(model.kit.objectives) + 1)), []
    terms, counts, misses = terms_of(scene, model.wirings), [], []
    weights = [term.weight * (term.brain in (None, *judged_brains(scene))) for term in terms]
    plans, watched = bool(task) and any(group.plan for group in scene.spec.groups.values()), []
    for rollout in start_rollouts(episodes, [cast]):
        run = rollout.run
        watches = [ChaseWatch(run)] if plans else []
        run.direct(watches)
        travel = _advance(run, max(1, min(steps, round(seconds / scene.spec.step))))
        cost += term_values(rollout).sum(axis=(0, 1)) @ weights
        counts.append(rollout.tally.counts()[0])
        misses.append(rollout.tally.misses(counts[-1]).sum(axis=1))
        objectives += run.totals()[0].sum(axis=(0, 1))
        while run.steps_taken < steps and ((run.read("leg") != NONE) & (run.read("presence") == ALIVE)).any():
            run.advance(min(round(STRIDE_S / scene.spec.step), steps - run.steps_taken))
        own = {name: run.fact(name) for name in model.facts}
        own |= {"success": _did_as_ordered(run, own), **travel}
        watched += [watch.measures(run, _judged(run)) for watch in watches]
        columns.append({name: values[_judged(run)] for name, values in own.items()})
    facts = {name: np.concatenate([each[name] for each in columns]) for name in columns[0]}
    for part in model.kit.parts:
        facts |= part.conclude(facts)
    conditions = task.success if task else {}
    met = {bounds.describe(name): bounds.hold(facts[name]) for name, bounds in conditions.items()}
    if met:
        facts["success"] = np.all(list(met.values()), axis=0)

    count = len(facts["success"])
    # The engine keeps no such time where every objective is a fact.
    agent_seconds = objectives[brains, -1].sum() or count * seconds
    measures = {"cost": cost / (len(episodes) if task else agent_seconds)}
    for brain in np.flatnonzero(brains):
        for name, objective, _ in list(model.wirings.values())[brain].objectives:
            total = objectives[brain, model.kit.objectives.index(objective)]
            measures[name] = measures.get(name, 0.0) + total / (count if task else agent_seconds)
    roams = any(scene.spec.groups[name].roam for name in judged_groups(scene))
    shown = ["travel", "spread"] if roams else ["arrived", "at_goal", "time", "distance_left"] if task else []
    if plans:
        measures |= {name: np.concatenate([each[name] for each in watched]).mean() for name in watched[0]}
        shown = shown if any(model.stage.orders.ends(name) for name in judged_groups(scene)) else []
    measures |= {name: facts[name].mean() for name in shown}
    for kind in model.kit.events:
        measures |= {kind: facts[kind].mean(), f"no_{kind}": (facts[kind] == 0).mean()}
    for part in model.kit.parts:
        measures |= part.measures(facts)
    success = facts["success"].mean()
    if scene.spec.outcomes:
        names = names_apart(scene.spec.outcomes, {*measures, "miss", "success"})
        measures |= dict(zip(names, np.concatenate(counts).mean(axis=0), strict=True))
        measures["miss"] = np.concatenate(misses).mean()
        success = success if task and task.success else (np.concatenate(misses) == 0).mean()
    return Verdict(
        float(success),
        {name: float(value) for name, value in measures.items()},
        {name: float(each.mean()) for name, each in met.items()},
    )


def _judged(run: Run) -> NDArray:
    scene = run.model.stage.scene
    # The last is for those of a locked take, who have no group.
    return np.array([*(name in judged_groups(scene) for name in scene.spec.groups), False])[run.read("group")]


def _advance(run: Run, steps: int) -> dict[str, NDArray]:
    """Gives, by agent, how far the middle of its world's crowd went, and its mean distance from that."""
    judged, world, middles, apart = _judged(run), run.read("world"), [], []
    while True:
        position = run.read("position")
        sums = np.column_stack([np.bincount(world, axis * judged) for axis in position.T])
        middles.append((sums / np.maximum(np.bincount(world, judged), 1)[:, None])[world])
        apart.append(np.linalg.norm(position - middles[-1], axis=1))
        if run.steps_taken >= steps:
            travel = np.linalg.norm(np.diff(middles, axis=0), axis=2).sum(axis=0)
            return {"travel": travel, "spread": np.mean(apart, axis=0)}
        run.advance(min(round(STRIDE_S / run.model.stage.scene.spec.step), steps - run.steps_taken))


def _did_as_ordered(run: Run, facts: dict[str, NDArray]) -> NDArray:
    stage = run.model.stage
    on_mark = np.linalg.norm(run.read("position") - run.read("mark"), axis=1) < ON_MARK_M
    endless = ~np.array([stage.orders.ends(name) for name in stage.homes])[run.read("group")]
    roams = np.array([group.roam for group in stage.scene.spec.groups.values()])[run.read("group")]
    settled = (run.read("legs_done") > 0) | ((run.read("leg") == NONE) & (on_mark | roams))
    return (facts["alive"] > 0) & ((facts["arrived"] > 0) | (endless & settled))
