"""Groups, and the regions that change their orders."""

from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from crowdforge.scene.direction import (
    Blast,
    Companions,
    Condition,
    Cue,
    Emit,
    Facing,
    Formation,
    Span,
    Stagger,
    Station,
    Stop,
    Target,
    Wander,
)
from crowdforge.scene.gaze import LookAt
from crowdforge.scene.people import Party, People
from crowdforge.scene.plans import Plan
from crowdforge.scene.source import Keys, Mistake, Settings
from crowdforge.scene.values import (
    AnyCase,
    FileName,
    Height,
    Name,
    Names,
    OrNoItems,
    Positive,
    Radius,
    Speed,
    Time,
)

MAX_AGENTS = 5_000_000

Arrival = Annotated[Literal["leave", "stay"], AnyCase]
NoneIsNothing = BeforeValidator(lambda value: None if str(value).lower() == "none" else value)


def _as_mix(value: Any) -> Any:
    if isinstance(value, dict):
        return value
    names = value if isinstance(value, list) else [value]
    if any(isinstance(name, dict | list | None) for name in names):
        raise Mistake(
            "should be a brain's name, a list of names, or weights, as in {walker: 3, strolling: 1}."
        )
    return Counter(names)


# Brains, with their weights.
Mix = Annotated[
    dict[FileName, Positive],
    BeforeValidator(_as_mix, json_schema_input_type=Names | dict[Name, Positive]),
    Field(min_length=1),
]
Mention = tuple[str, Keys]  # a name, and the keys that lead to it

# Keys that cannot stand together, with the reason.
CLASHES = (
    ("count", "density", "either sets the number of agents"),
    ("points", "spawn", "either says where the agents start"),
    ("points", "density", "either sets the number of agents"),
    ("points", "formation", "either says where the agents start"),
    ("seated", "spawn", "either says where the agents start"),
    ("seated", "points", "either says where the agents start"),
    ("seated", "density", "fill gives the share of the seats"),
    ("seated", "formation", "either says where the agents start"),
    ("seated", "emit", "the seated are there from the start"),
    ("seated", "facing", "sitters face as their seats do"),
    ("count", "fill", "either sets the number of agents"),
    ("party", "companions", "either says who goes with whom"),
    ("station", "party", "each has a station of its own"),
    ("emit", "density", "an emitter takes a rate and a count"),
    ("emit", "formation", "an emitter sends agents in one by one"),
    ("emit", "delay", "give the emitter a start instead"),
    ("wander", "goal", "wanderers never arrive"),
    ("wander", "route", "wanderers choose their own stops"),
    ("roam", "goal", "those who roam have no orders"),
    ("roam", "route", "those who roam have no orders"),
    ("roam", "wander", "those who roam have no orders"),
    ("roam", "delay", "those who roam have no orders"),
    ("station", "roam", "those who roam have no orders"),
    ("station", "companions", "each has a station of its own"),
    ("station", "plan", "either says where the agents go"),
    ("loop", "goal", "a loop never ends"),
    ("loop", "arrive", "a loop never ends"),
    ("wander", "arrive", "wanderers never arrive"),
)


