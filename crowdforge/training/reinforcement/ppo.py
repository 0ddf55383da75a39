"""Proximal policy optimisation, as an optimiser that practises between generations.

A generation plays some episodes with noise on the outputs, and learns from every agent's decisions. What it
then proposes is the policy without noise, beside the best of its earlier selves, to be ranked like any other.
"""

import math
from collections.abc import Sequence
from contextlib import closing
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from crowdforge.brain.network import Network, Neuron, Topology
from crowdforge.engine.casts import Cast
from crowdforge.engine.wiring import Wiring
from crowdforge.errors import CrowdforgeError
from crowdforge.scene.values import OneOrMore
from crowdforge.training.reinforcement.play import Columns, Play
from crowdforge.training.rollouts import Episode

# Earlier policies that stay in the running.
KEPT = 3
# Senses seldom tell how far off the goal and the episode's end are, and a return hangs mostly on those two.
# So the critic is told them, the first as a share of FAR_M.
EXTRAS, FAR_M, FARTHEST_M = 2, 30.0, 3000.0
# The spread of returns is a mean over about this many generations.
SMOOTHED = 10


class PpoSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    # The nodes in each layer.
    hidden: Annotated[tuple[Annotated[int, Field(ge=1, le=128)], ...], OneOrMore, Field(max_length=3)] = (16,)
    decisions: int = Field(20_000, ge=100, le=10_000_000)  # in a generation, if everyone stays to the end
    epochs: int = Field(3, ge=1, le=100)
    batch: int = Field(512, ge=16, le=1_000_000)
    learning_rate: float = Field(0.01, gt=0, le=1)
    half_life: float = Field(25, gt=0, le=1e6)  # of the learning rate, in generations
    horizon: float = Field(20.0, gt=0, le=1e6)  # seconds over which a reward is discounted by e
    gae_lambda: float = Field(0.9, ge=0, le=1)
    # Wider than the usual 0.2, since an update needs whole episodes, and so there are few.
    clip: float = Field(0.5, gt=0, le=1)
    noise: float = Field(0.6, gt=0, le=10)  # its deviation at first, before the outputs' tanh
    # Without this reward the noise dies in twenty generations, and takes the learning with it.
    entropy: float = Field(0.02, ge=0, le=10)


class Decisions(NamedTuple):
    """One step's, with the rewards that followed it for all agents."""

    agents: NDArray
    views: NDArray  # the senses, and then what only the critic is told
    actions: NDArray  # before the tanh
    rewards: NDArray


