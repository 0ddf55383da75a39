"""What a trace holds. Lengths are metres, Z is up, and positions are relative to `Header.origin`.

Shapes use F for frames, N for agents, P for props, S for spots and E for events.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

FORMAT = "crowdforge-trace"
VERSION = 1
MAX_FRAMES = 1_000_000
# A prop lower than this is a marking on the ground, such as a road.
MARKING_M = 0.05
PEDESTRIAN = "pedestrian"
# An event of the first kind and an action's name plays that action. One of the second ends it.
CUE, CUE_END = "do:", "done:"


class Mesh(NamedTuple):
    vertices: NDArray  # V × 3
    faces: NDArray  # T × 3, anticlockwise seen from outside


class Agents(NamedTuple):
    id: NDArray  # N
    group: NDArray  # N, index into Header.groups
    radius: NDArray  # N
    height: NDArray  # N
    has_goal: NDArray  # N, false for those who hold their position
    # A locked agent brings these from the take that made it. With none given, they are this take's.
    seed: NDArray = np.zeros(0, int)  # N, of its look and its steps
    team: NDArray = np.zeros(0, int)  # N, picks the colour of a model that shows its side
    first_frame: NDArray = np.zeros(0, int)  # N, the number of the frame at which its clock reads 0
    party: NDArray = np.zeros(0, int)  # N, the id of the first of its companions; by default its own
    locked: NDArray = np.zeros(0, int)  # N, how many takes ago it was simulated
    person: NDArray = np.zeros(0, int)  # N, which kind of built-in person it is; with -1, its height says


class Trimmed(NamedTuple):
    """How many frames the locked take had before and after this one. They are kept for the last `agents`."""

    before: int = 0
    after: int = 0
    agents: int = 0


class Gaze(NamedTuple):
    """An order to look at something. Places are the world's, and times are frames, by their numbers."""

    # At most one target. With none, heads keep straight ahead.
    point: tuple[float, ...] = ()  # with no height, it is looked at level
    mover: str | None = None
    group: str | None = None  # each picks one of its members
    person: int | None = None  # an id
    # Whom it is for, and when and where.
    groups: tuple[str, ...] = ()
    ids: tuple[int, ...] = ()
    start: float = -1e12
    end: float = 1e12
    area: str | None = None  # WKT
    heights: tuple[float, float] = (-1e12, 1e12)
    latch: bool = False
    # Its start is later by so much for each metre from the source, and by up to `reaction`.
    source: tuple[float, float] = (0.0, 0.0)
    ripple: float = 0.0
    reaction: float = 0.0
    around: tuple[float, ...] = ()  # if given, the metres are anticlockwise round this from the source

    def rippled(self, plan: NDArray) -> NDArray:
        """The metres that its ripple runs to each of some points."""
        if not self.around:
            return np.linalg.norm(plan - self.source, axis=-1)
        arm = complex(*np.subtract(self.source, self.around))
        return abs(arm) * (np.angle((plan - self.around) @ [1, 1j] * arm.conjugate()) % (2 * np.pi))


class Frames(NamedTuple):
    """A run of frames. Absent agents hold their first or last pose."""

    position: NDArray  # F × N × 3, at the feet
    velocity: NDArray  # F × N × 3, m/s
    heading: NDArray  # F × N, radians anticlockwise from +X, unwrapped
    active: NDArray  # F × N, visible
    brain: NDArray  # F × N, index into Header.brains
    state: NDArray  # F × N, index into Header.states


class Props(NamedTuple):
    """Moving things that are not agents, such as cars."""

    name: tuple[str, ...] = ()
    shape: tuple[str, ...] = ()  # "box" or "cylinder" (upright)
    size: NDArray = np.zeros((0, 3))  # P × 3: length along the heading, width, height
    colour: NDArray = np.zeros((0, 3))  # P × 3, sRGB from 0 to 1; with no rows, each output uses its own

    @property
    def is_marking(self) -> NDArray:
        return self.size[:, 2] < MARKING_M


