"""Check a scene without running it."""

from collections.abc import Sequence
from pathlib import Path

from crowdforge.api.genres import genre_of
from crowdforge.casting import (
    brain_folder,
)
from crowdforge.files import check_output, tracking_inputs
from crowdforge.results import Checked
from crowdforge.scene.loading import load_scene


@tracking_inputs()
def check(
    scene: str | Path,
    *,
    output: str | Path | None = None,
    brains: str | Path | None = None,
    plugins: Sequence[str | Path] = (),
) -> Checked:
    """Raise the error that training or simulating would. `output` is a plan to draw, such as a .png."""
    loaded = load_scene(scene, plugins=plugins)
    if output is not None:
        check_output(Path(output))
    return genre_of(loaded).check(
        loaded, brain_folder(loaded, brains), None if output is None else Path(output)
    )
