"""Measure a trace in one pass, and sum it up. docs/reference/report.md defines each figure."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crowdforge.trace.gauges import EVERYONE, LISTED, Journeys, Part, Smoothness, Spacing
from crowdforge.trace.reader import Trace
from crowdforge.trace.records import Header
from crowdforge.trace.timeline import Timeline
from crowdforge.trace.visits import Visits

STUCK_FOR_S = 10.0


@dataclass(frozen=True)
class Measures:
    header: Header
    spacing: Spacing
    smoothness: Smoothness
    journeys: Journeys
    events: Timeline
    visits: Visits

    def summary(self) -> dict[str, Any]:
        """Plain data, ready for JSON. A figure that has nothing to measure is None."""
        header, everything = self.header, slice(None)
        return {
            "frames": [header.start_frame, header.start_frame + header.frame_count - 1],
            "fps": header.fps,
            "overall": self._figures(EVERYONE),
            "groups": {
                name: {**self._figures((i, everything)), "body": body}
                for i, (name, body) in enumerate(zip(header.groups, header.bodies, strict=True))
            },
            "brains": {name: self._figures((everything, i)) for i, name in enumerate(header.brains)},
            "events": {name: self._tally(kind) for kind, name in enumerate(self.events.kinds)},
            "spots": {name: self._use(number) for number, name in enumerate(header.spots.name)},
            "stuck_agents": self._stuck_agents(),
            "worst_contacts": self._worst_contacts(),
        }

    def _figures(self, part: Part) -> dict[str, float | None]:
        agents, journeys = self.header.agents, self.journeys
        spacing, smoothness = self.spacing, self.smoothness
        chosen = np.zeros(journeys.top_speed.shape, bool)
        chosen[part] = True
        in_part = chosen[agents.group]  # N × B
        members = in_part.all(1) if isinstance(part[1], slice) else (in_part & journeys.carried).any(1)
        arrival = journeys.arrival[members & journeys.had_goal]
        times = arrival[np.isfinite(arrival)]
        stuck = (journeys.stall >= STUCK_FOR_S) & chosen[agents.group, journeys.stall_brain]
        figures = {
            "agents": int(members.sum()),
            "with_goal": len(arrival),
            "arrivals": len(times),
            "arrived": len(times) / (len(arrival) or math.nan),
            "arrival_median": np.median(times) if len(times) else math.nan,
            "arrival_last": times.max() if len(times) else math.nan,
            "stuck": int(stuck.sum()),
            "touching": spacing.touching.mean(part),
            "sunk": spacing.sunk.mean(part),
            "speed_mean": spacing.speed.mean(part),
            "top_speed": journeys.top_speed[part].max(),
            "density_mean": spacing.density.mean(part),
            "density_p95": spacing.density.percentile(part, 95),
            "accel_p95": smoothness.acceleration.percentile(part, 95),
            "turn_p95": smoothness.turn.percentile(part, 95),
            "sideways": smoothness.sideways.mean(part),
        }
        return {name: _plain(value) for name, value in figures.items()}

    def _tally(self, kind: int) -> dict[str, Any]:
        group = self.header.agents.group
        each = np.bincount(self.events.agent[self.events.kind == kind], minlength=len(group))

        def figures(counts: NDArray) -> dict[str, float | None]:
            agents = int((counts > 0).sum())
            share = _plain(agents / (len(counts) or math.nan))
            return {"count": int(counts.sum()), "agents": agents, "share": share}

        groups = {name: figures(each[group == index]) for index, name in enumerate(self.header.groups)}
        return {"overall": figures(each), "groups": groups}

    def _use(self, number: int) -> dict[str, Any]:
        header, use, frames = self.header, self.visits.lists[number], self.spacing.indices
        figures = self.visits.figures(number)
        over_time = {
            "frames": (header.start_frame + frames).tolist(),
            "occupancy": (use.in_use[frames] / max(figures["count"], 1)).round(4).tolist(),
            "waiting": use.waiting[frames].tolist(),
        }
        plain = {name: _plain(value) for name, value in figures.items()}
        return {"kind": header.spots.kind[number], **plain, "over_time": over_time}

    def _stuck_agents(self) -> list[dict[str, Any]]:
        header, journeys = self.header, self.journeys
        return [
            {
                "id": int(header.agents.id[agent]),
                "group": header.groups[header.agents.group[agent]],
                "seconds": _plain(journeys.stall[agent]),
                **self._when_and_where(journeys.stall_start[agent], journeys.stall_place[agent]),
            }
            for agent in np.argsort(-journeys.stall, kind="stable")[:LISTED]
            if journeys.stall[agent] >= STUCK_FOR_S
        ]

    def _worst_contacts(self) -> list[dict[str, Any]]:
        worst = sorted(self.spacing.deepest.items(), key=lambda item: -item[1][0])[:LISTED]
        return [
            {
                "ids": self.header.agents.id[list(pair)].tolist(),
                "overlap": _plain(overlap),
                **self._when_and_where(index, place),
            }
            for pair, (overlap, index, place) in worst
        ]

    def _when_and_where(self, index: int, place: NDArray) -> dict[str, Any]:
        world = place.astype(float) + self.header.origin
        return {"frame": self.header.start_frame + int(index), "position": world.round(2).tolist()}


def measure(trace: Trace, *, progress: Callable[[int, int], None] | None = None) -> Measures:
    header, events = trace.header, Timeline(trace)
    spacing, smoothness, journeys = Spacing(header), Smoothness(header), Journeys(header, events)
    visits = Visits(header)
    for first, agents, block in trace.present_blocks(margin=smoothness.reach):
        living = block._replace(active=block.active & ~header.is_dead(block.state))
        spacing.add(first, agents, living)
        smoothness.add(first, agents, living)
        journeys.add(first, agents, block)
        visits.add(first, agents, block)
        if progress:
            progress(first + len(block.active), header.frame_count)
    return Measures(header, spacing, smoothness, journeys, events, visits)


def _plain(value: Any) -> float | None:
    if isinstance(value, int):
        return value
    return None if math.isnan(value) else round(float(value), 4)
