"""Agents' starts, as the engine's records."""

import numpy as np
from numpy.typing import NDArray

from crowdforge import chance
from crowdforge.engine.memory import records
from crowdforge.engine.tables import HUGE, NONE, START
from crowdforge.scene.identity import trait_score
from crowdforge.staging.stage import Stage
from crowdforge.staging.starts import Starts, sizes
from crowdforge.staging.stations import OWN_FORMATION, stations_of

# By a party's size: its pace, as a share of a lone walker's. See docs/results/validation.md.
PARTY_PACES = np.array([np.nan, 1.0, 0.89, 0.83, 0.8, 0.78])


def locked_records(radii: NDArray) -> NDArray:
    unset = dict.fromkeys(("group", "due", "leg", "leader", "spot"), NONE)
    return records(START, len(radii), radius=radii, column=np.arange(len(radii)), **unset)


def agent_records(stage: Stage, starts: Starts, launch: NDArray | float = 0.0, tick: int = 0) -> NDArray:
    """Of agents on their marks at `tick`, moving at `launch` times their pace. The emitted walk in."""
    spec, seed, row = stage.scene.spec, stage.scene.seed, np.arange(len(starts.id))
    emitted, party_size = np.isfinite(starts.enters), np.bincount(row - starts.rank)[row - starts.rank]
    due = np.ceil((starts.enters + spec.preroll) / spec.step - 1e-6).clip(0, HUGE)
    facing = np.column_stack([np.cos(starts.heading), np.sin(starts.heading)])
    sides, stations = [group.side for group in spec.groups.values()], stations_of(stage, starts)
    return records(
        START,
        len(row),
        id=starts.id,
        party=starts.leader_id,
        group=starts.group,
        side=np.array([sides.index(side) for side in sides])[starts.group],
        radius=sizes(stage, starts, "radius"),
        pace_score=trait_score(seed, "pace", starts.leader_id) * (stations.leader != OWN_FORMATION),
        variation=np.array([spec.variation_of(group) for group in spec.groups.values()])[starts.group],
        deal=chance.uniform(seed, "network", starts.id),
        tick=tick,
        due=np.where(emitted, due, NONE),
        turn=np.argsort(np.argsort(np.where(emitted, starts.enters, np.inf), kind="stable")),
        patch=starts.locations.patch,
        island=stage.ground.islands[starts.locations.patch],
        spot=starts.seat,
        column=NONE,
        position=starts.locations.position[:, :2],
        elevation=starts.locations.position[:, 2],
        velocity=facing * np.where(emitted, 1.0, launch)[:, None],
        heading=starts.heading,
        facing=facing,
        leg=starts.leg,
        rests_until=np.maximum(starts.sets_off, -HUGE),
        rank=starts.rank,
        party_size=party_size,
        pace_share=PARTY_PACES[party_size],
        courteous=np.array([spec.is_courteous(group) for group in spec.groups.values()])[starts.group],
        **stations._asdict(),
    )
