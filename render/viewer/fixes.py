"""What the viewer's tools do to the selected people. Each gives the edits file's new text."""

import math
from collections.abc import Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from ruamel.yaml.comments import CommentedMap, CommentedSeq

from crowdforge.errors import CrowdforgeError
from crowdforge.motion.looks import LookEntry
from crowdforge.motion.treads import Treads
from crowdforge.render.viewer.document import Document, Who, in_line
from crowdforge.render.viewer.take import EditedTake
from crowdforge.trace.edited import Change, EditedTrace

# Above the first id of every group, so that a later take is unlikely to have it.
FIRST_COPY_ID = 2_100_000_001
# A bend follows the floor up or down by this much.
CLIMB_M = 1.0


class Selected(NamedTuple):
    ids: tuple[int, ...] = ()
    name: str | None = None  # of the group or the selection that holds just these
    rule: dict[str, Any] | None = None  # the selection's keys, while the file may not have them


class Fixes:
    """`index` is the frame that is shown."""

    def __init__(self, edited: EditedTake, selected: Selected, index: int) -> None:
        self._edited, self._selected, self._index = edited, selected, index
        self._agents = edited.agents(selected.ids)
        if not len(self._agents):
            raise CrowdforgeError("Select someone first.")
        self._ids: list[int] = edited.shot.ids[self._agents].tolist()
        self._changes = [edited.edits.changes.get(agent, Change()) for agent in self._agents.tolist()]
        self._file, self._header = Document(edited.text), edited.header

    def hide(self) -> str:
        self._file.add("hide", self._people())
        return self._file.text()

    def show(self) -> str:
        self._file.unlist("hide", set(self._ids), self._edited.members)
        return self._file.text()

    def hero(self) -> str:
        """If all are heroes already, they cease to be."""
        if np.isin(self._agents, self._edited.edits.heroes).all():
            self._file.unlist("heroes", set(self._ids), self._edited.members)
        else:
            self._file.add("heroes", self._people())
        return self._file.text()

    def move(self, by: Sequence[float] | NDArray) -> str:
        """`by` is one offset, or one for each."""
        self._put(
            "offset", list(map(_offset, np.add([change.offset for change in self._changes], by))), [0, 0]
        )
        return self._file.text()

    def turn(self, degrees: float) -> str:
        """About where each stands now. The file turns them about their entrances, so they are moved back."""
        turns = [(math.degrees(change.turn) + degrees + 180) % 360 - 180 for change in self._changes]
        self._put("turn", [round(each, 2) for each in turns], 0)
        turned = self._edited.take.edited(self._edited.path, self._file.text(), self._edited)
        before, after = (
            each.shot.trace.positions(self._index)[self._agents] for each in (self._edited, turned)
        )
        return self.move(before - after)

    def retime(self, delay: float, speed: float) -> str:
        pairs = [(round(change.delay + delay, 4), round(change.speed * speed, 4)) for change in self._changes]
        self._put(
            "retime", [late if fast == 1 else {"delay": late, "speed": fast} for late, fast in pairs], 0
        )
        return self._file.text()

    def resize(self, factor: float) -> str:
        self._put("scale", [round(change.scale * factor, 4) for change in self._changes], 1)
        return self._file.text()

    def bend(self, by: Sequence[float] | NDArray, seconds: float) -> str:
        """The point where each is now moves, and the path eases there and back within `seconds`."""
        trace, header = self._edited.shot.trace, self._header
        reach, people = max(1, round(seconds * header.fps / 2)), dict[tuple[int, float], list[Who]]()
        places, floor = trace.positions(self._index)[self._agents], Treads(header.set.floor)
        rises = np.nan_to_num(floor.gap(places + by, CLIMB_M) - floor.gap(places, CLIMB_M)) + by[2]
        for agent, agent_id, rise in zip(self._agents.tolist(), self._ids, rises.tolist(), strict=True):
            index = (
                trace.recorded_index(agent, self._index) if isinstance(trace, EditedTrace) else self._index
            )
            people.setdefault((header.start_frame + round(index), round(rise, 2)), []).append(agent_id)
        for (frame, rise), ids in people.items():
            peak = {axis: size for axis, size in zip("xyz", _rounded([*by[:2], rise]), strict=True) if size}
            keys = [{"at": {"frame": frame + step * reach}} | ({} if step else peak) for step in (-1, 0, 1)]
            who = self._people() if len(people) == 1 else ids
            self._file.append("bend", CommentedMap(ids=_ids(who), keys=CommentedSeq(map(in_line, keys))))
        return self._file.text()

    def recast(self, look: dict[str, Any]) -> str:
        """`look` has a cast's keys. What it leaves out stays as earlier edits have it."""
        if not look:
            raise CrowdforgeError("Choose something to change.")
        entries = {who: self._file.get("recast", who) for who in self._file.names("recast")}
        earlier, looks = self._edited.selector.mapped("recast", entries), []
        for agent in self._agents.tolist():
            old = LookEntry.expand(earlier[agent][1]) if agent in earlier else {}
            if "characters" in look:  # another character has other kinds and slots
                old = {key: value for key, value in old.items() if key not in ("people", "slots")}
            colours = {**(old.get("colours") or {}), **look.get("colours", {})}
            looks.append(old | look | ({"colours": colours} if colours else {}))
        self._put("recast", looks, {})
        return self._file.text()

    def play(self, clip: str, seconds: float, spread: float) -> str:
        """`seconds` is for a loop, and with 0 it runs on."""
        cast, first = self._edited.shot.cast, self._agents[0]
        number = cast.repertoire(first).get(clip)
        loops = number is not None and cast.role_of(first).actor.actions[number].plays == "loop"
        return self._spell("play", {"clip": clip}, seconds * loops, spread)

    def stop(self, seconds: float, spread: float) -> str:
        return self._spell("stop", {}, seconds, spread)

    def copy(self, by: Sequence[float] | NDArray) -> tuple[str, tuple[int, ...]]:
        """Also the new ids. Each copy goes where its original now does, moved `by`, as in `move`."""
        free = (each for each in count(FIRST_COPY_ID) if each not in self._edited.places)
        copies = dict(zip(free, zip(self._agents.tolist(), self._changes, strict=True), strict=False))
        entries: dict[str, dict[Who, Any]] = {key: {} for key in ("copies", "offset", "turn", "retime")}
        offsets = np.add([change.offset for change in self._changes], by)
        for (new, (agent, change)), offset in zip(copies.items(), offsets, strict=True):
            entries["copies"][new] = int(
                self._edited.shot.ids[agent if change.original is None else change.original]
            )
            entries["offset"][new] = _offset(offset)
            if change.turn:
                entries["turn"][new] = round(math.degrees(change.turn), 2)
            if change.delay or change.speed != 1:
                entries["retime"][new] = {"delay": change.delay, "speed": change.speed}
        for key in filter(entries.get, entries):
            self._file.put(key, entries[key])
        for new, (_, change) in copies.items():
            for bend in change.bends:
                keys = [{"at": round(at, 4)} | dict(zip("xyz", shift, strict=True)) for at, *shift in bend]
                self._file.append("bend", CommentedMap(ids=new, keys=CommentedSeq(map(in_line, keys))))
        return self._file.text(), tuple(copies)

    def reset(self) -> str:
        """Back to the take. A copy is taken away."""
        ids, members = set(self._ids), self._edited.members
        for key in ("hide", "heroes"):
            self._file.unlist(key, ids, members)
        for key in ("copies", "retime", "offset", "turn", "scale", "recast"):
            self._file.unmap(key, ids, members)
        for key in ("bend", "play", "stop", "look_at"):
            self._file.unspell(key, ids, members)
        return self._file.text()

    def _people(self) -> list[Who]:
        """By their name if they have one, so that the edit holds for a take with more people."""
        _, name, rule = self._selected
        if name and rule and name not in self._file.names("select"):
            self._file.put("select", {name: rule})
        return [name] if name else list(self._ids)

    def _put(self, key: str, values: list[Any], unchanged: Any) -> None:
        """Under the selection's name if it has one, and under their ids for those who differ."""
        name, typed = self._selected.name, self._file.names(key)
        names = [who for who in typed if isinstance(who, str)]
        named = {each for other in names if other != name for each in self._edited.members(other)}
        # An entry that changes nothing is still needed where it overrules that of a name.
        overrules, own = bool(named.intersection(self._ids)), dict(zip(self._ids, values, strict=True))
        apart = named.union(typed)
        usual = [value for who, value in own.items() if who not in apart] or values
        if name and all(value == usual[0] for value in usual):
            needed = overrules or usual[0] != unchanged
            entry: dict[Who, Any] = {self._people()[0]: usual[0]} if needed else {name: None}
            odd: dict[Who, Any] = {who: None if value == usual[0] else value for who, value in own.items()}
            # The name must come last among the names, or it would not win.
            self._file.put(key, odd if names[-1:] == [name] else odd | {name: None})
            self._file.put(key, entry)
        else:
            overrules = overrules or name in names
            kept = [value if overrules or value != unchanged else None for value in values]
            self._file.put(key, dict(zip(self._ids, kept, strict=True)))

    def _spell(self, key: str, what: dict[str, Any], seconds: float, spread: float) -> str:
        frame = self._header.start_frame + self._index
        entry = {"ids": _ids(self._people()), **what, "at": {"frame": frame}}
        if seconds:
            entry["until"] = {"frame": frame + math.ceil(seconds * self._header.fps)}
        self._file.append(key, in_line(entry | ({"spread": spread} if spread else {})))
        return self._file.text()


def _ids(people: list[Who]) -> Any:
    # A lone name would be split at its commas.
    return people[0] if len(people) == 1 and "," not in str(people[0]) else in_line(people)


def _rounded(metres: Sequence[float] | NDArray) -> list[float]:
    return [round(float(each), 3) + 0.0 for each in metres]


def _offset(metres: NDArray) -> Any:
    x, y, z = _rounded(metres)
    return {"x": x, "y": y, "z": z} if z else [x, y]
