"""The training loop.

Every brain has its own population, and all are judged by one score: the whole world's. A rival is left out of
that score, and has its own. Usually a brain's networks take turns beside the best so far of the other brains,
so that none is blamed for a partner's faults. But an outcome, or a take on a fixed layout, holds only for one
combination of networks. There the brains are a team: a candidate is a network of each, with one cost.
"""

import zlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.brain.network import Network
from crowdforge.engine.company import Cast
from crowdforge.training.arena import FINAL, FRESH, SELECTION
from crowdforge.training.pupil import Generation, Pupil
from crowdforge.training.rollouts import terms_of

# The winners come from this many of the last generation's best.
FINALISTS = 12
# A network is kept for variety if its cost is within this share of the best.
NEARLY_AS_GOOD = 0.04

# A network for each of a team's brains.
Candidate = tuple[Network, ...]


class Trial(NamedTuple):
    """Names some episodes, in a way that any machine can make them from."""

    brain: str  # whose practice they are
    stream: int | None = None  # None for the shot itself
    size: int = 1  # of the stream
    chosen: tuple[int, ...] | None = None  # by default, all


class Winners(NamedTuple):
    networks: dict[str, tuple[Network, ...]]  # for each of a team's brains, best first
    cost: float  # of the best: on the fixed layout, or on layouts that selection never saw


