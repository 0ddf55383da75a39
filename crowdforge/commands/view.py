"""crowdforge view"""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import click

from crowdforge.commands.options import camera_option, clips_option, single_file, trace_argument


@click.command("view")
@trace_argument
@single_file("--edits", help="The edits to show and save.  [default: edits.yaml beside the trace]")
@clips_option
@camera_option
@click.option("--port", type=int, metavar="N", default=0, help="On 127.0.0.1.  [default: any free one]")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def view_command(trace: Path, no_browser: bool, **options: Any) -> None:
    """Watch a take in the browser, and fix people in it."""
    from crowdforge.render.viewer import view

    # Frames are made while another thread poses people, and must not wait long for Python's lock.
    sys.setswitchinterval(0.001)
    view(trace, browser=not no_browser, ready=click.echo, note=partial(click.echo, err=True), **options)
