"""A staged scene and its brains' wiring, as the tables that kernels only read."""

import math
from collections.abc import Hashable, Mapping
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdforge.engine import tables
from crowdforge.engine.contacts import FORESIGHT_S, SHOVED_M_S
from crowdforge.engine.device import Device
from crowdforge.engine.emitters import ROOM, TIME_GAP_S
from crowdforge.engine.facts import BASIC_FACTS
from crowdforge.engine.fighting.pairing import CLAIM_M
from crowdforge.engine.jams import BLOCKERS_M
from crowdforge.engine.kit import Kit
from crowdforge.engine.memory import Memory, records
from crowdforge.engine.senses.own import Route as RouteSense
from crowdforge.engine.spots.packing import first_approaches, most_circles, spot_tables
from crowdforge.engine.tables import HUGE, NONE
from crowdforge.engine.terrain import ground_tables
from crowdforge.engine.wiring import Wiring
from crowdforge.errors import CrowdforgeError
from crowdforge.ground.areas import Area
from crowdforge.ground.meshing import outline_edges
from crowdforge.ground.routes import Route
from crowdforge.scene.values import Spread
from crowdforge.staging.stage import Stage
from crowdforge.staging.starts import FASTEST

# People to the square metre, beyond which an area is full.
STANDING_M2 = 3.0


class Model:
    """With `spare_ticks`, each world finds the movers that repeat up to that far along.

    `take_rows` is the room to keep for a locked take's frames. With `emits`, agents can enter late though
    no group has an emitter.
    """

    def __init__(
        self,
        stage: Stage,
        wirings: Mapping[str, Wiring],
        device: Device,
        spare_ticks: int = 0,
        take_rows: int = 0,
        emits: bool = False,
    ) -> None:
        self.stage, self.wirings, self.device, self.spare_ticks = stage, dict(wirings), device, spare_ticks
        self.kit = kit = Kit.gather(stage, wirings.values(), emits)
        _check_device(kit, device)
        self.input_places = {name: kit.input_places(wiring) for name, wiring in wirings.items()}
        self.facts = (*BASIC_FACTS, *kit.kept)
        self.reach = _reach(stage, kit)  # m
        plan = stage.ground.vertices[:, :2]
        self.low, self.extent = plan.min(axis=0), np.ptp(plan, axis=0)
        scene, spec, brains = stage.scene, stage.scene.spec, list(wirings)
        ticks = math.ceil((spec.preroll + scene.duration + spec.handles / scene.fps) / spec.step) + 2
        ticks += spare_ticks

        areas: list[Area] = []
        supplies = _supplies(stage)
        self.tallies, tallied = _tallies(stage, list(wirings.values()), self.facts, areas)
        ways = np.concatenate([np.zeros(0, tables.WAY), *(way_records(g.route) for g in stage.orders.goals)])
        # With one goal, all go the same way through any narrow.
        terrain = ground_tables(
            stage.ground, kit.courtesy and len(stage.orders.goals) > 1, stage.facilities.tight_rows
        )
        shot = records(
            tables.SHOT,
            1,
            step=spec.step,
            preroll=spec.preroll,
            duration=scene.duration,
            entry_room=_entry_room(stage),
            ticks=ticks,
            regions=len(spec.regions),
            movers=len(stage.movers),
            lanes=len(stage.lanes),
            items=len(supplies["supplies"]),
            groups=len(spec.groups),
            brains=len(brains),
            vertices=len(plan),
            narrows=len(terrain["narrows"]),
            goals=len(stage.orders.goals),
            ways=len(ways),
            tallies=len(self.tallies),
            spots=len(stage.facilities.spots.row),
            facilities=len(stage.facilities),
            circles=most_circles(stage),
        )
        self.fixed = Memory(
            tables.FIXED,
            device,
            shot=shot,
            **terrain,
            usual_ways=ways,
            legs=_legs(stage, areas),
            **_groups(stage, brains),
            brains=np.array([_brain(wiring, spec.step) for wiring in wirings.values()], tables.BRAIN),
            regions=_regions(stage, brains, areas),
            subjects=_subjects(stage),
            **spot_tables(stage),
            **_movers(stage, np.arange(ticks if stage.movers else 0) * spec.step - spec.preroll),
            lanes=_lanes(stage),
            **supplies,
            **_uses(stage, kit, list(wirings.values()), areas),
            tallies=self.tallies,
            tallied=tallied,
            replay=1,
            take=take_rows,
            **_areas(areas),
        )

    @cached_property
    def likeness(self) -> Hashable:
        """Equal for two seeds' models of one scene, if either can run the other's worlds."""
        return self.kit, self.spare_ticks, self.fixed.digest(), self.stage.spans.tobytes()

    def remade(self, stage: Stage, wirings: Mapping[str, Wiring]) -> "Model":
        return Model(stage, wirings, self.device, self.spare_ticks, self.fixed.rows["take"])


