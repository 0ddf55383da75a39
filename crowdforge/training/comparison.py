"""Compare a study's variants, scene by scene."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import mannwhitneyu

from crowdforge.training.study import Experiment, Result


@dataclass(frozen=True)
class Figures:
    mean: float
    deviation: float | None  # of the sample; None for a single run
    median: float
    p: float | None  # two-sided Mann-Whitney, against the variant with the lowest mean; None for that one
    values: list[float]  # by seed


@dataclass(frozen=True)
class Standing:
    variant: str
    cost: Figures
    fresh_cost: Figures
    evaluations: float  # the mean
    curve: list[float]  # by generation, the mean of the runs' best costs


def balanced(results: Sequence[Result], wanted: Sequence[Experiment]) -> list[Result]:
    """In each scene, the runs of those seeds that every variant has finished.

    A seed sets the layout, so a variant that had met more of them could not be compared with the rest.
    """
    missing = Counter((each.scene, each.plan.seed) for each in wanted)
    missing.subtract((each.scene, each.seed) for each in results)
    return [each for each in results if not missing[each.scene, each.seed]]


def compare(results: Sequence[Result]) -> dict[str, list[Standing]]:
    """By scene, the lowest mean cost first."""
    scenes: dict[str, dict[str, list[Result]]] = {}
    for result in results:
        scenes.setdefault(result.scene, {}).setdefault(result.variant, []).append(result)
    return {scene: _standings(variants) for scene, variants in scenes.items()}


def _standings(variants: dict[str, list[Result]]) -> list[Standing]:
    costs = _figures({name: [run.cost for run in runs] for name, runs in variants.items()})
    fresh = _figures({name: [run.fresh_cost for run in runs] for name, runs in variants.items()})
    longest = max(len(run.curve) for runs in variants.values() for run in runs)
    standings = []
    for name, runs in variants.items():
        # A run that reached a cost of 0 stopped there.
        curve = np.mean([np.pad(run.curve, (0, longest - len(run.curve)), "edge") for run in runs], axis=0)
        evaluations = float(np.mean([run.evaluations for run in runs]))
        standings.append(Standing(name, costs[name], fresh[name], evaluations, curve.tolist()))
    return sorted(standings, key=lambda standing: standing.cost.mean)


def _figures(samples: dict[str, list[float]]) -> dict[str, Figures]:
    best = min(samples, key=lambda name: float(np.mean(samples[name])))
    return {
        name: Figures(
            mean=float(np.mean(values)),
            deviation=float(np.std(values, ddof=1)) if len(values) > 1 else None,
            median=float(np.median(values)),
            # scipy gives NaN where all values tie.
            p=None
            if name == best
            else float(np.nan_to_num(mannwhitneyu(values, samples[best]).pvalue, nan=1.0)),
            values=values,
        )
        for name, values in samples.items()
    }
