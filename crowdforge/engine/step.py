"""One step, as a list of stages. Both drivers run this, and differ only in the order of their loops."""

import hashlib
import struct
from functools import cache
from pathlib import Path

import taichi as ti

from crowdforge.engine.contacts import Wariness
from crowdforge.engine.emitters import admit
from crowdforge.engine.kinds import Tables
from crowdforge.engine.kit import Kit
from crowdforge.engine.neighbours import Pool
from crowdforge.engine.orders.company import Throng
from crowdforge.engine.plugins import is_plugin
from crowdforge.engine.proxies import opener, run_stage
from crowdforge.engine.shoving import shove
from crowdforge.engine.spots.circles import list_circles
from crowdforge.engine.stages import courtesy, deciding, fighting, judging, moving, ordering, visiting
from crowdforge.engine.tables import FIXED, STATE

# Bits for what a launch runs. FIRST_ORDERS is a step in which nobody moves, which ends a reset.
OBSERVE, ACT, INTEGRATE, FIRST_ORDERS = 1, 2, 4, 8


class Step:
    """A thread takes `lanes` agents at once. Unless it is `gridded`, everyone looks at its whole world."""

    _data_oriented = True

    def __init__(self, kit: Kit, lanes: int, gridded: bool) -> None:
        self.kit, self.lanes, self.gridded = kit, lanes, gridded
        self.layout = STATE | {"agents": kit.agent_record}
        # Stages that have a digest are compiled apart, which only a CPU gains by. A plugin's code cannot be
        # summed up, since it may import any other.
        self.digest = () if lanes == 1 or any(map(is_plugin, kit.parts)) else _digest(kit, gridded)
        self.tables = opener(FIXED, self.layout, lanes=lanes)
        wariness = Wariness(agility=max(body.agility for body in kit.bodies))
        self.sensing = Pool([*kit.senses, wariness, *[Throng()] * kit.companions], kit.kept, lanes, gridded)
        self.judging = Pool([*kit.objectives, *kit.rules], kit.kept, lanes, gridded)

    @ti.func
    def is_needed(self, tables: Tables, task: int) -> bool:
        """In a stream, most tasks hold only those who have yet to come, or have gone."""
        needed = 1 if ti.static(self.kit.locked) else 0
        for lane in range(self.lanes):
            needed |= tables.agents[task, lane].presence | tables.agents[task, lane].in_step
        return needed != 0

    @ti.func
    def ask(self, tables: Tables, task: int, used: int) -> None:
        """For room, spots and foes, before the move. Without its own loop, Mesa drops what follows."""
        run_stage(courtesy.ask, self, tables, task, used, tables.shot[0].step + 0.0)
        if ti.static(self.kit.spots):
            run_stage(visiting.bid, self, tables, task, used, tables.shot[0].step + 0.0)
        if ti.static(bool(self.kit.falls)):
            run_stage(fighting.look, self, tables, task, used, tables.shot[0].step + 0.0)

    @ti.func
    def advance(self, tables: Tables, task: int, used: int, stages: int) -> None:
        """Everyone has to be done with this before anyone settles."""
        seconds = tables.shot[0].step + 0.0
        if deciding.deciding_lanes(self, tables, task) != 0:
            if stages & OBSERVE:
                run_stage(deciding.look_around, self, tables, task, used, seconds)
                run_stage(deciding.read_senses, self, tables, task, used, seconds)
            if stages & ACT:
                run_stage(deciding.think, self, tables, task, used, seconds)
        if stages & INTEGRATE:
            run_stage(moving.drive, self, tables, task, used, seconds)
            run_stage(moving.cross_ground, self, tables, task, used, seconds)

    @ti.func
    def settle(self, tables: Tables, task: int, used: int, stages: int) -> None:
        seconds = ti.select(stages & INTEGRATE, tables.shot[0].step, 0.0)
        if stages & INTEGRATE:
            if ti.static(self.judging.width):
                run_stage(moving.pool_for_judging, self, tables, task, used, seconds)
            run_stage(moving.touch, self, tables, task, used, seconds)
            if ti.static(self.kit.courtesy):
                run_stage(courtesy.feel_delay, self, tables, task, used, seconds)
            run_stage(ordering.arrive, self, tables, task, used, seconds)
        run_stage(ordering.choose_activity, self, tables, task, used, seconds)
        run_stage(ordering.read_ground, self, tables, task, used, seconds)
        run_stage(ordering.find_way, self, tables, task, used, seconds)
        if ti.static(self.kit.spots):
            run_stage(visiting.approach, self, tables, task, used, seconds)
        if ti.static(self.kit.courtesy):
            run_stage(courtesy.give_way, self, tables, task, used, seconds)
        if ti.static(self.kit.spots):
            run_stage(visiting.step_up, self, tables, task, used, seconds)
        if ti.static(bool(self.kit.melee)):
            run_stage(fighting.square_up, self, tables, task, used, seconds)
        run_stage(ordering.find_desired_velocity, self, tables, task, used, seconds)
        if ti.static(self.kit.spots):
            run_stage(visiting.go_round, self, tables, task, used, seconds)
        if ti.static(bool(self.kit.falls)):
            run_stage(fighting.step_over, self, tables, task, used, seconds)
        if ti.static(self.kit.deterrents):
            run_stage(ordering.stop_short, self, tables, task, used, seconds)
        if stages & INTEGRATE:
            if ti.static(self.kit.objectives):
                run_stage(judging.score, self, tables, task, used, seconds)
            if ti.static(self.kit.actions):
                run_stage(judging.do_actions, self, tables, task, used, seconds)
            if ti.static(self.kit.rules):
                run_stage(judging.obey_rules, self, tables, task, used, seconds)
            if ti.static(bool(self.kit.falls)):
                run_stage(fighting.lie, self, tables, task, used, seconds)
        run_stage(ordering.hand_over, self, tables, task, used, seconds)

    @ti.func
    def finish_world(self, tables: Tables, number: int, stages: int) -> None:
        """What one thread does for a whole world, after all its agents have settled."""
        world = tables.worlds[number]
        if stages & INTEGRATE:
            world.tick += 1
        if ti.static(self.kit.movers):
            if world.shoved > 0:
                shove(tables, world, self.gridded)
        if ti.static(self.kit.emitters):
            admit(tables, world, self.gridded)
        if ti.static(self.kit.spots):
            list_circles(tables, world)


def _digest(kit: Kit, gridded: bool) -> tuple[int, ...]:
    """Of all that the stages are compiled from."""
    digest = hashlib.sha256(repr((kit, gridded)).encode())
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return struct.unpack("4i", digest.digest()[:16])


@cache
def step_for(kit: Kit, lanes: int, gridded: bool) -> Step:
    """The same object for the same kit, since Taichi compiles a kernel for each."""
    return Step(kit, lanes, gridded)
