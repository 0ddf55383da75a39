"""The actor and the critic, and stable-baselines3's PPO update of them. All PyTorch is in this file."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from gymnasium import Env
from gymnasium.spaces import Box
from numpy.typing import NDArray
from stable_baselines3 import PPO
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.policies import ActorCriticPolicy
from torch import nn

CRITIC = (32, 32)
# The library wants bounds on an action. Nothing is clipped to them, and the tanh is flat long before.
FARTHEST = 1e3
MOMENTS = ("exp_avg", "exp_avg_sq")

# As `Wiring.mirror`: the signs of the inputs and of the outputs in a mirror, and each input's twin there.
Mirror = tuple[list[int], list[int], list[int]]


class Policy:
    """`sizes` are the actor's inputs, hidden layers and outputs. The critic has `extras` more inputs.

    An action is a normal draw about the actor's output, and its tanh drives the body.
    """

    def __init__(
        self, sizes: Sequence[int], extras: int, mirror: Mirror | None, noise: float, seed: int, **ppo: Any
    ) -> None:
        with _repeatable(seed):
            shape = {"networks": _Networks(sizes, extras, mirror), "log_std_init": math.log(noise)}
            spaces = _Spaces(sizes[0] + extras, sizes[-1])
            self._ppo = PPO(
                _ActorCritic, spaces, n_steps=ppo["batch_size"], policy_kwargs=shape, device="cpu", **ppo
            )
        # The default one makes a folder.
        self._ppo.set_logger(Logger(None, []))
        self._policy = self._ppo.policy

    def means(self, senses: NDArray) -> NDArray:
        with torch.no_grad(), _one_thread():
            return self._policy.mlp_extractor.forward_actor(torch.from_numpy(senses)).numpy()

    def noise(self) -> NDArray:
        """The deviation of each output."""
        return self._policy.log_std.detach().exp().numpy()

    def values(self, views: NDArray) -> NDArray:
        with torch.no_grad(), _one_thread():
            return self._policy.predict_values(torch.from_numpy(views)).numpy()[:, 0]

    def learn(self, views: NDArray, actions: NDArray, advantages: NDArray, rate: float, seed: int) -> None:
        """One update, from decisions that the policy made as it is now."""
        ppo = self._ppo
        with torch.no_grad(), _one_thread():
            values, odds, _ = self._policy.evaluate_actions(
                torch.from_numpy(views), torch.from_numpy(actions)
            )
        buffer = ppo.rollout_buffer = RolloutBuffer(
            len(views), ppo.observation_space, ppo.action_space, "cpu"
        )
        buffer.observations[:, 0], buffer.actions[:, 0] = views, actions
        buffer.values[:], buffer.log_probs[:, 0] = values.numpy(), odds.numpy()
        buffer.advantages[:, 0] = advantages
        buffer.returns, buffer.full = buffer.advantages + buffer.values, True
        ppo.lr_schedule = lambda _: rate
        with _repeatable(seed):
            ppo.train()

    def weights(self) -> NDArray:
        """The actor's, as a `Topology` orders them: each node's bias, and then its edges."""
        layers = (layer for layer in self._policy.mlp_extractor.actor if isinstance(layer, nn.Linear))
        rows = [torch.column_stack([layer.bias, layer.weight]).detach().ravel() for layer in layers]
        return torch.cat(rows).numpy().astype(float)

    def state(self) -> dict[str, Any]:
        """Each parameter and Adam's record of it, as JSON data."""
        adam = self._policy.optimizer.state
        return {
            name: {key: value.tolist() for key, value in {"value": each, **adam.get(each, {})}.items()}
            for name, each in self._policy.named_parameters()
        }

    def restore(self, state: dict[str, Any]) -> None:
        for name, each in self._policy.named_parameters():
            saved = state[name]
            each.data = _tensor(saved["value"], each.shape)
            if "step" in saved:
                moments = {key: _tensor(saved[key], each.shape) for key in MOMENTS}
                self._policy.optimizer.state[each] = {"step": _tensor(saved["step"], ()), **moments}


class _Networks(nn.Module):
    """With a mirror, the actor is what `brain.mirror.mirrored` will make of its weights."""

    def __init__(self, sizes: Sequence[int], extras: int, mirror: Mirror | None) -> None:
        super().__init__()
        self.inputs, self.latent_dim_pi, self.latent_dim_vf = sizes[0], sizes[-1], CRITIC[-1]
        self.actor, self.critic = _layers(sizes)[:-1], _layers((sizes[0] + extras, *CRITIC))
        self.mirror = mirror and [torch.tensor(each) for each in mirror]

    def forward(self, views: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return self.forward_actor(views), self.forward_critic(views)

    def forward_actor(self, views: torch.Tensor) -> torch.Tensor:
        senses = views[:, : self.inputs]
        if not self.mirror:
            return self.actor(senses)
        input_signs, output_signs, twins = self.mirror
        own, image = self.actor(torch.stack([senses, senses[:, twins] * input_signs]))
        return (own + image * output_signs) / 2

    def forward_critic(self, views: torch.Tensor) -> torch.Tensor:
        return self.critic(views)


class _ActorCritic(ActorCriticPolicy):
    def __init__(self, *arguments: Any, networks: _Networks, **options: Any) -> None:
        super().__init__(*arguments, net_arch=[], **options)
        # The mirror comes after the actor's last layer, so that is among `networks` too.
        self.mlp_extractor, self.action_net = networks, nn.Identity()
        self.value_net = nn.Linear(networks.latent_dim_vf, 1)
        for layer in (*networks.actor, *networks.critic):
            self.init_weights(layer, gain=0.01 if layer is networks.actor[-1] else math.sqrt(2))
        self.optimizer = self.optimizer_class(self.parameters(), fused=True, **self.optimizer_kwargs)


class _Spaces(Env):
    """The library reads its spaces from an environment. This one is never stepped."""

    def __init__(self, views: int, outputs: int) -> None:
        self.observation_space = Box(-np.inf, np.inf, (views,))
        self.action_space = Box(-FARTHEST, FARTHEST, (outputs,))


def _layers(sizes: Sequence[int]) -> nn.Sequential:
    return nn.Sequential(*(layer for pair in pairwise(sizes) for layer in (nn.Linear(*pair), nn.Tanh())))


def _tensor(values: Any, shape: Sequence[int]) -> torch.Tensor:
    return torch.tensor(np.array(values, "f4").reshape(shape))


@contextmanager
def _one_thread() -> Iterator[None]:
    """More would round sums in another order, and gain nothing on networks so small."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def _repeatable(seed: int) -> Iterator[None]:
    """The library draws from NumPy's and PyTorch's global streams, so those are put back after."""
    before = np.random.get_state()
    with _one_thread(), torch.random.fork_rng(devices=[]):
        np.random.seed(seed)
        torch.default_generator.manual_seed(seed)
        try:
            yield
        finally:
            np.random.set_state(before)
