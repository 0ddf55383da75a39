"""A shot, from scene to trace."""

from collections.abc import Sequence
from pathlib import Path

from crowdforge.api.genres import genre_of
from crowdforge.api.outputs import trace_path
from crowdforge.engine.device import start
from crowdforge.files import tracking_inputs
from crowdforge.recording import Progress
from crowdforge.results import Simulated
from crowdforge.scene.loading import load_scene


@tracking_inputs()
def simulate(
    scene: str | Path,
    output: str | Path = "trace.h5",
    *,
    agents: int | None = None,
    brains: str | Path | None = None,
    duration: float | None = None,
    fps: float | None = None,
    seed: int | None = None,
    plugins: Sequence[str | Path] = (),
    device: str = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
) -> Simulated:
    """Run a scene, given as a file or a bundled scene's name, and write its trace.

    `agents` is the total, which the groups share. `brains` is a folder to look in before the bundled brains.
    A duel is written as text if `output` ends in .txt.
    """
    loaded = load_scene(scene, agents=agents, duration=duration, fps=fps, seed=seed, plugins=plugins)
    path = trace_path(output, loaded)
    return genre_of(loaded).simulate(loaded, path, brains, duration, fps, start(device, threads), progress)
