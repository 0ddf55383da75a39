"""Frames and events of a run's first world, gathered on the device until the host drains them."""

import weakref
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import taichi as ti
from numpy.typing import NDArray

from crowdforge.engine.kinds import Agent, Record, Static, Tables
from crowdforge.engine.maths import take_lane
from crowdforge.engine.memory import Memory
from crowdforge.engine.proxies import WORDS, field_of, increment, opener
from crowdforge.engine.run import Run
from crowdforge.engine.spots.visiting import state_of_visit
from crowdforge.engine.step import Step
from crowdforge.engine.tables import (
    AGENT,
    ANCHORED,
    FIXED,
    FLOAT,
    INT,
    KEEPING_STATION,
    MELEE,
    NONE,
    STANDING,
    STOPPING,
    TRAVELLING,
    VECTOR,
)

# Room for this many events, or for one step's most if that is more.
EVENT_ROOM = 1_000_000

POSE = ("pose", "f4", (4,))  # position and heading
# `flags` has a byte each for whether the agent is shown, its brain, its state, and whether it replays a take.
REPLAYS = 1 << 24
MOMENT = np.dtype([POSE, ("velocity", *VECTOR), ("flags", "i4")])
POINT = np.dtype([("at", "f4", (3,))])
ITEM = np.dtype([("place", "f4", (3,)), ("collected", "i4")])
EVENT = np.dtype([(name, "i4") for name in ("step", "kind", "agent", "target")])
LAYOUT = {
    "before": MOMENT,  # by agent: before the last step
    "shown": np.dtype([POSE]),  # in the last frame
    "items_before": ITEM,
    "counted": FLOAT,  # agents × kinds of event
    "cued": np.dtype([("regions", AGENT["regions"])]),  # by agent: those that have ever held it
    # Frames × agents, or items.
    "positions": POINT,
    "velocities": POINT,
    "headings": FLOAT,
    "flags": INT,
    "item_frames": ITEM,
    "events": EVENT,
    "event_count": INT,
}


class Captured(NamedTuple):
    """As in a trace; then who replays a locked take, and the items."""

    position: NDArray
    velocity: NDArray
    heading: NDArray
    active: NDArray
    brain: NDArray
    state: NDArray
    replays: NDArray
    items: NDArray  # frames × items of ITEM


