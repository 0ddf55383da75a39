"""Where items can turn up."""

from numpy.typing import NDArray

from crowdforge.scene.things import Item
from crowdforge.staging.placement import find_slots, fine_spots
from crowdforge.staging.site import Site


def item_places(site: Site, name: str, item: Item) -> NDArray:
    """K × 3. The first round of slots is left to the agents, so that few start on an item."""
    area = site.areas[item.area]
    places = find_slots(site.ground, area, site.scene.seed, range(1, 2)).spots.position
    if not len(places) and not len(places := fine_spots(site.ground, area).position):
        raise site.scene.error(("items", name, "area"), site.off_the_ground(f'"{item.area}"'))
    return places
