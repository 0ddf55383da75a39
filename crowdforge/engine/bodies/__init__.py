"""Bodies, by the names that recipes use."""

from crowdforge.engine.bodies.boat import Boat
from crowdforge.engine.bodies.driven import Mouse, Robot, Vehicle
from crowdforge.engine.bodies.pedestrian import Pedestrian
from crowdforge.engine.parts import Body

BODIES: dict[str, type[Body]] = {
    "pedestrian": Pedestrian,
    "vehicle": Vehicle,
    "mouse": Mouse,
    "robot": Robot,
    "boat": Boat,
}
