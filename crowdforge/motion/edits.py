"""The file that `--edits` names: changes to single agents, by id."""

import logging
import re
from collections import defaultdict
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
import shapely
from pydantic import BeforeValidator, Field, model_validator

from crowdforge.chance import uniform
from crowdforge.characters.action import WAY_IN, WAY_OUT
from crowdforge.errors import suggest
from crowdforge.motion.cast import deal
from crowdforge.motion.clashes import clashes
from crowdforge.motion.looks import LookEntry
from crowdforge.motion.performance import Direction
from crowdforge.motion.plays import LONG, SHORTEST_S, Call
from crowdforge.motion.troupe import Look, Troupe
from crowdforge.scene.gaze import LookAt
from crowdforge.scene.source import Keys, Mistake, Settings, load_yaml
from crowdforge.scene.values import Name, Names, OrNoItems, OrNoKeys, Time, as_known
from crowdforge.trace import Gaze, Trace
from crowdforge.trace.edited import Change, EditedTrace

MOST_WARNINGS = 20

log = logging.getLogger(__name__)


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise Mistake(f"should be a number, not {str(value).lower()}.")
    return value


def _ids(value: Any) -> Any:
    """One id, a list, or a list without its brackets as `--ids` takes it."""
    if isinstance(value, str):
        return re.split(r"[,\s]+", value.strip(", "))
    return [] if value is None else value if isinstance(value, list) else [value]


Id = Annotated[int, BeforeValidator(_number)]
Ids = Annotated[tuple[Id, ...], BeforeValidator(_ids)]
Metres = Annotated[float, Field(ge=-1e4, le=1e4)]
Seconds = Annotated[float, Field(ge=-1e5, le=1e5)]


class _Retime(Settings):
    short_keys = ("delay",)
    delay: Seconds = 0.0
    speed: Annotated[float, Field(ge=0.1, le=10)] = 1.0


class _Offset(Settings):
    x: Metres = 0.0
    y: Metres = 0.0
    z: Metres = 0.0

    @classmethod
    def expand(cls, value: Any) -> Any:
        # Three bare numbers could be two with a decimal comma.
        if isinstance(value, list) and len(value) == 2:
            return dict(zip("xy", value, strict=True))
        if not isinstance(value, dict):
            raise Mistake("should be [x, y] or {x: 1, y: 0, z: 0.2}, in metres. Decimals take a point.")
        return value


class _Spell(Settings):
    """Something that some agents do for a time."""

    ids: Annotated[Ids, Field(min_length=1)]
    at: Time | None = None
    until: Time | None = None
    spread: Annotated[Seconds, Field(ge=0)] = 0.0

    @classmethod
    def expand(cls, value: Any) -> Any:
        if isinstance(value, dict) and "ids" not in value:
            return {"ids" if key == "id" else key: item for key, item in value.items()}
        return value


class _Play(_Spell):
    clip: Name


class _Look(_Spell):
    ids: Ids = ()
    groups: Names = ()
    target: LookAt

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.ids or self.groups):
            raise Mistake("is for nobody. Give it ids or groups.")
        return self


class _EditList(Settings):
    hide: Ids = ()
    retime: Annotated[dict[Id, _Retime], OrNoKeys] = Field(default_factory=dict)
    offset: Annotated[dict[Id, _Offset], OrNoKeys] = Field(default_factory=dict)
    turn: Annotated[
        dict[Id, Annotated[float, Field(ge=-360, le=360), BeforeValidator(_number)]], OrNoKeys
    ] = Field(default_factory=dict)
    scale: Annotated[dict[Id, Annotated[float, Field(ge=0.1, le=10), BeforeValidator(_number)]], OrNoKeys] = (
        Field(default_factory=dict)
    )
    recast: Annotated[dict[Id, LookEntry], OrNoKeys] = Field(default_factory=dict)
    play: Annotated[tuple[_Play, ...], OrNoItems] = ()
    stop: Annotated[tuple[_Spell, ...], OrNoItems] = ()
    look_at: Annotated[tuple[_Look, ...], OrNoItems] = ()


class Edits(NamedTuple):
    trace: Trace  # with the changes to paths, sizes and presence
    recast: dict[int, Look]  # by index along N
    direction: Direction


