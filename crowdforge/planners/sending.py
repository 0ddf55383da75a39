"""Send agents to marks, ahead of their own orders. Their brains do the steering."""

from numpy.typing import ArrayLike, NDArray

from crowdforge.engine.rules.legs import COAST_S
from crowdforge.engine.run import Run
from crowdforge.engine.tables import NOT_SENT
from crowdforge.ground.surface import Spots


def spots_of(run: Run) -> Spots:
    return Spots(run.positions().astype(float), run.read("patch"))


def send(run: Run, agents: NDArray, marks: NDArray, how: ArrayLike) -> None:
    run.write("sent", agents, how)
    run.write("mark", agents, marks[:, :2])
    # Or else they would give the mark up when an earlier patience ran out.
    run.write("patience", agents, 0)


def release(run: Run, agents: NDArray) -> None:
    """Back to their own orders. One who has none stops."""
    if len(agents := agents[run.read("sent")[agents] != NOT_SENT]):
        send(run, agents, (run.read("position") + COAST_S * run.read("velocity"))[agents], NOT_SENT)
