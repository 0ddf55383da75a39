"""A Pareto search for a few takes, each a different bargain between a scene's aims."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from crowdforge.errors import CrowdforgeError, whole
from crowdforge.evolve.layers import Layers
from crowdforge.evolve.pareto import ParetoSearch
from crowdforge.files import SideFile, check_output, drafting, holds
from crowdforge.recording import Progress
from crowdforge.scene.task import names_apart
from crowdforge.training.checkpoint import Checkpoint
from crowdforge.training.cluster import measuring_on
from crowdforge.training.optimisers import settings_of
from crowdforge.training.parents import REFINE
from crowdforge.training.plan import TrainingPlan, setting_of
from crowdforge.training.saving import save_learnt
from crowdforge.training.trainer import Candidate, Trainer

MAX_TAKES = 20
ALGORITHM = "nsga-ii"
PLOT_NAME = "takes.png"
# Beside outcomes, all the recipes' own objectives are one aim, by their weights.
MANNER = "manner"


@dataclass(frozen=True)
class Take:
    brains: Path  # a folder to give as --brains
    costs: dict[str, float]  # by aim; an outcome's is its miss


@dataclass(frozen=True)
class Takes:
    takes: list[Take]  # the best compromise first
    front: list[dict[str, float]]  # the costs of every candidate that none beats
    plot: Path
    finished: bool  # false if stopped by Ctrl-C


def search_takes(
    plan: TrainingPlan,
    count: int,
    checkpoint: Checkpoint,
    resume: bool,
    scheduler: str | None,
    progress: Progress | None,
) -> Takes:
    count = whole("--takes", count, 1, MAX_TAKES)
    trainer = plan.trainer()
    learners = {name: learner for name, learner in trainer.learners.items() if not learner.training.scene}
    team = list(learners)
    aims = _aims(trainer, team) if team else {}
    if len(aims) < 2:
        raise CrowdforgeError(
            f"{plan.scene}: has no two outcomes or objectives to trade. Use `crowdforge train`."
        )
    for learner in learners.values():
        if learner.parent:
            raise learner.recipe.error(REFINE, "a Pareto search starts from nothing. Leave this out.")
    settings = [settings_of(learner.recipe)["esp"] for learner in learners.values()]
    shapes = [
        Layers(p.wiring.inputs, p.wiring.outputs, s) for p, s in zip(learners.values(), settings, strict=True)
    ]
    population = learners[team[0]].training.population
    search = ParetoSearch(shapes, settings[0].weight_range, len(aims), population, plan.seed)

    def as_played(candidate: Candidate) -> Candidate:
        return tuple(
            learner.as_played(network) for learner, network in zip(learners.values(), candidate, strict=True)
        )

    listing = SideFile(checkpoint.path.with_name("takes.json"), holds('"takes": ['))
    check_output(listing, "--brains")
    for number, name in product(range(1, count + 1), team):
        check_output(_brain_file(listing, f"take-{number}/{name}.json"), "--brains")

    saved, wanted = (plan.seed, setting_of(trainer), {"takes": search}), trainer.generations(team)
    if resume:
        checkpoint.restore(*saved)
    with measuring_on(scheduler, plan, trainer), checkpoint.kept(*saved) as go_on:
        while not search.generation or (search.generation < wanted and go_on()):
            values = trainer.values(team, list(map(as_played, search.ask())), trainer.practice(team, 0))
            search.tell(np.column_stack([(values * weights).sum(axis=1) for weights in aims.values()]))
            if progress:
                progress(search.generation, wanted)
        with drafting() as draft:
            takes, scratch = [], draft(listing)
            for number, chosen in enumerate(search.choose(count), 1):
                costs = dict(zip(aims, search.costs[chosen].tolist(), strict=True))
                takes.append(Take(checkpoint.path.parent / f"take-{number}", costs))
                for name, network in zip(
                    team, as_played(search.candidates(search.weights[[chosen]])[0]), strict=True
                ):
                    how = {"algorithm": ALGORITHM, "generations": search.generation, "costs": costs}
                    brain = _brain_file(listing, f"take-{number}/{name}.json")
                    # An approved take may depend on the brain that is about to be replaced.
                    save_learnt(learners[name], [network], draft(brain, keep_in=brain.previous), **how)
            for path in listing.path.parent.glob("take-[0-9]*/*.json"):
                if path.parent.name[5:].isdecimal() and path.is_file() and _is_searched(path):
                    draft.retire(_brain_file(listing, f"{path.parent.name}/{path.name}"))
            front = [dict(zip(aims, row, strict=True)) for row in search.costs[search.front].tolist()]
            made = Takes(takes, front, checkpoint.path.with_name(PLOT_NAME), search.generation >= wanted)
            scratch.write_bytes(json.dumps(asdict(made), indent=1, default=Path.__str__).encode())
    return made


def _brain_file(listing: SideFile, name: str) -> SideFile:
    return SideFile(listing.path.parent / name, _is_searched, listing.path)


def _is_searched(brain: Path) -> bool:
    return f'"algorithm": "{ALGORITHM}"'.encode() in brain.read_bytes()


def _aims(trainer: Trainer, team: Sequence[str]) -> dict[str, NDArray]:
    """Each aim's factor for each term."""
    terms, weights = trainer.learners[team[0]].environment.terms, trainer.weights(team)
    if any(term.brain is None for term in terms):
        own = np.array([term.brain is not None for term in terms])
        outcomes = names_apart([term.name for term in terms if term.brain is None], {MANNER})
        return dict(zip(outcomes, np.eye(len(terms))[~own], strict=True)) | {MANNER: weights * own}
    names = np.array([term.name for term in terms])
    return {str(name): np.sign(weights) * (names == name) for name in dict.fromkeys(names[weights != 0])}
