"""The file that `--edits` names, as changes to a trace, its cast and its performance."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely

from crowdforge.chance import uniform
from crowdforge.errors import suggest
from crowdforge.motion.calls import Call
from crowdforge.motion.cast import deal
from crowdforge.motion.clashes import Clash, clashes
from crowdforge.motion.edits_schema import Bend, EditList, Looking, Play, Spell
from crowdforge.motion.edits_selection import Selector
from crowdforge.motion.performance import Direction
from crowdforge.motion.schedule import SHORTEST_S
from crowdforge.motion.spells import LONG
from crowdforge.motion.troupe import Look, Troupe
from crowdforge.scene.source import Keys, Source, load_yaml
from crowdforge.scene.values import as_known
from crowdforge.trace import Gaze, Trace
from crowdforge.trace.copied import CopiedTrace
from crowdforge.trace.edited import Change, EditedTrace

MOST_WARNINGS = 20

log = logging.getLogger(__name__)


class Warned(NamedTuple):
    message: str  # with the file and the line of the edit
    clash: Clash | None = None


class Edits(NamedTuple):
    """Agents are indices along N."""

    trace: Trace  # with the copies, and the changes to paths, sizes and presence
    recast: dict[int, Look]
    direction: Direction
    heroes: tuple[int, ...] = ()
    warnings: Callable[[], list[Warned]] = list  # this reads the whole trace
    selector: Selector | None = None

    @property
    def changes(self) -> dict[int, Change]:
        return self.trace.changes if isinstance(self.trace, EditedTrace) else {}

    @property
    def agents(self) -> list[int]:
        """Those who are edited, in more than where they look."""
        return [*self.changes, *self.recast, *self.heroes, *(call.agent for call in self.direction.calls)]


def load(path: Path, trace: Trace, troupe: Troupe) -> Edits:
    """Read the edits, and warn of those that put an agent into another or off the floor."""
    edits = resolve(load_yaml(path), trace, troupe)
    warnings = edits.warnings()
    for warning in warnings[:MOST_WARNINGS]:
        log.warning("%s", warning.message)
    if len(warnings) > MOST_WARNINGS:
        log.warning("%s: and %d more such notes.", path, len(warnings) - MOST_WARNINGS)
    return edits


def resolve(yaml: Source, trace: Trace, troupe: Troupe) -> Edits:
    return _Reader(yaml, trace, troupe).edits()


class _Reader:
    def __init__(self, yaml: Source, trace: Trace, troupe: Troupe) -> None:
        self.yaml, self.trace, self.troupe = yaml, trace, troupe
        self.listed = yaml.parse(EditList)
        self.changes: dict[int, Change] = defaultdict(Change)
        self.blame: dict[int, Keys] = {}  # the last edit that moved each agent
        if self.listed.copies:
            self._add_copies()
        self.who, self.traits = Selector(yaml, self.trace, self.listed.select), self.trace.header.agents

    def edits(self) -> Edits:
        listed, who = self.listed, self.who
        for agent, keys in who.listed(("hide",), listed.hide).items():
            self._change(keys, agent, hidden=True)
        for agent, (keys, scale) in who.mapped("scale", listed.scale).items():
            self._change(keys, agent, scale=scale)
        for agent, (keys, retime) in who.mapped("retime", listed.retime).items():
            self._change(keys, agent, delay=retime.delay, speed=retime.speed)
        for agent, (keys, degrees) in who.mapped("turn", listed.turn).items():
            self._change(keys, agent, turn=np.radians(degrees))
        for agent, (keys, offset) in who.mapped("offset", listed.offset).items():
            self._change(keys, agent, offset=(offset.x, offset.y, offset.z))
        for number, bend in enumerate(listed.bend):
            self._bend(("bend", number), bend)
        recast = self._looks()
        calls = [
            (("play", n), call) for n, play in enumerate(listed.play) for call in self._calls(n, play, recast)
        ]
        for number, spell in enumerate(listed.stop):
            for agent, start, stop in self._spans(("stop", number), spell):
                self._stop(("stop", number), agent, start, stop)
        gazes = tuple(self._gaze(("look_at", number), look) for number, look in enumerate(listed.look_at))
        heroes = tuple(who.listed(("heroes",), listed.heroes))
        edited = EditedTrace(self.trace, self.changes) if self.changes else self.trace
        direction = Direction(tuple(call for _, call in calls), gazes)
        return Edits(edited, recast, direction, heroes, lambda: self._warnings(edited, calls), who)

    def _warnings(self, edited: Trace, calls: Sequence[tuple[Keys, Call]]) -> list[Warned]:
        # Of a whole group, some are always yet to come or gone.
        by_id = [(keys, call) for keys, call in calls if self._is_by_id(keys, call.agent)]
        found = [(keys, clash) for keys, call in by_id if (clash := self._unseen(edited, call))]
        if isinstance(edited, EditedTrace):
            found += [(self.blame[clash.agent], clash) for clash in clashes(edited)]
        empty = [name for name, agents in self.who.named.items() if not len(agents)]
        return [Warned(str(self.yaml.error(("select", name), "selects nobody."))) for name in empty] + [
            Warned(str(self.yaml.error(keys, clash.text)), clash) for keys, clash in found
        ]

    def _is_by_id(self, keys: Keys, agent: int) -> bool:
        return int(self.traits.id[agent]) in self.listed.play[int(keys[1])].ids

    def _add_copies(self) -> None:
        recorded, ids = Selector(self.yaml, self.trace, {}), self.trace.header.agents.id
        originals = {}
        for place, (new, old) in enumerate(self.listed.copies.items(), len(ids)):
            keys = ("copies", new)
            if new in ids:
                message = (
                    f"{self.trace.path.name} has an agent with that id. Write NEW: ORIGINAL, with a new id."
                )
                raise self.yaml.error(keys, message)
            if old in self.listed.copies and old not in ids:
                raise self.yaml.error(keys, f"{old} is a copy itself. Give the id of an agent in the take.")
            originals[new] = recorded.agent(keys, old)
            self._change(keys, place, original=originals[new])
        self.trace = CopiedTrace(self.trace, originals)

    def _looks(self) -> dict[int, Look]:
        if not (entries := self.who.mapped("recast", self.listed.recast)):
            return {}
        cast, checked, looks = deal(self.trace, np.array(list(entries)), self.troupe), {}, {}
        for column, (agent, (keys, entry)) in enumerate(entries.items()):
            if (kind := (keys, cast.role_of(column).name)) not in checked:
                checked[kind] = entry.checked(self.troupe, self.yaml, *kind)
            looks[agent] = checked[kind]
        return looks

    def _change(self, keys: Keys, agent: int, **fields: Any) -> None:
        self.changes[agent], self.blame[agent] = replace(self.changes[agent], **fields), keys

    def _stop(self, keys: Keys, agent: int, start: float, stop: float) -> None:
        self._change(keys, agent, stops=(*self.changes[agent].stops, (start, stop)))

    def _bend(self, keys: Keys, bend: Bend) -> None:
        rows = tuple((self.who.seconds(key.at), key.x, key.y, key.z) for key in bend.keys)
        for number, (last, row) in enumerate(pairwise(rows), 1):
            if not row[0] - last[0] > 1e-6 or max(abs(row[0]), abs(last[0])) > LONG:
                raise self.yaml.error((*keys, "keys", number, "at"), "should come after the key before it.")
        for agent in self.who.listed((*keys, "ids"), bend.ids):
            self._change(keys, agent, bends=(*self.changes[agent].bends, rows))

    def _times(self, keys: Keys, spell: Spell) -> tuple[float, float]:
        start = self.who.seconds_in_shot((*keys, "at"), spell.at) if spell.at else -LONG
        if (stop := self.who.seconds(spell.until) if spell.until else LONG) - start <= SHORTEST_S:
            raise self.yaml.error((*keys, "until"), f"should be over {SHORTEST_S:g} s after `at`.")
        return start, stop

    def _spans(self, keys: Keys, spell: Spell) -> list[tuple[int, float, float]]:
        """Each agent, with its own start and end."""
        agents = list(self.who.listed((*keys, "ids"), spell.ids))
        start, stop = self._times(keys, spell)
        delays = spell.spread * uniform(self.traits.seed[agents], "spread", self.traits.id[agents])
        return [(each, start + delay, stop + delay) for each, delay in zip(agents, delays, strict=True)]

    def _gaze(self, keys: Keys, look: Looking) -> Gaze:
        header = self.trace.header
        self.who.check_groups((*keys, "groups"), look.groups)
        try:
            target = look.target.among(
                {"area": header.areas, "mover": header.props.name, "group": header.groups}
            )
        except ValueError as error:
            raise self.yaml.error((*keys, "target"), str(error)) from None
        if target.id is not None:
            self.who.agent((*keys, "target"), target.id)
        point = target.point or ()
        if target.area:
            point = tuple(
                np.add(shapely.from_wkt(header.areas[target.area]).centroid.coords[0], header.origin[:2])
            )
        ids = tuple(self.traits.id[list(self.who.listed((*keys, "ids"), look.ids))].tolist())
        start, end = (
            header.start_frame + header.handles + time * header.fps for time in self._times(keys, look)
        )
        gaze = Gaze(point, target.mover, target.group, target.id, look.groups, ids, start, end)
        return gaze._replace(reaction=look.spread * header.fps)

    def _calls(self, number: int, play: Play, recast: dict[int, Look]) -> list[Call]:
        keys, calls = ("play", number), list[Call]()
        if not (spans := self._spans(keys, play)):
            return calls
        own = {agent: recast[agent] for agent, _, _ in spans if agent in recast}
        cast = deal(self.trace, np.array([agent for agent, _, _ in spans]), self.troupe, own)
        for column, (agent, start, stop) in enumerate(spans):
            role, known = cast.role_of(column), cast.repertoire(column)
            if (clip := as_known(play.clip, known)) not in known:
                message = (
                    f'agent {self.traits.id[agent]}, a "{role.name}", has no action named "{play.clip}".'
                )
                raise self.yaml.error((*keys, "clip"), f"{message} {suggest(play.clip, role.main_actions)}")
            plays = (action := role.actor.actions[known[clip]]).plays
            if plays == "once" and play.at is None:
                raise self.yaml.error(keys, f'"{play.clip}" plays once, so it needs a time. Add `at`.')
            if plays != "loop" and play.until is not None and not action.then:
                raise self.yaml.error(
                    (*keys, "until"), f'is for loops, and "{play.clip}" is not one. Remove it.'
                )
            calls.append(Call(agent, clip, start, stop))
            if action.is_base and plays == "loop":
                self._stop(keys, agent, start, stop)
            if plays == "hold" and calls[-1].start < self.changes[agent].halt:
                self._change(keys, agent, halt=calls[-1].start, dies=clip in ("fall", "dead"))
        return calls

    def _unseen(self, edited: Trace, call: Call) -> Clash | None:
        header = edited.header
        index = round(call.start * header.fps) + header.handles
        if not 0 <= index < header.frame_count or self.changes.get(call.agent, Change()).hidden:
            return None
        if edited.frames(index, index + 1, np.array([call.agent])).active[0, 0]:
            return None
        text = f"agent {self.traits.id[call.agent]} is not in the shot at frame {header.start_frame + index}."
        return Clash(call.agent, index, text)
