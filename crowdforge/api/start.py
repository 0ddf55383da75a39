"""A shot that a program advances tick by tick, and gives orders to."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crowdforge.api.genres import genre_of
from crowdforge.api.outputs import trace_path
from crowdforge.casting import cast_of, find_brains, hashes_of, wirings_of
from crowdforge.crowd.notes import shot_notes
from crowdforge.engine.capture import states_of
from crowdforge.engine.device import start as start_device
from crowdforge.engine.tables import ABSENT
from crowdforge.errors import CrowdforgeError
from crowdforge.files import current_inputs, tracking_inputs
from crowdforge.ground.surface import Locations
from crowdforge.planners.orders import Destination, Orders, Script
from crowdforge.recording import ON_STEP, record
from crowdforge.recording.shot import shot_model, start_shot
from crowdforge.scene.loading import Scene, load_scene
from crowdforge.staging.navigation import navigation_of
from crowdforge.staging.stage import build_stage

# An order to a place in a wall or off an edge leads to the nearest ground, if there is any within this.
OFF_GROUND_M = 2.0
# Beyond any set, and small enough to square.
FARTHEST_M = 1e12


@dataclass(frozen=True)
class State:
    """The agents who are in the shot after some tick, the fallen included."""

    tick: int
    time: float  # seconds from the first frame
    finished: bool
    id: NDArray  # N
    group: NDArray  # N names
    position: NDArray  # N × 3, world metres
    velocity: NDArray  # N × 2, m/s in plan
    heading: NDArray  # N, radians anticlockwise from +X
    state: NDArray  # N names, as in a trace


class Stepper:
    """Made by `crowdforge.start`. Agents with no order from here do as the scene says."""

    def __init__(self, scene: Scene, brains: str | Path | None, device: str, threads: int | None) -> None:
        genre_of(scene).check_steppable(scene)
        self._brains = find_brains(scene, brains)
        self._cast = cast_of(self._brains)
        self._stage = build_stage(scene)
        self._model = shot_model(self._stage, self._brains, start_device(device, threads))
        self._script: Script = {}
        self._inputs = current_inputs()
        self._run, self._starts = start_shot(self._model, self._cast)
        self._orders = Orders(self._script)
        self._numbers = {each: number for number, each in enumerate(self._starts.id.tolist())}
        self._last_tick = math.ceil((scene.spec.preroll + scene.duration) / scene.spec.step - ON_STEP)

    @property
    def notes(self) -> list[str]:
        """What is allowed, but is probably not meant."""
        return shot_notes(self._stage, self._starts, self._brains, wirings_of(self._brains))

    @property
    def points(self) -> NDArray:
        """The navigation points, P × 3 in world metres."""
        return navigation_of(self._stage).points.position + self._stage.set.typing.origin

    @property
    def state(self) -> State:
        run, there = self._run, self._run.read("presence") != ABSENT
        return State(
            tick=run.steps_taken,
            time=round(run.time, 9),
            finished=run.steps_taken >= self._last_tick,
            id=run.read("id")[there],
            group=np.array(list(self._stage.homes))[run.read("group")[there]],
            position=run.positions()[there].astype(float) + self._stage.set.typing.origin,
            velocity=run.read("velocity")[there],
            heading=run.read("heading")[there],
            state=np.array(self._model.kit.states)[states_of(run)[there]],
        )

    def step(self, ticks: int = 1) -> State:
        """Advance that many ticks, but never past the shot's end."""
        if not isinstance(ticks, Integral) or ticks < 0:
            raise CrowdforgeError(f"ticks should be a whole number, 0 or more, not {ticks!r}.")
        if ticks := min(int(ticks), self._last_tick - self._run.steps_taken):
            self._run.direct([self._orders])
            self._run.advance(ticks)
        return self.state

    def run_to(self, agent: int, place: ArrayLike, *, stop: bool = True) -> None:
        """Send the agent with that id to a place in world metres, round walls and up stairs, until released.

        With no height the place is on the lowest floor. Without `stop`, the agent does not slow for it.
        """
        number, location = self._number(agent), self._location(place)
        point, islands = navigation_of(self._stage).nearest(location)[0], self._stage.ground.islands
        if point < 0 or islands[location.patch[0]] != islands[self._run.read("patch", np.array([number]))[0]]:
            raise CrowdforgeError(f"agent {agent} has no way to {_shown(place)}.")
        self._order(number, Destination(location.position[0], point, stop))

    def release(self, agent: int) -> None:
        """Give the agent with that id back to the scene."""
        self._order(self._number(agent), None)

    def save(self, output: str | Path) -> Path:
        """Write the whole shot as a trace, by running it again with the orders given so far."""
        with tracking_inputs(self._inputs):
            path = trace_path(output, self._stage.scene)
            run, starts = start_shot(self._model, self._cast)
            run.direct([Orders(self._script)])
            record(run, starts, hashes_of(self._brains), path)
        return path

    def _order(self, number: int, destination: Destination | None) -> None:
        """Of one tick's orders to an agent, the last counts."""
        self._script.setdefault(self._run.steps_taken, {})[number] = destination

    def _number(self, agent: int) -> int:
        if not isinstance(agent, Integral) or agent not in self._numbers:
            raise CrowdforgeError(f"no agent has the id {agent!r:.40}. The state gives their ids.")
        return self._numbers[agent]

    def _location(self, place: ArrayLike) -> Locations:
        try:
            given = np.array(place, float)
        except (TypeError, ValueError, OverflowError):
            given = np.zeros(0)
        if given.shape not in ((2,), (3,)) or not (abs(given) < FARTHEST_M).all():
            raise CrowdforgeError(
                f"a place should be [x, y] or [x, y, z] in world metres, not {place!r:.60}."
            )
        ground, point = self._stage.ground, np.append(given, np.nan)[:3] - self._stage.set.typing.origin
        if len((location := self._stage.drop(point[None])[1]).patch):
            return location
        middles = ground.corners.mean(axis=1)
        apart = np.linalg.norm(np.nan_to_num(middles - point), axis=1)
        if apart.min() > OFF_GROUND_M:
            raise CrowdforgeError(self._stage.off_the_ground(_shown(place)))
        return Locations(middles[[apart.argmin()]], apart.argmin()[None])


def _shown(place: ArrayLike) -> str:
    return f"[{', '.join(f'{value:g}' for value in np.array(place, float))}]"


@tracking_inputs()
def start(
    scene: str | Path,
    *,
    agents: int | None = None,
    brains: str | Path | None = None,
    duration: float | None = None,
    seed: int | None = None,
    plugins: Sequence[str | Path] = (),
    device: str = "auto",
    threads: int | None = None,
) -> Stepper:
    """Set a scene up as `simulate` does, and wait at the start of its pre-roll."""
    loaded = load_scene(scene, agents=agents, duration=duration, seed=seed, plugins=plugins)
    return Stepper(loaded, brains, device, threads)
