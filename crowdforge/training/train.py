"""Train every brain that a scene names, from its recipe to its file."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from crowdforge.engine.casts import Cast
from crowdforge.files import PREVIOUS, drafting
from crowdforge.training.checkpoint import Checkpoint
from crowdforge.training.cluster import measuring_on
from crowdforge.training.experiments import Comparison
from crowdforge.training.learner import Generation, Learner
from crowdforge.training.plan import TrainingPlan, setting_of
from crowdforge.training.playback import Winner
from crowdforge.training.saving import save_learnt

# Called with the brain's name, the generations done and wanted, and the latest generation.
Watcher = Callable[[str, int, int, Generation], None]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FullCount:
    """How the winners did in the shot itself."""

    agents: int
    success: float  # the share who do the scene's task, or else reach their goal in time
    conditions: dict[str, float]  # the share who meet each one of the task's success


@dataclass(frozen=True)
class Trained:
    brains: dict[str, Path]
    costs: dict[str, float]  # on layouts that selection never saw, or else on the fixed one
    fixed_layout: bool
    history: dict[str, list[Generation]]
    plot: Path
    backups: list[Path]  # where the brains that were there before have been kept
    finished: bool  # false if stopped by Ctrl-C
    episode: Path | None = None  # the picture of the winners at work; a duel has none
    warnings: list[str] = field(default_factory=list)  # of walking backwards, spinning or standing still
    comparisons: list[Comparison] = field(default_factory=list)  # with measured crowds
    restarts: dict[str, list[int]] = field(default_factory=dict)  # the generations after which each stalled
    full_count: FullCount | None = None  # not for a duel, a fixed layout, experiments or a stopped run


def plot_path(checkpoint: Checkpoint) -> Path:
    return checkpoint.path.with_name(f"{checkpoint.path.stem}-fitness.png")


def episode_path(checkpoint: Checkpoint) -> Path:
    return checkpoint.path.with_name(f"{checkpoint.path.stem}-episode.png")


def evolve_brains(
    plan: TrainingPlan, checkpoint: Checkpoint, resume: bool, scheduler: str | None, watch: Watcher | None
) -> tuple[Trained, dict[str, Winner]]:
    """`crowdforge.train`, but for its pictures and warnings."""
    trainer = plan.trainer()
    learners, setting = trainer.learners, setting_of(trainer)
    if resume:
        checkpoint.restore(plan.seed, setting, learners)
    for name, learner in learners.items():
        if learner.parent and not resume:
            log.warning("Brain %s starts from %s", name, learner.parent.path)
    paths, costs = {}, {}
    with measuring_on(scheduler, plan, trainer), checkpoint.kept(plan.seed, setting, learners) as go_on:
        while (team := trainer.next_team) and go_on():
            trainer.breed(team)
            if watch:
                history = learners[team[0]].history
                watch(" and ".join(team), len(history), trainer.generations(team), history[-1])
        chosen = [trainer.winners(team) for team in trainer.teams if learners[team[0]].history]
        # Together, since brains that were trained together may work only with each other.
        with drafting() as draft:
            for winners in chosen:
                for name, networks in winners.networks.items():
                    paths[name], costs[name] = plan.folder / f"{name}.json", winners.cost
                    how = {"generations": len(learners[name].history), "cost": round(winners.cost, 5)}
                    # An approved take may depend on the brain that is about to be replaced.
                    scratch = draft(paths[name], keep_in=plan.folder / PREVIOUS)
                    save_learnt(learners[name], networks, scratch, **how)
    trained = Trained(
        brains=paths,
        costs=costs,
        fixed_layout=all(map(trainer.is_fixed, trainer.teams)),
        history={name: learners[name].history for name in paths},
        plot=plot_path(checkpoint),
        backups=draft.kept,
        finished=trainer.next_team is None,
        restarts={name: learners[name].restarts for name in paths},
    )
    saved = {name: networks for winners in chosen for name, networks in winners.networks.items()}
    return trained, {name: Winner(learners[name], _cast_beside(name, learners, saved)) for name in saved}


def _cast_beside(name: str, learners: Mapping[str, Learner], saved: Cast) -> Cast:
    """After an early Ctrl-C, a brain that has had no generation plays untrained, as in training."""
    environment = learners[name].environment
    mates = {other: each for other, each in learners.items() if each.environment is environment}
    return {
        **learners[name].frozen,
        **{other: saved.get(other) or each.ask()[:1] for other, each in mates.items()},
    }
