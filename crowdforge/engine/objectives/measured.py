"""The objective that pulls a brain toward a measured crowd."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import taichi as ti
from pydantic import Field
from taichi.math import vec3

from crowdforge.engine.kinds import Agent, Static, Tables
from crowdforge.engine.maths import capped, fade, least, positive
from crowdforge.engine.objectives.trajectories import (
    CLOSE_M,
    CROWDING_REACH_M,
    CROWDING_SCALE,
    CROWDING_STEP,
    FITTED,
    habits_of,
)
from crowdforge.engine.parts import Neighbour, Objective
from crowdforge.scene.source import Settings
from crowdforge.scene.values import AnyCase, FileName, Name, OneOrMore

# From this crowding on, a person's own pace makes no difference, and it is exceeded by up to this share.
STREAM, KEEPING_UP = 0.6, 0.2
ONCOMING_M = 3.0
# In the open, in the default curve. Agents' paces are scaled by another curve's speed there, over this.
FREE_M_S = 1.38

Curve = Annotated[tuple[Annotated[float, Field(ge=0, le=100)], ...], Field(min_length=2, max_length=16)]


class Recording(Settings):
    """What `measured` can be given in place of its curves."""

    file: Annotated[tuple[FileName, ...], OneOrMore, Field(min_length=1)]
    fps: float | None = Field(None, gt=0, le=1000)
    units: Annotated[Literal["m", "cm"], AnyCase] | None = None
    replay: bool = (
        False  # the scene has the recording's set, so training can put agents in the people's places
    )
    view: Name | None = None  # the area in which a replay is measured; by default, wherever the people went

    @staticmethod
    def among(settings: Mapping[str, Any]) -> "Recording | None":
        given = {key: settings[key] for key in Recording.model_fields if key in settings}
        return Recording.model_validate(given) if given else None


class Measured(Objective):
    """The difference from the speed and spacing that measured people keep when as crowded.

    The default curves are those of corridor runs by Forschungszentrum Jülich; see docs/results/validation.md.
    """

    pooled = 3
    speeds: Curve = (FREE_M_S, 1.26, 0.9, 0.46, 0.33, 0.29, 0.27, 0.26)  # m/s, by crowding
    closeness: Curve = (0.0, 0.0, 0.04, 0.11, 0.19, 0.28, 0.37, 0.5)
    spacing: float = Field(0.5, ge=0, le=1000)  # the weight of closeness, against 1 m/s
    share: float = Field(1.0, gt=0, le=3)  # of those speeds, for a temperament
    against: float = Field(0.16, ge=0, le=1)  # the share of speed that is lost among oncoming people

    @classmethod
    def from_files(cls, settings: Mapping[str, Any], folder: Path) -> Mapping[str, Any]:
        if not (recording := Recording.among(settings)):
            return settings
        paths, share = [folder / name for name in recording.file], FITTED if recording.replay else 1.0
        habits = habits_of(paths, recording.fps, recording.units, share)
        # The recording's own speeds include whatever it loses to oncoming people.
        return (
            {"against": 0}
            | {k: v for k, v in settings.items() if k not in Recording.model_fields}
            | habits._asdict()
        )

    @property
    def reach(self) -> float:
        return ONCOMING_M

    @ti.func
    def pool(self, me: Agent, other: Neighbour) -> Any:
        crowding = fade(other.distance**2, CROWDING_REACH_M**2) ** 2 * (1 + other.bearing.x)
        oncoming = capped(positive(-other.velocity.x)) * fade(other.distance, ONCOMING_M)
        return vec3(CROWDING_SCALE * crowding, fade(other.distance, CLOSE_M) ** 2, oncoming / 2)

    @ti.func
    def cost(self, tables: Tables, me: Agent, sums: Static, step: float) -> float:
        usual, quickness = _along(self.speeds, sums[0]), me.pace / FREE_M_S
        # In the open each keeps its own pace. In a stream all have the same, if they can keep up.
        own = fade(sums[0], STREAM)
        fastest = quickness * self.speeds[0] * (1 + KEEPING_UP * (1 - own))
        wanted = least(usual * ti.math.mix(1.0, quickness, own), fastest)
        wanted *= 1 - self.against * capped(sums[2])
        miss = ti.abs(me.velocity.dot(me.way) - wanted * me.throttle * self.share)
        return miss + self.spacing * ti.abs(sums[1] - _along(self.closeness, sums[0]))


@ti.func
def _along(curve: Static, crowding: float) -> float:
    value = curve[0]
    for k in ti.static(range(len(curve) - 1)):
        value += (curve[k + 1] - curve[k]) * capped(positive(crowding / CROWDING_STEP - k))
    return value
