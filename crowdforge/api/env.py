"""A scene's task, for reinforcement learning."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from crowdforge.api.genres import genre_of
from crowdforge.casting import given_folder
from crowdforge.engine.device import start
from crowdforge.errors import whole
from crowdforge.scene.crowd import MAX_AGENTS
from crowdforge.scene.loading import load_scene
from crowdforge.training.reinforcement.batched_env import BatchedEnv
from crowdforge.training.reinforcement.parallel_env import CrowdEnv


def batched_env(
    scene: str | Path,
    worlds: int,
    *,
    play: str | Sequence[str] = (),
    brains: str | Path | None = None,
    agents: int | None = None,
    seed: int | None = None,
    plugins: Sequence[str | Path] = (),
    device: str = "auto",
    threads: int | None = None,
) -> BatchedEnv:
    """That many of a scene's training episodes at once, as NumPy arrays.

    The caller decides for the brains in `play`, by default all, and is paid minus their recipes' objectives.
    Any others are read from the folder `brains`. `agents` is the number in an episode.
    """
    worlds = whole("worlds", worlds, 1, MAX_AGENTS)
    agents = None if agents is None else whole("agents", agents, 1, MAX_AGENTS)
    loaded, names = load_scene(scene, seed=seed, plugins=plugins), [play] if isinstance(play, str) else play
    folder = given_folder(loaded, brains)
    return genre_of(loaded).batched_env(loaded, names, folder, worlds, agents, start(device, threads))


def env(scene: str | Path, **options: Any) -> CrowdEnv:
    """One such episode at a time, as a PettingZoo `ParallelEnv`. It takes the keywords of `batched_env`."""
    return CrowdEnv(batched_env(scene, 1, **options))