class Capture:
    """Of the first `agents`, with room for that many `frames`. As a planner, it notes events."""

    def __init__(self, run: Run, agents: int, frames: int) -> None:
        self._run = weakref.proxy(run)  # which holds its planners
        self._agents, self._items = agents, run.model.fixed.rows["supplies"]
        self._open, self._frames, self._first = _opener(run.step), 0, True
        kinds, cues = (
            len(run.model.kit.events),
            sum(bool(each.do) for each in run.model.stage.scene.spec.regions),
        )
        most = agents * kinds
        self._steps_held, self._steps_noted = max(1, EVENT_ROOM // max(most, 1)), 0
        self._events: list[NDArray] = []
        self._memory = Memory(
            LAYOUT,
            run.model.device,
            **dict.fromkeys(("before", "shown"), agents),
            **dict.fromkeys(("positions", "velocities", "headings", "flags"), frames * agents),
            items_before=self._items,
            item_frames=frames * self._items,
            counted=most,
            cued=agents * bool(cues),
            events=most * self._steps_held + agents * cues,
            event_count=1,
        )
        self.remember()

    def remember(self) -> None:
        """Before a step within which frames lie."""
        self._launch(_capture, self._items, NONE, 0.0, False)

    def add_frame(self, short: float) -> None:
        """The frame that is this share of a step short of now."""
        self._launch(_capture, self._items, self._frames, short, self._first)
        self._frames, self._first = self._frames + 1, False

    def drain_frames(self) -> Captured:
        frames, self._frames = self._frames, 0

        def read(table: str, count: int = self._agents) -> NDArray:
            return self._memory.read(table, 0, frames * count).reshape(frames, count)

        flags = read("flags").view("u1").reshape(frames, -1, 4)
        motion = read("positions")["at"], read("velocities")["at"], read("headings")
        return Captured(
            *motion,
            flags[..., 0] != 0,
            flags[..., 1],
            flags[..., 2],
            flags[..., 3] != 0,
            read("item_frames", self._items),
        )

    def plan(self, run: Run) -> float:
        if not (run.model.kit.events or run.model.kit.cues):
            return np.inf
        if self._steps_noted == self._steps_held:
            self._drain_events()
        self._launch(_note_events, run.steps_taken)
        self._steps_noted += 1
        return run.steps_taken + 1

    def events(self) -> NDArray:
        """All so far, of EVENT, in order. A kind is an index into the kit's events, and then the regions."""
        self._drain_events()
        return np.sort(np.concatenate(self._events), order=EVENT.names)

    def _drain_events(self) -> None:
        self._events.append(self._memory.read("events", 0, self._memory.read("event_count")[0]))
        self._memory.clear("event_count")
        self._steps_noted = 0

    def _launch(self, kernel: Any, *arguments: Any) -> None:
        self._run.launch(kernel, self._open, self._memory.argument, self._run.rows, self._agents, *arguments)


def states_of(run: Run) -> NDArray:
    """Each agent's index into the kit's states."""
    run.launch(_list_states, run.count)
    return run.state.read("facts").astype(int)


@cache
def _opener(step: Step) -> Any:
    return opener(FIXED, step.layout, LAYOUT)


@ti.func
def _state_of(tables: Tables, me: Agent, kit: Static) -> int:
    rests = ((me.activity == STOPPING) | (me.activity == KEEPING_STATION)) & (me.throttle == 0)
    rests |= (me.source == MELEE) & (me.throttle == 0)
    rests |= (me.activity == TRAVELLING) & ((me.barred != 0) | ((me.awaits != 0) & (me.throttle == 0)))
    state = ti.select((me.activity == STANDING) | (me.activity == ANCHORED) | rests, 1, 0)
    if ti.static(kit.spots):
        state = state_of_visit(tables, me, state, kit)
    for number, field in ti.static(kit.shown_fields):
        state = ti.select(field_of(me, field) != 0, number, state)
    return state


@ti.kernel
def _list_states(step: Static, fixed: WORDS, state: WORDS, agents: int):  # type: ignore[no-untyped-def]
    for number in range(agents):
        tables = step.tables(fixed, state)
        tables.facts[number] = _state_of(tables, tables.agents[tables.row_of[number]], step.kit)


@ti.kernel
def _capture(  # type: ignore[no-untyped-def]
    step: Static,
    fixed: WORDS,
    state: WORDS,
    open_tables: Static,
    memory: WORDS,
    rows: int,
    agents: int,
    items: int,
    frame: int,
    short: float,
    is_first: int,
):
    """With NONE for the frame, it keeps the moment for later frames to start from."""
    ti.loop_config(block_dim=512)
    for row in range(rows):
        tables = open_tables(fixed, state, memory)
        me = tables.agents[row]
        if me.number < agents:
            pose = ti.math.vec4(me.position, me.elevation, me.heading)
            flags, before = me.brain << 8 | _state_of(tables, me, step.kit) << 16, tables.before[me.number]
            if ti.static(step.kit.redoes):
                flags |= ti.select(me.replays, REPLAYS, 0)
            if frame == NONE:
                before.pose = pose
                before.velocity = me.velocity
                before.flags = flags
            else:
                _add_frame(tables, me, before, frame * agents + me.number, pose, flags, short, is_first)
    if ti.static(step.kit.items):
        for number in range(items):
            tables = open_tables(fixed, state, memory)
            item, before = tables.items[number], tables.items_before[number]
            place = ti.math.vec3(item.position, item.elevation)
            if frame == NONE:
                before.place = place
                before.collected = item.collected
            else:
                shown = tables.item_frames[frame * items + number]
                shown.place = ti.select(short > 0, before.place, place)
                shown.collected = ti.select(short > 0, before.collected, item.collected)


@ti.func
def _add_frame(
    tables: Tables, me: Agent, before: Record, at: int, now: Static, flags: int, short: float, is_first: int
) -> None:
    """One who has left holds the pose in which it was last seen."""
    tick, shown = tables.worlds[0].tick, tables.shown[me.number]
    gone = (me.exited != NONE) & (me.exited < tick)
    active = (me.entered != NONE) & ((me.entered < tick) | (short == 0)) & (not gone)
    pose = ti.select(gone & (is_first == 0), shown.pose, now + (before.pose - now) * short)
    climb = (now.z - before.pose.z) / tables.shot[0].step
    velocity = ti.math.vec3(me.velocity + (before.velocity - me.velocity) * short, climb)
    shown.pose = pose
    tables.positions[at].at = pose.xyz
    tables.velocities[at].at = ti.select(active, velocity, 0.0)
    tables.headings[at] = pose.w
    tables.flags[at] = ti.select(short > 0, before.flags, flags) | ti.select(active, 1, 0) | (flags & REPLAYS)


@ti.kernel
def _note_events(  # type: ignore[no-untyped-def]
    step: Static,
    fixed: WORDS,
    state: WORDS,
    open_tables: Static,
    memory: WORDS,
    rows: int,
    agents: int,
    now: int,
):
    """An event is a rise in one of the counts that parts keep, or the first time in a region that cues."""
    ti.loop_config(block_dim=512)
    for row in range(rows):
        tables = open_tables(fixed, state, memory)
        me = tables.agents[row]
        if me.number < agents:
            for kind, name in ti.static(enumerate(step.kit.events)):
                count, at = (
                    field_of(me, step.kit.kept[name]),
                    me.number * ti.static(len(step.kit.events)) + kind,
                )
                if count > tables.counted[at] and now > 0:
                    _note(tables, me, now, kind, me.aim if ti.static(name in step.kit.aimed) else NONE)
                tables.counted[at] = count
            if ti.static(step.kit.cues):
                reached = me.regions & ~tables.cued[me.number].regions
                tables.cued[me.number].regions |= reached
                for word in ti.static(range(reached.n)):
                    bits = reached[word]
                    while bits != 0:
                        region = 32 * word + take_lane(bits)
                        if tables.regions[region].cues:
                            _note(tables, me, now, ti.static(len(step.kit.events)) + region, NONE)


@ti.func
def _note(tables: Tables, me: Agent, now: int, kind: int, target: int) -> None:
    event = tables.events[increment(tables.event_count[0])]
    event.step, event.kind, event.agent, event.target = now, kind, me.number, target
