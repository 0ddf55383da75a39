"""One world of a scene's task, as PettingZoo has it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike, NDArray
from pettingzoo import ParallelEnv

from crowdforge.errors import CrowdforgeError, suggest
from crowdforge.training.reinforcement.batched_env import BatchedEnv
from crowdforge.training.reinforcement.play import Step

Infos = dict[str, dict[str, Any]]


class CrowdEnv(ParallelEnv):
    """Made by `crowdforge.env`. An agent is named by its group and its number there, as in hikers_0."""

    def __init__(self, batch: BatchedEnv) -> None:
        self._batch, sizes = batch, batch.played_groups
        self.metadata, self.render_mode = {"name": batch.name, "render_modes": []}, None
        self.input_names, self.output_names = batch.input_names, batch.output_names
        self.possible_agents = [
            f"{group}_{number}" for group, size in sizes.items() for number in range(size)
        ]
        self.agents: list[str] = []
        # Most senses stay within ±1, but a part need not.
        self.observation_spaces = {
            agent: Box(-np.inf, np.inf, (len(self.input_names),)) for agent in self.possible_agents
        }
        self.action_spaces = {agent: Box(-1, 1, (len(self.output_names),)) for agent in self.possible_agents}
        self._places: dict[str, int] = {}
        self._deciding: list[str] = []

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[self._known(agent)]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[self._known(agent)]

    def reset(self, seed: int | None = None, options: dict | None = None) -> tuple[dict[str, NDArray], Infos]:
        step, group = self._batch.reset(seed), self._batch.group[0]
        self._places = {
            f"{name}_{number}": place
            for k, name in enumerate(self._batch.group_names)
            for number, place in enumerate(np.flatnonzero(group == k).tolist())
        }
        observations, *_, infos = self._by_name(step)
        return observations, infos

    def step(
        self, actions: Mapping[str, ArrayLike]
    ) -> tuple[dict[str, NDArray], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """Each agent whose info says `deciding` needs an action. Those of the others are ignored."""
        if self._batch.finished:
            return {}, {}, {}, {}, {}
        if not isinstance(actions, Mapping):
            raise CrowdforgeError(f"actions should be a dict by agent, not {type(actions).__name__}.")
        for agent in actions:
            self._known(agent)
        outputs = np.zeros((*self._batch.shape, len(self.output_names)))
        for agent in self._deciding:
            outputs[0, self._places[agent]] = self._action_of(agent, actions)
        return self._by_name(self._batch.step(outputs))

    def close(self) -> None:
        self._batch.close()
        self.agents = []

    def _known(self, agent: str) -> str:
        if agent not in self.action_spaces:
            advice = suggest(str(agent), self.possible_agents[:20])
            raise CrowdforgeError(f'no agent named "{agent}" is among possible_agents. {advice}')
        return agent

    def _action_of(self, agent: str, actions: Mapping[str, ArrayLike]) -> NDArray:
        if agent not in actions:
            raise CrowdforgeError(f"{agent} has to decide, and has no action.")
        try:
            return np.asarray(actions[agent], float).reshape(len(self.output_names))
        except (TypeError, ValueError):
            wanted = f"a number for each of {', '.join(self.output_names)}"
            raise CrowdforgeError(
                f"{agent}'s action should be {wanted}, not {actions[agent]!r:.60}."
            ) from None

    def _by_name(self, steps: Step) -> tuple[dict, dict, dict, dict, Infos]:
        batch, step = self._batch, Step(*(field[0] for field in steps))
        ended = step.terminated | step.truncated
        told = {agent: k for agent, k in self._places.items() if step.present[k] or ended[k]}
        self.agents = [agent for agent, k in told.items() if step.present[k]]
        self._deciding = [agent for agent, k in told.items() if step.deciding[k]]
        facts = {name: batch.fact(name)[0] for name in batch.fact_names} if ended.any() else {}
        infos = {
            agent: {
                "deciding": bool(step.deciding[k]),
                "brain": batch.brain_names[step.brain[k]],
                "time": round(float(step.time[k]), 9),
                **({"facts": {name: float(each[k]) for name, each in facts.items()}} if ended[k] else {}),
            }
            for agent, k in told.items()
        }
        rewards, terminated, truncated = (
            {agent: field[k].item() for agent, k in told.items()}
            for field in (step.rewards, step.terminated, step.truncated)
        )
        return (
            {agent: step.observations[k] for agent, k in told.items()},
            rewards,
            terminated,
            truncated,
            infos,
        )
