"""Agents in motion: one large world, or many small ones that share a model."""

from collections.abc import Sequence
from typing import Literal, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray
from taichi import TaichiCompilationError

from crowdforge.engine import grid, tables
from crowdforge.engine.catalogue import blame_plugin
from crowdforge.engine.company import Cast, Company
from crowdforge.engine.memory import Memory, records
from crowdforge.engine.model import Model
from crowdforge.engine.tables import NONE

Driver = Literal["crowd", "episodes"]

# Kernels hold Python up, Ctrl-C included, so a launch is kept to about a second's work.
AGENT_STEPS_PER_LAUNCH = 4_000_000
# Beyond this many agents in a world, sorting them into a grid is quicker than all looking at all.
SMALL_WORLD = 256
# A crowd too large for the cache is reordered by place, this many steps apart.
TIDY_AGENTS = 8000
TIDY_STEPS = 100


class Planner(Protocol):
    def plan(self, run: "Run") -> float:
        """Act on the run between two steps. Gives the number of steps after which to be called again."""


def quicker_driver(model: Model, world_size: int) -> Driver:
    return "episodes" if model.device.is_cpu and world_size <= SMALL_WORLD else "crowd"


class Run:
    """Every cast plays every layout. Worlds are numbered by cast, then by layout."""

    def __init__(
        self, model: Model, layouts: Sequence[NDArray], casts: Sequence[Cast] | Company, driver: Driver
    ) -> None:
        company = casts if isinstance(casts, Company) else Company(model, casts)
        self.model, self.driver, self.steps_taken = model, driver, 0
        self.shape = (company.casts, len(layouts))  # of its worlds
        self._planners: dict[Planner, float] = {}
        self._tidied = False
        worlds, agents = _populate(model, layouts, company.casts)
        count, brains, packed = len(agents), len(model.wirings), company.packed
        self._row_of, self.first_tick = np.arange(count), int(agents["tick"][0])

        plan, cell = model.stage.ground.vertices[:, :2], model.drivers.step.reach
        columns, rows = grid.grid_shape(np.ptp(plan, axis=0), cell, count / len(worlds))
        self._grid_rows = rows * len(worlds) if driver == "crowd" else 0
        cells = self._grid_rows * columns + 1
        run = (packed.row_length, brains, columns, rows, plan.min(axis=0), cell * (driver == "crowd"))
        self.state = Memory(
            model.drivers.layout,
            model.device,
            run=np.array([run], tables.RUN),
            worlds=worlds,
            roles=company.roles,
            **packed.tables,
            agents=agents,
            items=len(worlds) * len(model.fixed["supplies"]),
            values=count * packed.row_length,
            costs=count * brains * (len(model.kit.objectives) + 1) if model.kit.objectives else 0,
            cell_count=cells,
            cell_start=cells,
            row_start=self._grid_rows + 1,
            **dict.fromkeys((*tables.SEEN, *tables.MOVED, "sorted"), count + len(worlds) * grid.WORLD_GAP),
            **dict.fromkeys(("cell_of", "arrival_order", "slot_of", "unsorted"), count),
        )
        model.drivers.begin(model.fixed.argument, self.state.argument, count, len(self.state["items"]))
        self.state.fetch()

    @property
    def count(self) -> int:
        return len(self._row_of)

    @property
    def first_time(self) -> float:
        spec = self.model.stage.scene.spec
        return self.first_tick * spec.step - spec.preroll

    @property
    def time(self) -> float:
        """In the first world."""
        return self.first_time + self.steps_taken * self.model.stage.scene.spec.step

    def read(self, field: str) -> NDArray:
        """A field of everyone's records, in the order in which they were given."""
        # Copied first, since jumping about among whole records misses the processor's cache.
        values = self.state["agents"][field].copy()
        return values.take(self._row_of, axis=0) if self._tidied else values

    def positions(self) -> NDArray:
        return np.column_stack([self.read("position"), self.read("elevation")])

    def write(self, field: str, agents: NDArray | slice, values: ArrayLike) -> None:
        """For planners."""
        self.state["agents"][field][self._row_of[agents]] = values

    def link(self, field: str, agents: NDArray, others: NDArray) -> None:
        self.write(field, agents, self._row_of[others])

    def linked(self, field: str) -> NDArray:
        """The agent that each one's link leads to, or NONE."""
        rows = self.read(field)
        return np.where(rows < 0, NONE, np.argsort(self._row_of)[rows])

    def direct(self, planners: Sequence[Planner]) -> None:
        self._planners |= dict.fromkeys(planners, 0.0)
        self._plan()

    def advance(self, steps: int = 1) -> None:
        try:
            self._advance_to(self.steps_taken + steps)
        except TaichiCompilationError as error:
            raise blame_plugin(self.model.stage.scene.plugins, error) from None

    def _advance_to(self, end: int) -> None:
        drivers = self.model.drivers
        while self.steps_taken < end:
            memories = (self.model.fixed.argument, self.state.argument)
            if self.driver == "crowd":
                drivers.crowd(*memories, self.count, self._grid_rows, len(self.state["items"]))
                if self.steps_taken % TIDY_STEPS == 0 and self.count > TIDY_AGENTS:
                    self._tidy()
                self.steps_taken += 1
            else:
                stop = min(
                    end,
                    self.steps_taken + max(1, AGENT_STEPS_PER_LAUNCH // self.count),
                    *self._planners.values(),
                )
                drivers.episodes(*memories, len(self.state["worlds"]), int(stop) - self.steps_taken)
                self.steps_taken = int(stop)
            self._plan()
        self.state.fetch()

    def _plan(self) -> None:
        if due := [planner for planner, step in self._planners.items() if step <= self.steps_taken]:
            self.state.fetch()
            self._planners |= {planner: planner.plan(self) for planner in due}
            self.state.push()

    def costs(self) -> NDArray:
        """Casts × layouts × brains × the kit's objectives, and last the agent-seconds under that brain."""
        if not self.model.kit.objectives:
            return np.zeros((*self.shape, len(self.model.wirings), 1))
        by_world = self.totals(self.state["costs"].reshape(self.count, -1))
        return by_world.reshape(*self.shape, len(self.model.wirings), -1)

    def totals(self, values: NDArray) -> NDArray:
        """Casts × layouts: each world's sum of values that are given by agent."""
        by_world = np.add.reduceat(values.astype("f8"), self.state["worlds"]["first_agent"])
        return by_world.reshape(*self.shape, *values.shape[1:])

    def _tidy(self) -> None:
        """Put neighbours' records side by side, where the processor's cache finds them."""
        self.state.fetch()
        order = np.lexsort((self.state["cell_of"], self.state["agents"]["world"]))
        for name in ("agents", "values", "costs"):
            rows = self.state[name].view("i4").reshape(len(order), -1)
            rows[:] = rows[order]
        moved_to = np.argsort(order)
        self._row_of, self._tidied = moved_to[self._row_of], True
        for field in tables.LINKS:
            links = self.state["agents"][field]
            links[links >= 0] = moved_to[links[links >= 0]]
        self.state.push()


def _populate(model: Model, layouts: Sequence[NDArray], casts: int) -> tuple[NDArray, NDArray]:
    """The tables of worlds and of agents."""
    sizes = np.tile([len(layout) for layout in layouts], casts)
    ends, first = np.cumsum(sizes), np.concatenate(layouts)
    initial = {name: value for part in model.kit.parts for name, value in part.initial().items()}
    one_cast = records(model.kit.agent_record, len(first), **initial)
    one_cast[list(first.dtype.names or ())] = first
    # As plain words, which NumPy copies ten times as fast as records.
    agents = np.tile(one_cast.view("i4"), casts).view(one_cast.dtype)
    agents["world"] = np.repeat(np.arange(len(sizes)), sizes)
    for link in ("mate", "leader"):
        agents[link] += np.where(agents[link] < 0, 0, np.repeat(ends - sizes, sizes))
    key = agents["id"][ends - sizes]
    worlds = records(
        tables.WORLD,
        len(sizes),
        first_agent=ends - sizes,
        end_agent=ends,
        cast=np.repeat(np.arange(casts) * len(model.wirings), len(layouts)),
        key=key,
        head_start=key % (model.spare_ticks + 1),
    )
    return worlds, agents
