"""A whole scene as one run."""

import numpy as np

from crowdforge.casting import (
    FoundBrain,
    scored_wiring,
)
from crowdforge.engine.company import Cast
from crowdforge.engine.device import Device
from crowdforge.engine.enlisting import enlist
from crowdforge.engine.model import Model
from crowdforge.engine.run import SMALL_WORLD, Run, quicker_driver
from crowdforge.planners.chosen import planners_of
from crowdforge.planners.locked import LockedTake
from crowdforge.planners.tally import check_outcomes
from crowdforge.staging.stage import Stage
from crowdforge.staging.starts import Starts, place_agents


def shot_starts(stage: Stage, locked: LockedTake | None) -> Starts:
    if not locked:
        return place_agents(stage)
    positions, _, active = locked.at(-stage.scene.spec.preroll)
    return place_agents(stage, positions[active])


def shot_model(stage: Stage, found: dict[str, FoundBrain], device: Device) -> Model:
    wirings = {
        name: scored_wiring(stage.scene, name, each) if _replays_training(stage) else each.wiring
        for name, each in found.items()
    }
    check_outcomes(stage, wirings, possible=False)
    return Model(stage, wirings, device)


def start_shot(
    model: Model, cast: Cast, locked: LockedTake | None = None, starts: Starts | None = None
) -> tuple[Run, Starts]:
    """The whole scene as one world, at the start of its pre-roll."""
    stage, starts = model.stage, starts or shot_starts(model.stage, locked)
    agents = np.concatenate([enlist(stage, starts), *([locked.records()] if locked else [])])
    run = Run(
        model, [agents], [cast], quicker_driver(model, len(agents)) if stage.scene.spec.task else "crowd"
    )
    run.direct([*([locked] if locked else []), *planners_of(run, starts)])
    return run, starts


def _replays_training(stage: Stage) -> bool:
    """Crowds are chaotic, so a shot ends as it did in training only if it runs the very same kernel."""
    spec, small = stage.scene.spec, sum(home.count for home in stage.homes.values()) <= SMALL_WORLD
    return bool(spec.task and (small or spec.outcomes or spec.has_fixed_layout))
