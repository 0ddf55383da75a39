"""The optimiser settings that a study compares."""

import math
from collections.abc import Iterable, Iterator
from itertools import product
from typing import Annotated, Any, NamedTuple

from crowdforge.errors import CrowdforgeError, suggest
from crowdforge.evolve.crossover import CROSSOVERS, MANY_PARENTS
from crowdforge.scene.source import Keys, Source
from crowdforge.scene.study import StudySpec
from crowdforge.training.learner import Learner
from crowdforge.training.optimisers import ALGORITHMS, optimiser_for

MAX_VARIANTS = 1000
# A study's own keys for two of ESP's settings. A variant's name gives these bare.
SHORT_KEYS = {"crossover": "crossovers", "crossover_rate": "probabilities"}


class Variant(NamedTuple):
    algorithm: str
    settings: tuple[tuple[str, Any], ...] = ()  # those that differ from the recipe's

    @property
    def name(self) -> str:
        words = (str(value) if key in SHORT_KEYS else f"{key}={value}" for key, value in self.settings)
        return " ".join([self.algorithm, *words]).lower()

    @property
    def changes(self) -> dict[str, Any]:
        return {"algorithm": self.algorithm, self.algorithm: dict(self.settings)}


def variants_of(spec: StudySpec, source: Source) -> list[Variant]:
    """Every combination of each algorithm's settings, less those that repeat another or cannot be."""
    for key, algorithm in (dict.fromkeys(SHORT_KEYS.values(), "esp") | {a: a for a in ALGORITHMS}).items():
        if getattr(spec, key) and algorithm not in spec.algorithms:
            raise source.error(
                (key,), f"are settings of {algorithm.upper()}. Add {algorithm} to the algorithms."
            )
    variants: list[Variant] = []
    for algorithm in spec.algorithms:
        choices = _choices(spec, source, algorithm)
        if (count := math.prod(map(len, choices.values()))) > MAX_VARIANTS:
            raise source.error((algorithm,), f"has {count:,} combinations, and the most is {MAX_VARIANTS:,}.")
        grid = [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]
        if algorithm == "esp":
            grid = list(_for_esp(grid))
            _check_used(choices, grid, source)
        variants += [Variant(algorithm, tuple(settings.items())) for settings in grid]
    return list(dict.fromkeys(variants))


def check_variant(variant: Variant, learners: Iterable[Learner], source: Source) -> None:
    """Some settings are wrong only beside a recipe's others. That should show before any run."""
    for learner in learners:
        recipe = learner.recipe.trained(variant.changes)
        try:
            optimiser_for(recipe, learner.wiring, 0, learner.parent)
        except CrowdforgeError as error:
            keys = (variant.algorithm,) if variant.algorithm in source.data else ("algorithms",)
            raise source.error(
                keys, f'"{variant.name}" does not suit the brain {recipe.name}. {error}'
            ) from None


def _choices(spec: StudySpec, source: Source, algorithm: str) -> dict[str, list[Any]]:
    """Each setting's values, as the optimiser reads them."""
    fields = ALGORITHMS[algorithm][1].model_fields
    given: dict[str, tuple[Keys, tuple[Any, ...]]] = {
        key: ((short,), getattr(spec, short))
        for key, short in SHORT_KEYS.items()
        if algorithm == "esp" and getattr(spec, short)
    }
    for key, values in getattr(spec, algorithm).items():
        if key not in fields:
            raise source.error((algorithm, key), f"unknown key. {suggest(key, fields)}")
        if key in given:
            raise source.error((algorithm, key), f"is also given as {SHORT_KEYS[key]}. Keep one of them.")
        given[key] = (algorithm, key), values
    choices: dict[str, list[Any]] = {}
    # In one order, so that a file's keys can be rearranged and its finished runs still be found.
    for key in sorted(given, key=lambda key: (key not in SHORT_KEYS, key)):
        (keys, values), field = given[key], fields[key]
        kind: Any = Annotated[field.annotation, field]
        for number, typed in enumerate(values):
            value = typed.lower() if isinstance(typed, str) else typed
            meant = list(CROSSOVERS) if (key, value) == ("crossover", "all") else [value]
            choices.setdefault(key, []).extend(source.parse(kind, (*keys, number), each) for each in meant)
    return choices


def _for_esp(grid: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """A setting is left out where its operator is not in use."""
    for settings in grid:
        if settings.get("selection") != "tournament":
            settings.pop("tournament", None)
        if settings.get("crossover") not in MANY_PARENTS:
            settings.pop("parents", None)
        if not settings.get("parents") or CROSSOVERS[settings["crossover"]].takes(settings["parents"]):
            yield settings


def _check_used(choices: dict[str, list[Any]], grid: list[dict[str, Any]], source: Source) -> None:
    fewest = ", ".join(f"{name} ({CROSSOVERS[name].parents} or more)" for name in MANY_PARENTS)
    needs = {"tournament": "the selection tournament", "parents": f"a crossover that takes so many: {fewest}"}
    for key, needed in needs.items():
        for value in choices.get(key, ()):
            if not any(settings.get(key) == value for settings in grid):
                raise source.error(("esp", key), f"{value} would be in no run. The study must list {needed}.")
    for name in choices.get("crossover", ()):
        if not any(settings["crossover"] == name for settings in grid):
            raise source.error(("esp", "parents"), f"{name} needs {CROSSOVERS[name].parents} or more.")
