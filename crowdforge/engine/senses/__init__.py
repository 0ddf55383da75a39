"""Senses, by the names that recipes use. All are relative to the agent, so a brain works anywhere."""

from crowdforge.engine.parts import Sense
from crowdforge.engine.senses.fighting import Fallen, Opponent
from crowdforge.engine.senses.neighbours import Crowding, Headway, Leader, Nearby, Oncoming, Stream, Threat
from crowdforge.engine.senses.own import (
    Clock,
    Distance,
    Energy,
    Gate,
    Haste,
    Motion,
    Noise,
    Route,
    Slack,
    Speed,
    Target,
    Urgency,
)
from crowdforge.engine.senses.rays import Rays
from crowdforge.engine.senses.roads import Gap, Road
from crowdforge.engine.senses.shore import Shore
from crowdforge.engine.senses.station import Helm, RelativeSpeed, Station, ThreePoints
from crowdforge.engine.senses.surroundings import Clearance, Corridor, Mover, Traffic, Walls
from crowdforge.engine.senses.vision import Hearing, Sight, Sign

SENSES: dict[str, type[Sense]] = {
    "route": Route,
    "motion": Motion,
    "haste": Haste,
    "crowding": Crowding,
    "headway": Headway,
    "leader": Leader,
    "threat": Threat,
    "oncoming": Oncoming,
    "stream": Stream,
    "walls": Walls,
    "clearance": Clearance,
    "corridor": Corridor,
    "traffic": Traffic,
    "target": Target,
    "gate": Gate,
    "speed": Speed,
    "distance": Distance,
    "clock": Clock,
    "slack": Slack,
    "urgency": Urgency,
    "noise": Noise,
    "energy": Energy,
    "nearby": Nearby,
    "rays": Rays,
    "sight": Sight,
    "hearing": Hearing,
    "sign": Sign,
    "mover": Mover,
    "road": Road,
    "station": Station,
    "gap": Gap,
    "three_points": ThreePoints,
    "relative_speed": RelativeSpeed,
    "helm": Helm,
    "shore": Shore,
    "opponent": Opponent,
    "fallen": Fallen,
}
