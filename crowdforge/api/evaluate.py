"""Score trained brains on layouts that they never trained on."""

from collections.abc import Sequence
from pathlib import Path

from crowdforge.api.genres import genre_of
from crowdforge.api.outputs import trace_path
from crowdforge.engine.device import start
from crowdforge.errors import whole
from crowdforge.files import tracking_inputs
from crowdforge.recording import Progress
from crowdforge.results import Evaluation
from crowdforge.scene.loading import load_scene

MAX_EPISODES = 100_000


@tracking_inputs()
def evaluate(
    scene: str | Path,
    *,
    brains: str | Path | None = None,
    episodes: int = 50,
    seed: int | None = None,
    trace: str | Path | None = None,
    plugins: Sequence[str | Path] = (),
    device: str = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Run a scene's brains, and its task's controls, on fresh layouts. `trace` records the first of them."""
    episodes = whole("--episodes", episodes, 1, MAX_EPISODES)
    loaded = load_scene(scene, seed=seed, plugins=plugins)
    path = None if trace is None else trace_path(trace, loaded, "--trace")
    return genre_of(loaded).evaluate(loaded, brains, episodes, path, start(device, threads), progress)
