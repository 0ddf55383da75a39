"""`crowdforge render` and `crowdforge blender-addon`"""

from pathlib import Path
from typing import Any

import click

from crowdforge.commands.options import (
    PATH,
    blender_option,
    camera_option,
    clips_option,
    edits_option,
    frames_option,
    hero_ids_option,
    heroes_option,
    picture_size,
    threads_option,
    trace_argument,
)
from crowdforge.commands.progress import progress_bar, shown_frames


@click.command("render")
@trace_argument
@click.option(
    "-o",
    "--output",
    type=PATH,
    required=True,
    help="A still (shot.png, .jpg or .exr), a sequence (shot.####.png) or a video (shot.mp4).",
)
@frames_option
@camera_option
@click.option(
    "--view",
    type=click.Choice(["wide", "medium", "close"], case_sensitive=False),
    help="With no --camera, how much of the crowd to frame.  [default: wide]",
)
@click.option("--lens", metavar="MM", type=float, help="The focal length for --view.  [default: 35]")
@click.option(
    "--size",
    metavar="WxH",
    callback=picture_size,
    help="In pixels.  [default: 1280x720, or the camera's shape]",
)
@click.option(
    "--engine",
    type=click.Choice(["cycles", "eevee"], case_sensitive=False),
    default="cycles",
    show_default=True,
    help="Eevee is faster only with a graphics card.",
)
@click.option("--samples", metavar="N", default=16, show_default=True, help="For each pixel.")
@click.option(
    "--shutter",
    metavar="FRAMES",
    default=0.5,
    show_default=True,
    help="The part of a frame over which motion is blurred; 0 for none.",
)
@threads_option
@heroes_option
@hero_ids_option
@clips_option
@edits_option
@click.option("--events/--no-events", default=True, help="Whether to show markers for events.")
@blender_option
def render_command(trace: Path, output: Path, **options: Any) -> None:
    """Render a trace as walking characters in daylight, through Blender."""
    from crowdforge.render.blender import render

    with progress_bar("Rendering") as progress:
        frames, files = render(trace, output, progress=progress, **options)
    written = files[0] if len(files) == 1 else f"{files[0]} to {files[-1].name}"
    click.echo(f"Wrote {written} ({shown_frames(frames)}).")


@click.command("blender-addon")
@click.option(
    "-o",
    "--output",
    type=PATH,
    default="crowdforge_blender.zip",
    show_default=True,
    help="The file to write.",
)
def addon_command(output: Path) -> None:
    """Write the add-on that puts crowds in Blender's File > Import."""
    from crowdforge.exporters.blender import write_addon

    write_addon(output)
    click.echo(f"Wrote {output}. In Blender: Edit > Preferences > Add-ons > Install from Disk.")
