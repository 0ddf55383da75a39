"""The same episodes, with other orders for some groups."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from crowdforge.engine.enlisting import enlist
from crowdforge.engine.model import Model
from crowdforge.scene.task import Redirection
from crowdforge.staging.itinerary import Itineraries
from crowdforge.staging.stage import Stage
from crowdforge.staging.starts import give_orders
from crowdforge.training.rollouts import Episode

# One who stays goes on following a quarry that it has come up with.
NO_ORDERS = {"route": (), "loop": False, "wander": None, "roam": False, "arrive": None, "on_arrival": "stay"}


def redirected(episodes: list[Episode], orders: Mapping[str, Redirection]) -> list[Episode]:
    if not orders:
        return episodes
    models = {
        old: Model(_restaged(old.stage, orders), old.wirings, old.device, old.spare_ticks)
        for old in {episode.model for episode in episodes}
    }
    # A route that follows a group is solved for one world at a time.
    follows = any(each.goal and each.goal.group for each in orders.values())
    made = []
    for old, starts, _, directed in episodes:
        stage, leg = models[old].stage, starts.leg.copy()
        for number, name in enumerate(stage.homes):
            members = np.flatnonzero(starts.group == number)
            own = starts.id[members], starts.rank[members], starts.spots.take(members)
            leg[members] = give_orders(stage, name, *own).leg
        starts = starts._replace(leg=leg)
        made.append(Episode(models[old], starts, enlist(stage, starts), directed or follows))
    return made


def _restaged(stage: Stage, orders: Mapping[str, Redirection]) -> Stage:
    spec = stage.scene.spec
    changed = {
        name: spec.groups[name].model_copy(update=NO_ORDERS | dict(new)) for name, new in orders.items()
    }
    scene = replace(stage.scene, spec=spec.model_copy(update={"groups": spec.groups | changed}))
    site = replace(stage, scene=scene)
    return replace(site, orders=Itineraries(site, stage.homes))
