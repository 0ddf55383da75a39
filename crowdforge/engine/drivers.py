"""The two orders in which steps are run."""

from functools import cache

import taichi as ti

from crowdforge.engine import grid, items
from crowdforge.engine.kit import Kit
from crowdforge.engine.memory import WORDS, opener
from crowdforge.engine.neighbours import publish
from crowdforge.engine.step import Step
from crowdforge.engine.tables import FIXED, MOVED, NONE, SEEN, STATE, WALKING

# Agents that a CPU thread takes at a time, and a GPU's block size.
BLOCK = 128


@ti.data_oriented
class Drivers:
    """The kernels. Taichi refuses `-> None` on one."""

    def __init__(self, kit: Kit) -> None:
        self.step, self.has_items = Step(kit), kit.has_items
        self.layout = STATE | {"agents": kit.agent_record}
        self.tables = opener(FIXED, self.layout)
        # The same tables, but that agents are seen as they are after the move.
        swapped = dict(zip(SEEN + MOVED, MOVED + SEEN, strict=True))
        self.moved = opener(FIXED, {swapped.get(name, name): kind for name, kind in self.layout.items()})

    @ti.kernel
    def begin(self, fixed: WORDS, state: WORDS, agents: int, item_rows: int):  # type: ignore[no-untyped-def]
        for row in range(item_rows):
            items.put_out(self.tables(fixed, state), row)
        ti.loop_config(block_dim=BLOCK)
        for i in range(agents):
            tables = self.tables(fixed, state)
            if tables.agents[i].group != NONE:
                self.step.begin(tables, tables.agents[i])

    @ti.kernel
    def episodes(self, fixed: WORDS, state: WORDS, worlds: int, steps: int):  # type: ignore[no-untyped-def]
        """Each small world runs all its steps on one thread, where everyone looks at everyone."""
        ti.loop_config(block_dim=1)
        for w in range(worlds):
            tables = self.tables(fixed, state)
            moved = self.moved(fixed, state)
            first, end = tables.worlds[w].first_agent, tables.worlds[w].end_agent
            # Spare slots after each world keep one thread's reads off another's writes.
            shift = w * grid.WORLD_GAP
            near = ti.Matrix([[first + shift, end + shift]])
            for i in range(first, end):
                tables.sorted[i + shift] = i
                publish(tables, tables.agents[i], i + shift)
            for _ in range(steps):
                for i in range(first, end):
                    if tables.agents[i].presence == WALKING:
                        self.step.advance(tables, tables.agents[i], i + shift, near)
                    publish(moved, tables.agents[i], i + shift)
                for i in range(first, end):
                    if tables.agents[i].presence == WALKING:
                        self.step.settle(moved, moved.agents[i], i + shift, near)
                    publish(tables, tables.agents[i], i + shift)
                if ti.static(self.has_items):
                    for row in range(w * tables.shot[0].items, (w + 1) * tables.shot[0].items):
                        items.tend(tables, row)

    @ti.kernel
    def crowd(self, fixed: WORDS, state: WORDS, agents: int, rows: int, item_rows: int):  # type: ignore[no-untyped-def]
        """One step of all agents in parallel, of one world or many, over a sorted grid."""
        ti.loop_config(block_dim=BLOCK * 8)
        for i in range(agents):
            tables = self.tables(fixed, state)
            grid.count(tables, tables.agents[i], self.step.reach)
        ti.loop_config(block_dim=32)
        for row in range(rows):
            grid.total_row(self.tables(fixed, state), row)
        for _ in range(1):
            grid.chain_rows(self.tables(fixed, state), rows)
        ti.loop_config(block_dim=32)
        for row in range(rows):
            grid.start_cells(self.tables(fixed, state), row)
        ti.loop_config(block_dim=BLOCK * 8)
        for i in range(agents):
            grid.place(self.tables(fixed, state), i)
        ti.loop_config(block_dim=BLOCK * 8)
        for i in range(agents):
            tables = self.tables(fixed, state)
            if tables.cell_of[i] != NONE:
                publish(tables, tables.agents[i], grid.rank(tables, i))

        # In the order of the records, which are large, and not of the slots.
        ti.loop_config(block_dim=BLOCK)
        for i in range(agents):
            tables = self.tables(fixed, state)
            if tables.cell_of[i] != NONE:
                me = tables.agents[i]
                if me.presence == WALKING:
                    self.step.advance(tables, me, tables.slot_of[i], grid.near(tables, me))
                publish(self.moved(fixed, state), me, tables.slot_of[i])
        ti.loop_config(block_dim=BLOCK)
        for i in range(agents):
            tables = self.moved(fixed, state)
            me = tables.agents[i]
            if me.presence == WALKING:
                self.step.settle(tables, me, tables.slot_of[i], grid.near(tables, me))
        if ti.static(self.has_items):
            for row in range(item_rows):
                items.tend(self.tables(fixed, state), row)


@cache
def drivers_for(kit: Kit) -> Drivers:
    return Drivers(kit)
