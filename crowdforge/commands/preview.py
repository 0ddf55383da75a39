"""crowdforge preview"""

from pathlib import Path
from typing import Any

import click

from crowdforge.commands.options import (
    PATH,
    camera_option,
    clips_option,
    edits_option,
    frames_option,
    hero_ids_option,
    heroes_option,
    picture_size,
    trace_argument,
)
from crowdforge.commands.progress import progress_bar, shown_frames


def _window(ctx: click.Context, param: click.Parameter, text: str | None) -> tuple[float, ...] | None:
    if text is None:
        return None
    try:
        x0, y0, x1, y1 = map(float, text.split(","))
    except ValueError:
        raise click.BadParameter(f'"{text}" is not two corners such as 20,0,40,15.') from None
    return x0, y0, x1, y1


@click.command("preview")
@trace_argument
@click.option(
    "-o",
    "--output",
    type=PATH,
    required=True,
    help="An .mp4, a .png of the busiest frame, or an .html in 3D.",
)
@camera_option
@click.option(
    "--colour",
    "--color",
    type=click.Choice(["group", "brain", "state", "speed"], case_sensitive=False),
    help="What the agents' colours show.  [default: group, or with a camera their own]",
)
@frames_option
@click.option(
    "--size", metavar="WxH", callback=picture_size, help="In pixels.  [default: the set's or film's shape]"
)
@click.option("--window", metavar="X0,Y0,X1,Y1", callback=_window, help="Zoom to this box, in world metres.")
@click.option(
    "--trail",
    metavar="S",
    type=float,
    help="Seconds of path behind each agent.  [default: 2, more for far boats]",
)
@click.option(
    "--every", metavar="N", default=1, help="Take every Nth frame: a video N times faster than life."
)
@click.option("--burn-frames", is_flag=True, help="Write the frame's number on a camera's picture.")
@click.option("--burn-ids", is_flag=True, help="Write agents' ids above them, and heroes' in yellow.")
@heroes_option
@hero_ids_option
@clips_option
@edits_option
@click.option("--events/--no-events", default=True, help="Whether to mark events.")
def preview_command(trace: Path, output: Path, **options: Any) -> None:
    """Draw a trace from above or through a camera, as a video, a still or a page."""
    from crowdforge.render.preview import preview

    with progress_bar("Drawing") as progress:
        drawn = preview(trace, output, progress=progress, **options)
    click.echo(f"Wrote {output} ({shown_frames(drawn)}).")
