"""The keys of a scene file that holds a duel. docs/reference/duel.md is their reference."""

from itertools import groupby
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from crowdforge.scene.schema import MAX_FPS, MAX_SECONDS, MAX_SEED, VERSION, SceneSpec, exact_fps
from crowdforge.scene.source import Mistake, Settings
from crowdforge.scene.values import AnyCase, FileName, Interval, Name, OrNoKeys

MAX_FIGHTERS = 64
# In the trace.
TILE_M, WALL_HEIGHT_M = 2.0, 0.6
# A trace starts this long before the first turn, and goes on after the last until the loser has fallen.
OPENING_S, CLOSING_S = 0.5, 1.5

# Column and row, counted from the wall at the top left, which is 0.
Tile = tuple[int, int]


def _tiles(value: Any) -> Any:
    if isinstance(value, str) and value.lower() == "random":
        return ()
    if not (value and isinstance(value, list)):
        raise Mistake("should be random, a column and row as in [1, 4], or a list of those.")
    tiles = value if isinstance(value[0], list) else [value]
    for tile in tiles:
        if not isinstance(tile, list) or len(tile) != 2:
            raise Mistake(f"a tile is a column and a row, as in [1, 4], not {tile!r:.60}.")
    return tiles


Tiles = Annotated[
    tuple[Tile, ...],
    BeforeValidator(_tiles, json_schema_input_type=Annotated[Literal["random"], AnyCase] | Tile | list[Tile]),
]


class Rules(Settings):
    """The defaults are those of Katz, Rawson and Velasco's Evolving Combat Robots."""

    size: int = Field(6, ge=4, le=32)  # tiles across, the walls included
    rounds: int = Field(100, ge=1, le=1000)
    view: Literal[5, 14] = 5  # tiles
    turning: Annotated[Literal["with-steps", "apart"], AnyCase] = "with-steps"
    shots: int = Field(4, ge=1, le=1000)
    misses: Annotated[Literal["free", "spent"], AnyCase] = "free"  # whether a shot at nobody uses one up
    health: int = Field(100, ge=1, le=1_000_000)
    hit: int = Field(25, ge=0, le=1_000_000)  # the health that a shot takes
    bump: int = Field(10, ge=0, le=1_000_000)  # and that a wall or a collision takes
    turn: Interval = Field(0.5, ge=0.05, le=10)  # seconds, in the trace


class Squad(Settings):
    """A group of fighters."""

    start: Tiles  # a column and a row, or a list of those; random leaves it empty
    count: int | None = Field(None, ge=1, le=MAX_FIGHTERS)
    facing: Annotated[Literal["up", "right", "down", "left", "random"], AnyCase] = "random"
    side: Name | None = None  # by default, the group's name
    brain: FileName | None = None  # with none, it follows the script

    @property
    def size(self) -> int:
        return len(self.start) or self.count or 1

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.count not in (None, self.size):
            raise Mistake(f"differs from the number of tiles in start, {self.size}. Remove it.", "count")
        return self


class DuelSpec(Settings):
    version: int = Field(VERSION, ge=1)
    fps: Annotated[float, AfterValidator(exact_fps)] = Field(24.0, gt=0, le=MAX_FPS)
    seed: int = Field(1, ge=0, le=MAX_SEED)
    duel: Annotated[Rules, OrNoKeys]
    groups: dict[Name, Squad]  # in the order of their turns
    brains: Annotated[dict[Name, dict[str, Any]], OrNoKeys] = Field(default_factory=dict)

    @classmethod
    def expand(cls, value: Any) -> Any:
        if isinstance(value, dict):
            SceneSpec.expand(value)
            for key in (key for key in value if key in SceneSpec.model_fields.keys() - cls.model_fields):
                raise Mistake("is for crowds, and this scene is a duel. Remove it.", key)
        return value

    def side_of(self, group: str) -> str:
        return self.groups[group].side or group

    @property
    def sides(self) -> list[str]:
        return list(dict.fromkeys(map(self.side_of, self.groups)))

    def as_shot(self) -> SceneSpec:
        """The board as a set, and the groups that have brains: all that a duel shares with a crowd."""
        rules = self.duel
        low, near, far, high = (TILE_M * tiles for tiles in (0, 1, rules.size - 1, rules.size))
        walls = [
            {"box": box, "height": [0, WALL_HEIGHT_M]}
            for a, b in ((low, near), (far, high))
            for box in ([[a, low], [b, high]], [[near, a], [far, b]])
        ]
        turns = rules.rounds * len(list(groupby(map(self.side_of, self.groups))))
        shot = {
            "duration": min(OPENING_S + turns * rules.turn + CLOSING_S, MAX_SECONDS),
            "fps": self.fps,
            "seed": self.seed,
            "set": {"floor": {"box": [[low, low], [high, high]]}, "obstacles": walls},
            "areas": {"board": {"box": [[near, near], [far, far]]}},
            "groups": {
                name: {"count": squad.size, "spawn": "board", "brain": squad.brain}
                for name, squad in self.groups.items()
                if squad.brain
            },
            "task": {},
            "brains": self.brains,
        }
        return SceneSpec.model_validate(shot)

    @model_validator(mode="after")
    def _check_cast(self) -> Self:
        if len(self.sides) < 2:
            raise Mistake("needs two sides or more. Add a group, or give one another side.", "groups")
        if not any(squad.brain for squad in self.groups.values()):
            raise Mistake("all follow the script. Give one a brain, as in  brain: duellist.", "groups")
        room = min((self.duel.size - 2) ** 2, MAX_FIGHTERS)
        if (fighters := sum(squad.size for squad in self.groups.values())) > room:
            raise Mistake(f"has {fighters} fighters, and this duel has room for {room}.", "groups")
        return self

    @model_validator(mode="after")
    def _check_starts(self) -> Self:
        taken, last = set(), self.duel.size - 2
        for name, squad in self.groups.items():
            for tile in squad.start:
                if not 1 <= min(tile) <= max(tile) <= last:
                    message = f"{list(tile)} is not inside the walls. Columns and rows go from 1 to {last}."
                    raise Mistake(message, "groups", name, "start")
                if tile in taken:
                    raise Mistake(f"two fighters start on {list(tile)}. Move one.", "groups", name, "start")
                taken.add(tile)
        return self
