"""The built-in characters. Each is named for the body in the engine that it stands in for."""

from functools import cache
from importlib import import_module

from crowdforge.characters.character import Actor
from crowdforge.trace.records import PEDESTRIAN

BUILT_IN = (PEDESTRIAN, "vehicle", "mouse", "robot", "boat")


@cache
def built_in(name: str) -> Actor:
    """Any but the pedestrian, who is one of `mannequin.people`."""
    return getattr(import_module(f"{__name__}.{name}"), name)()
