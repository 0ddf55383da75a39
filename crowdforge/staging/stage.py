"""Make a scene ready to run: its set, its groups' homes and orders, its movers and its items."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from crowdforge.ground.surface import Locations
from crowdforge.scene.loading import Scene
from crowdforge.staging.census import Home, find_homes
from crowdforge.staging.facilities import Facilities
from crowdforge.staging.items import item_places
from crowdforge.staging.itinerary import Itineraries
from crowdforge.staging.movers import Track, load_track
from crowdforge.staging.roads import Lane, lay_road
from crowdforge.staging.rows import lay_out
from crowdforge.staging.site import Site, load_site
from crowdforge.staging.timing import region_spans

# The engine holds every mover's pose at every step: about 1.5 GB.
MAX_MOVER_STEPS = 50_000_000


@dataclass(frozen=True, eq=False)
class Stage(Site):
    """All of a scene that stays the same while it runs."""

    homes: dict[str, Home]
    facilities: Facilities
    spans: NDArray  # regions × 2, as in `timing.region_spans`
    orders: Itineraries
    movers: list[Track]  # the scene's own, then each lane's cars
    lanes: list[Lane]
    items: dict[str, NDArray]  # the places where each kind can turn up
    blasts: dict[int, NDArray]  # where each goes off, by its region's number

    def can_start(self, group: str, locations: Locations) -> NDArray:
        """Whether each location in a group's area has a way in, and a way to all of its stops."""
        islands = self.ground.islands
        way_in = np.isin(islands[locations.patch], islands[self.homes[group].patches])
        return way_in & self.orders.can_start(group, locations)


def build_stage(scene: Scene, site: Site | None = None) -> Stage:
    site = site or load_site(scene)
    laid_out = {name: lay_out(site, name) for name in scene.spec.spots}
    lists = {name: spots for name, (spots, _) in laid_out.items()}
    homes = find_homes(site, lists)
    movers = [load_track(site, name, mover) for name, mover in scene.spec.movers.items()]
    lanes = [lane for name, road in scene.spec.roads.items() for lane in lay_road(site, name, road)]
    movers += [car for lane in lanes for car in lane.cars]
    if len(movers) * (steps := (scene.spec.preroll + scene.duration) / scene.spec.step) > MAX_MOVER_STEPS:
        message = f"{len(movers):,} movers and cars × {steps:,.0f} steps are more than {MAX_MOVER_STEPS:,}."
        raise scene.error(("movers" if scene.spec.movers else "roads",), f"{message} Shorten the shot.")
    items = {name: item_places(site, name, item) for name, item in scene.spec.items.items()}
    facilities, spans = Facilities(site, laid_out, homes, movers), region_spans(site, movers)
    orders = Itineraries(site, homes, facilities, spans)
    blasts = {
        number: site.ground_point(region.blast.at, ("regions", number, "blast"))
        for number, region in enumerate(scene.spec.regions)
        if region.blast
    }
    return Stage(scene, site.set, site.areas, homes, facilities, spans, orders, movers, lanes, items, blasts)
