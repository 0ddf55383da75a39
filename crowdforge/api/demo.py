"""The whole pipeline, on the bundled plaza."""

import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from crowdforge.api.simulate import simulate
from crowdforge.api.train import train
from crowdforge.files import SideFile, check_output, drafting
from crowdforge.recording import Progress

DEMO_SCENE = "plaza"
TRAINED = ("walker.json", "runner.json", "plaza.checkpoint", "plaza-fitness.png")
EPISODE = "brains/plaza-episode.png"
SHOWN = ("plaza.h5", "plaza.usdc", "plaza.mp4", "plaza.png")

Announcer = Callable[[str], AbstractContextManager[Progress | None]]


@dataclass(frozen=True)
class Demo:
    brains: Path
    trace: Path
    usd: Path
    video: Path
    still: Path
    episode: Path
    warnings: list[str] = field(default_factory=list)  # as `train` gives them


def demo(
    folder: str | Path = "crowdforge-demo",
    *,
    generations: int | None = None,
    agents: int | None = None,
    device: str = "auto",
    threads: int | None = None,
    stage: Announcer = lambda title: nullcontext(),
) -> Demo:
    """Train the bundled plaza from nothing, simulate it, export it and preview it.

    Each part runs inside `stage(title)`, which may give a `progress(done, total)` to call.
    """
    from crowdforge.render.figures import side_plot

    names = (*(f"brains/{name}" for name in TRAINED), *SHOWN)

    def is_a_demo(_: Path) -> bool:
        return all(Path(folder, name).is_file() for name in names)

    outputs = {name: SideFile(Path(folder, name), is_a_demo) for name in names}
    # It is known by its contents, since a folder without it is a demo all the same.
    outputs[EPISODE] = side_plot(Path(folder, EPISODE))
    for output in outputs.values():
        check_output(output)
    # All is made apart, so that a demo that is stopped leaves an earlier one whole.
    with drafting() as draft:
        drafts = {name: draft(output) for name, output in outputs.items()}
        with TemporaryDirectory(prefix=".", suffix=".partial", dir=folder) as scratch:
            warnings = _make(_files_in(scratch), generations, agents, device, threads, stage)
            for name, path in drafts.items():
                shutil.move(Path(scratch, name), path)
    return replace(_files_in(folder), warnings=warnings)


def _files_in(folder: str | Path) -> Demo:
    brains, trace, usd, video, still, episode = (Path(folder, name) for name in ("brains", *SHOWN, EPISODE))
    return Demo(brains, trace, usd, video, still, episode)


def _make(
    made: Demo,
    generations: int | None,
    agents: int | None,
    device: str,
    threads: int | None,
    stage: Announcer,
) -> list[str]:
    """Gives the warnings from training."""
    from crowdforge.exporters import export
    from crowdforge.render.preview import preview

    with stage("Evolving a walker and a runner") as progress:
        counts: dict[str, tuple[int, int]] = {}

        def watch(brain: str, done: int, wanted: int, _: object) -> None:
            counts[brain] = done, wanted
            if progress:
                progress(*map(sum, zip(*counts.values(), strict=True)))

        options: dict[str, Any] = {"brains": made.brains, "device": device, "threads": threads}
        trained = train(DEMO_SCENE, generations=generations, watch=watch, full_count=False, **options)
        if not trained.finished:
            raise KeyboardInterrupt
    with stage("Simulating") as progress:
        simulate(DEMO_SCENE, made.trace, agents=agents, progress=progress, **options)
    with stage("Exporting USD") as progress:
        export(made.trace, made.usd, progress=progress)
    with stage("Drawing previews") as progress:
        preview(made.trace, made.still)
        preview(made.trace, made.video, progress=progress)
    return trained.warnings
