"""Casts of networks, packed once for any number of runs."""

from collections.abc import Mapping, Sequence

from crowdforge.brain.network import Network
from crowdforge.brain.packing import PackedNetworks, pack_networks
from crowdforge.engine.model import Model

# The networks that play each brain in a world.
Cast = Mapping[str, Sequence[Network]]


def pack_casts(model: Model, casts: Sequence[Cast]) -> PackedNetworks:
    """With a role for each brain of each cast."""
    roles = [(cast[name], places) for cast in casts for name, places in model.input_places.items()]
    return pack_networks(roles, model.kit.first_inputs[-1])
