"""The whole scene again, with other agents on other locations."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from crowdforge.errors import CrowdforgeError
from crowdforge.scene.loading import Scene
from crowdforge.staging.placement import find_slots
from crowdforge.staging.stage import Stage, build_stage
from crowdforge.staging.starts import Starts, give_orders, place_agents

# Starts are drawn from at least this many times as many slots, where there are so many.
CHOICE = 8


def crowded_stage(scene: Scene, crowd: int) -> Stage:
    """For a task's crowded episode, which can have more agents than the shot."""
    try:
        stage = build_stage(replace(scene, agents=crowd))
        place_agents(stage)
    except CrowdforgeError as error:
        raise scene.error(("task", "crowd"), f"{crowd:,} is too many. {error}") from None
    return stage


class FreshStarts:
    """A stage's agents may be a `share` of a larger crowd. They then start on that share of their areas."""

    def __init__(self, stage: Stage, share: float = 1.0) -> None:
        self.stage, self.share, self.own = stage, share, place_agents(stage)
        for name in (name for name, home in stage.homes.items() if not home.count):
            raise stage.scene.error(("task", "agents"), f'leaves nobody in "{name}". Raise it.')
        self._slots = {}
        for name, home in stage.homes.items():
            group = stage.scene.spec.groups[name]
            if not (group.points or group.formation or group.seated):
                slots = find_slots(stage.ground, home.area, stage.scene.seed)
                usable = stage.can_start(name, slots.locations)
                for track in stage.movers[: len(stage.scene.spec.movers)]:
                    usable &= track.distance(slots.locations.position, -stage.scene.spec.preroll) > 0.5
                # The early rounds are the airy ones.
                last = np.searchsorted(
                    np.cumsum(np.bincount(slots.round[usable])), CHOICE * home.count / share
                )
                usable &= slots.round <= last
                self._slots[name] = slots.locations.take(usable), slots.key[usable]

    def draw(self, random: Generator) -> Starts:
        """Those with given places keep them, as do those whose area is too tight to shuffle."""
        parts, taken = [], np.zeros(0, np.int64)
        ids = random.choice(2**31, len(self.own.id), replace=False)
        for number, name in enumerate(self.stage.homes):
            members = self.own.group == number
            locations = self.own.locations.take(members)
            if name in self._slots:
                slots, keys = self._slots[name]
                if len(free := np.flatnonzero(~np.isin(keys, taken))) >= members.sum():
                    if self.share < 1:
                        apart = np.linalg.norm(
                            slots.position[free] - slots.position[random.choice(free)], axis=1
                        )
                        free = free[np.argsort(apart)[: max(members.sum(), round(self.share * len(free)))]]
                    chosen = random.choice(free, members.sum(), replace=False)
                    locations, taken = slots.take(chosen), np.append(taken, keys[chosen])
            seats = self.own.seat[members] if self.stage.scene.spec.groups[name].seated else None
            parts.append(
                give_orders(self.stage, name, ids[members], np.zeros(members.sum(), int), locations, seats)
            )
        return Starts.join(parts)
