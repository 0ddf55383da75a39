"""Generations of the bundled walker's recipe, as `crowdforge train plaza` runs them."""

from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

from timing import timed

from crowdforge.crowd.learners import learners_of
from crowdforge.engine.run import Run
from crowdforge.scene.loading import load_scene
from crowdforge.training.plan import TrainingPlan

TEAM = ("walker",)


class Generations:
    """Starts the device, so it is done with once another has been made."""

    def __init__(self, device: str, threads: int | None, population: int | None = None) -> None:
        with TemporaryDirectory() as folder:
            self._trainer = TrainingPlan.of(
                load_scene("plaza"),
                learners_of,
                brains=folder,
                changes={"population": population},
                layout=None,
                device=device,
                threads=threads,
            ).trainer()
        # Compiles, and gives the walker a partner.
        for team in self._trainer.teams:
            self._trainer.breed(team)

    def seconds(self) -> float:
        """From asking for the networks to telling their costs."""
        return timed(lambda: self._trainer.breed(TEAM))

    def host_share(self, generations: int = 30) -> float:
        """Of the time, all that is spent outside the engine's kernels. For the CPU, where a launch waits."""
        launch, launches = Run.launch, []

        def timed_launch(*arguments: Any) -> None:
            launches.append(timed(lambda: launch(*arguments)))

        with patch.object(Run, "launch", timed_launch):
            whole = sum(self.seconds() for _ in range(generations))
        return 1 - sum(launches) / whole
