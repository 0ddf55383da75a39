"""Who the people in a group are, and how tall. Each draw depends only on the agent's id and the seed."""

from collections.abc import Collection, Mapping
from typing import Annotated, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import AfterValidator, BeforeValidator, NonNegativeInt
from scipy.special import ndtr

from crowdforge.chance import uniform
from crowdforge.errors import suggest
from crowdforge.scene.choices import Choice
from crowdforge.scene.direction import LARGEST_PARTY
from crowdforge.scene.identity import trait_score
from crowdforge.scene.source import Mistake

T = TypeVar("T")


class Kind(NamedTuple):
    share: float  # of a crowd that asks for no mix, before height is known
    mean: float  # height, m
    sd: float
    suits: tuple[float, float]  # the heights that it can have: from the first, and below the second
    old: bool = False


# A trace stores places in this table, so add to its end.
KINDS = {
    "woman": Kind(0.40, 1.66, 0.06, (1.4, 1.9)),
    "man": Kind(0.40, 1.78, 0.07, (1.55, np.inf)),
    "child": Kind(0.06, 1.26, 0.10, (0, 1.5)),
    "old_woman": Kind(0.07, 1.61, 0.06, (1.4, 1.8), old=True),
    "old_man": Kind(0.07, 1.74, 0.06, (1.55, 1.92), old=True),
}
PLURALS = {
    "women": "woman",
    "men": "man",
    "children": "child",
    "adults": "adult",
    "old_women": "old_woman",
    "old_men": "old_man",
}
# As a role in a party: any kind but a child.
ADULT = "adult"
SHARE, MEAN, SD, SUITS, OLD = map(np.array, zip(*KINDS.values(), strict=True))
WIDEST_SCORE = 2.3  # standard deviations, which keeps each kind's own heights among those that suit it
# How closely being old goes with being one of a group's slow walkers.
OLD_AND_SLOW = 0.8


def _kinds(odds: dict[str, T], known: Collection[str] = KINDS) -> dict[str, T]:
    found: dict[str, T] = {}
    for typed, weight in odds.items():
        name = typed.lower().replace(" ", "_").replace("-", "_")
        if (name := PLURALS.get(name, name)) not in known:
            raise Mistake(f'no kind of person is called "{typed}". {suggest(name, known)}')
        if name in found:
            raise Mistake(f'"{name}" is listed twice. Keep one.')
        found[name] = weight
    return found


def _roles(counts: dict[str, tuple[int, int]]) -> dict[str, tuple[int, int]]:
    for name, (least, most) in counts.items():
        if least > most:
            raise Mistake(f"should go from low to high. Write [{most}, {least}].", name)
    fewest, largest = (sum(pair[end] for pair in counts.values()) for end in (0, 1))
    if fewest < 1 or largest > LARGEST_PARTY:
        raise Mistake(f"makes parties of {fewest} to {largest}, and a party has 1 to {LARGEST_PARTY} people.")
    return _kinds(counts, [*KINDS, ADULT])


People = Annotated[Choice, AfterValidator(_kinds)]
_HowMany = Annotated[
    tuple[NonNegativeInt, NonNegativeInt],
    BeforeValidator(
        lambda value: value if isinstance(value, list | tuple) else (value, value),
        json_schema_input_type=int | tuple[int, int],
    ),
]
# Each role, with the least and the most who have it.
Party = Annotated[dict[str, _HowMany], AfterValidator(_roles)]


def by_odds(seed: ArrayLike, ids: NDArray, odds: Mapping[str, float]) -> NDArray:
    """Each agent's place in KINDS."""
    return _drawn(seed, ids, np.tile([odds.get(name, 0.0) for name in KINDS], (len(ids), 1)))


def by_height(seed: ArrayLike, ids: NDArray, height: NDArray) -> NDArray:
    """Likewise, by how common each kind is among people of that height."""
    scores = ((height[:, None] - MEAN) / SD).clip(-30, 30)
    return _drawn(
        seed, ids, SHARE / SD * np.exp(-(scores**2) / 2) * suits(np.arange(len(KINDS)), height[:, None])
    )


def suits(kind: NDArray, height: NDArray) -> NDArray:
    return (height >= SUITS[kind, 0]) & (height < SUITS[kind, 1])


def own_height(seed: ArrayLike, ids: NDArray, kind: NDArray) -> NDArray:
    return MEAN[kind] + SD[kind] * trait_score(seed, "size", ids).clip(-WIDEST_SCORE, WIDEST_SCORE)


def _drawn(seed: ArrayLike, ids: NDArray, weights: NDArray) -> NDArray:
    """By N × kinds weights. Age is drawn first, and leans on the agent's pace without changing the shares."""
    pace, other = (trait_score(seed, trait, ids) for trait in ("pace", "age"))
    youth = ndtr(OLD_AND_SLOW * pace + np.sqrt(1 - OLD_AND_SLOW**2) * other)
    old = youth * weights.sum(axis=1) < weights[:, OLD].sum(axis=1)
    races = np.column_stack([-np.log(uniform(seed, f"person {name}", ids)) for name in KINDS])
    return np.argmax(weights * (old[:, None] == OLD) / races, axis=1)
