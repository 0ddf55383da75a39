"""Where items can turn up."""

import numpy as np
from numpy.typing import NDArray

from crowdforge.scene.things import Item
from crowdforge.staging.placement import find_slots, fine_locations
from crowdforge.staging.site import Site


def item_places(site: Site, name: str, item: Item) -> NDArray:
    """K × 3. The first round of slots is left to the agents, so that few start on an item."""
    area = site.areas[item.area]
    ground, locations = site.ground, find_slots(site.ground, area, site.scene.seed, range(1, 2)).locations
    if not len(locations.patch) and not len((locations := fine_locations(ground, area)).patch):
        raise site.scene.error(("items", name, "area"), site.off_the_ground(f'"{item.area}"'))
    shut = np.isin(
        ground.islands[locations.patch], site.set.enclosures.shut_in(area, ground.patches_in(area))
    )
    return locations.position if shut.all() else locations.position[~shut]
