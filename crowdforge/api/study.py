"""Compare optimiser settings over seeds, and plot the comparison."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from crowdforge.files import write_text
from crowdforge.recording import Progress
from crowdforge.scene.study import load_study
from crowdforge.training.comparison import Standing, compare
from crowdforge.training.study import plan_study, run_study

if TYPE_CHECKING:
    pass


@dataclass(frozen=True)
class Studied:
    scenes: dict[str, list[Standing]]  # the lowest mean cost first
    runs: int  # that have finished
    reused: int  # of those, from earlier
    wanted: int
    summary: Path
    plot: Path


def study(
    file: str | Path,
    output: str | Path | None = None,
    *,
    scheduler: str | None = None,
    plugins: Sequence[str | Path] = (),
    device: str = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
) -> Studied:
    """Run a study, given as a file or a bundled study's name, into the folder `output`.

    Runs that are already there are not repeated. Ctrl-C stops it, and sums up those that have finished.
    """
    from crowdforge.render.comparisons import draw_study

    spec, source = load_study(file)
    folder = Path(output or f"{source.path.stem}-study")
    experiments = plan_study(spec, source, plugins, device, threads)
    # Before any work, to find out now if the folder cannot be written.
    write_text(folder / "study.json", spec.model_dump_json(indent=1))
    results, reused = run_study(experiments, folder, scheduler, progress)
    made = Studied(
        compare(results),
        len(results),
        reused,
        len(experiments),
        folder / "summary.json",
        folder / "study.png",
    )
    if results:
        scenes = asdict(made)["scenes"]
        write_text(
            made.summary, json.dumps({"runs": made.runs, "wanted": made.wanted, "scenes": scenes}, indent=1)
        )
        draw_study(made.plot, scenes)
    return made
