"""Agents' first records."""

import numpy as np
from numpy.typing import NDArray

from crowdforge import chance
from crowdforge.engine.memory import records
from crowdforge.engine.tables import ABSENT, AGENT, HUGE, NONE, WALKING
from crowdforge.scene.identity import trait_score
from crowdforge.staging.stage import Stage
from crowdforge.staging.starts import Starts, sizes
from crowdforge.staging.stations import stations_of

# Between the centres of companions who walk abreast.
ABREAST_M = 0.7


def blank_records(count: int) -> NDArray:
    nothing = (
        "group",
        "entered",
        "arrived",
        "left",
        "leg",
        "detour",
        "served",
        "walking",
        "mate",
        "leader",
        "quarry",
        "aim",
        "brain",
    )
    return records(AGENT, count, **dict.fromkeys(nothing, NONE))


def enlist(stage: Stage, starts: Starts, launch: NDArray | float = 0.0, tick: int = 0) -> NDArray:
    """Records of agents on their marks at `tick`, moving at `launch` times their pace."""
    seed, row, waiting = stage.scene.seed, np.arange(len(starts.id)), np.isfinite(starts.enters)
    leads = np.append(starts.rank[1:] == 1, False)
    agents, sides = blank_records(len(row)), [group.side for group in stage.scene.spec.groups.values()]
    fields = {
        "id": starts.id,
        "party": starts.leader_id,
        "group": starts.group,
        "side": np.array([sides.index(side) for side in sides])[starts.group],
        "radius": sizes(stage, starts, "radius"),
        "pace_score": trait_score(seed, "pace", starts.leader_id),
        "deal": chance.uniform(seed, "network", starts.id),
        "presence": np.where(waiting, ABSENT, WALKING),
        "tick": tick,
        "entered": np.where(waiting, NONE, tick),
        "patch": starts.spots.patch,
        "position": starts.spots.position[:, :2],
        "last_position": starts.spots.position[:, :2],
        "mark": starts.spots.position[:, :2],
        "elevation": starts.spots.position[:, 2],
        "heading": starts.heading,
        "facing": np.column_stack([np.cos(starts.heading), np.sin(starts.heading)]),
        "leg": starts.leg,
        "rests_until": np.maximum(starts.sets_off, -HUGE),
        # The first of a party keeps beside the second, and the others beside the first, one on each hand.
        "mate": np.where(starts.rank > 0, row - starts.rank, np.where(leads, row + 1, NONE)),
        "beside": np.where(starts.rank == 1, -ABREAST_M, ABREAST_M),
    }
    fields["leader"], fields["station"] = stations_of(stage, starts)
    for name, values in fields.items():
        agents[name] = values
    # Scaled by each one's pace when the run begins. The emitted walk in.
    agents["velocity"] = agents["facing"] * np.where(waiting, 1.0, launch)[:, None]
    return agents
