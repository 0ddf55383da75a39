"""Agents in motion: one large world, or many small ones that share a model. The state stays on the device.

A step is `observe`, `act` and `integrate`. `advance` runs them fused, with the same result.
"""

import math
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Protocol, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from taichi import TaichiCompilationError

from crowdforge.brain.packing import PackedNetworks
from crowdforge.engine import drivers, grid, resetting, tables, totals
from crowdforge.engine.casts import Cast, pack_casts
from crowdforge.engine.catalogue import blame_plugin
from crowdforge.engine.facts import BASIC_FACTS
from crowdforge.engine.memory import SHUFFLED_WORDS, Memory, records
from crowdforge.engine.model import Model, way_records
from crowdforge.engine.proxies import BLOCK, short_cuts
from crowdforge.engine.spots.packing import most_circles
from crowdforge.engine.step import ACT, FIRST_ORDERS, INTEGRATE, OBSERVE, step_for
from crowdforge.engine.tables import NONE
from crowdforge.ground.routes import Route

Driver = Literal["crowd", "episodes"]

# Kernels hold Python up, Ctrl-C included, so a launch is kept to about a second's work.
AGENT_STEPS_PER_LAUNCH = 4_000_000
# Beyond this many agents in a world, sorting them into a grid is quicker than all looking at all.
SMALL_WORLD = 256
# A large crowd's records are reordered by place, this many steps apart, so that the cache holds neighbours.
TIDY_AGENTS = 2000
TIDY_STEPS = 100


class Planner(Protocol):
    def plan(self, run: "Run") -> float:
        """Act on the run between two steps. Gives the number of steps after which to be called again."""


class Worlds(NamedTuple):
    """For each world: the numbers of its cast and its layout, and the seed of its chances."""

    cast: NDArray
    layout: NDArray
    seed: NDArray

    @staticmethod
    def every_pair(casts: int, layouts: int, seed: int) -> "Worlds":
        cast, layout = np.indices((casts, layouts)).reshape(2, -1)
        return Worlds(cast, layout, np.full(casts * layouts, seed))


def quicker_driver(model: Model, world_size: int) -> Driver:
    return "episodes" if model.device.is_cpu and world_size <= SMALL_WORLD else "crowd"


