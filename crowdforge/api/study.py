"""Compare optimiser settings over seeds, and plot the comparison."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from crowdforge.api.genres import genre_of
from crowdforge.files import SideFile, check_output, drafting, holds, tracking_inputs
from crowdforge.recording import Progress
from crowdforge.scene.study import load_study
from crowdforge.training.comparison import Standing, compare
from crowdforge.training.study import plan_study, run_study


@dataclass(frozen=True)
class Studied:
    scenes: dict[str, list[Standing]]  # the lowest mean cost first
    runs: int  # that have finished
    reused: int  # of those, from earlier
    wanted: int
    summary: Path
    plot: Path


@tracking_inputs()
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
    from crowdforge.render.figures import side_plot

    spec, source = load_study(file)
    folder = Path(output or f"{source.path.stem}-study")
    experiments = plan_study(
        spec, source, lambda scene: genre_of(scene).learners_of, plugins, device, threads
    )
    summary = SideFile(folder / "summary.json", holds('\n "wanted": '))
    settings = SideFile(folder / "study.json", holds('\n "probabilities": '), summary.path)
    plot = side_plot(folder / "study.png", summary.path)
    for each in (summary, settings, plot):
        check_output(each)
    results, reused = run_study(experiments, folder, scheduler, progress)
    made = Studied(compare(results), len(results), reused, len(experiments), summary.path, plot.path)
    if results:
        figures = {"runs": made.runs, "wanted": made.wanted, "scenes": asdict(made)["scenes"]}
        with drafting() as draft:
            draft(summary).write_bytes(json.dumps(figures, indent=1).encode())
            draft(settings).write_bytes(spec.model_dump_json(indent=1).encode())
            draw_study(draft(plot), figures["scenes"])
    return made
