"""The rules that a scene can choose, by their names."""

from crowdforge.engine.parts import Rule
from crowdforge.engine.rules.combat import Health, Shooting
from crowdforge.engine.rules.grounding import Grounding
from crowdforge.engine.rules.meeting import Passing, Socialise
from crowdforge.engine.rules.melee import Falls, Melee
from crowdforge.engine.rules.station import KeepStation
from crowdforge.engine.rules.survival import Catch, Collect, Hits, Hunger
from crowdforge.engine.rules.wayfinding import Conveyor, Signpost, Trespass

RULES: dict[str, type[Rule]] = {
    "hits": Hits,
    "catch": Catch,
    "collect": Collect,
    "hunger": Hunger,
    "shooting": Shooting,
    "health": Health,
    "melee": Melee,
    "falls": Falls,
    "passing": Passing,
    "socialise": Socialise,
    "station": KeepStation,
    "grounding": Grounding,
    "sign": Signpost,
    "conveyor": Conveyor,
    "trespass": Trespass,
}
