"""The stages of a step, for one task's agents: a block of them on a CPU, and one on a graphics card.

A stage is a short loop over the task's lanes, which LLVM vectorises if it can, and the processor overlaps if
not. It writes only each agent's own record, and sees others only as they were last published.

Each takes the step, the tables, the task, how many of its lanes hold an agent, and the seconds to advance.
"""
