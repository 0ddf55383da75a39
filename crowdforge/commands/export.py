"""`crowdforge export` and `crowdforge convert`"""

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
    id_list,
    trace_argument,
)
from crowdforge.commands.progress import counted, progress_bar


@click.command("export")
@trace_argument
@click.option(
    "-o", "--output", type=PATH, required=True, help="The file to write; its suffix picks the format."
)
@frames_option
@click.option("--ids", metavar="LIST", callback=id_list, help="Only these agents, such as 17,42.")
@click.option("--group", "groups", metavar="NAME", multiple=True, help="Only this group. Repeat it for more.")
@camera_option
@heroes_option
@hero_ids_option
@clips_option
@edits_option
@click.option(
    "--over", type=PATH, metavar="FILE", help="Write only the edits, as a layer over this earlier USD export."
)
@click.option(
    "--up",
    type=click.Choice(["y", "z"], case_sensitive=False),
    help="The up axis. For USD the default is the set file's own.",
)
@click.option(
    "--units",
    type=click.Choice(["m", "cm"], case_sensitive=False),
    help="The unit of length. For USD the default is the set file's own.",
)
@click.option("--start-frame", type=int, metavar="N", help="Give the shot's first frame this number.")
@click.option("--recentre", is_flag=True, help="Move a set that lies far out to the origin.")
@click.option("--events/--no-events", default=True, help="Whether to write events and their markers.")
@click.option("--marker-step", type=int, metavar="N", help="Frames between markers in a .ma: 30; 0 for none.")
@blender_option
def export_command(trace: Path, output: Path, **options: Any) -> None:
    """Write a trace as walking characters for other programs, such as shot.usd."""
    from crowdforge.exporters import export

    given = {name: value for name, value in options.items() if value not in (None, ())}
    with progress_bar("Exporting") as progress:
        agents, heroes, frames = export(trace, output, progress=progress, **given)
    who = counted(agents, "agent")
    if heroes:
        who += " (1 as a hero)" if heroes == 1 else f" ({heroes:,} as heroes)"
    if "over" in given:
        who = f"edits over {given['over']}"
    click.echo(f"Wrote {output}: {who}, frames {frames[0]} to {frames[-1]}.")


@click.command("convert")
@click.argument("fbx", type=PATH)
@click.option("-o", "--output", type=PATH, required=True, help="The .glb to write.")
@blender_option
def convert_command(fbx: Path, output: Path, blender: str | None) -> None:
    """Turn an FBX character, clip or prop into glTF for --clips, through Blender."""
    from crowdforge.blender.fbx import convert

    takes = convert(fbx, output, blender=blender)
    click.echo(f"Wrote {output}: {counted(len(takes), 'animation')}.")
    for take in takes:
        click.echo(f"  {take}")
