"""The one way to get a spot is to bid. An atomic maximum picks the winner, so threads change nothing."""

from typing import Any

import taichi as ti
from taichi.math import vec2

from crowdforge.engine.kinds import Agent, Record, Tables
from crowdforge.engine.movers import pose_row
from crowdforge.engine.orders.regions import is_in_force
from crowdforge.engine.proxies import increment, raise_to, while_compiling
from crowdforge.engine.spots.tables import SETTLING
from crowdforge.engine.tables import NONE

# A bid is the seconds waited, and then the bidder's number, in this many bits.
NUMBER_BITS, LONGEST_WAIT_S = 23, 250


@while_compiling
def claim_on(tables: Tables, me: Agent, spot: Any) -> Record:
    return tables.claims[me.world * tables.shot[0].spots + spot]


@while_compiling
def facility_of(tables: Tables, spot: Any) -> Record:
    return tables.facilities[tables.spots[spot].facility]


@ti.func
def is_free(tables: Tables, me: Agent, spot: int, seconds: float) -> bool:
    """Now, and for so long."""
    claim = claim_on(tables, me, spot)
    return (claim.holders == 0) & (
        (claim.booked == 0) | (claim.booked > me.tick + 1 + seconds / tables.shot[0].step)
    )


@ti.func
def is_open(tables: Tables, me: Agent, spot: int) -> bool:
    """Whether it could get there."""
    place = tables.spots[spot]
    reachable = place.island == me.island or facility_of(tables, spot).mover != NONE
    for closure in range(place.first_closure, place.end_closure):
        reachable = reachable and not is_in_force(tables, me, tables.closures[closure])
    return reachable


@ti.func
def bid_for(tables: Tables, bidder: Agent, me: Agent, spot: int) -> None:
    """On behalf of `me`, who may be the bidder's companion. Those who have waited longest win."""
    waited, place = (
        int(ti.min(bidder.visit_s, LONGEST_WAIT_S)),
        bidder.number - tables.worlds[me.world].first_number,
    )
    me.wanted = spot
    me.bid = ((waited + 1) << NUMBER_BITS) - 1 - place
    raise_to(claim_on(tables, me, spot).bid, me.bid)


@ti.func
def withdraw_bid(tables: Tables, me: Agent) -> None:
    """In a step in which nobody bids."""
    if me.wanted != NONE:
        claim_on(tables, me, me.wanted).bid = 0
        me.wanted = NONE


@ti.func
def has_won(tables: Tables, me: Agent) -> bool:
    """A party that bids together wins all its spots, or none."""
    won = me.wanted != NONE
    if won:
        for number in range(me.number - me.rank, me.number - me.rank + me.party_size):
            mate = tables.agents[tables.row_of[number]]
            if mate.wanted != NONE and mate.bid == me.bid:
                won = won and claim_on(tables, me, mate.wanted).bid == me.bid
    return won


@ti.func
def take(tables: Tables, me: Agent, spot: int) -> None:
    me.spot = spot
    increment(claim_on(tables, me, spot).holders)


@ti.func
def give_up(tables: Tables, me: Agent) -> None:
    if me.spot != NONE:
        increment(claim_on(tables, me, me.spot).holders, -1)
        increment(claim_on(tables, me, me.spot).users, ti.select(me.visit >= SETTLING, -1, 0))
        me.spot = NONE
    me.close = False


@ti.func
def carried_by(tables: Tables, me: Agent, facility: Record) -> vec2:
    """What to add to the places of its spots."""
    shift = vec2(0)
    if facility.mover != NONE:
        shift = tables.poses[pose_row(tables, me, facility.mover)].position
    return shift
