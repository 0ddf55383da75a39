"""The rules of the fight. A thread plays a whole battle, and one compilation serves every duel."""

import taichi as ti
from taichi.math import ivec2

from crowdforge.duel.board import SHOOT, TURN_RIGHT
from crowdforge.duel.minds import follow_script, is_wall, occupant, step_toward, target, think, way_of
from crowdforge.duel.tables import BUMPED, COLLIDED, HIT, IDLED, LAYOUT, MISSED, STEPPED, TURNED
from crowdforge.engine.kinds import Record, Tables
from crowdforge.engine.maths import uniform
from crowdforge.engine.proxies import WORDS, opener
from crowdforge.engine.tables import NONE

# Jobs that a thread takes at a time: enough that two seldom write to one cache line.
BLOCK = 32
SEVERAL = -2

_open = opener(LAYOUT)


@ti.kernel
def play(memory: WORDS, jobs: int):  # type: ignore[no-untyped-def]
    ti.loop_config(block_dim=BLOCK)
    for job in range(jobs):
        tables = _open(memory)
        rules, ending = tables.rules[0], tables.endings[job]
        battle, first = job % rules.battles, job * rules.fighters
        _line_up(tables, job // rules.battles, battle, first)
        standing, turn = SEVERAL, 0
        while standing == SEVERAL and turn < rules.rounds * rules.fighters:
            me = tables.fighters[first + turn % rules.fighters]
            if me.health > 0:
                action = 0
                if me.network == NONE:
                    dice = uniform(rules.seed, tables.battles[battle], turn)
                    action = follow_script(tables, me, first, dice)
                else:
                    action = think(tables, me, first)
                result, other = _act(tables, me, first, action)
                if result != STEPPED:
                    standing = _side_standing(tables, first)
                if rules.logged:
                    _log(tables, me, tables.turns[ending.turns], turn, action, result, other)
                ending.turns = ending.turns + 1
            turn += 1
        ending.rounds = (turn - 1) // rules.fighters + 1
        ending.winner = ti.max(standing, NONE)


@ti.func
def _line_up(tables: Tables, cast: int, battle: int, first: int) -> None:
    rules = tables.rules[0]
    for k in range(rules.fighters):
        me, start = tables.fighters[first + k], tables.starts[battle * rules.fighters + k]
        role = tables.roles[cast * rules.fighters + k]
        me.facing = start.facing
        me.side = start.side
        me.health = rules.health
        me.shots = rules.shots
        me.network = NONE
        if role.networks > 0:
            me.network = role.first_network + (tables.battles[battle] + k) % role.networks
        _enter(tables, me, ivec2(start.x, start.y))


@ti.func
def _enter(tables: Tables, me: Record, tile: ivec2) -> None:
    row = me.index * tables.rules[0].size + tile.y
    me.x = tile.x
    me.y = tile.y
    me.tiles = me.tiles + 1 - ((tables.visited[row] >> tile.x) & 1)
    tables.visited[row] = tables.visited[row] | (1 << tile.x)


@ti.func
def _act(tables: Tables, me: Record, first: int, action: int) -> ivec2:
    """Gives what came of it, and whom it hurt besides."""
    outcome = ivec2(TURNED, NONE)
    if action < SHOOT:
        outcome = _step(tables, me, first, way_of(tables, me, action))
    elif action == SHOOT:
        outcome = _shoot(tables, me, first)
    else:
        me.facing = (me.facing + ti.select(action == TURN_RIGHT, 1, 3)) & 3
    return outcome


@ti.func
def _step(tables: Tables, me: Record, first: int, way: int) -> ivec2:
    rules, tile = tables.rules[0], ivec2(me.x, me.y) + step_toward(way)
    outcome, there = ivec2(STEPPED, NONE), occupant(tables, first, tile)
    if not rules.apart:
        me.facing = way
    if there == NONE and not is_wall(tables, tile):
        _enter(tables, me, tile)
    else:
        outcome = ivec2(BUMPED, NONE)
        me.bumps = me.bumps + 1
        _hurt(me, rules.bump)
        if there != NONE:
            if tables.fighters[there].health > 0:
                outcome = ivec2(COLLIDED, there)
                _hurt(tables.fighters[there], rules.bump)
    return outcome


@ti.func
def _shoot(tables: Tables, me: Record, first: int) -> ivec2:
    outcome, foe = ivec2(IDLED, NONE), target(tables, me, first)
    if me.shots > 0 and foe != NONE:
        outcome = ivec2(HIT, foe)
        me.shots = me.shots - 1
        me.hits = me.hits + 1
        _hurt(tables.fighters[foe], tables.rules[0].hit)
    elif me.shots > 0 and tables.rules[0].misses_spent:
        outcome = ivec2(MISSED, NONE)
        me.shots = me.shots - 1
        me.misses = me.misses + 1
    return outcome


@ti.func
def _hurt(fighter: Record, damage: int) -> None:
    fighter.health = ti.max(fighter.health - damage, 0)


@ti.func
def _side_standing(tables: Tables, first: int) -> int:
    """The one side that has anyone left alive, or NONE, or SEVERAL."""
    side = NONE
    for i in range(first, first + tables.rules[0].fighters):
        if tables.fighters[i].health > 0 and tables.fighters[i].side != side:
            side = ti.select(side == NONE, tables.fighters[i].side, SEVERAL)
    return side


@ti.func
def _log(tables: Tables, me: Record, entry: Record, turn: int, action: int, result: int, other: int) -> None:
    entry.round = turn // tables.rules[0].fighters + 1
    entry.fighter = me.index
    entry.action = action
    entry.result = result
    entry.other = other
    entry.x = me.x
    entry.y = me.y
    entry.facing = me.facing
    entry.health = me.health
    entry.shots = me.shots
    if other != NONE:
        entry.other_health = tables.fighters[other].health
