"""crowdforge simulate"""

from pathlib import Path
from typing import Any

import click

import crowdforge
from crowdforge.commands.options import (
    PATH,
    agents_option,
    brains_option,
    device_option,
    duration_option,
    plugin_option,
    seed_option,
    threads_option,
)
from crowdforge.commands.progress import counted, progress_bar


@click.command("simulate")
@click.argument("scene", required=False)
@click.option("-o", "--output", type=PATH, default="trace.h5", show_default=True, help="The trace to write.")
@agents_option
@brains_option
@duration_option
@click.option("--fps", type=float, metavar="F", help="In place of the scene's rate. It changes no motion.")
@seed_option
@plugin_option
@device_option
@threads_option
def simulate_command(scene: str | None, output: Path, **options: Any) -> None:
    """Run a scene into a trace.

    SCENE is a file or a bundled scene's name; by default ./scene.yaml, or else the bundled plaza.
    A duel is written as text if the output ends in .txt.
    """
    if scene is None:
        scene = "scene.yaml" if Path("scene.yaml").is_file() else "plaza"
        click.echo(f"Scene: {'the bundled plaza' if scene == 'plaza' else './scene.yaml'}")
    with progress_bar("Simulating") as progress:
        made = crowdforge.simulate(scene, output, progress=progress, **options)
    for note in made.notes:
        click.echo(f"Note: {note}", err=True)
    if made.blocked:
        click.echo(f"{made.blocked:,} agents had no room to enter. Enlarge the area or emit fewer.", err=True)
    for name, path in made.brains.items():
        click.echo(f"Brain {name}: {path}")
    for name, reached in made.outcomes.items():
        asked = " to ".join(f"{count:,}" for count in dict.fromkeys((reached.least, reached.most)))
        click.echo(f"Outcome {name}: {reached.count:,}, of {asked} asked{'' if reached.met else ': missed'}.")
    size = counted(made.agents, "agent") + (f", {counted(made.frames, 'frame')}" if made.frames else "")
    click.echo(f"Wrote {made.trace}: {size}; {made.ending or f'{made.arrived:,} arrived'}.")
