"""Episodes in which an outside policy decides for some brains, and is paid minus their costs.

A step lasts until one of its agents next has to decide, so a policy is asked exactly when a brain would be.
"""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.brain.network import Network, Node
from crowdforge.engine.casts import Cast, pack_casts
from crowdforge.engine.run import Run
from crowdforge.engine.tables import ALIVE, FALLEN, NONE
from crowdforge.engine.wiring import Wiring
from crowdforge.planners.locked import open_locked
from crowdforge.planners.tally import Tally
from crowdforge.recording.shot import start_shots
from crowdforge.training.rollouts import Episode, check_size


class Step(NamedTuple):
    """By agent. One is present from its first decision until it is terminated or truncated."""

    observations: NDArray  # with a last axis of inputs
    rewards: NDArray  # since the step before
    terminated: NDArray  # it has left the shot or died, in this step
    truncated: NDArray  # the time has run out, in this step
    present: NDArray
    deciding: NDArray  # its next action counts
    brain: NDArray  # the number of the one in charge, among the scene's
    time: NDArray  # seconds since the episode began


class Columns:
    """The inputs and outputs of the brains that are played. Those of one name share a column."""

    def __init__(self, wirings: Mapping[str, Wiring], played: Sequence[str]) -> None:
        own = {name: wirings[name] for name in played}
        self.input_names = list(dict.fromkeys(each for w in own.values() for each in w.input_names))
        self.output_names = list(dict.fromkeys(each for w in own.values() for each in _numbered(w)))
        # By brain, the columns of its own.
        self.inputs = {name: list(map(self.input_names.index, w.input_names)) for name, w in own.items()}
        self.outputs = {name: list(map(self.output_names.index, _numbered(w))) for name, w in own.items()}


class Play:
    """The agents of all the episodes are numbered in order. `others` plays the remaining brains."""

    def __init__(
        self, episodes: Sequence[Episode], seconds: Sequence[float], columns: Columns, others: Cast
    ) -> None:
        sizes = [len(episode.agents) for episode in episodes]
        check_size(episodes[0].model.stage.scene, sum(sizes))
        self.episode = np.repeat(np.arange(len(episodes)), sizes)  # by agent
        self.group = np.concatenate([episode.agents["group"] for episode in episodes])
        self._files, self._runs = ExitStack(), []
        kinds = [(episode.model, length) for episode, length in zip(episodes, seconds, strict=True)]
        agents = []
        for model, length in dict.fromkeys(kinds):
            own = [number for number, kind in enumerate(kinds) if kind == (model, length)]
            start = episodes[own[0]].start
            locked = self._files.enter_context(open_locked(model.stage if start is start_shots else None))
            cast = {**others, **{name: [_idle(model.wirings[name])] for name in columns.inputs}}
            run = start(model, [episodes[number].agents for number in own], pack_casts(model, [cast]), locked)
            self._runs.append(_PlayedRun(run, length, columns))
            agents.append(np.flatnonzero(np.isin(self.episode, own)))
        self._agents, self._order = agents, np.argsort(np.concatenate(agents))
        self.last = self._joined()

    @property
    def finished(self) -> bool:
        return all(each.finished for each in self._runs)

    def step(self, actions: NDArray) -> Step:
        """Agents × outputs, from −1 to 1. Only the rows of those who are deciding are read."""
        for each, agents in zip(self._runs, self._agents, strict=True):
            each.step(actions[agents])
        self.last = self._joined()
        return self.last

    def fact(self, name: str) -> NDArray:
        return np.concatenate([each.fact(name) for each in self._runs])[self._order]

    def read(self, field: str) -> NDArray:
        return np.concatenate([each.run.read(field) for each in self._runs])[self._order]

    def close(self) -> None:
        """Lets go of a locked take's file."""
        self._files.close()

    def _joined(self) -> Step:
        fields = zip(*(each.last for each in self._runs), strict=True)
        return Step(*(np.concatenate(field)[self._order] for field in fields))