class Ppo:
    def __init__(self, brain: str, wiring: Wiring, symmetric: bool, settings: PpoSettings, seed: int) -> None:
        try:
            from crowdforge.training.reinforcement.policy import Policy
        except ImportError as error:
            raise CrowdforgeError(
                f"the algorithm ppo needs Stable-Baselines3 and PyTorch ({error}). "
                "Install crowdforge with its extra, [rl]."
            ) from None
        self._brain, self._wiring, self._settings, self._seed = brain, wiring, settings, seed
        sizes = wiring.inputs, *settings.hidden, wiring.outputs
        self._topology, self._generation = _layered(sizes), 0
        self.policy = Policy(
            sizes,
            extras=EXTRAS,
            mirror=wiring.mirror if symmetric else None,
            noise=settings.noise,
            seed=int(np.random.default_rng(seed).integers(2**32)),
            n_epochs=settings.epochs,
            batch_size=settings.batch,
            clip_range=settings.clip,
            ent_coef=settings.entropy,
        )
        self._kept: list[Network] = []
        self._spread = 0.0

    def practise(self, stock: Sequence[Episode], seconds: Sequence[float], others: Cast) -> None:
        """Learn from a draw of those episodes, in which `others` plays the remaining brains."""
        settings, random = self._settings, np.random.default_rng((self._seed, self._generation + 1))
        chosen = self._draw(stock, seconds, random)
        episodes, lengths = [stock[k] for k in chosen], [seconds[k] for k in chosen]
        steps = self._play(episodes, lengths, others, random)
        if sum(len(step.agents) for step in steps) < 2:
            return
        views, actions = np.concatenate([s.views for s in steps]), np.concatenate([s.actions for s in steps])
        discount = math.exp(-self._wiring.period / settings.horizon)
        returns = advantages(steps, np.zeros(len(views)), discount, 1.0)
        # Recipes' weights are of any size, so the critic learns what the trend leaves, over its spread.
        trend = _trend(views[:, -EXTRAS:], returns)
        self._spread += (float(np.std(returns - trend)) - self._spread) / min(self._generation + 1, SMOOTHED)
        scale = self._spread or 1.0
        values = trend + scale * self.policy.values(views)
        gains = advantages(steps, values, discount, settings.gae_lambda) / scale
        rate = settings.learning_rate * 0.5 ** (self._generation / settings.half_life)
        self.policy.learn(views, actions, gains, rate, int(random.integers(2**32)))

    def ask(self) -> list[Network]:
        return [Network(self._topology, self.policy.weights()), *self._kept]

    def tell(self, costs: Sequence[float]) -> None:
        asked = self.ask()
        self._kept = [asked[k] for k in np.argsort(costs, kind="stable")[:KEPT]]
        self._generation += 1

    def state(self) -> dict[str, Any]:
        return {
            "seed": self._seed,
            "generation": self._generation,
            "spread": self._spread,
            "kept": [network.weights.tolist() for network in self._kept],
            "policy": self.policy.state(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self._seed, self._generation = int(state["seed"]), int(state["generation"])
        self._spread = float(state["spread"])
        self.policy.restore(state["policy"])
        shape = len(state["kept"]), len(self.policy.weights())
        self._kept = self._topology.networks(np.array(state["kept"], float).reshape(shape))

    def _draw(self, stock: Sequence[Episode], seconds: Sequence[float], random: Generator) -> NDArray:
        """All on one set, since each is a run of its own, and launches cost more than agents do."""
        order = random.permutation(len(stock))
        order = order[[stock[k].model is stock[order[0]].model for k in order]]
        sizes = np.array([len(stock[k].agents) * max(seconds[k] / self._wiring.period, 1) for k in order])
        rounds, rest = divmod(self._settings.decisions, sizes.sum())
        return np.resize(order, int(rounds) * len(order) + np.searchsorted(np.cumsum(sizes), rest) + 1)

    def _play(
        self, episodes: Sequence[Episode], seconds: Sequence[float], others: Cast, random: Generator
    ) -> list[Decisions]:
        play, steps = Play(episodes, seconds, Columns(episodes[0].model.wirings, [self._brain]), others), []
        lengths = np.array(seconds)[play.episode]
        outputs, noise = np.zeros((len(lengths), self._wiring.outputs)), self.policy.noise()
        with closing(play):
            while not play.finished:
                step = play.last
                agents = np.flatnonzero(step.deciding)
                senses, seconds_left = step.observations[agents], (lengths - step.time)[agents]
                to_go = play.read("to_go")[agents].clip(0, FARTHEST_M) / FAR_M
                extras = to_go, 1 - np.exp(-seconds_left / self._settings.horizon)
                actions = self.policy.means(senses) + noise * random.normal(size=(len(agents), len(noise)))
                outputs[agents] = np.tanh(actions)
                views = np.column_stack([senses, *extras]).astype("f4")
                steps.append(Decisions(agents, views, actions.astype("f4"), play.step(outputs).rewards))
        return steps


def advantages(steps: Sequence[Decisions], values: NDArray, discount: float, gae_lambda: float) -> NDArray:
    """Generalised advantage estimates, for each decision in order. `values` are the critic's, likewise.

    A decision earns all its agent's rewards until that agent's next. The library's own estimate needs all
    to decide in every step, and here agents come, go and decide out of turn.
    """
    estimates, end = np.empty(len(values)), len(values)
    earned, next_value, next_estimate = np.zeros((3, len(steps[0].rewards)))
    for agents, _, _, rewards in reversed(steps):
        own, end = slice(end - len(agents), end), end - len(agents)
        earned += rewards
        later = next_value[agents] + gae_lambda * next_estimate[agents]
        estimates[own] = earned[agents] + discount * later - values[own]
        earned[agents], next_value[agents], next_estimate[agents] = 0, values[own], estimates[own]
    return estimates


def _trend(extras: NDArray, returns: NDArray) -> NDArray:
    """The returns as a least-squares fit to the way and the time that are left.

    One step's progress is a tiny share of a return. A new critic takes dozens of generations to feel it.
    """
    to_go, time_left = extras.astype(float).T
    terms = np.column_stack([np.ones(len(returns)), to_go, time_left, to_go * time_left])
    return terms @ np.linalg.lstsq(terms, returns, rcond=1e-6)[0]


def _layered(sizes: Sequence[int]) -> Topology:
    """Each layer reads all of the one before."""
    neurons, before = [], range(sizes[0])
    for size in sizes[1:]:
        neurons += [Neuron("tanh", 1.0, tuple((source, False) for source in before))] * size
        before = range(before.stop, before.stop + size)
    return Topology(sizes[0], tuple(neurons), tuple(before))
