"""A whole scene as one run, or as many."""

from collections.abc import Mapping, Sequence

from numpy.typing import NDArray

from crowdforge.brain.packing import PackedNetworks
from crowdforge.casting import FoundBrain, scored_wiring
from crowdforge.engine.agent_records import agent_records
from crowdforge.engine.casts import Cast
from crowdforge.engine.device import Device
from crowdforge.engine.model import Model
from crowdforge.engine.run import SMALL_WORLD, Run, quicker_driver
from crowdforge.engine.wiring import Wiring
from crowdforge.planners.conditions import Conditions
from crowdforge.planners.locked import LockedTake
from crowdforge.planners.pursuit import pursuits_of
from crowdforge.planners.routing import Routing, needs_routing
from crowdforge.planners.tally import check_outcomes
from crowdforge.staging.stage import Stage
from crowdforge.staging.starts import Starts, place_agents


def shot_starts(stage: Stage, locked: LockedTake | None) -> Starts:
    return locked.starts() if locked else place_agents(stage)


def shot_records(stage: Stage, starts: Starts, locked: LockedTake | None) -> NDArray:
    return locked.records(agent_records(stage, starts)) if locked else agent_records(stage, starts)


def shot_model(
    stage: Stage, found: Mapping[str, FoundBrain], device: Device, locked: LockedTake | None = None
) -> Model:
    wirings: dict[str, Wiring] = {
        name: scored_wiring(stage.scene, name, each) if _replays_training(stage) else each.wiring
        for name, each in found.items()
    }
    check_outcomes(stage, wirings, possible=False)
    return Model(stage, wirings, device, take_rows=locked.rows if locked else 0)


def start_shots(
    model: Model,
    layouts: Sequence[NDArray],
    casts: Sequence[Cast] | PackedNetworks,
    locked: LockedTake | None = None,
) -> Run:
    """Each cast on each layout of `shot_records`, with all the scene's planners, as its pre-roll starts."""
    stage = model.stage
    if locked:
        locked.load(model, 0)
    driver = quicker_driver(model, max(map(len, layouts))) if stage.scene.spec.task else "crowd"
    run = Run(model, layouts, casts, driver, rerouted=needs_routing(stage))
    if locked:
        run.direct([locked, locked.spots])
    run.direct([Conditions(), *([Routing(run)] if needs_routing(stage) else [])])
    run.direct(pursuits_of(run))
    return run


def start_shot(model: Model, cast: Cast, locked: LockedTake | None = None) -> tuple[Run, Starts]:
    """The scene as it is written."""
    starts = shot_starts(model.stage, locked)
    return start_shots(model, [shot_records(model.stage, starts, locked)], [cast], locked), starts


def _replays_training(stage: Stage) -> bool:
    """Crowds are chaotic, so a shot ends as it did in training only if it runs the very same kernel."""
    spec, small = stage.scene.spec, sum(home.count for home in stage.homes.values()) <= SMALL_WORLD
    return bool(spec.task and (small or spec.outcomes or spec.has_fixed_layout))
