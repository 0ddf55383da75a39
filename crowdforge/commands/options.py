"""Arguments and options that several commands share."""

import re
from functools import partial
from pathlib import Path

import click

PATH = click.Path(path_type=Path)


def _frame_range(ctx: click.Context, param: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"\s*(-?\d+)\s*(?:-\s*(-?\d+)\s*)?", text)):
        raise click.BadParameter(f'"{text}" is not a frame or a range such as 1001-1240.')
    return int(match[1]), int(match[2] or match[1])


def id_list(ctx: click.Context, param: click.Parameter, text: str | None) -> list[int] | None:
    if text is None:
        return None
    words = text.strip().strip("[]").replace(",", " ").split()
    if not words or not all(word.isdecimal() for word in words):
        raise click.BadParameter(f'"{text}" is not a list of agent ids such as 17,42.')
    return [int(word) for word in words]


def _hero_count(ctx: click.Context, param: click.Parameter, text: str | None) -> int | str | None:
    if text is None:
        return None
    if (word := text.strip().lower()) == "all":
        return word
    if not re.fullmatch(r"\+?\d{1,99}", word):
        raise click.BadParameter(f'"{text}" is neither "all" nor a number from 0 up.')
    return int(word)


def picture_size(ctx: click.Context, param: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"\s*(\d+)\s*[xX×]\s*(\d+)\s*", text)):
        raise click.BadParameter(f'"{text}" is not a size such as 1280x720.')
    return int(match[1]), int(match[2])


def _only_one(ctx: click.Context, param: click.Parameter, files: tuple[Path, ...]) -> Path | None:
    """Click would keep the last, and a round of notes would be dropped unseen."""
    if len(files) > 1:
        raise click.BadParameter("it takes one file. Put all their entries in one.")
    return files[0] if files else None


trace_argument = click.argument("trace", type=PATH)
frames_option = click.option(
    "--frames", metavar="A-B", callback=_frame_range, help="Only these frames of the trace, both included."
)
single_file = partial(click.option, type=PATH, metavar="FILE", multiple=True, callback=_only_one)
clips_option = single_file("--clips", help="A YAML list of your cast and clips.")
edits_option = single_file("--edits", help="A YAML list of changes to agents.")
camera_option = click.option(
    "--camera",
    metavar="CAMERA",
    help="The shot camera: cam.usd, layout.usd:NAME, cam.yaml, or X,Y,Z:X,Y,Z:LENS (position and target).",
)
heroes_option = click.option(
    "--heroes",
    metavar="N|all",
    callback=_hero_count,
    help="Give N agents, or all, their own skeletons.  [default: in USD and Blender, those large in frame]",
)
hero_ids_option = click.option(
    "--hero-ids", metavar="LIST", callback=id_list, help="Make these agents heroes, such as 17,42."
)
blender_option = click.option(
    "--blender", metavar="PATH", help="Blender, or a Python with bpy.  [default: CROWDFORGE_BLENDER]"
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")

scene_argument = click.argument("scene")
brains_option = click.option(
    "--brains",
    type=PATH,
    metavar="DIR",
    help="The folder of trained brains.  [default: brains/ beside the scene]",
)
plugin_option = click.option(
    "--plugin", "plugins", type=PATH, multiple=True, metavar="FILE", help="A Python file of your own parts."
)
agents_option = click.option("--agents", type=int, metavar="N", help="The total; groups keep their shares.")
duration_option = click.option(
    "--duration", type=float, metavar="S", help="In place of the scene's length, in seconds."
)
seed_option = click.option("--seed", type=int, metavar="N", help="In place of the scene's seed.")
generations_option = click.option(
    "--generations", type=int, metavar="N", help="In all, for each brain, in place of the recipes' own."
)
layout_option = click.option(
    "--layout",
    type=click.Choice(["fixed", "fresh"], case_sensitive=False),
    help="Train on the shot itself, or on other starts.  [default: fixed for a scene with outcomes]",
)
resume_option = click.option("--resume", is_flag=True, help="Go on from where the last run stopped.")
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Share the work among the workers of this Dask scheduler."
)
device_option = click.option(
    "--device",
    type=click.Choice(["auto", "cpu", "cuda", "vulkan", "metal"], case_sensitive=False),
    default="auto",
    help="Where kernels run.  [default: auto, which is CUDA if there is a card, else the CPU]",
)
threads_option = click.option("--threads", type=int, metavar="N", help="CPU threads.  [default: all]")
