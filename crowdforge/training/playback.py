"""Play a trained brain on one episode, and note how its agents move."""

import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crowdforge.engine.casts import Cast
from crowdforge.engine.rules.combat import Shooting
from crowdforge.engine.run import Run
from crowdforge.engine.tables import ABSENT, ALIVE, KEEPING_STATION, LOCKED, NONE, ROAMING, STANDING
from crowdforge.staging.stage import Stage
from crowdforge.training.crowd_environments import CrowdEnvironment
from crowdforge.training.environment import FRESH
from crowdforge.training.experiments import Comparison, Experiment
from crowdforge.training.learner import Learner
from crowdforge.training.rollouts import Episode, start_rollouts

# Agents are looked at this far apart in time, or farther if an episode would take more samples than this.
SAMPLE_S, MOST_SAMPLES = 0.2, 300
# Of a larger group only this many are followed, which is enough to give a share to within a few percent.
MOST_OF_A_GROUP = 200
# Below this throttle an agent is settling on its mark, and within this many radii of its station it is there.
EAGER_THROTTLE, ON_STATION_RADII = 0.5, 10.0
# One who queues has someone's middle within a disc of this many radii, which lies just ahead along its way.
QUEUE_RADII = 3.0


class Winner(NamedTuple):
    learner: Learner
    cast: Cast  # its saved networks, and those of every other brain in its environment


class Findings(NamedTuple):
    warnings: list[str]
    comparisons: list[Comparison]


# Draws the winners to a file, and says what they have learnt.
ShowWinners = Callable[[Mapping[str, Winner], Path], Findings]


class Samples(NamedTuple):
    """Each is samples × agents."""

    position: NDArray  # × 3, m from the set's origin
    velocity: NDArray  # × 2, m/s
    heading: NDArray  # radians, unwrapped
    radius: NDArray  # m
    pace: NDArray  # the speed that it wants, m/s
    present: NDArray
    own: NDArray  # whether it is alive, and the brain is in charge of it
    bound: NDArray  # whether it has somewhere to go now
    queues: NDArray  # whether someone is in its way
    stops_reached: NDArray


class Playback(NamedTuple):
    stage: Stage
    seconds: float
    samples: Samples
    experiment: Experiment | None


def play_winner(name: str, winner: Winner) -> list[Playback]:
    """On the fixed layout, or on an episode that training never used. That may come as several worlds."""
    environment, practice = winner.learner.environment, winner.learner.training.practice
    assert isinstance(environment, CrowdEnvironment)
    episodes = (
        [environment.shot] if environment.is_fixed else environment.episodes(1, name, practice, FRESH, 0)
    )
    # Beside experiments, one small group is enough.
    episodes = list({each.experiment: each for each in episodes}.values())
    return [_play(each, name, winner.cast, environment.length(each, practice)) for each in episodes]


def _play(episode: Episode, name: str, cast: Cast, seconds: float) -> Playback:
    stage, brain = episode.model.stage, list(episode.model.wirings).index(name)
    steps = max(1, round(seconds / stage.scene.spec.step))
    stride = max(round(SAMPLE_S / stage.scene.spec.step), math.ceil(steps / MOST_SAMPLES))
    followed, samples = _followed(episode.agents["group"]), []
    for rollout in start_rollouts([episode], [cast]):
        samples.append(_sample(run := rollout.run, brain, followed))
        while run.steps_taken < steps and not (run.read("exited") != NONE).all():
            run.advance(min(stride, steps - run.steps_taken))
            samples.append(_sample(run, brain, followed))
    return Playback(stage, seconds, Samples(*map(np.stack, zip(*samples, strict=True))), episode.experiment)


def _followed(groups: NDArray) -> NDArray:
    """Some of each group, so that a small one is not lost beside a large one."""
    members = (np.flatnonzero(groups == group) for group in np.unique(groups))
    return np.concatenate([each[:: math.ceil(len(each) / MOST_OF_A_GROUP)] for each in members])


def _sample(run: Run, brain: int, followed: NDArray) -> Samples:
    def read(field: str) -> NDArray:
        return run.read(field, followed)

    position, radius, throttle = run.positions(followed), read("radius"), read("throttle")
    presence, activity = read("presence"), read("activity")
    own = (presence == ALIVE) & (read("brain") == brain) & (read("group") != NONE)
    on_station = (activity == KEEPING_STATION) & (read("to_go") < ON_STATION_RADII * radius)
    bound = own & (throttle > EAGER_THROTTLE) & (activity != STANDING) & (activity != ROAMING) & ~on_station
    # In a fight, to hold one's ground is a tactic.
    bound &= not any(isinstance(rule, Shooting) for rule in run.model.kit.rules)
    return Samples(
        position=position,
        velocity=read("velocity"),
        heading=read("heading"),
        radius=radius,
        pace=read("pace") * throttle,
        present=presence != ABSENT,
        own=own,
        bound=bound,
        queues=bound & _has_someone_ahead(run, position, read("way"), QUEUE_RADII * radius),
        stops_reached=read("legs_done") + (read("arrived") != NONE),
    )


def _has_someone_ahead(run: Run, position: NDArray, way: NDArray, reach: NDArray) -> NDArray:
    everyone = run.positions()[np.isin(run.read("presence"), (ALIVE, LOCKED))]
    distance, _ = KDTree(everyone).query(position + np.pad(way, [(0, 0), (0, 1)]) * reach[:, None])
    # The agent itself is on the disc's edge.
    return distance < 0.95 * reach