def _check_device(kit: Kit, device: Device) -> None:
    """With these stages in a step, Mesa's driver drops the end of the kernel and reports nothing."""
    if device.name == "vulkan" and (kit.spots or kit.falls or kit.deterrents):
        raise CrowdforgeError(
            "--device vulkan cannot run spots, gatherings, fights, falls or costly and closed areas. Try cpu."
        )


def _entry_room(stage: Stage) -> float:
    return ROOM * 2 * stage.ground.clearance


def _reach(stage: Stage, kit: Kit) -> float:
    """The farthest that anyone has to look for others."""
    spec = stage.scene.spec
    speeds = [group.speed for group in spec.groups.values()] + [r.speed for r in spec.regions if r.speed]
    pace = max(speed.max for speed in speeds)
    pace *= FASTEST if kit.stations or any(group.arrive for group in spec.groups.values()) else 1
    stride = spec.step * max(SHOVED_M_S, *(body.top_speed(pace) for body in kit.bodies))
    pooled = (part.reach for part in kit.parts if part.pooled)  # type: ignore[attr-defined]
    # Wariness has to see someone coming from as far as it can foresee.
    meeting = 2 * (stage.ground.clearance + stride * max(FORESIGHT_S / spec.step, 1))
    entering = _entry_room(stage) + stride * (1 + TIME_GAP_S / spec.step) * kit.emitters
    fighting = CLAIM_M * bool(kit.falls)
    return max(BLOCKERS_M + stride, fighting, meeting, entering, *pooled)


def _brain(wiring: Wiring, step: float) -> tuple[int, bool]:
    return max(1, round(wiring.period / step)), any(isinstance(s, RouteSense) for _, s in wiring.senses)


def _tallies(
    stage: Stage, wirings: list[Wiring], facts: tuple[str, ...], areas: list[Area]
) -> tuple[NDArray, NDArray]:
    """An ending counts for an agent's last brain."""
    groups, rows, counted = stage.scene.spec.groups, [], []
    for brain, wiring in enumerate(wirings):
        rows += [(facts.index(ending.use), ending.up_to, brain, NONE, False) for ending in wiring.endings]
        counted += [True] * len(groups) * len(wiring.endings)
    counts = [(when.fact, when.area, when.groups) for when in stage.scene.spec.counted_conditions.values()]
    counts += [(each.who, each.area, each.groups) for each in stage.scene.spec.outcomes.values()]
    for who, area, among in counts:
        rows.append((facts.index(who), HUGE, NONE, len(areas) if area else NONE, True))
        areas += [stage.areas[area]] if area else []
        counted += [name in (among or groups) for name in groups]
    return np.array(rows, tables.TALLY), np.array(counted)


def _speed(speed: Spread | None) -> tuple[float, ...]:
    return (speed.mean, speed.sd, speed.min, speed.max) if speed else (0, 0, 0, 0)