class _PlayedRun:
    def __init__(self, run: Run, seconds: float, columns: Columns) -> None:
        self.run, self._columns, model = run, columns, run.model
        spec, self._brains = model.stage.scene.spec, list(model.wirings)
        self._last_step, self._step_s = max(1, round(seconds / spec.step)), spec.step
        run.direct([tally := Tally(run)])
        self._tally, self._outcomes = tally, np.array([each.weight for each in spec.outcomes.values()])
        # The last is for those of a locked take, who have no brain.
        self._is_played = np.array([*(name in columns.inputs for name in self._brains), False])
        self._weights = np.zeros((len(self._brains), model.kit.cost_columns))
        for row, wiring in zip(self._weights, model.wirings.values(), strict=True):
            for _, objective, weight in wiring.objectives:
                row[model.kit.objectives.index(objective)] += weight
        self._endings = [(k, each) for k, w in enumerate(model.wirings.values()) for each in w.endings]
        self._present, self._paid = np.zeros(run.count, bool), np.zeros(run.count)
        self._facts: dict[str, NDArray] = {}
        self._in_a_group = run.read("group") != NONE
        self.finished = False
        self.last = self._next_step()

    def step(self, actions: NDArray) -> None:
        run, last = self.run, self.last
        if self.finished:
            nobody = np.zeros(run.count, bool)
            self.last = last._replace(rewards=np.zeros(run.count), terminated=nobody, truncated=nobody)
            return
        if not self._is_played[:-1].all():
            run.act()
        outputs = np.zeros((run.count, run.model.kit.outputs))
        for name, columns in self._columns.outputs.items():
            own = last.brain == self._brains.index(name)
            outputs[own, : len(columns)] = actions[own][:, columns]
        run.write("outputs", np.flatnonzero(last.deciding), outputs[last.deciding])
        run.integrate()
        self.last = self._next_step()

    def fact(self, name: str) -> NDArray:
        if name not in self._facts:
            self._facts[name] = self.run.fact(name)
        return self._facts[name]

    def _next_step(self) -> Step:
        run, was_present = self.run, self._present
        brain, deciding, done = self._await_decision()
        self._present = (was_present | deciding) & ~done & (not self.finished)
        terminated = was_present & (self._are_gone() if self.finished else done)
        run.observe()
        observations = np.zeros((run.count, len(self._columns.input_names)), "f4")
        for name, columns in self._columns.inputs.items():
            own = (brain == self._brains.index(name))[:, None]
            observations[:, columns] += run.observations(name) * own
        return Step(
            observations=observations,
            rewards=self._pay(was_present, brain),
            terminated=terminated,
            truncated=was_present & ~terminated & self.finished,
            present=self._present,
            deciding=deciding,
            brain=brain,
            time=np.full(run.count, run.steps_taken * self._step_s),
        )

    def _await_decision(self) -> tuple[NDArray, NDArray, NDArray]:
        """Run on until somebody has to decide. Gives each one's brain, who decides, and who is done."""
        run = self.run
        while True:
            self._facts = {}
            brain, presence = run.read("brain"), run.read("presence")
            deciding = self._is_played[brain] & (presence == ALIVE) & (run.read("thought") == 0)
            deciding &= run.read("anchored") == 0
            is_over = run.steps_taken >= self._last_step
            if is_over or deciding.any() or not (presence == ALIVE).any():
                done = self._are_done()
                self.finished = bool(is_over or done[self._in_a_group].all())
                if self.finished or deciding.any():
                    return brain, deciding & (not self.finished), done
            run.advance()

    def _are_gone(self) -> NDArray:
        run = self.run
        dead = self.fact("alive") == 0 if run.model.kit.falls else run.read("presence") == FALLEN
        return dead | (run.read("exited") != NONE)

    def _are_done(self) -> NDArray:
        """One who is gone stays in the episode for as long as its cost can change."""
        done = self._are_gone() & (not len(self._outcomes))
        if any(ending.use == "time" for _, ending in self._endings):
            done &= self.fact("arrived") > 0
        return done

    def _pay(self, present: NDArray, brain: NDArray) -> NDArray:
        """A fact that costs its last value is paid for as it changes, which comes to the same."""
        running = (self.run.costs() * self._weights).sum(axis=(1, 2))
        cost = running.copy()
        for number, ending in self._endings:
            cost += ending.weight * np.minimum(self.fact(ending.use), ending.up_to) * (brain == number)
        if self.finished and len(self._outcomes):
            world = self.run.read("world")
            misses = self._tally.misses(self._tally.counts())[0] @ self._outcomes
            cost += (misses / np.maximum(np.bincount(world, present), 1))[world]
        rewards = np.where(present, self._paid - cost, 0.0)
        self._paid = np.where(present, cost, running)
        return rewards


def _numbered(wiring: Wiring) -> list[str]:
    """Its outputs' names, kept apart where it has an action twice."""
    names = wiring.output_names
    counts = (names[: place + 1].count(name) for place, name in enumerate(names))
    return [name if count == 1 else f"{name}_{count}" for name, count in zip(names, counts, strict=True)]


def _idle(wiring: Wiring) -> Network:
    """Stands in for a played brain, whose outputs are written from outside."""
    return Network.of(wiring.inputs, [Node("linear", 1.0, 0.0, ())], [wiring.inputs] * wiring.outputs)
