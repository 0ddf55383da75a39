"""The keys of a scene file. docs/reference/scene.md is their reference."""

import re
from collections.abc import Collection
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from crowdforge.errors import suggest
from crowdforge.scene.crowd import Group, Region
from crowdforge.scene.direction import Condition, Locked, Mover, Stop, Target
from crowdforge.scene.experiments import ExperimentSpec
from crowdforge.scene.plans import MAX_POINTS, Plan
from crowdforge.scene.set_spec import SetSpec
from crowdforge.scene.source import Keys, Mistake, Settings
from crowdforge.scene.spots import SpotList
from crowdforge.scene.task import Outcome, Task
from crowdforge.scene.things import Item, Road
from crowdforge.scene.values import AnyCase, Interval, Name, OrNoItems, OrNoKeys, PartSettings, Shape, Time

VERSION = 1
MAX_SECONDS = 86_400
MAX_FPS = 1000
MAX_SEED = 2**31 - 1
MAX_REGIONS = 128


def exact_fps(fps: float) -> float:
    """The broadcast rates as they are meant: 23.976 is 24000/1001."""
    broadcast = round(fps) * 1000 / 1001
    return broadcast if round(fps) in (24, 30, 48, 60, 120) and abs(fps - broadcast) < 0.005 else fps


class SceneSpec(Settings):
    version: int = Field(VERSION, ge=1)  # of the scene format
    misplaced: ClassVar = dict.fromkeys(("variation", "companions", "party", "seated"), "in a group")
    duration: Time | None = None  # seconds; or give frames
    frames: tuple[int, int] | None = None  # the first and the last; or give a duration
    fps: Annotated[float, AfterValidator(exact_fps)] = Field(24.0, gt=0, le=MAX_FPS)
    preroll: float = Field(0.0, ge=0, le=MAX_SECONDS)  # seconds simulated before the first frame
    handles: int = Field(0, ge=0, le=10_000)  # extra frames at each end
    seed: int = Field(1, ge=0, le=MAX_SEED)  # another seed is another take
    step: Interval = Field(0.1, ge=0.001, le=0.2)  # seconds between simulation steps
    set: SetSpec  # a mesh, a floor plan or a typed floor
    coordinates: Annotated[Literal["world", "set"], AnyCase] = "world"  # that shapes are typed in
    areas: Annotated[dict[Name, Shape], OrNoKeys] = Field(default_factory=dict)  # shapes, by name
    spots: Annotated[dict[Name, SpotList], OrNoKeys] = Field(default_factory=dict)  # seats and counters
    groups: dict[Name, Group] = Field(min_length=1)  # the crowd, by name
    regions: Annotated[tuple[Region, ...], OrNoItems] = Field((), max_length=MAX_REGIONS)
    movers: Annotated[dict[Name, Mover], OrNoKeys] = Field(default_factory=dict)
    roads: Annotated[dict[Name, Road], OrNoKeys] = Field(default_factory=dict)
    items: Annotated[dict[Name, Item], OrNoKeys] = Field(default_factory=dict)
    # A rule's own settings are checked by the engine, which knows the rules.
    rules: Annotated[dict[Name, PartSettings], OrNoKeys] = Field(default_factory=dict)
    task: Task | None = None  # what counts as success in training and evaluation
    outcomes: Annotated[dict[Name, Outcome], OrNoKeys] = Field(default_factory=dict)
    experiments: Annotated[dict[Name, ExperimentSpec], OrNoKeys] = Field(default_factory=dict)
    locked: Locked | None = None  # an earlier trace to play back
    reroute: bool = True
    courtesy: bool | None = None  # whether people take turns and make way; by default, unless there is a task
    navigation_points: int = Field(1000, ge=10, le=MAX_POINTS)
    brains: Annotated[dict[Name, dict[str, Any]], OrNoKeys] = Field(default_factory=dict)

    @classmethod
    def expand(cls, value: Any) -> Any:
        # Checked first, since a newer scene would otherwise fail on some key that is new.
        found = str(value.get("version")) if isinstance(value, dict) else ""
        if (number := re.match(r"\d+(\.\d+)?", found)) and float(number[0]) > VERSION:
            raise Mistake(f"{found} is newer than this crowdforge reads ({VERSION}). Upgrade it.", "version")
        if isinstance(value, dict) and value.get("outcomes") and value.get("task") is None:
            return value | {"task": {}}
        return value

    @property
    def first_frame(self) -> int:
        return self.frames[0] if self.frames else 1

    @property
    def seconds(self) -> float:
        """From the first frame to the last."""
        if self.frames:
            return (self.frames[1] - self.frames[0]) / self.fps
        assert self.duration
        return self.time(self.duration)

    @property
    def is_generated(self) -> bool:
        """Whether part of the set is drawn by chance, so that there are many like it."""
        return bool(self.set.scatter or self.set.maze or self.roads)

    @property
    def has_fixed_layout(self) -> bool:
        """Whether brains train on the shot itself."""
        return self.task is not None and (self.task.layout or ("fixed" if self.outcomes else "")) == "fixed"

    @property
    def sights(self) -> dict[str, Collection[str]]:
        """What `look_at` can name."""
        return {"area": self.areas, "mover": self.movers, "group": self.groups}

    @property
    def counted_conditions(self) -> dict[int, Condition]:
        """By region: those that only running the shot can decide."""
        return {
            number: each.when for number, each in enumerate(self.regions) if each.when and not each.when.mover
        }

    def is_courteous(self, group: Group) -> bool:
        wanted = not self.task if self.courtesy is None else self.courtesy
        return wanted and group.body == "pedestrian"

    def variation_of(self, group: Group) -> float:
        """By default people vary, unless they keep formation, or a task says just what they should do."""
        drilled = self.task or group.formation or group.station or group.body != "pedestrian"
        leads = any(
            each.station and self.groups.get(each.station.leader) is group for each in self.groups.values()
        )
        return float(not (drilled or leads)) if group.variation is None else group.variation

    def time(self, time: Time) -> float:
        """Seconds from the first frame."""
        return (time.seconds or 0.0) if time.frame is None else (time.frame - self.first_frame) / self.fps

    def orders(self) -> list[tuple[Keys, Group | Region]]:
        """The groups and the regions, each with its place in the file."""
        groups: list[tuple[Keys, Group | Region]] = [(("groups", name), g) for name, g in self.groups.items()]
        return groups + [(("regions", number), region) for number, region in enumerate(self.regions)]

    def brain_uses(self) -> list[tuple[str, Keys]]:
        """Each mention of a brain, with its place in the file."""
        uses: list[tuple[str, Keys]] = []
        for keys, order in self.orders():
            names = order.brain if isinstance(order, Group) else [order.brain]
            uses += [(name, (*keys, "brain")) for name in names if name]
        return uses

    @model_validator(mode="after")
    def _check_length(self) -> Self:
        if (self.duration is None) == (self.frames is None):
            raise Mistake("give the shot's length once: as  duration: 20  or as  frames: [1001, 1240].")
        if not 0 <= self.seconds <= MAX_SECONDS:
            key = "frames" if self.frames else "duration"
            raise Mistake(f"the shot lasts {self.seconds:,g} s, and should last 0 to {MAX_SECONDS:,} s.", key)
        return self

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        for keys, order in self.orders():
            for name, below in order.area_mentions():
                if below == ("goal",) and name in self.groups.keys() - self.areas.keys():
                    raise Mistake(
                        f'"{name}" is a group. To chase it, write {{group: {name}}}.', *keys, "goal"
                    )
                if below == ("goal",) and name not in self.areas and re.fullmatch(r"-?[\d.]+", name):
                    raise Mistake("should name an area. For a point, add a small circle.", *keys, "goal")
                _check_name("area", name, self.areas, (*keys, *below))
            try:
                if order.look_at:
                    order.look_at.among(self.sights)
            except ValueError as error:
                raise Mistake(str(error), *keys, "look_at") from None
            if order.goal and order.goal.group:
                if self.locked and order.goal.group not in self.groups:
                    raise Mistake("should be under groups: a locked group cannot be chased.", *keys, "goal")
                _check_name("group", order.goal.group, self.groups, (*keys, "goal", "group"))
                if keys == ("groups", order.goal.group):
                    raise Mistake("a group cannot chase itself. Name another.", *keys, "goal")
        for number, region in enumerate(self.regions):
            for name in region.groups:
                _check_name("group", name, self.groups, ("regions", number, "groups"))
        for name, item in self.items.items():
            _check_name("area", item.area, self.areas, ("items", name, "area"))
        for name, outcome in self.outcomes.items():
            for group in outcome.groups:
                _check_name("group", group, self.groups, ("outcomes", name, "groups"))
            if outcome.area:
                _check_name("area", outcome.area, self.areas, ("outcomes", name, "area"))
        for name in self.task.groups if self.task else ():
            _check_name("group", name, self.groups, ("task", "groups"))
        return self

    @model_validator(mode="after")
    def _check_spots(self) -> Self:
        for name, spots in self.spots.items():
            if spots.facing and spots.facing.toward and spots.facing.toward.area:
                _check_name("area", spots.facing.toward.area, self.areas, ("spots", name, "facing"))
        for name, group in self.groups.items():
            if group.seated:
                _check_name("spots", group.seated, self.spots, ("groups", name, "seated"))
                if self.spots[group.seated].kind != "seat":
                    raise Mistake(f'"{group.seated}" are counters, not seats.', "groups", name, "seated")
            for number, stop in enumerate(group.route):
                is_last = number == len(group.route) - 1 and not (group.goal or group.loop)
                self._check_stop(stop, is_last, ("groups", name, "route", number))
        return self

    def _check_stop(self, stop: Stop, is_last: bool, keys: Keys) -> None:
        if stop.use:
            _check_name("spots", stop.use, self.spots, (*keys, "use"))
        if stop.watch and (name := stop.watch.area):
            _check_name("area or mover", name, {*self.areas, *self.movers}, (*keys, "watch"))
            if name in self.areas and name in self.movers:
                raise Mistake(f'"{name}" is both an area and a mover. Rename one.', *keys, "watch")
        if is_last and stop.chance < 1:
            raise Mistake("leaves the rest with nowhere to go. Add a goal to the group.", *keys, "chance")
        gets_up = stop.wait or (stop.use and self.spots[stop.use].kind == "counter")
        if is_last and gets_up and (stop.use or stop.gather or stop.watch):
            raise Mistake("has nowhere to go afterwards. Add a goal to the group.", *keys)

    @model_validator(mode="after")
    def _check_conditions(self) -> Self:
        for number, region in enumerate(self.regions):
            for name in region.when.groups if region.when else ():
                _check_name("group", name, self.groups, ("regions", number, "when", "groups"))
            if region.when and region.when.mover:
                _check_name("mover", region.when.mover, self.movers, ("regions", number, "when", "mover"))
        if self.locked and (redo := self.locked.redo):
            if redo.area:
                _check_name("area", redo.area, self.areas, ("locked", "redo", "area"))
            if redo.start and redo.end and self.time(redo.end) <= self.time(redo.start):
                raise Mistake("should come after start.", "locked", "redo", "end")
        return self

    @model_validator(mode="after")
    def _check_experiments(self) -> Self:
        if self.experiments and self.task:
            raise Mistake("cannot go with a task or outcomes: either says how brains train.", "experiments")
        for name, experiment in self.experiments.items():
            for group in experiment.groups:
                _check_name("group", group, self.groups, keys := ("experiments", name, "groups"))
                if self.groups[group].station or ((goal := self.groups[group].goal) and goal.group):
                    raise Mistake(
                        f'"{group}" follows others. An experiment takes only goals that stay.', *keys
                    )
            if experiment.view:
                _check_name("area", experiment.view, self.areas, ("experiments", name, "view"))
        return self

    @model_validator(mode="after")
    def _check_plans(self) -> Self:
        for name, group in self.groups.items():
            self._check_plan(name, group.plan, ("groups", name, "plan"))
        for title, control in self.task.controls.items() if self.task else ():
            for name, orders in control.groups.items():
                keys = ("task", "controls", title, "groups", name)
                _check_name("group", name, self.groups, keys)
                if self.groups[name].station:
                    raise Mistake("keeps station, and so takes no other orders.", *keys)
                self._check_plan(name, orders.plan, (*keys, "plan"))
                if goal := orders.goal:
                    for area in filter(None, (*goal.areas, goal.flee.area if goal.flee else None)):
                        _check_name("area", area, self.areas, (*keys, "goal"))
                    if goal.group:
                        _check_name("other group", goal.group, self.groups.keys() - {name}, (*keys, "goal"))
        return self

    def _check_plan(self, name: str, plan: Plan | None, keys: Keys) -> None:
        for verb, others in (("chase", plan.chase), ("flee", plan.flee)) if plan else ():
            for other in others:
                _check_name("group", other, self.groups, (*keys, verb))
                if other == name:
                    raise Mistake(f"a group cannot {verb} itself. Name another.", *keys, verb)

    @model_validator(mode="after")
    def _check_stations(self) -> Self:
        for name, group in self.groups.items():
            if not group.station:
                continue
            keys = ("groups", name, "station")
            _check_name("group or mover", group.station.leader, {*self.groups, *self.movers}, keys)
            if min(group.station.formation.spacing) < (width := 2 * group.radius.max) and group.count != 1:
                raise Mistake(f"bodies are {width:.2f} m wide. Raise the formation's spacing.", *keys)
            leader: Group | None = group
            for _ in self.groups:
                leader = self.groups.get(leader.station.leader) if leader and leader.station else None
            if leader:
                raise Mistake("leads round in a circle. Some leader must go its own way.", *keys)
            if group.station.leader in self.groups and not (
                group.goal or group.route or group.wander or self.task
            ):
                # For when a wall hides the station.
                chase = {"goal": Target(group=group.station.leader), "on_arrival": "stay"}
                self.groups[name] = group.model_copy(update=chase)
        return self

    @model_validator(mode="after")
    def _check_windows(self) -> Self:
        for keys, order in self.orders():
            window = order.emit if isinstance(order, Group) else order
            if window and window.start and window.end and self.time(window.end) <= self.time(window.start):
                raise Mistake(
                    "should come after start.", *keys, *(("emit",) if window is not order else ()), "end"
                )
        return self

    @model_validator(mode="after")
    def _check_task(self) -> Self:
        if self.task and self.task.agents and (self.outcomes or self.has_fixed_layout):
            raise Mistake(
                "cannot go with outcomes or a fixed layout, which run the whole shot.", "task", "agents"
            )
        for name, outcome in self.outcomes.items():
            if outcome.by and not 0 <= self.time(outcome.by) <= self.seconds + 1e-6:
                raise Mistake(f"should be within the shot's {self.seconds:g} s.", "outcomes", name, "by")
        for name, group in self.groups.items() if self.task and not self.outcomes else ():
            if group.goal and group.goal.group and not self.has_fixed_layout:
                message = f"is not followed in a task's episodes. Write  plan: {{chase: {group.goal.group}}}."
                raise Mistake(message, "groups", name, "goal")
            aimless = group.roam or (group.plan and not (group.goal or group.route))
            if self.task and aimless and not self.task.success and name in (self.task.groups or [name]):
                raise Mistake(
                    f'is missing, and "{name}" has no goal to arrive at. Add it.', "task", "success"
                )
        return self

    @model_validator(mode="after")
    def _check_scale(self) -> Self:
        if self.set.floor and self.set.scale != 1 and self.coordinates == "world":
            raise Mistake("does not change shapes in world metres. Add  coordinates: set.", "set", "scale")
        return self


def _check_name(kind: str, name: str, known: Collection[str], keys: Keys) -> None:
    if name not in known:
        raise Mistake(f'no {kind} named "{name}". {suggest(name, known)}', *keys)