def _groups(stage: Stage, brains: list[str]) -> dict[str, NDArray]:
    groups = []
    shares: list[tuple] = []
    for name, group in stage.scene.spec.groups.items():
        last_leg = max(stage.orders.of_group[name], default=NONE)
        groups.append((len(shares), _speed(group.speed), group.roam, last_leg))
        totals = np.cumsum(list(group.brain.values()))
        shares += zip(map(brains.index, group.brain), totals / totals[-1], strict=True)
    return {"groups": np.array(groups, tables.GROUP), "shares": np.array(shares, tables.SHARE)}


def way_records(route: Route) -> NDArray:
    return records(tables.WAY, len(route.way), way=route.way, distance=np.minimum(route.distance, HUGE))


def _legs(stage: Stage, areas: list[Area]) -> NDArray:
    goals = []
    for number, goal in enumerate(stage.orders.goals):
        kind = tables.FLEE if goal.safe else tables.CHASE if goal.quarry else tables.REACH
        goals.append((kind, number * len(stage.ground.vertices), len(areas), len(areas) + len(goal.areas)))
        areas += goal.areas
    facilities, approaches, rows = list(stage.facilities), first_approaches(stage), []
    for number, *own, facility in stage.orders.legs:
        kind, *way = goals[number]
        visit = (facilities.index(facility), approaches.get(number, NONE)) if facility else (NONE, NONE)
        rows.append((tables.VISIT if facility else kind, *way, *own, *visit, number, 0, HUGE, 0))
    legs, stayers = np.array(rows, tables.LEG), np.zeros(len(goals), int)
    for name, leg in (each for region in stage.orders.of_region for each in region.items()):
        stayers[legs["goal"][leg]] += legs["stays"][leg] * stage.homes[name].count
    for name, group in stage.scene.spec.groups.items():
        # Those who arrive together get in each other's way, so a larger group keeps more time in hand.
        in_hand = min(0.2 + 0.6 * math.log10(max(stage.homes[name].count, 1)), 1.0)
        for leg in stage.orders.of_group[name]:
            stayers[legs["goal"][leg]] += legs["stays"][leg] * stage.homes[name].count
            legs["onward"][leg], waits = stage.orders.onward(leg)
            if group.arrive:
                legs["due"][leg] = stage.scene.spec.time(group.arrive) - waits - in_hand
    for number in np.flatnonzero(stayers).tolist():
        floor = sum(area.outline.area for area in stage.orders.goals[number].areas)
        stayers[number] = min(stayers[number], math.ceil(STANDING_M2 * floor))
    legs["stayers"] = stayers[legs["goal"]]
    return legs


def _regions(stage: Stage, brains: list[str], areas: list[Area]) -> NDArray:
    spec = stage.scene.spec
    rows = records(tables.REGION, len(spec.regions), area=NONE)
    for number, (row, region) in enumerate(zip(rows, spec.regions, strict=True)):
        row["latch"], row["speed"] = region.latch, _speed(region.speed)
        row["brain"] = brains.index(region.brain) if region.brain else NONE
        if region.area:
            row["area"] = len(areas)
            areas.append(stage.areas[region.area])
        row["closed"], row["cues"] = region.closed, bool(region.do)
        if blast := region.blast:
            row["blast"] = stage.blasts[number]
            row["blast_radius"], row["blast_kills"], row["blast_push"] = blast.radius, blast.kills, blast.push
        if region.stagger:
            row["reaction"] = region.stagger.reaction
            if region.stagger.source:
                row["source"], row["ripple"] = stage.middle(region.stagger.source), 1 / region.stagger.speed
            if region.stagger.around:
                row["circles"], row["around"] = True, stage.middle(region.stagger.around)
    return rows


