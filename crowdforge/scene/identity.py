"""Who an agent is: an id from its group's name and its number, and traits from that id and the seed."""

import zlib

from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri

from crowdforge import chance

# A group starts on a round thousand, so the last digits of an id are the agent's number.
# The highest start leaves room below 2³¹ for the largest group.
ID_STARTS = 2_000_000


def first_id(group: str) -> int:
    return zlib.crc32(group.encode()) % ID_STARTS * 1000


def trait_score(seed: ArrayLike, trait: str, ids: NDArray) -> NDArray:
    """How many standard deviations each agent lies from the mean, whatever that mean is."""
    return ndtri(chance.uniform(seed, trait, ids))
