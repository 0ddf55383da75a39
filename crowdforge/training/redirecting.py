"""The same episodes, for brains with other parts, or with other orders for some groups."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from crowdforge.engine.agent_records import agent_records
from crowdforge.engine.wiring import Wiring
from crowdforge.recording.shot import start_shots
from crowdforge.scene.task import Redirection
from crowdforge.staging.itinerary import Itineraries
from crowdforge.staging.stage import Stage
from crowdforge.staging.starts import give_orders
from crowdforge.training.rollouts import Episode

# One who stays goes on following a quarry that it has come up with.
NO_ORDERS = {"route": (), "loop": False, "wander": None, "roam": False, "arrive": None, "on_arrival": "stay"}


def rewired(episodes: list[Episode], wirings: Mapping[str, Wiring]) -> list[Episode]:
    models = {old: old.remade(old.stage, wirings) for old in {episode.model for episode in episodes}}
    return [episode._replace(model=models[episode.model]) for episode in episodes]


def redirected(episodes: list[Episode], orders: Mapping[str, Redirection]) -> list[Episode]:
    if not orders:
        return episodes
    models = {
        old: old.remade(_restaged(old.stage, orders), old.wirings)
        for old in {episode.model for episode in episodes}
    }
    # A route that follows a group has to be solved as the episode runs.
    follows = any(each.goal and each.goal.group for each in orders.values())
    made = []
    for old, starts, agents, start, _ in episodes:
        stage, leg = models[old].stage, starts.leg.copy()
        for number, name in enumerate(stage.homes):
            members = np.flatnonzero(starts.group == number)
            own = starts.id[members], starts.rank[members], starts.locations.take(members)
            leg[members] = give_orders(stage, name, *own).leg
        starts = starts._replace(leg=leg)
        records = np.concatenate([agent_records(stage, starts), agents[len(starts.id) :]])
        made.append(Episode(models[old], starts, records, start_shots if follows else start))
    return made


def _restaged(stage: Stage, orders: Mapping[str, Redirection]) -> Stage:
    spec = stage.scene.spec
    changed = {
        name: spec.groups[name].model_copy(update=NO_ORDERS | dict(new)) for name, new in orders.items()
    }
    scene = replace(stage.scene, spec=spec.model_copy(update={"groups": spec.groups | changed}))
    site = replace(stage, scene=scene)
    return replace(site, orders=Itineraries(site, stage.homes, stage.facilities, stage.spans))
