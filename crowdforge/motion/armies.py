"""How a group that deals blows looks and acts, under whatever the cast says."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters.character import NONE, TEAMS
from crowdforge.motion.fighting import BLOW, WOUND
from crowdforge.motion.troupe import Look, Triggers
from crowdforge.trace import Header, Trace

SOLDIER = Look(
    hands=({"shield": 1}, {"sword": 1}),
    slots={
        **{slot: {NONE: 1} for slot in ("scarf", "bag", "glasses")},
        **{"top": {"tunic": 1}, "bottom": {"trousers": 1}, "shoes": {"boots": 1}},
        **{"hat": {"helmet": 1}, "hair": {"shaved": 1}},
    },
    palettes={"top": TEAMS, "bottom": "3a3028 4a3d30 33302c 54453a", "shoes": "33251b 241a14 5a3e29"},
)
SOLDIERS = {"man": 5.0, "woman": 1.0}  # unless the scene says who they are


def armies_of(trace: Trace) -> NDArray:
    """Indices into `Header.groups`."""
    events = trace.unedited.events()
    return np.unique(trace.header.agents.group[events.agent[events.kind == BLOW]])


def soldiers_looks(header: Header, agents: NDArray, armies: NDArray) -> list[tuple[NDArray, Look]]:
    """Each with those that it is for, among these places along N."""
    soldiers = np.flatnonzero(np.isin(header.agents.group[agents], armies))
    anyone = soldiers[header.agents.person[agents[soldiers]] < 0]
    return [(soldiers, SOLDIER), (anyone, Look(people=SOLDIERS))] if len(soldiers) else []


def in_an_army(triggers: Triggers, states: Sequence[str]) -> Triggers:
    """A soldier keeps its weapons up, wounded or not."""
    reels = {WOUND: "reel"} if triggers.events.get(WOUND) == "flinch" else {}
    return triggers._replace(
        states={**dict.fromkeys(states, "ready"), **triggers.states}, events={**triggers.events, **reels}
    )