def _subjects(stage: Stage) -> NDArray:
    regions = list(zip(stage.scene.spec.regions, stage.orders.of_region, strict=True))
    rows = [
        (name in (region.groups or [name]), legs.get(name, NONE))
        for name in stage.homes
        for region, legs in regions
    ]
    return np.array(rows, tables.SUBJECT)


def _movers(stage: Stage, times: NDArray) -> dict[str, NDArray]:
    shapes, poses = [], np.zeros((len(times), len(stage.movers)), tables.POSE)
    for track, column in zip(stage.movers, poses.T, strict=True):
        half = np.divide(track.size[:2], 2)
        rounding = half.min() if track.shape == "cylinder" else 0
        pose = track.at(times)
        column["continues"][1:] = ~track.jumps(times[1:], stage.scene.spec.step + 1e-6)
        stride = (np.linalg.norm(np.diff(pose[:, :2], axis=0), axis=1) * column["continues"][1:]).max()
        shapes.append((half - rounding, rounding, np.linalg.norm(half) + stride, track.spin, track.repeats))
        column["position"], column["elevation"], column["velocity"] = (
            pose[:, :2],
            pose[:, 2],
            track.velocity(times),
        )
        column["facing"] = np.column_stack([np.cos(pose[:, 3]), np.sin(pose[:, 3])])
    return {"movers": np.array(shapes, tables.MOVER), "poses": poses.ravel()}


def _lanes(stage: Stage) -> NDArray:
    rows, first = [], len(stage.scene.spec.movers)
    for lane in stage.lanes:
        half_car, end = np.divide(lane.cars[0].size[:2], 2), first + len(lane.cars)
        rows.append(
            (lane.start[:2], lane.start[2], lane.along, lane.length, lane.speed, half_car, first, end)
        )
        first = end
    return np.array(rows, tables.LANE)


def _supplies(stage: Stage) -> dict[str, NDArray]:
    rows, places = [], np.zeros((0, 3))
    for name, item in stage.scene.spec.items.items():
        rows += [(len(places), len(stage.items[name]), item.needs, item.within, item.energy)] * item.count
        places = np.vstack([places, stage.items[name]])
    return {
        "supplies": np.array(rows, tables.SUPPLY),
        "places": records(tables.PLACE, len(places), position=places[:, :2], elevation=places[:, 2]),
    }


def _uses(stage: Stage, kit: Kit, wirings: list[Wiring], areas: list[Area]) -> dict[str, NDArray]:
    """Whom each of the kit's parts is for."""
    acted = np.full((len(wirings), len(kit.actions)), NONE)
    for row, wiring in zip(acted, wirings, strict=True):
        first = len(wiring.body[1].outputs)
        for _, action in wiring.actions:
            row[kit.actions.index(action)], first = first, first + len(action.outputs)
    rule_areas = []
    for rule in kit.rules:
        rule_areas.append(len(areas) if rule.area else NONE)
        areas += [stage.areas[rule.area]] if rule.area else []
    groups = stage.scene.spec.groups
    return {
        "sensed": np.array([sense in dict(w.senses).values() for w in wirings for sense in kit.senses]),
        "acted": acted.ravel(),
        "ruled": np.array([name in (rule.groups or groups) for name in groups for rule in kit.rules]),
        "rule_areas": np.array(rule_areas),
    }


def _areas(areas: list[Area]) -> dict[str, NDArray]:
    rows = []
    sides: list[tuple] = []
    for area in areas:
        points = shapely.get_coordinates(area.core)
        edges = outline_edges(area.core) if area.core.area else np.stack([points, points], axis=1)
        low = (*(points.min(axis=0) - area.radius), max(area.low, -HUGE))
        high = (*(points.max(axis=0) + area.radius), min(area.high, HUGE))
        rows.append((low, high, area.radius, len(sides), len(sides) + len(edges)))
        sides += [tuple(edge) for edge in edges]
    return {"areas": np.array(rows, tables.AREA), "sides": np.array(sides, tables.SIDE)}
