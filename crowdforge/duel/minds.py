"""What a fighter sees, and what its network or the script then chooses.

`first` is the row of the battle's first fighter.
"""

import taichi as ti
from taichi.math import ivec2

from crowdforge.duel.board import ACTIONS, SHOOT, TURN_RIGHT
from crowdforge.duel.tables import (
    AMMUNITION_AT,
    BLANK,
    COMPASS_AT,
    FOE,
    FOES_AT,
    FRIEND,
    HEALTH_AT,
    POSITION_AT,
    REACH,
    SENSE_COUNT,
    VIEW_AT,
    WALL,
    WALLS_AT,
)
from crowdforge.engine.kinds import Record, Tables
from crowdforge.engine.network import activate
from crowdforge.engine.tables import NONE

MOST_ACTIONS = max(map(len, ACTIONS.values()))


@ti.func
def step_toward(facing: int) -> ivec2:
    return ivec2(int(facing == 1) - int(facing == 3), int(facing == 2) - int(facing == 0))


@ti.func
def way_of(tables: Tables, me: Record, action: int) -> int:
    """The direction of one of the four steps, whose order is not clockwise."""
    quarters = ti.select(action == 1, 2, ti.select(action == 2, 1, action))
    return (quarters + me.facing * tables.rules[0].apart) & 3


@ti.func
def is_wall(tables: Tables, tile: ivec2) -> bool:
    return tile.min() < 1 or tile.max() > tables.rules[0].size - 2


@ti.func
def occupant(tables: Tables, first: int, tile: ivec2) -> int:
    found = NONE
    for i in range(first, first + tables.rules[0].fighters):
        if tables.fighters[i].x == tile.x and tables.fighters[i].y == tile.y:
            found = i
    return found


@ti.func
def _place_in_view(tables: Tables, me: Record, other: Record) -> int:
    """For one who is out of sight, the size of the view or more."""
    offset, front = ivec2(other.x - me.x, other.y - me.y), step_toward(me.facing)
    ahead, right = offset.dot(front), offset.y * front.x - offset.x * front.y
    place = tables.rules[0].view
    if 0 <= ahead <= REACH and -REACH <= right <= REACH:
        place = tables.view_places[ahead * (2 * REACH + 1) + right + REACH]
    return place


@ti.func
def target(tables: Tables, me: Record, first: int) -> int:
    """The first living foe in view, or NONE."""
    found, least = NONE, tables.rules[0].view
    for i in range(first, first + tables.rules[0].fighters):
        other = tables.fighters[i]
        if other.side != me.side and other.health > 0:
            place = _place_in_view(tables, me, other)
            if place < least:
                found, least = i, place
    return found


@ti.func
def _see(tables: Tables, at: int, thing: float) -> None:
    tables.values[at + VIEW_AT] = thing
    tables.values[at + WALLS_AT] = ti.select(thing != BLANK and thing != FOE, 1.0, 0.0)
    tables.values[at + FOES_AT] = ti.select(thing == FOE, 1.0, 0.0)


@ti.func
def _sense(tables: Tables, me: Record, first: int, row: int) -> None:
    rules, front = tables.rules[0], step_toward(me.facing)
    for k in range(rules.view):
        offset = front * tables.view[k].ahead + ivec2(-front.y, front.x) * tables.view[k].right
        _see(tables, row + k, ti.select(is_wall(tables, ivec2(me.x, me.y) + offset), WALL, BLANK))
    for i in range(first, first + rules.fighters):
        other = tables.fighters[i]
        place = _place_in_view(tables, me, other)
        if place < rules.view:
            living = ti.select(other.side == me.side, FRIEND, FOE)
            _see(tables, row + place, ti.select(other.health > 0, living, WALL))
    tables.values[row + HEALTH_AT] = me.health / rules.health
    tables.values[row + AMMUNITION_AT] = me.shots / rules.shots
    tables.values[row + COMPASS_AT] = -front.y
    tables.values[row + COMPASS_AT + 1] = front.x
    tables.values[row + POSITION_AT] = 1 - 2 * (me.y - 1) / (rules.size - 3)
    tables.values[row + POSITION_AT + 1] = 2 * (me.x - 1) / (rules.size - 3) - 1


@ti.func
def think(tables: Tables, me: Record, first: int) -> int:
    """The action with the greatest output; of equals, the first."""
    row = me.index * tables.rules[0].row_length
    _sense(tables, me, first, row)
    activate(tables, me.network, row, SENSE_COUNT, 1, 1, 1)
    outputs = tables.topologies[tables.networks[me.network].topology].outputs
    action, greatest = 0, tables.values[row + outputs[0]] + 0.0
    for k in ti.static(range(1, MOST_ACTIONS)):
        value = tables.values[row + outputs[k]] + 0.0
        if value > greatest and (k < TURN_RIGHT or tables.rules[0].apart):
            action, greatest = k, value
    return action


@ti.func
def follow_script(tables: Tables, me: Record, first: int, dice: float) -> int:
    """Shoot whoever is in view, or else move at random, though never into a wall, a wreck or a friend."""
    action = SHOOT
    if me.shots == 0 or target(tables, me, first) == NONE:
        # A bit for each action that is open. One who is boxed in has only its gun left.
        moves = tables.rules[0].apart * (0b11 << TURN_RIGHT)
        for step in range(SHOOT):
            tile = ivec2(me.x, me.y) + step_toward(way_of(tables, me, step))
            there, barred = occupant(tables, first, tile), is_wall(tables, tile)
            if there != NONE:
                barred = tables.fighters[there].side == me.side or tables.fighters[there].health == 0
            moves |= ti.select(barred, 0, 1 << step)
        skipped = int(dice * ti.math.popcnt(moves))
        for k in range(MOST_ACTIONS):
            if (moves >> k) & 1:
                action = ti.select(skipped == 0, k, action)
                skipped -= 1
    return action
