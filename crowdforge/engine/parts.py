"""The kinds of part that a scene or recipe picks by name. The engine compiles just the chosen ones.

A part is a class whose fields are its settings, which become constants in the kernel. In its
`@ti.func`s, `me` is the agent's record (see `tables.AGENT`).
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

import taichi as ti
from numpy.typing import NDArray
from taichi.math import vec2

from crowdforge.scene.source import Settings
from crowdforge.scene.values import Name, Names

# Another agent, in the frame of the one who looks: x is ahead and y is left.
Neighbour: Any = ti.types.struct(
    offset=vec2,
    bearing=vec2,  # the offset, at length one
    velocity=vec2,  # its own
    approach=vec2,  # its velocity less mine
    distance=float,  # between centres
    gap=float,  # between bodies; negative in contact
    foe=float,  # 1 for one of another side, else 0
)

# What is known of each agent at the end of an episode, by name.
Facts = Mapping[str, NDArray]


class Part(Settings):
    # A part that looks at neighbours has a `reach` in metres, and `pool(me, other)`, which gives a vector
    # of this many numbers. They are summed over all within reach. Keep `pool` free of branches.
    pooled: ClassVar[int] = 0
    # Or else they are whole numbers from 0 to 2²⁴, and the greatest of each is kept.
    keeps_greatest: ClassVar[bool] = False
    # Those of its inputs or outputs that change sign in a mirror.
    handed: ClassVar[tuple[str, ...]] = ("left",)
    # Numbers that it adds to every agent's record. They start at 0; parts may share one by name.
    keeps: ClassVar[tuple[str, ...]] = ()
    # More such numbers. Each time that one of these goes up, the trace gets an event of that name.
    events: ClassVar[tuple[str, ...]] = ()
    # Those of its events that have a target, which is the agent's `aim`.
    aimed: ClassVar[tuple[str, ...]] = ()
    # And while one of these is not 0, it is the agent's state in the trace.
    shows: ClassVar[tuple[str, ...]] = ()
    # Taichi's mark of an object that a kernel may hold at compile time.
    _data_oriented: ClassVar[bool] = True

    @classmethod
    def from_files(cls, settings: Mapping[str, Any], folder: Path) -> Mapping[str, Any]:
        """An objective's settings, with any files that they name replaced by what is in those."""
        return settings

    def initial(self) -> dict[str, float]:
        """Those of its numbers that do not start at 0."""
        return {}

    def conclude(self, facts: Facts) -> Facts:
        """Those of its numbers that can be known only when all of `evaluate`'s episodes are over."""
        return {}

    def measures(self, facts: Facts) -> dict[str, float]:
        """Figures for `evaluate` to add."""
        return {}


class Sense(Part):
    """`read(tables, me, sums)` gives a vector with a number, from about −1 to 1, for each of `inputs`."""

    inputs: ClassVar[tuple[str, ...]]
    read: ClassVar[Any]

    def twins(self) -> list[int]:
        """For each input, the one that takes its place in a mirror."""
        return list(range(len(self.inputs)))


class Body(Part):
    """`drive(me, outputs, step)` sets `velocity`, `spin` and `heading`, from a number for each output."""

    outputs: ClassVar[tuple[str, ...]]
    drive: ClassVar[Any]

    @property
    def agility(self) -> float:
        """Its harshest acceleration, m/s². Contacts are looked for only where that could lead to one."""
        return 3.0

    def top_speed(self, pace: float) -> float:
        """Sets how far apart two agents can be, and still meet within a step."""
        return pace


class Action(Part):
    """`act(tables, me, outputs)` does what a brain can besides moving. Without the action, outputs are 0."""

    outputs: ClassVar[tuple[str, ...]]
    act: ClassVar[Any]


class Rule(Part):
    """`apply(tables, me, sums, step)` runs after each move, and changes only the agent's own record."""

    groups: Names = ()  # by default, all
    area: Name | None = None  # by default, everywhere
    apply: ClassVar[Any]


class Objective(Part):
    """`cost(tables, me, sums, step)` gives a cost per second, which training lowers."""

    cost: ClassVar[Any]
