"""From a trace to the files that other programs open. The output's suffix picks the format."""

from collections.abc import Callable, Sequence
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from crowdforge.errors import CrowdforgeError, whole
from crowdforge.files import check_output, tracking_inputs

if TYPE_CHECKING:
    from crowdforge.exporters.hero_choice import Heroes

# Other programs hold a frame's number in 32 bits.
FARTHEST_FRAME = 10**9


class Format(NamedTuple):
    """A writer, called as `function(shot, output, progress=..., **options)`. It is imported when used."""

    module: str  # in this package
    function: str = "write"
    up: str | None = None  # this format's default; None is the set file's own
    units: str | None = None
    options: tuple[str, ...] = ()  # keywords that only this format takes
    heroes: "Heroes" = 0  # its default; "all" gives way to `hero_ids`


class Exported(NamedTuple):
    agents: int  # heroes included
    heroes: int
    frames: range  # as numbered in the export


USD = Format("usd", "write_export", options=("over",), heroes=None)
FORMATS = {
    ".usd": USD,
    ".usda": USD,
    ".usdc": USD,
    ".ma": Format("maya", up="y", units="cm", options=("marker_step",)),
    ".blend": Format("blender", up="z", units="m", options=("blender",), heroes=None),
    ".fbx": Format("blender.fbx", up="y", units="cm", options=("blender",), heroes="all"),
    ".csv": Format("tables", "write_csv", up="z", units="m"),
    ".txt": Format("tables", "write_trajectories", up="z", units="m"),
}


@tracking_inputs()
def export(
    trace: str | PathLike[str],
    output: str | PathLike[str],
    *,
    frames: tuple[int, int] | None = None,
    ids: Sequence[int] | None = None,
    groups: Sequence[str] | None = None,
    heroes: "Heroes" = None,
    hero_ids: Sequence[int] | None = None,
    clips: str | PathLike[str] | None = None,
    edits: str | PathLike[str] | None = None,
    camera: str | PathLike[str] | None = None,
    up: str | None = None,
    units: str | None = None,
    start_frame: int | None = None,
    recentre: bool = False,
    events: bool = True,
    progress: Callable[[int, int], None] | None = None,
    **format_options: Any,
) -> Exported:
    """Write a trace in the format that `output`'s suffix names.

    frames: the first and last frame to take, as the trace numbers them.
    ids, groups: only these agents and the members of these groups; by default everyone.
    heroes: how many agents get a skeleton of their own: `hero_ids`, and then those who come nearest
        the camera, or with no camera the lowest ids. "all" is everyone. By default, in USD and Blender,
        they are `hero_ids` and whoever gets large in the camera's frame.
    camera: a USD file, a YAML file, or "X,Y,Z:X,Y,Z:LENS" for a position and a target.
    clips: a YAML list of the artist's own characters, animation and cast; by default the built-in ones.
    edits: a YAML list of changes to single agents.
    up, units: "y" or "z", and "m" or "cm"; by default the format's own, or else the set file's.
    start_frame: a new number for the shot's first frame. Handles come before it.
    recentre: put the trace's origin at the export's, instead of keeping the set's place.
    over: for USD, an earlier export of this shot. Only what `edits` change is written, as a layer over it.
    events: False leaves out the events and their markers.
    """
    from crowdforge.exporters.opening import open_shot

    trace, output = Path(trace), Path(output)
    form = _format(output, format_options)
    for option, number in (("start-frame", start_frame), ("marker-step", format_options.get("marker_step"))):
        if number is not None:
            whole(f"--{option}", number, -FARTHEST_FRAME, FARTHEST_FRAME)
    if heroes is None:
        heroes = 0 if hero_ids and form.heroes == "all" else form.heroes
    check_output(output)
    with open_shot(
        trace,
        frames=frames,
        ids=ids,
        groups=groups,
        camera=camera,
        heroes=heroes,
        hero_ids=hero_ids,
        clips=clips,
        edits=edits,
        up=up or form.up,
        units=units or form.units,
        start_frame=start_frame,
        recentre=recentre,
        events=events,
    ) as shot:
        check_output(output)  # again, now that the inputs are known
        write = getattr(import_module(f"{__name__}.{form.module}"), form.function)
        write(shot, output, progress=progress, **format_options)
        agents = shot.heroes if form.heroes == "all" else shot.agents  # such a format holds nobody else
        return Exported(len(agents), len(shot.heroes), shot.frames)


def _format(output: Path, options: dict[str, Any]) -> Format:
    suffix = output.suffix.lower()
    if suffix not in FORMATS:
        raise CrowdforgeError(
            f"{output}: the suffix picks the format. End the name in one of {' '.join(FORMATS)}."
        )
    for option in options:
        if option not in FORMATS[suffix].options:
            takers = " ".join(name for name, form in FORMATS.items() if option in form.options) or "no format"
            raise CrowdforgeError(f"{output}: --{option.replace('_', '-')} is for {takers}, not {suffix}.")
    return FORMATS[suffix]
