"""The whole pipeline, on the bundled plaza."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crowdforge.api.simulate import simulate
from crowdforge.api.train import train
from crowdforge.recording import Progress

DEMO_SCENE = "plaza"


@dataclass(frozen=True)
class Demo:
    brains: Path
    trace: Path
    usd: Path
    video: Path
    still: Path


def demo(
    folder: str | Path = "crowdforge-demo",
    *,
    generations: int | None = None,
    agents: int | None = None,
    device: str = "auto",
    threads: int | None = None,
    stage: Callable[[str], AbstractContextManager[Progress | None]] = lambda title: nullcontext(),
) -> Demo:
    """Train the bundled plaza from nothing, simulate it, export it and preview it.

    Each part runs inside `stage(title)`, which may give a `progress(done, total)` to call.
    """
    from crowdforge.exporters import export
    from crowdforge.render.preview import preview

    made = Demo(
        *(Path(folder, name) for name in ("brains", "plaza.h5", "plaza.usdc", "plaza.mp4", "plaza.png"))
    )
    with stage("Evolving a walker and a runner") as progress:
        counts: dict[str, tuple[int, int]] = {}

        def watch(brain: str, done: int, wanted: int, _: object) -> None:
            counts[brain] = done, wanted
            if progress:
                progress(*map(sum, zip(*counts.values(), strict=True)))

        options: dict[str, Any] = {"brains": made.brains, "device": device, "threads": threads}
        if not train(DEMO_SCENE, generations=generations, watch=watch, **options).finished:
            raise KeyboardInterrupt
    with stage("Simulating") as progress:
        simulate(DEMO_SCENE, made.trace, agents=agents, progress=progress, **options)
    with stage("Exporting USD") as progress:
        export(made.trace, made.usd, progress=progress)
    with stage("Drawing previews") as progress:
        preview(made.trace, made.still)
        preview(made.trace, made.video, progress=progress)
    return made