class Spots(NamedTuple):
    """A scene's seats and counters, which come in named lists."""

    name: tuple[str, ...] = ()  # of each list
    kind: tuple[str, ...] = ()  # of each list: "seat" or "counter"
    of: NDArray = np.zeros(0, int)  # S, index into `name`
    position: NDArray = np.zeros((0, 3))  # S × 3: the middle of a seat's top, or where the served one stands
    heading: NDArray = np.zeros(0)  # S, the way that its user faces; radians


class PropFrames(NamedTuple):
    position: NDArray  # F × P × 3, the middle of the underside
    heading: NDArray  # F × P, as for agents
    active: NDArray  # F × P


class Events(NamedTuple):
    time: NDArray  # E, seconds from the shot's first frame, handles not counted
    agent: NDArray  # E, index along N
    kind: NDArray  # E, text such as "arrive"
    target: NDArray  # E, index along N, or -1


class SetSource(NamedTuple):
    """The set's file, where exports find its materials. They can do without it."""

    file: Path
    shown: NDArray  # for each of the file's triangles: whether it is among those that begin the scenery


@dataclass(frozen=True)
class SetGeometry:
    floor: Mesh  # where one can walk; its open edges are the walls
    scenery: Mesh  # everything else that is seen; may be empty
    up: str = "z"  # the set file's own up axis, "y" or "z"
    metres_per_unit: float = 1.0  # the set file's own unit
    scale: float = 1.0  # world metres = set file's coordinates × metres_per_unit × scale
    sha256: str = ""
    source: SetSource | None = None  # only for a file that has materials or colours


@dataclass(frozen=True)
class Header:
    """All that does not change from frame to frame."""

    fps: float
    frame_count: int  # handles included
    agents: Agents
    groups: tuple[str, ...]
    brains: dict[str, str]  # name → SHA-256 of its file
    set: SetGeometry
    states: tuple[str, ...] = ("moving",)
    areas: dict[str, str] = field(default_factory=dict)  # name → outline in plan, as WKT
    props: Props = field(default_factory=Props)
    spots: Spots = field(default_factory=Spots)
    origin: tuple[float, float, float] = (0.0, 0.0, 0.0)  # world = origin + position
    start_frame: int = 1  # the number of index 0
    handles: int = 0  # extra frames at each end
    seed: int = 1
    scene: str = "{}"  # the resolved scene, as JSON
    bodies: tuple[str, ...] = ()  # each group's, by the engine's name; with none given, all are pedestrians
    trimmed: Trimmed = field(default_factory=Trimmed)
    gazes: tuple[Gaze, ...] = ()  # a later one wins
    copies: int = 0  # so many of the last agents are made by edits; no file has any

    def __post_init__(self) -> None:
        unset = {
            name: usual for name, usual in self.agent_defaults.items() if not len(getattr(self.agents, name))
        }
        object.__setattr__(self, "agents", self.agents._replace(**unset))
        if not self.bodies:
            object.__setattr__(self, "bodies", (PEDESTRIAN,) * len(self.groups))
        if len(self.bodies) != len(self.groups):
            raise ValueError(f"there are {len(self.bodies)} bodies for {len(self.groups)} groups")

    @property
    def agent_defaults(self) -> dict[str, NDArray]:
        """The optional fields of `Agents`, as they are when nobody is locked."""
        each = np.ones(len(self.agents.id), int)
        first_frame = self.start_frame + self.handles
        own = {"seed": each * self.seed, "team": self.agents.group, "first_frame": each * first_frame}
        return own | {"party": self.agents.id, "locked": each * 0, "person": -each}

    def team_of(self, group: int) -> int:
        """The number of a group's colour."""
        return int(next(iter(self.agents.team[self.agents.group == group]), group))

    @property
    def afloat(self) -> bool:
        """Whether the floor is water."""
        return set(self.bodies) == {"boat"}

    def is_dead(self, state: NDArray) -> NDArray:
        """For values of `Frames.state`."""
        return state == self.states.index("dead") if "dead" in self.states else np.zeros(state.shape, bool)


# Each streamed dataset's shape after its first two axes, and its type.
FRAME_LAYOUT = {
    "position": ((3,), "f4"),
    "velocity": ((3,), "f4"),
    "heading": ((), "f4"),
    "active": ((), "?"),
    "brain": ((), "u1"),
    "state": ((), "u1"),
}
