"""Where items can turn up."""

import numpy as np
from numpy.typing import NDArray

from crowdforge.scene.things import Item
from crowdforge.staging.placement import find_slots, fine_spots
from crowdforge.staging.site import Site


def item_places(site: Site, name: str, item: Item) -> NDArray:
    """K × 3. The first round of slots is left to the agents, so that few start on an item."""
    area = site.areas[item.area]
    ground, spots = site.ground, find_slots(site.ground, area, site.scene.seed, range(1, 2)).spots
    if not len(spots.patch) and not len((spots := fine_spots(ground, area)).patch):
        raise site.scene.error(("items", name, "area"), site.off_the_ground(f'"{item.area}"'))
    shut = np.isin(ground.islands[spots.patch], site.set.enclosures.shut_in(area, ground.patches_in(area)))
    return spots.position if shut.all() else spots.position[~shut]
