"""Whom an edit is for: ids, groups and named selections. All are judged on the take without its edits."""

import math
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import TypeVar

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdforge.chance import uniform
from crowdforge.errors import suggest
from crowdforge.motion.edits_schema import Selection
from crowdforge.scene.source import Keys, Source
from crowdforge.scene.values import Shape, Time
from crowdforge.trace import Trace
from crowdforge.trace.scene_settings import Typed, scene_settings

T = TypeVar("T")


class Selector:
    """Agents are indices along N. `keys` lead to what is blamed for a mistake."""

    def __init__(self, yaml: Source, trace: Trace, selections: Mapping[int | str, Selection]) -> None:
        self._yaml, self._trace, self._header = yaml, trace, trace.header
        traits = trace.header.agents
        self._places = {agent_id: place for place, agent_id in enumerate(traits.id.tolist())}
        self._recorded = np.arange(len(traits.id)) < len(traits.id) - trace.header.copies
        self.named: dict[str, NDArray] = {}
        for name, selection in selections.items():
            if isinstance(name, int) or name in trace.header.groups:
                taken = "a number, which would read as an id" if isinstance(name, int) else "a group's name"
                raise yaml.error(("select", name), f"is {taken}. Give the selection another name.")
            self.named[name] = self._selected(("select", name), name, selection)

    def agent(self, keys: Keys, agent_id: int) -> int:
        if agent_id not in self._places:
            close = get_close_matches(str(agent_id), map(str, self._places), n=1, cutoff=0.85)
            advice = f"Did you mean {close[0]}?" if close else "`crowdforge view` shows them."
            raise self._yaml.error(
                keys, f"no agent in {self._trace.path.name} has the id {agent_id}. {advice}"
            )
        return self._places[agent_id]

    def agents(self, keys: Keys, who: int | str) -> list[int]:
        if isinstance(who, int):
            return [self.agent(keys, who)]
        if who in self.named:
            return self.named[who].tolist()
        if who not in self._header.groups:
            advice = suggest(who, [*self.named, *self._header.groups])
            raise self._yaml.error(keys, f'"{who}" is not an id, a selection or a group. {advice}')
        return np.flatnonzero(self._in_groups(keys, [who]) & self._recorded).tolist()

    def listed(self, keys: Keys, people: Sequence[int | str]) -> dict[int, Keys]:
        """Each once, with the keys of the entry that names it."""
        entries = [((*keys, number), who) for number, who in enumerate(people)]
        return {agent: at for at, who in entries for agent in self.agents(at, who)}

    def mapped(self, key: str, entries: Mapping[int | str, T]) -> dict[int, tuple[Keys, T]]:
        """An entry for an id wins over one for a name, and a later name over an earlier."""
        ordered = sorted(entries.items(), key=lambda entry: isinstance(entry[0], int))
        return {
            agent: ((key, who), value) for who, value in ordered for agent in self.agents((key, who), who)
        }

    def seconds(self, time: Time) -> float:
        """From the shot's first frame."""
        if time.frame is None:
            return time.seconds or 0.0
        return (time.frame - self._header.start_frame - self._header.handles) / self._header.fps

    def seconds_in_shot(self, keys: Keys, time: Time) -> float:
        first, last = self._header.start_frame, self._header.start_frame + self._header.frame_count - 1
        start, end = (self.seconds(Time(frame=frame)) for frame in (first, last))
        if not start - 1e-6 <= (seconds := self.seconds(time)) <= end + 1e-6:
            span = f"from {start:g} to {end:g} s, or {{frame: {first}}} to {{frame: {last}}}"
            raise self._yaml.error(keys, f"is outside the shot, which runs {span}.")
        return seconds

    def check_groups(self, keys: Keys, names: Sequence[str]) -> None:
        for name in (name for name in names if name not in self._header.groups):
            raise self._yaml.error(keys, f'no group named "{name}". {suggest(name, self._header.groups)}')

    def _in_groups(self, keys: Keys, names: Sequence[str]) -> NDArray:
        self.check_groups(keys, names)
        return np.isin(self._header.groups, names)[self._header.agents.group]

    def _selected(self, keys: Keys, name: str, selection: Selection) -> NDArray:
        traits, chosen = self._header.agents, self._recorded.copy()
        if selection.ids:
            chosen[:] = False
            chosen[list(self.listed((*keys, "ids"), selection.ids))] = True
        if selection.groups:
            chosen &= self._in_groups((*keys, "groups"), selection.groups)
        if selection.party:
            chosen &= np.isin(
                traits.party, traits.party[list(self.listed((*keys, "party"), selection.party))]
            )
        if selection.share:
            chosen &= uniform(traits.seed, f"share of {name}", traits.id) < selection.share
        agents = np.flatnonzero(chosen)
        return agents[self._inside(keys, selection.area, selection.at, agents)] if selection.area else agents

    def _inside(self, keys: Keys, area: Shape | str, at: Time | None, agents: NDArray) -> NDArray:
        header, start, stop = self._header, 0, None
        core, radius, (low, high) = self._outline((*keys, "area"), area)
        shapely.prepare(core)
        if at:
            start = round(self.seconds_in_shot((*keys, "at"), at) * header.fps) + header.handles
            stop = start + 1
        inside = np.zeros(len(agents), bool)
        bounds = np.add(np.reshape(core.bounds, (2, 2)), [[-radius], [radius]])
        for _, block in self._trace.blocks(start, stop, agents):
            plan, z = block.position[..., :2], block.position[..., 2]
            near = ((bounds[0] <= plan) & (plan <= bounds[1])).all(axis=2) & (low <= z) & (z <= high)
            rows, columns = np.nonzero(near & block.active & ~inside)
            x, y = plan[rows, columns].T
            hit = np.hypot(x - core.x, y - core.y) <= radius if radius else shapely.intersects_xy(core, x, y)
            inside[columns[hit]] = True
        return inside

    def _outline(self, keys: Keys, area: Shape | str) -> tuple[shapely.Geometry, float, NDArray]:
        """In the trace's space: a polygon or a circle's centre, that circle's radius, and two heights."""
        header, every_height = self._header, (-math.inf, math.inf)
        if isinstance(area, Shape):
            core = shapely.transform(area.core, lambda points: points - header.origin[:2])
            heights = np.subtract(area.height or every_height, header.origin[2])
            return core, area.circle.radius if area.circle else 0.0, heights
        if area not in header.areas:
            raise self._yaml.error(keys, f'no area named "{area}". {suggest(area, header.areas)}')
        typed = scene_settings(header, "areas", area).get("height") or every_height
        return shapely.from_wkt(header.areas[area]), 0.0, Typed.of(header).heights(typed)
