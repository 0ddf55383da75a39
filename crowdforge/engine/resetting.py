"""Fill a run's worlds from its starts."""

import taichi as ti

from crowdforge.engine import items
from crowdforge.engine.draws import BRAIN_DRAW
from crowdforge.engine.kinds import Agent, Record, Static, Tables
from crowdforge.engine.locked import follow_take
from crowdforge.engine.maths import uniform
from crowdforge.engine.orders.itinerary import take_chances
from crowdforge.engine.orders.regions import pace_within
from crowdforge.engine.proxies import WORDS, assign, field_of
from crowdforge.engine.spots.visiting import sit_from_the_start
from crowdforge.engine.tables import ALIVE, NONE, START, UNSET_AT_FIRST


@ti.kernel
def populate(step: Static, fixed: WORDS, state: WORDS, rows: int, worlds: int, ways: int, item_rows: int):  # type: ignore[no-untyped-def]
    """The tables that it fills should hold zeros."""
    ti.loop_config(block_dim=256)
    for row in range(rows):
        tables = step.tables(fixed, state)
        _begin(tables, tables.agents[row], _world_of(tables, row, worlds), step.kit)
    ti.loop_config(block_dim=256)
    for row in range(ways):
        tables = step.tables(fixed, state)
        usual = tables.usual_ways[row % tables.shot[0].ways]
        tables.ways[row].way = usual.way
        tables.ways[row].distance = usual.distance
    if ti.static(step.kit.items):
        for row in range(item_rows):
            items.put_out(step.tables(fixed, state), row)


@ti.func
def _world_of(tables: Tables, row: int, worlds: int) -> int:
    low, high = 0, worlds - 1
    while low < high:
        middle = (low + high + 1) // 2
        after = tables.worlds[middle].first_row <= row
        low, high = ti.select(after, middle, low), ti.select(after, high, middle - 1)
    return low


@ti.func
def _begin(tables: Tables, me: Agent, number: int, kit: Static) -> None:
    world = tables.worlds[number]
    place = me.index - world.first_row
    for name in ti.static(UNSET_AT_FIRST):
        assign(field_of(me, name), NONE)
    if ti.static(kit.spots):
        me.tail, me.bound_for, me.wanted = NONE, NONE, NONE
    if ti.static(bool(kit.melee)):
        me.sighted, me.challenged, me.struck_by, me.foe = NONE, NONE, NONE, NONE
    me.spot = NONE
    me.world = number
    me.world_seed = world.seed
    me.number = world.first_number + place
    me.slot = me.index
    tables.sorted[me.index] = me.index
    if tables.run[0].cell == 0:
        me.cell = 0
    if place < world.agents:
        tables.row_of[me.number] = me.index
        for name in ti.static(START.names):
            assign(field_of(me, name), field_of(tables.starts[world.first_start + place], name))
        if me.group != NONE:
            _take_part(tables, me, world, kit)
        elif ti.static(kit.locked):
            follow_take(tables, me)


@ti.func
def _take_part(tables: Tables, me: Agent, world: Record, kit: Static) -> None:
    group = tables.groups[me.group]
    me.in_step = True
    if ti.static(kit.spots):
        if me.spot != NONE:
            sit_from_the_start(tables, me)
    take_chances(tables, me)
    me.last_position = me.position
    me.mark = me.position
    me.front_way = me.facing
    me.leader += ti.select(me.leader < 0, 0, world.first_number)
    me.own_pace = pace_within(me, group.speed)
    # Companions draw alike.
    share, draw = group.first_share + 0, uniform(me.world_seed, me.party, BRAIN_DRAW)
    while draw >= tables.shares[share].up_to:
        share += 1
    me.own_brain = tables.shares[share].brain
    me.next_brain = me.own_brain
    me.routed = tables.brains[me.own_brain].routed
    for name, value in ti.static(kit.initial):
        assign(field_of(me, name), value)
    if ti.static(kit.redoes):
        me.footing, me.old_region_leg, me.replays = me.position, NONE, me.column != NONE
    if me.due == NONE:
        me.presence = ALIVE
        me.entered = me.tick
    else:
        tables.waiting[world.first_number + me.turn] = me.number


@ti.kernel
def note_rows(step: Static, fixed: WORDS, state: WORDS, rows: int, agents: int):  # type: ignore[no-untyped-def]
    """After the records of a run of one world have been reordered."""
    ti.loop_config(block_dim=256)
    for row in range(rows):
        tables = step.tables(fixed, state)
        tables.sorted[row] = row
        if tables.agents[row].number < agents:
            tables.row_of[tables.agents[row].number] = row


@ti.kernel
def forget_routes(step: Static, fixed: WORDS, state: WORDS, first: int, agents: int):  # type: ignore[no-untyped-def]
    """Have some agents copy their patches afresh, after a route has changed."""
    ti.loop_config(block_dim=256)
    for number in range(first, first + agents):
        tables = step.tables(fixed, state)
        tables.agents[tables.row_of[number]].copied_way = NONE