def load(path: Path, trace: Trace, troupe: Troupe) -> Edits:
    """Read the edits, and warn of those that put an agent into another or off the floor."""
    return _Reader(path, trace, troupe).edits()


class _Reader:
    def __init__(self, path: Path, trace: Trace, troupe: Troupe) -> None:
        self.yaml, self.trace, self.troupe = load_yaml(path), trace, troupe
        self.listed = self.yaml.parse(_EditList)
        self.places = {agent_id: place for place, agent_id in enumerate(trace.header.agents.id.tolist())}
        self.changes: dict[int, Change] = defaultdict(Change)
        self.blame: dict[int, Keys] = {}  # the last edit that moved each agent

    def edits(self) -> Edits:
        listed = self.listed
        for number, agent_id in enumerate(listed.hide):
            self._change(("hide", number), agent_id, hidden=True)
        for agent_id, scale in listed.scale.items():
            self._change(("scale", agent_id), agent_id, scale=scale)
        for agent_id, retime in listed.retime.items():
            self._change(("retime", agent_id), agent_id, delay=retime.delay, speed=retime.speed)
        for agent_id, degrees in listed.turn.items():
            self._change(("turn", agent_id), agent_id, turn=np.radians(degrees))
        for agent_id, offset in listed.offset.items():
            self._change(("offset", agent_id), agent_id, offset=(offset.x, offset.y, offset.z))
        recast = {
            self._place(("recast", agent_id), agent_id): self._look(agent_id, look)
            for agent_id, look in listed.recast.items()
        }
        calls = [
            (("play", n), call) for n, play in enumerate(listed.play) for call in self._calls(n, play, recast)
        ]

        for number, spell in enumerate(listed.stop):
            for agent_id, start, stop in self._spans(("stop", number), spell):
                self._stop(("stop", number), agent_id, start, stop)
        gazes = tuple(self._gaze(("look_at", number), look) for number, look in enumerate(listed.look_at))

        edited = EditedTrace(self.trace, self.changes) if self.changes else self.trace
        notes: list[tuple[Keys, str]] = [
            (keys, note) for keys, call in calls if (note := self._unseen(edited, call))
        ]
        if isinstance(edited, EditedTrace):
            notes += [(self.blame[agent], note) for agent, note in clashes(edited)]
        for keys, note in notes[:MOST_WARNINGS]:
            log.warning("%s", self.yaml.error(keys, note))
        if len(notes) > MOST_WARNINGS:
            log.warning("%s: and %d more such notes.", self.yaml.path, len(notes) - MOST_WARNINGS)
        return Edits(edited, recast, Direction(tuple(call for _, call in calls), gazes))

    def _look(self, agent_id: int, entry: LookEntry) -> Look:
        played = deal(self.trace, np.array([self.places[agent_id]]), self.troupe).role_of(0).name
        return entry.checked(self.troupe, self.yaml, ("recast", agent_id), played)

    def _place(self, keys: Keys, agent_id: int) -> int:
        if agent_id not in self.places:
            close = get_close_matches(str(agent_id), map(str, self.places), n=1, cutoff=0.85)
            advice = f"Did you mean {close[0]}?" if close else "`crowdforge preview --burn-ids` shows them."
            raise self.yaml.error(keys, f"no agent in {self.trace.path.name} has the id {agent_id}. {advice}")
        return self.places[agent_id]

    def _change(self, keys: Keys, agent_id: int, **fields: Any) -> None:
        agent = self._place(keys, agent_id)
        self.changes[agent], self.blame[agent] = replace(self.changes[agent], **fields), keys

    def _stop(self, keys: Keys, agent_id: int, start: float, stop: float) -> None:
        self._change(keys, agent_id, stops=(*self.changes[self.places[agent_id]].stops, (start, stop)))

    def _times(self, keys: Keys, spell: _Spell) -> tuple[float, float]:
        for number, agent_id in enumerate(spell.ids):
            self._place((*keys, "ids", number), agent_id)
        start = self._seconds((*keys, "at"), spell.at, -LONG)
        if (stop := self._seconds((*keys, "until"), spell.until, LONG)) - start <= SHORTEST_S:
            raise self.yaml.error((*keys, "until"), f"should be over {SHORTEST_S:g} s after `at`.")
        return start, stop

    def _spans(self, keys: Keys, spell: _Spell) -> list[tuple[int, float, float]]:
        """Each id, with its own start and end."""
        start, stop = self._times(keys, spell)
        seeds = self.trace.header.agents.seed[[self.places[agent_id] for agent_id in spell.ids]]
        delays = spell.spread * uniform(seeds, "spread", spell.ids)
        return [(each, start + delay, stop + delay) for each, delay in zip(spell.ids, delays, strict=True)]

    def _gaze(self, keys: Keys, look: _Look) -> Gaze:
        header = self.trace.header
        for name in (name for name in look.groups if name not in header.groups):
            raise self.yaml.error(
                (*keys, "groups"), f'no group named "{name}". {suggest(name, header.groups)}'
            )
        try:
            target = look.target.among(
                {"area": header.areas, "mover": header.props.name, "group": header.groups}
            )
        except ValueError as error:
            raise self.yaml.error((*keys, "target"), str(error)) from None
        if target.id is not None:
            self._place((*keys, "target"), target.id)
        point = target.point or ()
        if target.area:
            point = tuple(
                np.add(shapely.from_wkt(header.areas[target.area]).centroid.coords[0], header.origin[:2])
            )
        start, end = (
            header.start_frame + header.handles + time * header.fps for time in self._times(keys, look)
        )
        gaze = Gaze(point, target.mover, target.group, target.id, look.groups, look.ids, start, end)
        return gaze._replace(reaction=look.spread * header.fps)

    def _calls(self, number: int, play: _Play, recast: dict[int, Look]) -> list[Call]:
        keys, calls = ("play", number), []
        spans, agents = self._spans(keys, play), [self.places[agent_id] for agent_id in play.ids]
        cast = deal(self.trace, np.array(agents), self.troupe, recast)
        for column, (agent, (agent_id, start, stop)) in enumerate(zip(agents, spans, strict=True)):
            role, known = cast.role_of(column), cast.repertoire(column)
            if (clip := as_known(play.clip, known)) not in known:
                message = f'agent {agent_id}, a "{role.name}", has no action named "{play.clip}".'
                main = [name for name in known if not name.endswith((WAY_IN, WAY_OUT))]
                raise self.yaml.error((*keys, "clip"), f"{message} {suggest(play.clip, main)}")
            plays = (action := role.actor.actions[known[clip]]).plays
            if plays == "once" and play.at is None:
                raise self.yaml.error(keys, f'"{play.clip}" plays once, so it needs a time. Add `at`.')
            if plays != "loop" and play.until is not None and not action.then:
                raise self.yaml.error(
                    (*keys, "until"), f'is for loops, and "{play.clip}" is not one. Remove it.'
                )
            calls.append(Call(agent, clip, start, stop))
            if action.joints is None and plays == "loop":
                self._stop(keys, agent_id, start, stop)
            if plays == "hold" and calls[-1].start < self.changes[agent].halt:
                self._change(keys, agent_id, halt=calls[-1].start, dies=clip in ("fall", "dead"))
        return calls

    def _seconds(self, keys: Keys, time: Time | None, default: float) -> float:
        if time is None:
            return default
        header = self.trace.header
        first = header.start_frame + header.handles
        seconds = (time.seconds or 0.0) if time.frame is None else (time.frame - first) / header.fps
        last = header.start_frame + header.frame_count - 1
        start, end = ((frame - first) / header.fps for frame in (header.start_frame, last))
        if keys[-1] == "at" and not start - 1e-6 <= seconds <= end + 1e-6:
            span = f"from {start:g} to {end:g} s, or {{frame: {header.start_frame}}} to {{frame: {last}}}"
            raise self.yaml.error(keys, f"is outside the shot, which runs {span}.")
        return seconds

    def _unseen(self, edited: Trace, call: Call) -> str | None:
        header = edited.header
        index = round(call.start * header.fps) + header.handles
        if not 0 <= index < header.frame_count or self.changes.get(call.agent, Change()).hidden:
            return None
        if edited.frames(index, index + 1).active[0, call.agent]:
            return None
        return (
            f"agent {header.agents.id[call.agent]} is not in the shot at frame {header.start_frame + index}."
        )