class Group(Settings):
    misplaced: ClassVar = {"courtesy": "at the top of the scene"}
    count: int | None = Field(None, ge=1, le=MAX_AGENTS)
    density: float | None = Field(None, gt=0, le=10)  # people per m²
    spawn: Name | None = None  # the area to start in
    points: FileName | None = None  # a CSV file of starts, in place of spawn
    seated: Name | None = None  # seats to start in, in place of spawn
    fill: float | None = Field(None, gt=0, le=1)  # the share of those to fill, in place of count
    formation: Formation | None = None
    facing: Facing | None = None  # degrees from +X, an area or a point
    emit: Emit | None = None  # agents a second, in place of all at once
    delay: Span | None = None  # seconds before setting off, or a range

    route: Annotated[tuple[Stop, ...], OrNoItems] = ()  # stops on the way to the goal
    loop: bool = False  # go round the route for ever
    wander: Wander | None = None  # areas to stroll among
    goal: Annotated[Target | None, NoneIsNothing] = None  # an area, or the nearest of a list
    roam: bool = False  # no goal and no mark: the brain goes where it likes
    arrive: Time | None = None  # the time to reach the goal at
    on_arrival: Arrival | None = None
    companions: Companions | None = None
    party: Party | None = None  # kinds of people who go together, with how many of each
    station: Station | None = None  # a leader to keep formation on
    plan: Plan | None = None  # comes before the orders above, while there is someone to chase or flee

    look_at: LookAt | None = None  # a point, an area, a mover, a group or an id, for heads to follow

    side: Name | None = None  # those of another side are foes
    brain: Mix = Field(default={"walker": 1.0})  # a name or a file; a list or weights mix several
    body: Annotated[Name, AnyCase] = "pedestrian"
    speed: Speed = Speed.model_validate({})  # m/s
    variation: float | None = Field(None, ge=0, le=3)  # of way and pace: 0 is clockwork, and 1 as people do
    people: People | None = None  # women, men, children and the old, with weights; each has its own heights
    height: Height = Height.model_validate({})  # m
    radius: Radius = Radius.model_validate({})  # m

    @model_validator(mode="after")
    def _check(self) -> Self:
        for one, other, reason in CLASHES:
            if getattr(self, one) and getattr(self, other):
                raise Mistake(f"cannot go with {one}: {reason}. Remove one of them.", other)
        if self.fill and not self.seated:
            raise Mistake("is a share of seats. Add  seated: NAME,  or give a count.", "fill")
        if not (self.spawn or self.points or self.seated):
            raise Mistake("is missing. Name the area where the group starts.", "spawn")
        if not (self.count or self.density or self.points or self.emit or self.seated):
            raise Mistake("is missing. Add it, or else a density or an emitter.", "count")
        if self.loop and len(self.route) < 2 and not any(stop.guide for stop in self.route):
            raise Mistake("needs a route of two stops or more, or a guide.", "loop")
        for key in ("people", "party", "seated"):
            if getattr(self, key) and self.body.lower() != "pedestrian":
                raise Mistake(f"is for pedestrians, and this group's body is {self.body}. Remove it.", key)
        for number, stop in enumerate(self.route):
            if (stop.use or stop.gather or stop.watch) and self.body.lower() != "pedestrian":
                raise Mistake(f"is for pedestrians, and this group's body is {self.body}.", "route", number)
        if self.formation and self.formation.holds:
            apart = any(stop.use or stop.gather or stop.watch or stop.chance < 1 for stop in self.route)
            spans = (self.delay, *(stop.wait for stop in self.route))
            if (
                apart
                or self.wander
                or self.station
                or self.plan
                or any(span and span[0] != span[1] for span in spans)
            ):
                raise Mistake(
                    "needs all to have the same orders: areas or guides, and exact delays and waits.",
                    "formation",
                    "holds",
                )
            if self.formation.shape == "rings":
                raise Mistake("is for rows, staggered or wedge.", "formation", "holds")
        if self.loop and not any(stop.chance == 1 for stop in self.route):
            raise Mistake("needs at least one stop that is not left to chance.", "loop")
        if self.arrive and not (self.route or (self.goal and self.goal.areas)):
            raise Mistake("needs an area to arrive at. Add a goal.", "arrive")
        return self

    @property
    def keeps_station(self) -> bool:
        return bool(self.station or (self.formation and self.formation.holds))

    @property
    def has_parties(self) -> bool:
        return bool(self.companions or self.party)

    def area_mentions(self) -> Iterator[Mention]:
        if self.spawn:
            yield self.spawn, ("spawn",)
        if self.facing and self.facing.toward and self.facing.toward.area:
            yield self.facing.toward.area, ("facing",)
        for number, stop in enumerate(self.route):
            yield from ((area, ("route", number)) for area in (*stop.area, stop.gather) if area)
        yield from ((area, ("wander",)) for area in (self.wander.among if self.wander else ()))
        yield from _goal_mentions(self.goal)


class Region(Settings):
    area: Name | None = None  # by default, everywhere
    groups: Names = ()  # by default, all
    start: Time | None = None
    end: Time | None = None
    when: Condition | None = None  # it starts once this holds
    stagger: Stagger | None = None
    latch: bool = False  # the changes last after leaving

    brain: FileName | None = None
    speed: Speed | None = None
    goal: Target | None = None
    on_arrival: Arrival | None = None
    look_at: LookAt | None = None
    do: Cue | None = None  # an action that each plays once
    blast: Blast | None = None
    cost: float | None = Field(None, ge=1, le=1000)  # routes count a metre here as this many
    closed: bool = False  # nobody enters

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (
            self.brain or self.speed or self.goal or self.look_at or self.do or self.deters or self.blast
        ):
            raise Mistake(
                "changes nothing. Give it a brain, speed, goal, look_at, do, cost, closed or blast."
            )
        if self.deters and not self.area:
            raise Mistake("needs an area. Add one.", "closed" if self.closed else "cost")
        if self.blast and not (self.start or self.when):
            raise Mistake("needs a time. Give its region a start or a when.", "blast")
        if self.blast and self.area:
            raise Mistake("has its own radius, so its region takes no area. Remove it.", "blast")
        if self.closed and self.cost:
            raise Mistake("cannot go with closed. Remove one of them.", "cost")
        if self.stagger and not (self.start or self.when):
            raise Mistake("needs a start to spread out. Add one, as in  start: {frame: 1049}.", "stagger")
        if self.on_arrival and not self.goal:
            raise Mistake("needs a goal in the same region.", "on_arrival")
        return self

    @property
    def deters(self) -> bool:
        return self.closed or bool(self.cost)

    def area_mentions(self) -> Iterator[Mention]:
        if self.blast and self.blast.at.area:
            yield self.blast.at.area, ("blast",)
        if self.when and self.when.area:
            yield self.when.area, ("when", "area")
        if self.stagger and self.stagger.around and self.stagger.around.area:
            yield self.stagger.around.area, ("stagger", "around")
        if self.area:
            yield self.area, ("area",)
        if self.stagger and self.stagger.source and self.stagger.source.area:
            yield self.stagger.source.area, ("stagger", "source")
        yield from _goal_mentions(self.goal)


def stays(order: Group | Region) -> bool:
    """Whether those who arrive stay in the shot. Those who have fled to safety do, unless told otherwise."""
    return order.on_arrival == "stay" if order.on_arrival else bool(order.goal and order.goal.flee)


def _goal_mentions(goal: Target | None) -> Iterator[Mention]:
    if goal:
        yield from ((area, ("goal",)) for area in goal.areas)
        if goal.flee and goal.flee.area:
            yield goal.flee.area, ("goal", "flee")
