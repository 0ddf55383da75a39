"""The stages of a step, for one task's agents: a block of them on a CPU, and one on a graphics card.

A stage is a short loop over the task's lanes, which LLVM vectorises if it can, and the processor overlaps if
not. It writes only each agent's own record, and sees others only as they were last published.

Each takes the step, the tables, the task, how many of its lanes hold an agent, and the seconds to advance.
"""

import taichi as ti

from crowdforge.engine.kinds import Static, Tables


@ti.func
def for_each(work: Static, step: Static, tables: Tables, task: int, used: int, seconds: float) -> None:
    """A card's one lane gets no loop. With one, Mesa's Vulkan drops the rest of the kernel."""
    if ti.static(step.lanes == 1):
        work(step, tables, tables.agents[task], seconds)
    else:
        for lane in range(used):
            work(step, tables, tables.agents[task, lane], seconds)
