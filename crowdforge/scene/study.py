"""The keys of a study file. docs/reference/training.md is their reference."""

import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from crowdforge.errors import CrowdforgeError, suggest
from crowdforge.scene.loading import BUNDLED_SCENES
from crowdforge.scene.recipes import Algorithm
from crowdforge.scene.schema import MAX_SEED
from crowdforge.scene.source import Mistake, Settings, Source, load_yaml
from crowdforge.scene.task import Layout
from crowdforge.scene.values import AnyCase, FileName, Names, OneOrMore, OrNoKeys, Share

BUNDLED_STUDIES = BUNDLED_SCENES / "studies"
MAX_SEEDS = 1000

# The values to try, for some of an algorithm's settings. They are checked where the settings are known.
Choices = Annotated[dict[str, Annotated[tuple[Any, ...], OneOrMore, Field(min_length=1)]], OrNoKeys]


def _count_as_seeds(value: Any) -> Any:
    if isinstance(value, list):
        return value
    if not (count := re.fullmatch(r"(\d+)(\.0)?", str(value))):
        raise Mistake(f"should be a count, as in 8, or a list, as in [1, 4, 9], not {value!r:.60}.")
    if not 1 <= int(count[1]) <= MAX_SEEDS:
        raise Mistake(f"should be from 1 to {MAX_SEEDS:,}, not {count[1]:.60}.")
    return list(range(1, int(count[1]) + 1))


class StudySpec(Settings):
    """What is left out is as in each scene's recipes."""

    scenes: Annotated[tuple[FileName, ...], OneOrMore, Field(min_length=1)]
    seeds: Annotated[
        tuple[Annotated[int, Field(ge=0, le=MAX_SEED)], ...],
        BeforeValidator(_count_as_seeds),
        Field(min_length=1, max_length=MAX_SEEDS),
    ] = tuple(range(1, 9))
    algorithms: Annotated[tuple[Annotated[Algorithm, AnyCase], ...], OneOrMore, Field(min_length=1)] = (
        "esp",
    )
    crossovers: Names = ()  # ESP's; checked where they are known
    probabilities: Annotated[tuple[Share, ...], OneOrMore] = ()  # of crossing
    esp: Choices = Field(default_factory=dict)
    neat: Choices = Field(default_factory=dict)
    cma: Choices = Field(default_factory=dict)
    ppo: Choices = Field(default_factory=dict)
    generations: int | None = Field(None, ge=1, le=100_000)
    population: int | None = Field(None, ge=4, le=5000)
    layout: Layout | None = None
    episodes: int = Field(20, ge=1, le=10_000)  # fresh ones, on which each run's brains are tried


def load_study(study: str | Path) -> tuple[StudySpec, Source]:
    """A file, or a bundled study by name."""
    bundled = {path.stem: path for path in BUNDLED_STUDIES.glob("*.yaml")}
    if not (path := Path(study)).is_file():
        if str(study).lower() not in bundled:
            advice = "" if path.suffix else f" {suggest(str(study), bundled)}"
            raise CrowdforgeError(f"{study}: no such file or bundled study.{advice}")
        path = bundled[str(study).lower()]
    source = load_yaml(path)
    return source.parse(StudySpec), source