class Run:
    """Every cast plays every layout of `tables.START`. Worlds are numbered by cast, then by layout.

    With `chosen`, only those worlds are played, and totals have them all along the axis of the casts.
    If it is `rerouted`, each world has routes of its own, and a map of its jams.
    """

    def __init__(
        self,
        model: Model,
        layouts: Sequence[NDArray],
        casts: Sequence[Cast] | PackedNetworks,
        driver: Driver,
        rerouted: bool = False,
        chosen: Worlds | None = None,
    ) -> None:
        packed = casts if isinstance(casts, PackedNetworks) else pack_casts(model, casts)
        self.model, self.driver, self._row_length = model, driver, packed.row_length
        pairs = len(packed.roles) // len(model.wirings), len(layouts)
        self.shape = (len(chosen.cast), 1) if chosen else pairs  # of its worlds
        chosen = chosen or Worlds.every_pair(*pairs, model.stage.scene.seed)
        self.worlds = worlds = _worlds(model, layouts, chosen, rerouted)
        self.count, self.first_tick = int(worlds["agents"].sum()), int(worlds["first_tick"][0])
        self.rows = rows = _round_up(worlds["first_row"][-1] + worlds["agents"][-1], BLOCK)
        # A card's threads are too many for small worlds' grids to pay.
        self._has_grid = driver == "crowd" and bool(
            model.device.is_cpu or worlds["agents"].max() > SMALL_WORLD
        )
        self.step = step_for(model.kit, model.device.lanes, self._has_grid)
        self._tidies = self._has_grid and len(worlds) == 1 and self.count > TIDY_AGENTS

        plan = model.stage.ground.vertices[:, :2]
        columns, grid_rows = grid.grid_shape(model.extent, model.reach, self.count / len(worlds))
        cells = len(worlds) * columns * grid_rows
        all_cells = (cells + rows // BLOCK + 1) * self._has_grid
        chunk = _round_up(math.isqrt(all_cells) + 1, BLOCK)
        self._chunks = math.ceil(all_cells / chunk)
        scale = np.divide((grid.SLICES, 1), model.reach)
        run = (
            packed.row_length,
            columns,
            grid_rows,
            cells,
            chunk,
            model.low,
            scale,
            model.reach * self._has_grid,
        )
        kit, maps = model.kit, len(worlds) * len(plan) * rerouted
        self.state = Memory(
            self.step.layout,
            model.device,
            run=np.array([run], tables.RUN),
            worlds=len(worlds),
            starts=np.concatenate([np.ascontiguousarray(each).view("i4") for each in layouts]).view(
                tables.START
            ),
            roles=packed.roles,
            **packed.tables,
            agents=rows,
            values=rows * packed.row_length,
            costs=self.count * len(model.wirings) * kit.cost_columns * bool(kit.objectives),
            totals=len(worlds) * (len(model.wirings) * kit.cost_columns + len(model.tallies)),
            items=len(worlds) * model.fixed.rows["supplies"],
            ways=model.fixed.rows["usual_ways"] * (len(worlds) if rerouted else 1),
            turns=len(worlds) * model.fixed.rows["narrows"] * 2,
            stayed=len(worlds) * len(model.stage.orders.goals),
            spans=len(worlds) * len(model.stage.spans),
            claims=len(worlds) * model.fixed.rows["spots"],
            circles=len(worlds) * most_circles(model.stage),
            opponents=(self.count + rows) * bool(kit.melee),
            held_up=maps,
            jams=maps,
            jammed=len(worlds),
            **dict.fromkeys(("row_of", "facts", "waiting"), self.count),
            **dict.fromkeys(
                (*tables.SEEN, *tables.MOVED.values(), "sorted", "unsorted", "shoving"), rows + BLOCK
            ),
            **dict.fromkeys(("cell_count", "cell_start"), self._chunks * chunk),
            chunk_start=self._chunks,
            spare=rows * SHUFFLED_WORDS * self._tidies,
        )
        self._begin()

    def reset(self) -> None:
        """Back to the starts, with no planners."""
        for table in (
            "agents",
            "costs",
            "totals",
            "items",
            "jams",
            "jammed",
            "turns",
            "stayed",
            "claims",
            "opponents",
        ):
            self.state.clear(table)
        self._begin()

    def _begin(self) -> None:
        self.steps_taken, self._observed = 0, False
        self._planners: dict[Planner, float] = {}
        self.state.write("worlds", self.worlds)
        self.set_spans(
            np.broadcast_to(self.model.stage.spans, (len(self.worlds), *self.model.stage.spans.shape))
        )
        sizes = self.state.rows
        self.launch(resetting.populate, self.rows, len(self.worlds), sizes["ways"], sizes["items"])
        self._step(FIRST_ORDERS)

    def observe(self) -> None:
        """Fill the senses of those whose turn it is to decide."""
        if not self._observed:
            self._step(OBSERVE)
        self._observed = True

    def act(self) -> None:
        """Let their networks set their `outputs`. An outside policy writes that field instead."""
        self.observe()
        self._step(ACT)

    def integrate(self) -> None:
        """Move everyone by their outputs, and finish the step."""
        self.observe()
        self._step(INTEGRATE)
        self._plan()

    def advance(self, steps: int = 1) -> None:
        end = self.steps_taken + steps
        while self.steps_taken < end:
            most = 1 if self.driver == "crowd" or self._observed else AGENT_STEPS_PER_LAUNCH // self.count
            stop = min(end, self.steps_taken + max(most, 1), *self._planners.values())
            self._step(OBSERVE * (not self._observed) | ACT | INTEGRATE, int(stop) - self.steps_taken)
            self._plan()

    def direct(self, planners: Sequence[Planner]) -> None:
        self._planners |= dict.fromkeys(planners, 0.0)
        self._plan()

    def _plan(self) -> None:
        due = [planner for planner, step in self._planners.items() if step <= self.steps_taken]
        self._planners |= {planner: planner.plan(self) for planner in due}

    def _step(self, stages: int, steps: int = 1) -> None:
        if self.driver == "episodes":
            self.launch(drivers.episodes, stages, len(self.worlds), steps)
        else:
            tidy = self._tidies and self.steps_taken % TIDY_STEPS == 0
            chunks = self._chunks if stages & (OBSERVE | FIRST_ORDERS) else 0
            sizes = len(self.worlds), self.rows // self.model.device.lanes, chunks
            self.launch(
                drivers.crowd, stages, *sizes, tidy, self.state.rows["items"], self.state.rows["turns"] // 2
            )
            if tidy and stages & INTEGRATE:
                self._tidy()
        if stages & INTEGRATE:
            self.steps_taken, self._observed = self.steps_taken + steps, False

    def _tidy(self) -> None:
        """Put each record in the row of its slot. It changes no result."""
        self.state.reorder("agents", self.model.kit.agent_record.itemsize // 4, "sorted", "spare")
        self.state.reorder("values", self._row_length, "sorted", "spare")
        self.launch(resetting.note_rows, self.rows, self.count)

    def launch(self, kernel: Any, *arguments: Any) -> None:
        """A kernel that takes the step and the two memories first."""
        try:
            with short_cuts():
                kernel(self.step, self.model.fixed.argument, self.state.argument, *arguments)
        except TaichiCompilationError as error:
            raise blame_plugin(self.model.stage.scene.plugins, error) from None

    @property
    def first_time(self) -> float:
        spec = self.model.stage.scene.spec
        return self.first_tick * spec.step - spec.preroll

    @property
    def time(self) -> float:
        """In the first world."""
        return self.first_time + self.steps_taken * self.model.stage.scene.spec.step

    def read(self, field: str, agents: NDArray | None = None) -> NDArray:
        """A field of the records with those numbers, or of all in their order."""
        dtype, place = self._place_of(field, agents)
        return self.state.read_blocked(*place).view(dtype.base).reshape(-1, *dtype.shape)

    def write(self, field: str, agents: NDArray | None, values: ArrayLike) -> None:
        dtype, place = self._place_of(field, agents)
        shape = (self.count if agents is None else len(agents), *dtype.shape)
        self.state.write_blocked(*place, np.broadcast_to(np.asarray(values, dtype.base), shape).view("i4"))

    def _place_of(
        self, field: str, agents: NDArray | None
    ) -> tuple[np.dtype, tuple[str, int, range, str, NDArray | int]]:
        record = self.model.kit.agent_record
        dtype, offset = cast(Any, record.fields)[field][:2]
        words = range(offset // 4, (offset + dtype.itemsize) // 4)
        return dtype, (
            "agents",
            record.itemsize // 4,
            words,
            "row_of",
            self.count if agents is None else agents,
        )

    def positions(self, agents: NDArray | None = None) -> NDArray:
        return np.column_stack([self.read("position", agents), self.read("elevation", agents)])

    def observations(self, brain: str) -> NDArray:
        """Agents × that brain's inputs, as each agent last sensed them."""
        senses = range(self.model.kit.first_inputs[-1])
        values = self.state.read_blocked("values", self._row_length, senses, "row_of", self.count)
        return values.view("f4")[:, self.model.input_places[brain]]

    def fact(self, name: str) -> NDArray:
        # An outside policy is paid for these at every step, and a launch costs more than the step does.
        if name == "arrived":
            return (self.read("arrived") != NONE).astype("f4")
        if name in self.model.kit.kept and name not in BASIC_FACTS:
            return self.read(self.model.kit.kept[name])
        self.launch(totals.list_facts, self.count, self.model.facts.index(name))
        return self.state.read("facts")

    def costs(self) -> NDArray:
        """Agents × brains × the kit's cost columns, so far."""
        costs = np.zeros((self.count, len(self.model.wirings), self.model.kit.cost_columns))
        if self.model.kit.objectives:
            costs += self.state.read("costs").reshape(costs.shape)
            costs[np.arange(self.count), self.read("brain")] += self.read("costs")
        return costs

    def tally(self, first: int, count: int) -> None:
        """Sum some of the model's tallies now, for `totals` to give."""
        if count:
            self.launch(totals.sum_tallies, len(self.worlds), first, count)

    def totals(self) -> tuple[NDArray, NDArray]:
        """Casts × layouts × brains × the kit's cost columns, and casts × layouts × tallies."""
        brains, columns = len(self.model.wirings), self.model.kit.cost_columns
        if self.model.kit.objectives:
            self.launch(totals.sum_costs, len(self.worlds), brains)
        sums = self.state.read("totals").astype(float).reshape(*self.shape, -1)
        return sums[..., : brains * columns].reshape(*self.shape, brains, -1), sums[..., brains * columns :]

    def tallies(self) -> NDArray:
        """The second of `totals` alone."""
        return self.state.read("totals").reshape(*self.shape, -1)[..., -len(self.model.tallies) :]

    def set_spans(self, spans: NDArray) -> None:
        """Worlds × regions × 2: when each starts and ends."""
        self.spans = spans
        self.state.write(
            "spans",
            np.ascontiguousarray(spans.clip(-tables.HUGE, tables.HUGE), "f4").reshape(-1).view(tables.SPAN),
        )

    def set_route(self, world: int, goal: int, route: Route) -> None:
        self.state.write("ways", way_records(route), self.worlds["first_way"][world] + goal * len(route.way))
        self.launch(resetting.forget_routes, self.worlds["first_number"][world], self.worlds["agents"][world])


def _round_up(count: Any, size: int) -> Any:
    return -(-count // size) * size


def _worlds(model: Model, layouts: Sequence[NDArray], chosen: Worlds, rerouted: bool) -> NDArray:
    def firsts(sizes: NDArray) -> NDArray:
        return np.cumsum(sizes) - sizes

    own = np.array([(len(e), (e["due"] != NONE).sum(), e["id"][0], e["tick"][0]) for e in layouts])
    sizes, emitted, key, tick = own[chosen.layout].T
    return records(
        tables.WORLD,
        len(sizes),
        first_start=firsts(own[:, 0])[chosen.layout],
        first_number=firsts(sizes),
        agents=sizes,
        first_row=firsts(_round_up(sizes, model.device.lanes)),
        cast=chosen.cast * len(model.wirings),
        seed=chosen.seed,
        key=key,
        head_start=key % (model.spare_ticks + 1),
        first_way=np.arange(len(sizes)) * model.fixed.rows["usual_ways"] * rerouted,
        first_tick=tick,
        tick=tick,
        first_waiting=firsts(sizes),
        end_waiting=firsts(sizes) + emitted,
    )
