"""Compare optimiser settings over seeds, and plot the comparison."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from numbers import Real
from pathlib import Path

from crowdforge.api.genres import genre_of
from crowdforge.errors import CrowdforgeError, whole
from crowdforge.files import SideFile, check_output, drafting, holds, tracking_inputs
from crowdforge.recording import Progress
from crowdforge.scene.study import load_study
from crowdforge.training.comparison import Standing, balanced, compare
from crowdforge.training.study import plan_study, run_study


@dataclass(frozen=True)
class Studied:
    scenes: dict[str, list[Standing]]  # the lowest mean cost first
    runs: int  # that have finished
    reused: int  # of those, from earlier
    wanted: int
    summary: Path
    plot: Path
    seeds: dict[str, list[int]]  # by scene: those that every variant has finished, which alone are compared
    interrupted: bool  # by Ctrl-C


@tracking_inputs()
def study(
    file: str | Path,
    output: str | Path | None = None,
    *,
    batch: int | None = None,
    minutes: float | None = None,
    scheduler: str | None = None,
    plugins: Sequence[str | Path] = (),
    device: str = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
) -> Studied:
    """Run a study, given as a file or a bundled study's name, into the folder `output`.

    Runs that are already there are not repeated. Ctrl-C stops it, and sums up the seeds that are complete.
    `batch` runs are trained at a time, and none is begun after `minutes`.
    """
    from crowdforge.render.comparisons import draw_study
    from crowdforge.render.figures import side_plot

    if batch is not None:
        batch = whole("--batch", batch, 1, 1024)
    if minutes is not None and not (isinstance(minutes, Real) and minutes >= 0):
        raise CrowdforgeError(f"--minutes should be 0 or more, not {minutes!r}.")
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
    results, reused, interrupted = run_study(experiments, folder, scheduler, batch, minutes, progress)
    fair = balanced(results, experiments)
    scenes = compare(fair)
    seeds = {name: list(dict.fromkeys(each.seed for each in fair if each.scene == name)) for name in scenes}
    made = Studied(
        scenes, len(results), reused, len(experiments), summary.path, plot.path, seeds, interrupted
    )
    if scenes:
        figures = {key: asdict(made)[key] for key in ("runs", "wanted", "seeds", "scenes")}
        with drafting() as draft:
            draft(summary).write_bytes(json.dumps(figures, indent=1).encode())
            draft(settings).write_bytes(spec.model_dump_json(indent=1).encode())
            draw_study(draft(plot), figures["scenes"])
    return made
