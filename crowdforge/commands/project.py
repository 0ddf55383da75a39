"""crowdforge new, schema, check and demo"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any

import click

import crowdforge
from crowdforge.commands.options import (
    PATH,
    brains_option,
    device_option,
    plugin_option,
    scene_argument,
    threads_option,
)
from crowdforge.commands.progress import counted, progress_bar


@click.command("new")
@click.argument("folder", metavar="DIR", type=PATH)
@click.option("--from", "scene", metavar="NAME", default="plaza", show_default=True, help="A bundled scene.")
def new_command(folder: Path, scene: str) -> None:
    """Start a project from a bundled scene."""
    click.echo(f"Wrote {crowdforge.new(folder, scene=scene)}. Edit it, then run `crowdforge check` on it.")


@click.command("schema")
@click.option("-o", "--output", type=PATH, help="A .json file, in place of standard output.")
def schema_command(output: Path | None) -> None:
    """Give the JSON Schema of scenes, for completion in editors."""
    from crowdforge.api.schema import scene_schema
    from crowdforge.files import write_text

    if not output:
        click.echo(scene_schema(), nl=False)
    elif output.suffix.lower() != ".json":
        raise crowdforge.CrowdforgeError(f"{output}: should end in .json.")
    else:
        write_text(output, scene_schema())
        click.echo(f"Wrote {output}.")


@click.command("check")
@scene_argument
@click.option("-o", "--output", type=PATH, help="Draw the floor, areas, routes and starts to this .png.")
@brains_option
@plugin_option
def check_command(scene: str, output: Path | None, **options: Any) -> None:
    """Validate a scene, and draw its plan."""
    checked = crowdforge.check(scene, output=output, **options)
    agents = sum(group.count for group in checked.groups.values())
    size = f"{counted(agents, 'agent')} on {checked.floor_m2:,.0f} m², {counted(checked.frames, 'frame')}"
    click.echo(f"{scene} is sound: {size}.")
    for name, group in checked.groups.items():
        walk = "keeping station" if group.keeps_station else "with no goal"
        if group.walk:
            walk = f"to walk {' to '.join(dict.fromkeys(f'{metres:,.0f}' for metres in group.walk))} m"
        click.echo(f"  {name}: {group.count:,} {f'on the side {group.side}' if group.side else walk}")
    for name, path in checked.brains.items():
        click.echo(f"Brain {name}: {path or 'not trained yet'}")
    if checked.objects:
        click.echo(f"Objects in the set: {', '.join(_in_brief(checked.objects))}")
    for note in checked.notes:
        click.echo(f"Note: {note}")
    if output:
        click.echo(f"Wrote {output}.")


@click.command("demo")
@click.option("-o", "--output", type=PATH, metavar="DIR", default="crowdforge-demo", show_default=True)
@click.option("--generations", type=int, metavar="N", help="In place of the recipes' own numbers.")
@click.option("--agents", type=int, metavar="N", help="The total.  [default: 5000]")
@device_option
@threads_option
def demo_command(output: Path, **options: Any) -> None:
    """Train the bundled plaza from nothing, simulate it, export it and preview it."""
    from crowdforge.api.demo import demo

    made = demo(output, stage=_timed, **options)
    click.echo(f"Watch {made.video}, or open {made.usd} in Blender, Maya, Houdini or usdview.")
    click.echo(f"The trace is {made.trace}, and the brains are in {made.brains}.")
    click.echo(f"What was learnt: {made.episode}")
    for warning in made.warnings:
        click.echo(f"Warning: {warning}", err=True)


@contextmanager
def _timed(title: str) -> Iterator[Callable[[int, int], None]]:
    began = time.monotonic()
    with progress_bar(title) as progress:
        yield progress
    click.echo(f"{title}: {time.monotonic() - began:.0f} s", err=True)


def _in_brief(names: Sequence[str]) -> Iterator[str]:
    """A long run of numbered names is given by its ends."""
    for _, run in groupby(names, lambda name: name.rstrip("0123456789").rstrip("._")):
        alike = list(run)
        yield from alike if len(alike) < 4 else [f"{alike[0]} … {alike[-1]}"]
