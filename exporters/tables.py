"""A shot as plain text, a row for each agent that is present in each frame, and tables of the rest."""

import csv
import io
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from crowdforge.errors import CrowdforgeError
from crowdforge.exporters.shot import Progress, Shot
from crowdforge.files import SideFile, drafting, holds, replacing
from crowdforge.trace import Frames
from crowdforge.trace.timeline import COMMONPLACE

CSV_HEADER = "frame,time,id,group,brain,state,x,y,z,vx,vy,vz,heading\n"
CSV_ROW = "%d,%.6f,%d,%s,%s,%s,%.4f,%.4f,%.4f,%.4f,%.4f,%.4f,%.3f\n"
EVENTS_HEADER = "frame,time,id,kind,target\n"
EVENTS_ROW = "%d,%.6f,%d,%s,%s\n"
PROPS_HEADER = "frame,time,name,shape,x,y,z,heading,length,width,height\n"
PROPS_ROW = "%d,%.6f,%s,%s,%.4f,%.4f,%.4f,%.3f,%.4f,%.4f,%.4f\n"
TRAJECTORY_ROW = "%d\t%d\t%.4f\t%.4f\t%.4f\n"
# A spreadsheet runs a cell that starts with one of these, even in quotes.
FORMULA_STARTS = ("=", "+", "-", "@")


def write_csv(shot: Shot, output: Path, *, progress: Progress | None = None) -> None:
    header = shot.header
    groups, brains, states = map(_cells, (header.groups, header.brains, header.states))
    kinds = {shot.timeline.kinds[number] for number in np.unique(shot.timeline.kind)}
    tables = [
        (_table(output, "events", EVENTS_HEADER), _event_lines, kinds - set(COMMONPLACE)),
        (_table(output, "props", PROPS_HEADER), _prop_lines, header.props.name),
    ]
    with drafting() as draft, draft(output).open("w", encoding="utf-8", newline="") as file:
        for table, lines, is_wanted in tables:
            if is_wanted or _is_stale(table):
                _write_lines(draft(table), lines(shot))
        file.write(CSV_HEADER)
        for row, agents, frame in _present(shot, progress):
            columns = (
                shot.frames[row],
                (shot.indices[row] - header.handles) / shot.fps,
                shot.ids[agents],
                groups[shot.group[agents]],
                brains[frame.brain],
                states[frame.state],
                *_places(shot, frame).T,
                *shot.space.vectors(frame.velocity).T,
                np.degrees(frame.heading.astype(float)),
            )
            file.write(_rows(CSV_ROW, columns))


def write_trajectories(shot: Shot, output: Path, *, progress: Progress | None = None) -> None:
    """The text format of the Jülich pedestrian data archive, which `pedpy.load_trajectory` reads."""
    if shot.space.up != "z":
        raise CrowdforgeError(f"{output}: PedPy takes x and y as the ground. Leave out --up.")
    unit = "m" if shot.space.metres_per_unit == 1 else "cm"
    with replacing(output) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        file.write(f"# framerate: {shot.fps!r} fps\n# id\tframe\tx/{unit}\ty/{unit}\tz/{unit}\n")
        for row, agents, frame in _present(shot, progress):
            file.write(_rows(TRAJECTORY_ROW, (shot.ids[agents], shot.frames[row], *_places(shot, frame).T)))


def _table(output: Path, name: str, header: str) -> SideFile:
    return SideFile(output.with_stem(f"{output.stem}_{name}"), holds(header), output)


def _is_stale(table: SideFile) -> bool:
    """One from an earlier export has to be replaced, or it would pass for this shot's."""
    # Unlike Path.is_file, this takes a name that is too long.
    return os.path.isfile(table.path) and table.resembles(table.path)  # noqa: PTH113


def _write_lines(path: Path, lines: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(lines)


def _event_lines(shot: Shot) -> Iterator[str]:
    timeline = shot.timeline
    rows = timeline.during(shot.indices, 1)
    target = timeline.target[rows]
    columns = (
        timeline.frame[rows] + shot.frames.start - shot.indices.start,
        timeline.time[rows],
        shot.ids_of(timeline.agent[rows]),
        _cells(timeline.kinds)[timeline.kind[rows]],
        np.where(target < 0, "", shot.ids_of(target).astype(str)),
    )
    yield EVENTS_HEADER
    yield _rows(EVENTS_ROW, columns)


def _prop_lines(shot: Shot) -> Iterator[str]:
    props, space = shot.header.props, shot.space
    names, shapes = _cells(props.name), _cells(props.shape)
    yield PROPS_HEADER
    for row, (position, heading, active) in enumerate(zip(*shot.prop_frames(), strict=True)):
        columns = (
            shot.frames[row],
            (shot.indices[row] - shot.header.handles) / shot.fps,
            names[active],
            shapes[active],
            *(space.offset + space.points(position[active])).T,
            np.degrees(heading[active].astype(float)),
            *props.size[active].T * space.units_per_metre,
        )
        yield _rows(PROPS_ROW, columns)


def _present(shot: Shot, progress: Progress | None) -> Iterator[tuple[int, NDArray, Frames]]:
    """For each chosen frame: its index along F, who is present by rising id (along n), and their values."""
    for first, shown, block in shot.trace.present_blocks(shot.indices.start, shot.indices.stop):
        _, columns, chosen = np.intersect1d(shown, shot.agents, assume_unique=True, return_indices=True)
        by_id = np.argsort(shot.ids[chosen])
        for offset, active in enumerate(block.active):
            row, present = first + offset - shot.indices.start, by_id[active[columns[by_id]]]
            yield row, chosen[present], Frames(*(values[offset, columns[present]] for values in block))
            if progress:
                progress(row + 1, len(shot.indices))


def _places(shot: Shot, frame: Frames) -> NDArray:
    return shot.space.offset + shot.space.points(frame.position)


def _rows(form: str, columns: Iterable[NDArray | float]) -> str:
    lists = (column.tolist() for column in np.broadcast_arrays(*columns))
    return "".join(form % row for row in zip(*lists, strict=True))


def _cells(names: Iterable[str]) -> NDArray:
    """Each name as a finished cell: quoting them once is several times faster than quoting every row."""
    cells = []
    for name in names:
        line = io.StringIO()
        csv.writer(line).writerow([f"'{name}" if name.lstrip().startswith(FORMULA_STARTS) else name])
        cells.append(line.getvalue().removesuffix("\r\n"))
    return np.array(cells, object)
