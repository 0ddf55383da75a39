"""What a scene's spots, stops and cues are allowed to do, but probably do not mean. Each has its line."""

from collections.abc import Iterator

import numpy as np

from crowdforge.errors import suggest
from crowdforge.scene.actions import ACTIONS
from crowdforge.scene.source import Keys
from crowdforge.staging.itinerary import END
from crowdforge.staging.stage import Stage
from crowdforge.staging.starts import Starts


def spot_warnings(stage: Stage, starts: Starts) -> Iterator[str]:
    for keys, warning in (*_about_spots(stage, starts), *_about_regions(stage)):
        yield f"{stage.scene.where(keys)}: {warning}"


def _about_spots(stage: Stage, starts: Starts) -> Iterator[tuple[Keys, str]]:
    spec, for_good = stage.scene.spec, dict.fromkeys(stage.facilities, 0)
    for name, left_out in stage.facilities.left_out.items():
        if left_out:
            yield ("spots", name), f"nobody can reach {left_out:,} of these, so they are left out."
    for name, spots in spec.spots.items():
        if spots.queue and spots.queue.along:
            counters, ends = stage.facilities[name].own.feet, stage.facilities[name].lines[0].feet[[0, -1]]
            head, end = np.linalg.norm(ends[:, None] - counters, axis=2).min(axis=1)
            if head > 2 * end:
                yield (
                    ("spots", name, "queue"),
                    "starts far from the counters, and ends near them. Draw it from its head.",
                )
    for name, group in spec.groups.items():
        if group.seated and not stage.orders.of_group[name]:
            for_good[group.seated] += stage.homes[name].count
    for number, (name, group) in enumerate(spec.groups.items()):
        legs, ranks = stage.orders.of_group[name], starts.rank[starts.group == number]
        if legs and (last := stage.orders.legs[legs[-1]]).facility and last.then == END:
            for_good[last.facility] += (ranks == 0).sum() if group.route[-1].gather else len(ranks)
            title, room = stage.facilities[last.facility].title, len(stage.facilities[last.facility].own.row)
            if (over := for_good[last.facility] - room) > 0:
                warning = f"{title} has room for {room:,}, and nobody leaves, so {over:,} will wait for ever."
                yield ("groups", name, "route", len(group.route) - 1), warning
        if any(stop.gather for stop in group.route) and not group.has_parties:
            yield ("groups", name), "each gathers alone. For rings, add companions or a party."


def _about_regions(stage: Stage) -> Iterator[tuple[Keys, str]]:
    for number, (region, (start, _)) in enumerate(zip(stage.scene.spec.regions, stage.spans, strict=True)):
        if region.when and region.when.mover and np.isposinf(start):
            what = f'comes into "{region.when.area}"' if region.when.area else "stops after setting off"
            yield ("regions", number, "when"), f'"{region.when.mover}" never {what}.'
        most = sum(stage.homes[name].count for name in (region.when and region.when.groups) or stage.homes)
        if region.when and (count := region.when.count or 0) > most:
            yield ("regions", number, "when"), f"waits for {count:,} people, and there are {most:,}."
        if region.do and (action := region.do.action) not in ACTIONS:
            advice = suggest(action, ACTIONS)
            yield ("regions", number, "do"), f'"{action}" is not built in, so a cast must give it. {advice}'
