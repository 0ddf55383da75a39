"""One step of one agent. Both drivers run exactly this, and differ only in the order of their loops.

Each stage writes only the agent's own record, and sees others only as they were last published.
"""

import taichi as ti

from crowdforge.brain.packing import MAX_OUTPUTS
from crowdforge.engine.contacts import FORESIGHT_S, Overlap, Wariness, separate
from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.kit import Kit
from crowdforge.engine.neighbours import Pool
from crowdforge.engine.network import activate
from crowdforge.engine.rules.legs import check_arrival, take_orders
from crowdforge.engine.rules.regions import draw_brain, obey_regions
from crowdforge.engine.rules.wishes import find_way
from crowdforge.engine.surface import in_area, step_to
from crowdforge.engine.tables import NONE, WALKING

OUTPUTS = list(range(MAX_OUTPUTS))


class Step:
    _data_oriented = True

    def __init__(self, kit: Kit) -> None:
        self.kit = kit
        self.first_inputs = kit.first_inputs
        self.sensing = Pool([*kit.senses, Wariness(agility=max(body.agility for body in kit.bodies))])
        self.touching = Pool([Overlap(reach=kit.touch_reach), *kit.objectives, *kit.rules])
        self.wishing = [rule for rule in kit.rules if rule.wishes]
        self.always_touching = any(part.pooled for part in kit.objectives + kit.rules)
        self.reach = max([kit.touch_reach, *(part.reach for part in kit.parts if part.pooled)])  # type: ignore[attr-defined]

    @ti.func
    def begin(self, tables: Tables, me: Agent) -> None:
        """Give an agent its first orders."""
        draw_brain(tables, me)
        obey_regions(tables, me)
        take_orders(tables, me)
        self._wish(tables, me, 0.0)
        me.velocity = me.velocity * me.pace * me.urge

    @ti.func
    def advance(self, tables: Tables, me: Agent, slot: int, near: Static) -> None:
        """Sense, think and move. Then everyone is published again, before `settle`."""
        row = me.index * tables.run[0].row_length
        period = tables.roles[tables.worlds[me.world].cast + me.brain].period
        if me.thought == 0:
            self._sense(tables, me, slot, near, row)
            activate(tables, me.network, row, self.first_inputs[-1])
            me.thought = period
        me.thought = me.thought - 1
        me.harm_felt = me.harm
        if (period - me.thought) * tables.shot[0].step > FORESIGHT_S + 1e-4:
            me.wary = True
        self._move(tables, me, row)

    @ti.func
    def settle(self, tables: Tables, me: Agent, slot: int, near: Static) -> None:
        """Separate, score, and apply the rules."""
        step = tables.shot[0].step
        sums = ti.Vector.zero(float, self.touching.width)
        if self.always_touching or me.wary:
            sums = self.touching.gather(tables, me, slot, near)
        me.tick = me.tick + 1
        separate(tables, me, sums, step)
        me.velocity = (me.position - me.last_position) / step
        self._score(tables, me, sums, step)
        self._act(tables, me)
        check_arrival(tables, me)
        self._obey_rules(tables, me, sums, step)
        obey_regions(tables, me)
        take_orders(tables, me)
        self._wish(tables, me, step)

    @ti.func
    def _wish(self, tables: Tables, me: Agent, step: float) -> None:
        find_way(tables, me, step)
        for rule in ti.static(self.wishing):
            rule.wish(tables, me, step)

    @ti.func
    def _sense(self, tables: Tables, me: Agent, slot: int, near: Static, row: int) -> None:
        sums = self.sensing.gather(tables, me, slot, near)
        me.wary = sums[self.sensing.width - 1] > 0
        for s in ti.static(range(len(self.kit.senses))):
            if tables.sensed[me.brain * ti.static(len(self.kit.senses)) + s]:
                readings = self.kit.senses[s].read(tables, me, self.sensing.share(sums, s))
                ti.static_assert(
                    readings.n == self.first_inputs[s + 1] - self.first_inputs[s],
                    "a sense should give one number for each of its inputs",
                )
                for k in ti.static(range(readings.n)):
                    tables.values[row + self.first_inputs[s] + k] = readings[k]

    @ti.func
    def _move(self, tables: Tables, me: Agent, row: int) -> None:
        step = tables.shot[0].step
        me.last_position = me.position
        me.last_velocity = me.velocity
        places = tables.networks[me.network].outputs
        body = 0
        for brain in ti.static(range(len(self.kit.body_of_brain))):
            body = ti.select(me.brain == brain, self.kit.body_of_brain[brain], body)
        for b in ti.static(range(len(self.kit.bodies))):
            if body == b:
                count = ti.static(len(self.kit.bodies[b].outputs))
                outputs = ti.Vector([tables.values[row + places[k]] for k in ti.static(range(count))])
                self.kit.bodies[b].drive(me, outputs, step)
        step_to(tables, me, me.velocity * step)

    @ti.func
    def _score(self, tables: Tables, me: Agent, sums: Static, step: float) -> None:
        if ti.static(self.kit.objectives):
            # After the objectives comes the time that this brain has been in charge.
            columns = ti.static(len(self.kit.objectives) + 1)
            row = (me.index * tables.run[0].brains + me.brain) * columns
            for k in ti.static(range(columns - 1)):
                cost = self.kit.objectives[k].cost(tables, me, self.touching.share(sums, k + 1), step)
                tables.costs[row + k] = tables.costs[row + k] + cost * step
            tables.costs[row + columns - 1] = tables.costs[row + columns - 1] + step

    @ti.func
    def _act(self, tables: Tables, me: Agent) -> None:
        for a in ti.static(range(len(self.kit.actions))):
            first = tables.acted[me.brain * ti.static(len(self.kit.actions)) + a]
            outputs = ti.Vector.zero(float, ti.static(len(self.kit.actions[a].outputs)))
            if first != NONE:
                places = tables.networks[me.network].outputs
                for k in ti.static(range(outputs.n)):
                    place = (places * (ti.Vector(OUTPUTS) == first + k)).sum()
                    outputs[k] = tables.values[me.index * tables.run[0].row_length + place]
            self.kit.actions[a].act(tables, me, outputs)

    @ti.func
    def _obey_rules(self, tables: Tables, me: Agent, sums: Static, step: float) -> None:
        for r in ti.static(range(len(self.kit.rules))):
            area = tables.rule_areas[r]
            applies = (
                me.presence == WALKING and tables.ruled[me.group * ti.static(len(self.kit.rules)) + r] != 0
            )
            if applies and area != NONE:
                applies = in_area(tables, area, me.position, me.elevation, 0.0)
            if applies:
                own = self.touching.share(sums, ti.static(1 + len(self.kit.objectives) + r))
                self.kit.rules[r].apply(tables, me, own, step)
