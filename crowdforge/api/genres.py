"""A scene is a crowd or a duel. This is the one place that asks which."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from crowdforge.crowd import genre as crowd
from crowdforge.duel import genre as duel
from crowdforge.engine.device import Device
from crowdforge.recording import Progress
from crowdforge.results import Checked, Evaluation, Simulated
from crowdforge.scene.loading import Scene
from crowdforge.scene.recipes import Recipe
from crowdforge.training.learner import Learner
from crowdforge.training.playback import ShowWinners
from crowdforge.training.reinforcement.batched_env import BatchedEnv
from crowdforge.training.train import FullCount


class Genre(Protocol):
    # The suffixes under which a shot is written as text, and not as a trace.
    TEXT_SUFFIXES: tuple[str, ...]
    # How `train` shows what was learnt, if it does.
    SHOW_WINNERS: ShowWinners | None

    def check(self, scene: Scene, folder: Path, output: Path | None) -> Checked: ...

    def check_steppable(self, scene: Scene) -> None: ...

    def simulate(
        self,
        scene: Scene,
        path: Path,
        brains: str | Path | None,
        duration: float | None,
        fps: float | None,
        device: Device,
        progress: Progress | None,
    ) -> Simulated:
        """`duration` and `fps` are as they were asked for. The scene has them already."""

    def evaluate(
        self,
        scene: Scene,
        brains: str | Path | None,
        episodes: int,
        path: Path | None,
        device: Device,
        progress: Progress | None,
    ) -> Evaluation: ...

    def batched_env(
        self, scene: Scene, play: Sequence[str], folder: Path, worlds: int, agents: int | None, device: Device
    ) -> BatchedEnv: ...

    def learners_of(
        self, scene: Scene, recipes: dict[str, Recipe], folder: Path, device: Device
    ) -> dict[str, Learner]: ...

    def try_full_count(self, scene: Scene, folder: Path, device: Device) -> FullCount | None: ...


def genre_of(scene: Scene) -> Genre:
    if scene.duel:
        return duel
    return crowd
