"""crowdforge serve"""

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
    scene_argument,
    seed_option,
    threads_option,
)


@click.command("serve")
@scene_argument
@click.option("-o", "--output", type=PATH, help="Write the shot to this trace when it ends, or at Ctrl-C.")
@click.option("--port", type=int, metavar="N", default=7460, show_default=True, help="0 takes any free one.")
@click.option("--realtime", is_flag=True, help="Tick by the clock, and not when a client asks.")
@agents_option
@brains_option
@duration_option
@seed_option
@plugin_option
@device_option
@threads_option
def serve_command(scene: str, output: Path | None, **options: Any) -> None:
    """Let programs on this machine step a scene and give orders, in lines of JSON."""
    crowdforge.serve(
        scene,
        output,
        ready=lambda port: click.echo(f"Serving on 127.0.0.1:{port}"),
        note=lambda text: click.echo(f"Note: {text}", err=True),
        **options,
    )
    if output:
        click.echo(f"Wrote {output}.")
