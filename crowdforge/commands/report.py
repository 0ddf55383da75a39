"""crowdforge report"""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from crowdforge.commands.options import PATH, json_option, trace_argument
from crowdforge.commands.progress import progress_bar

# Each row's figure, title and format.
ROWS = (
    ("agents", "Agents", ","),
    ("arrived", "Arrived", ".1%"),
    ("arrival_median", "  median time, s", ".1f"),
    ("arrival_last", "  the last at, s", ".1f"),
    ("stuck", "Stuck", ","),
    ("touching", "Touching", ".2%"),
    ("sunk", "Sunk", ".2%"),
    ("speed_mean", "Speed, m/s", ".2f"),
    ("top_speed", "  top", ".2f"),
    ("density_mean", "Density, per m²", ".2f"),
    ("density_p95", "  p95", ".2f"),
    ("accel_p95", "Acceleration p95, m/s²", ".2f"),
    ("turn_p95", "Turn rate p95, °/s", ".1f"),
    ("sideways", "Sideways", ".2%"),
)
SPOT_ROWS = (
    ("count", "Places", ","),
    ("users", "Used by", ","),
    ("wait_mean", "Wait, s", ".1f"),
    ("wait_median", "  median", ".1f"),
    ("wait_p95", "  p95", ".1f"),
    ("wait_longest", "  longest", ".1f"),
    ("use_mean", "Time in use, s", ".1f"),
    ("occupancy_mean", "Occupancy", ".1%"),
    ("occupancy_peak", "  peak", ".1%"),
    ("queue_longest", "Most waiting at once", ","),
    ("still_waiting", "  at the end", ","),
)
COLUMNS_A_TABLE = 6
SHOWN = 5


@click.command("report")
@trace_argument
@click.option(
    "-o", "--output", type=PATH, help="The .png of plots.  [default: NAME-report.png, beside TRACE]"
)
@json_option
def report_command(trace: Path, output: Path | None, as_json: bool) -> None:
    """Measure a trace: arrivals, events, waits, contacts, stuck agents, speed and density."""
    from crowdforge.render.figures import side_plot
    from crowdforge.render.report import report

    plots = output or trace.parent / f"{trace.stem}-report.png"
    with progress_bar("Measuring") as progress:
        summary = report(trace, output=output or side_plot(plots), progress=progress)
    if as_json:
        click.echo(json.dumps({**summary, "plots": str(plots)}, indent=2))
    else:
        lines = [line for part in (_tables, _spots, _events, _faults) for line in part(summary)]
        click.echo("\n".join([*lines, f"Plots: {plots}"]))


def _tables(summary: dict[str, Any]) -> Iterator[str]:
    columns = [("", "all", summary["overall"])]
    for kind in ("group", "brain"):
        columns += [(kind, name, figures) for name, figures in summary[f"{kind}s"].items()]
    bodies = {figures["body"] for figures in summary["groups"].values()}
    rows = [row for row in ROWS if "pedestrian" in bodies or not row[0].startswith("density")]
    if bodies != {"pedestrian"}:
        rows.insert(0, ("body", "Body", ""))
    return _table(rows, columns)


def _spots(summary: dict[str, Any]) -> Iterator[str]:
    return _table(SPOT_ROWS, [(f"{each['kind']}s", name, each) for name, each in summary["spots"].items()])


def _table(rows: Sequence[tuple[str, str, str]], columns: list[tuple[str, str, Any]]) -> Iterator[str]:
    cells = [
        [
            kind,
            name,
            *("-" if figures.get(key) is None else format(figures[key], form) for key, _, form in rows),
        ]
        for kind, name, figures in columns
    ]
    return _laid_out(["", "", *(title for _, title, _ in rows)], cells)


def _events(summary: dict[str, Any]) -> Iterator[str]:
    def cell(figures: dict[str, Any]) -> str:
        return "-" if figures["share"] is None else f"{figures['count']:,} ({figures['share']:.1%})"

    if events := summary["events"]:
        cells = [["all", *(cell(kind["overall"]) for kind in events.values())]]
        cells += [
            [name, *(cell(kind["groups"][name]) for kind in events.values())] for name in summary["groups"]
        ]
        yield from _laid_out(["Events (share of agents)", *(f"  {kind}" for kind in events)], cells)


def _laid_out(titles: list[str], cells: list[list[str]]) -> Iterator[str]:
    """`cells` holds columns, each with a cell for each title."""
    for first in range(0, len(cells), COLUMNS_A_TABLE):
        for row, title in enumerate(titles):
            values = (
                column[row].rjust(max(map(len, column)) + 2) for column in cells[first:][:COLUMNS_A_TABLE]
            )
            yield title.ljust(max(map(len, titles))) + "".join(values)
        yield ""


def _faults(summary: dict[str, Any]) -> Iterator[str]:
    def place(fault: dict[str, Any]) -> str:
        return "frame {} at ({:.1f}, {:.1f}, {:.1f})".format(fault["frame"], *fault["position"])

    if stuck := summary["stuck_agents"][:SHOWN]:
        yield "Stuck longest:"
        yield from (f"  {s['id']} ({s['group']}) for {s['seconds']:.0f} s from {place(s)}" for s in stuck)
        yield ""
    if contacts := summary["worst_contacts"][:SHOWN]:
        yield "Deepest contacts:"
        for contact in contacts:
            one, other = contact["ids"]
            yield f"  {one} and {other} by {100 * contact['overlap']:.1f} cm in {place(contact)}"
        yield ""