class Trainer:
    def __init__(self, pupils: Mapping[str, Pupil], seed: int) -> None:
        self.pupils, self.seed = pupils, seed
        # Gives casts × terms. A cluster puts its own here.
        self.measure: Callable[[Trial, Sequence[Cast]], NDArray] = self.measure_here
        self._made: dict[Trial, Sequence[Any]] = {}
        self.teams = list(dict.fromkeys(map(self._team_of, pupils)))
        # Made now, so that a scene's faults show before any work.
        for team in self.teams:
            self._episodes(self.practice(team, 0))

    @property
    def next_team(self) -> tuple[str, ...] | None:
        """The one that is furthest behind, or None when all are done."""
        waiting = [team for team in self.teams if not self._is_done(team)]
        return min(waiting, key=lambda team: len(self.pupils[team[0]].history), default=None)

    def generations(self, team: Sequence[str]) -> int:
        return max(self.pupils[name].training.generations for name in team)

    def is_fixed(self, team: Sequence[str]) -> bool:
        return self.pupils[team[0]].arena.scene.spec.has_fixed_layout

    def practice(self, team: Sequence[str], generation: int) -> Trial:
        """All of a generation's networks face the same layouts, and the next generation others."""
        if self.is_fixed(team):
            return Trial(team[0])
        random = np.random.default_rng((self.seed, generation, zlib.crc32(team[0].encode())))
        # One from each place in the stock's cycle, so that every generation meets every kind of layout.
        count, stock = self.pupils[team[0]].training.practice.layouts, self.pupils[team[0]].arena.stock
        chosen = count * random.integers(stock, size=count) + np.arange(count)
        return Trial(team[0], SELECTION, stock * count, tuple(chosen.tolist()))

    def breed(self, team: Sequence[str]) -> int:
        """One generation. Gives the number of its candidates."""
        pupils = [self.pupils[name] for name in team]
        asked = [pupil.ask() for pupil in pupils]
        size = max(map(len, asked))
        candidates = [tuple(networks[k % len(networks)] for networks in asked) for k in range(size)]
        if self.is_fixed(team) and pupils[0].leaders:
            # Not every optimiser keeps its best, and here the best so far is the take.
            candidates.append(tuple(pupil.leaders[0] for pupil in pupils))
        costs = self.costs(team, candidates, self.practice(team, len(pupils[0].history)))
        order = np.argsort(costs, kind="stable")
        for place, (pupil, networks) in enumerate(zip(pupils, asked, strict=True)):
            played = np.arange(size) % len(networks)
            pupil.optimiser.tell((np.bincount(played, costs[:size]) / np.bincount(played)).tolist())
            pupil.leaders = [candidates[k][place] for k in order[: max(FINALISTS, pupils[0].training.keep)]]
            connections = sum(len(node.edges) for node in pupil.leaders[0].nodes)
            pupil.history.append(Generation(float(costs.min()), float(np.median(costs)), connections))
        return size

    def winners(self, team: Sequence[str]) -> Winners:
        first, final = self.pupils[team[0]], Trial(team[0])
        finalists = list(dict.fromkeys(zip(*(self.pupils[name].leaders for name in team), strict=True)))
        if not self.is_fixed(team):
            final = Trial(team[0], FINAL, first.arena.final * first.training.practice.layouts)
        costs = ranking = self.costs(team, finalists, final)
        outcomes = bool(first.arena.scene.spec.outcomes)
        if outcomes and not self.is_fixed(team):
            # Of those that do about as well anywhere, one that also does well in this shot.
            ranking = costs + self.costs(team, finalists, Trial(team[0])) / 2
        best, *others = np.argsort(ranking, kind="stable")
        spare = 0 if outcomes or self.is_fixed(team) else first.training.keep - 1
        kept = [
            best,
            *(k for k in others[:spare] if costs[k] <= costs[best] + NEARLY_AS_GOOD * abs(costs[best])),
        ]
        networks = zip(*(finalists[k] for k in kept), strict=True)
        return Winners(dict(zip(team, networks, strict=True)), float(costs[best]))

    def fresh_cost(self, team: Sequence[str], winners: Winners, episodes: int) -> float:
        best = tuple(winners.networks[name][0] for name in team)
        return float(self.costs(team, [best], Trial(team[0], FRESH, episodes))[0])

    def costs(self, team: Sequence[str], candidates: Sequence[Candidate], trial: Trial) -> NDArray:
        # Not `@`, whose rounding depends on how many candidates there are.
        return (self.values(team, candidates, trial) * self.weights(team)).sum(axis=1)

    def values(self, team: Sequence[str], candidates: Sequence[Candidate], trial: Trial) -> NDArray:
        """Candidates × terms."""
        pupil = self.pupils[team[0]]
        others = {name: each for name, each in self._mates(team[0]).items() if name not in team}
        partners = {name: each.leaders[:1] or each.ask()[:1] for name, each in others.items()}
        own = [{name: [network] for name, network in zip(team, each, strict=True)} for each in candidates]
        return self.measure(trial, [{**pupil.frozen, **partners, **each} for each in own])

    def weights(self, team: Sequence[str]) -> NDArray:
        """By term; 0 for those that do not count for this team."""
        pupil, mates = self.pupils[team[0]], self._mates(team[0])
        counted = {None, *(name for name, each in mates.items() if not each.training.rival)}
        # A frozen brain shares the score of a crowd, but in a task it may be there to get in the way.
        counted |= set() if pupil.arena.scene.spec.task else set(pupil.frozen)
        counted = set(team) if pupil.training.rival else counted
        return np.array([term.weight * (term.brain in counted) for term in terms_of(pupil.arena)])

    def measure_here(self, trial: Trial, casts: Sequence[Cast]) -> NDArray:
        pupil = self.pupils[trial.brain]
        return pupil.arena.measure(self._episodes(trial), casts, pupil.training.practice)

    def _episodes(self, trial: Trial) -> list[Any]:
        pupil, whole = self.pupils[trial.brain], trial._replace(chosen=None)
        if trial.stream is None:
            return [pupil.arena.shot]
        if whole not in self._made:
            key = zlib.crc32(trial.brain.encode())
            self._made[whole] = pupil.arena.episodes(
                trial.size, trial.brain, pupil.training.practice, trial.stream, key
            )
        return [self._made[whole][k] for k in trial.chosen or range(trial.size)]

    def _mates(self, name: str) -> dict[str, Pupil]:
        return {other: each for other, each in self.pupils.items() if each.arena is self.pupils[name].arena}

    def _team_of(self, name: str) -> tuple[str, ...]:
        spec = self.pupils[name].arena.scene.spec
        if self.pupils[name].training.rival or not (spec.outcomes or spec.has_fixed_layout):
            return (name,)
        return tuple(other for other, each in self._mates(name).items() if not each.training.rival)

    def _is_done(self, team: Sequence[str]) -> bool:
        history = self.pupils[team[0]].history
        perfect = history and history[-1].best == 0 and self.is_fixed(team) and self.weights(team).min() >= 0
        return bool(perfect) or len(history) >= self.generations(team)
