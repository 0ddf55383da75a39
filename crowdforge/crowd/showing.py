"""What a crowd's brains have learnt, as `train` shows it."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from crowdforge.engine.bodies.boat import Boat
from crowdforge.recording.header import area_outlines, set_geometry
from crowdforge.training.crowd_environments import CrowdEnvironment
from crowdforge.training.experiment_environment import ExperimentEnvironment
from crowdforge.training.experiments import Comparison
from crowdforge.training.figures import Tracks
from crowdforge.training.habits import backwards, habit_warnings, spinning
from crowdforge.training.learner import Learner
from crowdforge.training.playback import Findings, Playback, Winner, play_winner

if TYPE_CHECKING:
    from crowdforge.render.episode import Panel


def show_winners(winners: Mapping[str, Winner], scratch: Path) -> Findings:
    """Draw an episode of each, beside the people of any replay."""
    from crowdforge.render.episode import draw_episodes

    panels, warnings = [], []
    comparisons: dict[tuple[str, bool, str], Comparison] = {}
    for name, winner in winners.items():
        played, learner = play_winner(name, winner), winner.learner
        warnings += habit_warnings(name, learner.wiring, [each.samples for each in played])
        panels += [panel for each in played for panel in _panels(name, learner, each)]
        assert isinstance(learner.environment, CrowdEnvironment)
        for each in learner.environment.comparisons(name, winner.cast, learner.training.practice):
            comparisons[each.experiment, each.held_out, each.figure] = each
    draw_episodes(scratch, panels)
    return Findings(warnings, list(comparisons.values()))


def _panels(name: str, learner: Learner, playback: Playback) -> "Iterator[Panel]":
    from crowdforge.render.episode import Panel

    (stage, seconds, samples, experiment), environment = playback, learner.environment
    where = "this shot" if environment.is_fixed else "an unseen layout"
    panel = Panel(
        title=f"{name}: {experiment.name}" if experiment else f"{name}: {seconds:g} s of {where}",
        geometry=set_geometry(stage),
        origin=stage.set.typing.origin,
        areas=area_outlines(stage),
        afloat=isinstance(learner.wiring.body[1], Boat),
        position=samples.position,
        heading=samples.heading,
        own=samples.own,
        others=samples.present & ~samples.own,
        backwards=backwards(samples),
        spinning=spinning(samples),
    )
    if isinstance(environment, ExperimentEnvironment) and experiment in environment.replays:
        low, high = experiment.view
        in_view = ((low <= samples.position[..., :2]) & (samples.position[..., :2] <= high)).all(axis=2)
        panel = panel._replace(own=samples.own & in_view)
        yield _of_people(panel, environment.replays[experiment].people)._replace(
            title=f"people: {experiment.name}"
        )
    yield panel


def _of_people(agents: "Panel", people: Tracks) -> "Panel":
    """A recording does not say which way they face, so their marks point along their paths."""
    plan, seen = people.position[0].swapaxes(0, 1), people.seen[0].T
    step = np.nan_to_num(np.gradient(plan, axis=0))
    elevation = np.full((*seen.shape, 1), agents.position[0, :, 2].mean())
    return agents._replace(
        position=np.concatenate([np.nan_to_num(plan), elevation], axis=2),
        heading=np.unwrap(np.arctan2(step[..., 1], step[..., 0]), axis=0),
        own=seen,
        others=seen & False,
        backwards=seen & False,
        spinning=seen & False,
    )
