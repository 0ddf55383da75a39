"""Objectives, by the names that recipes use."""

from crowdforge.engine.objectives.fighting import Marching, Sparring, Trampling
from crowdforge.engine.objectives.measured import Measured
from crowdforge.engine.objectives.seeking import Closeness, Pursuit, Remoteness, Scraping
from crowdforge.engine.objectives.station import Maintain
from crowdforge.engine.objectives.walking import (
    Collisions,
    Contact,
    Effort,
    Facing,
    Pace,
    Sidestep,
    Smoothness,
    Space,
    Struck,
    TimeGap,
    Turning,
)
from crowdforge.engine.parts import Objective

OBJECTIVES: dict[str, type[Objective]] = {
    "pace": Pace,
    "contact": Contact,
    "collisions": Collisions,
    "struck": Struck,
    "space": Space,
    "time_gap": TimeGap,
    "smoothness": Smoothness,
    "effort": Effort,
    "measured": Measured,
    "turning": Turning,
    "sidestep": Sidestep,
    "facing": Facing,
    "remoteness": Remoteness,
    "closeness": Closeness,
    "pursuit": Pursuit,
    "scraping": Scraping,
    "maintain": Maintain,
    "sparring": Sparring,
    "marching": Marching,
    "trampling": Trampling,
}
