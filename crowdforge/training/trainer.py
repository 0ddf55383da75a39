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
from crowdforge.engine.casts import Cast
from crowdforge.training.environment import FRESH, SELECTION, Trial
from crowdforge.training.fitting import cost_of, shares_in_best_mix
from crowdforge.training.learner import Generation, Learner
from crowdforge.training.reinforcement.ppo import Ppo
from crowdforge.training.stalls import Progress, has_stalled

# The winners come from this many of the last generation's best.
FINALISTS = 12
# A network is kept for variety if its cost is within this share of the best.
NEARLY_AS_GOOD = 0.04
# A leader is checked for a stall on this many generations' worth of layouts.
CHECKED = 4

# A network for each of a team's brains.
Candidate = tuple[Network, ...]


class Proposal(NamedTuple):
    """A generation that has yet to be measured."""

    team: Sequence[str]
    asked: list[list[Network]]  # of each brain's optimiser
    candidates: list[Candidate]
    trial: Trial


class Winners(NamedTuple):
    networks: dict[str, tuple[Network, ...]]  # for each of a team's brains, best first
    cost: float  # of the best: on the fixed layout, or on layouts that selection never saw


class Trainer:
    def __init__(self, learners: Mapping[str, Learner], seed: int) -> None:
        self.learners, self.seed = learners, seed
        # Gives casts × terms. A cluster puts its own here.
        self.measure: Callable[[Trial, Sequence[Cast]], NDArray] = self.measure_here
        self._made: dict[Trial, Sequence[Any]] = {}
        self.teams = list(dict.fromkeys(map(self._team_of, learners)))
        # Made now, so that a scene's faults show before any work.
        for team in self.teams:
            self._episodes(self.practice(team, 0))

    @property
    def next_team(self) -> tuple[str, ...] | None:
        """The one that is furthest behind, or None when all are done."""
        waiting = [team for team in self.teams if not self._is_done(team)]
        return min(waiting, key=lambda team: len(self.learners[team[0]].history), default=None)

    def generations(self, team: Sequence[str]) -> int:
        return max(self.learners[name].training.generations for name in team)

    def is_fixed(self, team: Sequence[str]) -> bool:
        return self.learners[team[0]].environment.is_fixed

    def practice(self, team: Sequence[str], generation: int) -> Trial:
        """All of a generation's networks face the same layouts, and the next generation others."""
        first, random = (
            self.learners[team[0]],
            np.random.default_rng((self.seed, generation, zlib.crc32(team[0].encode()))),
        )
        choose = first.environment.warm_up if first.warms_up(generation) else first.environment.selection
        return choose(team[0], first.training.practice.layouts, random)

    def breed(self, team: Sequence[str]) -> int:
        """One generation. Gives the number of its candidates."""
        proposal = self.propose(team)
        return self.select(proposal, self.values(team, proposal.candidates, proposal.trial))

    def propose(self, team: Sequence[str]) -> Proposal:
        learners = [self.learners[name] for name in team]
        self._restart_if_stalled(team[0])
        for name in team:
            self._let_practise(name, team)
        asked = [learner.ask() for learner in learners]
        size = max(map(len, asked))
        candidates = [tuple(networks[k % len(networks)] for networks in asked) for k in range(size)]
        if self.is_fixed(team) and learners[0].leaders:
            # Not every optimiser keeps its best, and here the best so far is the take.
            candidates.append(tuple(learner.leaders[0] for learner in learners))
        return Proposal(team, asked, candidates, self.practice(team, len(learners[0].history)))

    def select(self, proposal: Proposal, values: NDArray) -> int:
        """Ends a generation, given its candidates × terms."""
        team, asked, candidates, _ = proposal
        learners, size = [self.learners[name] for name in team], max(map(len, asked))
        costs = self._summed(team, values)
        order = np.argsort(costs, kind="stable")
        for place, (learner, networks) in enumerate(zip(learners, asked, strict=True)):
            played = np.arange(size) % len(networks)
            told = self._steering(team, values) if learner.training.algorithm == "cma" else costs
            learner.optimiser.tell((np.bincount(played, told[:size]) / np.bincount(played)).tolist())
            learner.leaders = [
                candidates[k][place] for k in order[: max(FINALISTS, learners[0].training.keep)]
            ]
            connections = learner.leaders[0].topology.edges
            learner.history.append(Generation(float(costs.min()), float(np.median(costs)), connections))
        return size

    def winners(self, team: Sequence[str]) -> Winners:
        first = self.learners[team[0]]
        entered = (self.learners[name].leaders + self.learners[name].reserves for name in team)
        finalists = list(dict.fromkeys(zip(*entered, strict=True)))
        trials, weights = zip(
            *first.environment.finals(team[0], first.training.practice.layouts), strict=True
        )
        costs, *_ = every = [self.costs(team, finalists, trial) for trial in trials]
        best, *others = np.argsort(np.average(every, axis=0, weights=weights), kind="stable")
        spare = 0 if first.environment.needs_team else first.training.keep - 1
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
        return self._summed(team, self.values(team, candidates, trial))

    def values(self, team: Sequence[str], candidates: Sequence[Candidate], trial: Trial) -> NDArray:
        """Candidates × terms."""
        return self.measure(trial, self.casts(team, candidates))

    def casts(self, team: Sequence[str], candidates: Sequence[Candidate]) -> list[Cast]:
        """Each beside the best so far of the other brains."""
        others = {name: each for name, each in self._mates(team[0]).items() if name not in team}
        partners = {name: each.leaders[:1] or each.ask()[:1] for name, each in others.items()}
        own = [{name: [network] for name, network in zip(team, each, strict=True)} for each in candidates]
        return [{**self.learners[team[0]].frozen, **partners, **each} for each in own]

    def weights(self, team: Sequence[str]) -> NDArray:
        """By term; 0 for those that do not count for this team."""
        learner, mates = self.learners[team[0]], self._mates(team[0])
        counted = {None, *(name for name, each in mates.items() if not each.training.rival)}
        counted |= set(learner.frozen) if learner.environment.scores_frozen else set()
        counted = set(team) if learner.training.rival else counted
        return np.array([term.weight * (term.brain in counted) for term in learner.environment.terms])

    def episodes_of(self, proposal: Proposal) -> list[Any]:
        return self._episodes(proposal.trial)

    def measure_here(self, trial: Trial, casts: Sequence[Cast]) -> NDArray:
        learner = self.learners[trial.brain]
        return learner.environment.measure(self._episodes(trial), casts, learner.training.practice)

    def _restart_if_stalled(self, name: str) -> None:
        learner = self.learners[name]
        training, environment = learner.training, learner.environment
        age = len(learner.history) - learner.last_start
        is_due = age == 1 or (age > 0 and age % training.patience == 0)
        if not (is_due and training.restarts) or training.rival or not environment.can_stall(name):
            return
        layouts = training.practice.layouts
        trial = Trial(name, SELECTION, environment.stock * layouts, tuple(range(CHECKED * layouts)))
        (cast,) = self.casts([name], [(learner.leaders[0],)])
        success, cost = environment.success_and_cost(self._episodes(trial), cast, training.practice)
        lately = [each.best for each in learner.history[-min(age, (training.patience + 1) // 2) :]]
        learner.checks.append(Progress(success, cost, float(np.mean(lately))))
        if has_stalled(learner.checks, training.stall_below):
            learner.restart(self.seed)

    def _let_practise(self, name: str, team: Sequence[str]) -> None:
        """PPO learns from single decisions, so it plays episodes of its own before it is asked."""
        learner = self.learners[name]
        if isinstance(learner.optimiser, Ppo):
            trial = self.practice(team, len(learner.history))
            stock = self._episodes(trial._replace(chosen=None))
            if learner.warms_up(len(learner.history)):
                stock = [each for each in stock if not learner.environment.is_crowded(each)]
            seconds = [learner.environment.length(episode, learner.training.practice) for episode in stock]
            others = {n: e.leaders[:1] or e.ask()[:1] for n, e in self._mates(name).items() if n != name}
            learner.optimiser.practise(stock, seconds, {**learner.frozen, **others})

    def _misses(self, team: Sequence[str]) -> NDArray:
        return np.array([term.is_miss for term in self.learners[team[0]].environment.terms], bool)

    def _summed(self, team: Sequence[str], values: NDArray) -> NDArray:
        # Not `@`, whose rounding depends on how many candidates there are.
        return (np.where(self._misses(team), cost_of(values), values) * self.weights(team)).sum(axis=1)

    def _steering(self, team: Sequence[str], values: NDArray) -> NDArray:
        """What to rank by, for an optimiser that goes on from a mix of its best."""
        misses = self._misses(team)
        if not values[:, misses].any():
            return self._summed(team, values)
        others = self._summed(team, values * ~misses)
        return -shares_in_best_mix(values[:, misses], self.weights(team)[misses], others)

    def _episodes(self, trial: Trial) -> list[Any]:
        learner, whole = self.learners[trial.brain], trial._replace(chosen=None)
        if trial.stream is None:
            return [learner.environment.shot]
        if whole not in self._made:
            key = zlib.crc32(trial.brain.encode())
            self._made[whole] = learner.environment.episodes(
                trial.size, trial.brain, learner.training.practice, trial.stream, key
            )
        return [self._made[whole][k] for k in trial.chosen or range(trial.size)]

    def _mates(self, name: str) -> dict[str, Learner]:
        return {
            other: each
            for other, each in self.learners.items()
            if each.environment is self.learners[name].environment
        }

    def _team_of(self, name: str) -> tuple[str, ...]:
        if self.learners[name].training.rival or not self.learners[name].environment.needs_team:
            return (name,)
        return tuple(other for other, each in self._mates(name).items() if not each.training.rival)

    def _is_done(self, team: Sequence[str]) -> bool:
        history = self.learners[team[0]].history
        perfect = history and history[-1].best == 0 and self.is_fixed(team) and self.weights(team).min() >= 0
        return bool(perfect) or len(history) >= self.generations(team)
