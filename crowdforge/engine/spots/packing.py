"""A stage's facilities, as the tables that kernels read."""

import numpy as np
from numpy.typing import NDArray

from crowdforge.engine.memory import records
from crowdforge.engine.spots import tables
from crowdforge.engine.tables import HUGE, NONE, WAY
from crowdforge.staging.facilities import AUDIENCE, RINGS
from crowdforge.staging.stage import Stage

# People go straight to a spot that is in view within the first of these; within the second, where that could
# cut across ground that they should keep off; and within the third, to a chair at a table.
SIGHT_M, WARY_SIGHT_M, TABLE_SIGHT_M = 8.0, 2.0, 0.8


def spot_tables(stage: Stage) -> dict[str, NDArray]:
    spots, facilities = stage.facilities.spots, []
    lines: list[tuple[int, ...]] = []
    facility_of, line_of = np.zeros(len(spots.row), int), np.full(len(spots.row), NONE)
    for number, (key, facility) in enumerate(stage.facilities.items()):
        first = stage.facilities.first_spot(key)
        ends = first + np.cumsum([len(part.row) for part in (facility.own, *facility.lines)])
        facility_of[first:], first_line = number, len(lines)
        for k in range(len(facility.lines)):
            line_of[ends[k] : ends[k + 1]] = len(lines)
            lines.append(
                (
                    *ends[k : k + 2],
                    *((first + k, first + k + 1) if len(facility.lines) > 1 else (first, ends[0])),
                )
            )
        mover = NONE if facility.mover is None else facility.mover
        own = (facility.kind, first, ends[0], first_line, len(lines), spots.row[first])
        facilities.append((*own, facility.serves_party, facility.centre, mover))
    rows = np.searchsorted(spots.row, np.arange(spots.row.max(initial=-1) + 2))
    regions = stage.scene.spec.regions
    inside = [
        stage.areas[str(each.area)].contains(spots.feet) if each.closed else np.zeros(len(spots.row), bool)
        for each in regions
    ]
    closed, closures = np.nonzero(np.reshape(inside, (len(regions), len(spots.row))).T)
    bounds = np.searchsorted(closed, np.arange(len(spots.row) + 1))
    is_wary = spots.at_table.any() or any(each.deters for each in regions)
    return {
        "closures": closures,
        "spots": records(
            tables.SPOT,
            len(spots.row),
            stand=spots.stand.position[:, :2],
            elevation=spots.stand.position[:, 2],
            patch=spots.stand.patch,
            island=stage.ground.islands[spots.stand.patch] if facilities else 0,
            feet=spots.feet,
            facing=spots.facing,
            tuck=spots.tuck,
            focus=spots.focus,
            sight=np.where(spots.at_table, TABLE_SIGHT_M, WARY_SIGHT_M if is_wary else SIGHT_M),
            row=spots.row,
            facility=facility_of,
            line=line_of,
            first_closure=bounds[:-1],
            end_closure=bounds[1:],
        ),
        "spot_rows": records(tables.ROW, len(rows) - 1, first=rows[:-1], end=rows[1:]),
        "lines": np.array(lines, tables.LINE),
        "facilities": np.array(facilities, tables.FACILITY),
        "tight_rows": stage.facilities.tight_rows if facilities else np.zeros(0),
        **_approaches(stage),
    }


def most_circles(stage: Stage) -> int:
    return sum(
        {RINGS: len(each.own.row), AUDIENCE: 1}.get(each.kind, 0) for each in stage.facilities.values()
    )


def first_approaches(stage: Stage) -> dict[int, int]:
    """By the goal that leads to a facility."""
    counts = [sum(len(hub.rows) for _, hub in hubs) for hubs in stage.orders.hubs.values()]
    return dict(zip(stage.orders.hubs, np.cumsum([0, *counts]).tolist(), strict=False))


def _approaches(stage: Stage) -> dict[str, NDArray]:
    count, firsts = len(stage.ground.vertices), first_approaches(stage)
    hubs = [(firsts[goal], *each) for goal, own in stage.orders.hubs.items() for each in own]
    approaches = np.zeros(sum(len(hub.rows) for *_, hub in hubs), tables.APPROACH)
    windows, ways = np.full((len(hubs), count), NONE), [np.zeros(0, WAY)]
    for number, (first, goal, hub) in enumerate(hubs):
        windows[number, hub.window] = np.arange(len(hub.window))
        starts = sum(map(len, ways)) + len(hub.window) * np.arange(len(hub.rows))
        approaches[first + hub.rows] = [(goal * count, number * count, start) for start in starts]
        distance = np.minimum(hub.distance.ravel(), HUGE)
        ways.append(records(WAY, len(distance), way=hub.way.reshape(-1, 2), distance=distance))
    return {"approaches": approaches, "windows": windows.ravel(), "row_ways": np.concatenate(ways)}
