"""Items. After the agents' step, each sees whether enough have come; they learn of it in their next."""

import taichi as ti
from taichi.math import vec2, vec3

from crowdforge.engine.draws import ITEM_DRAW
from crowdforge.engine.kinds import Record, Tables
from crowdforge.engine.maths import uniform
from crowdforge.engine.tables import ALIVE


@ti.func
def put_out(tables: Tables, row: int) -> None:
    count, item = tables.shot[0].items, tables.items[row]
    supply, world = tables.supplies[row % count], tables.worlds[row // count]
    share = uniform(world.seed + item.collected, world.key, ITEM_DRAW - row % count)
    place = tables.places[supply.first_place + ti.min(int(share * supply.places), supply.places - 1)]
    item.position = place.position
    item.elevation = place.elevation


@ti.func
def takes_part(agent: Record, position: vec2, supply: Record, place: vec3) -> bool:
    return (vec3(position, agent.elevation) - place).norm_sqr() < supply.within**2


@ti.func
def tend(tables: Tables, row: int) -> None:
    count, item = tables.shot[0].items, tables.items[row]
    supply, world = tables.supplies[row % count], tables.worlds[row // count]
    place, come = vec3(item.position, item.elevation), 0
    for i in range(world.first_number, world.first_number + world.agents):
        agent = tables.agents[tables.row_of[i]]
        come += ti.select(takes_part(agent, agent.position, supply, place) & (agent.presence == ALIVE), 1, 0)
    item.fresh = come >= supply.needs
    if item.fresh:
        item.was = place
        item.collected = item.collected + 1
        put_out(tables, row)
