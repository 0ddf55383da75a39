"""What a shot is allowed to do, but probably does not mean. Checking it and running it say the same."""

import numpy as np

from crowdforge.casting import FoundBrain, idle_parts
from crowdforge.engine.run import Run
from crowdforge.engine.tables import NONE
from crowdforge.engine.wiring import Wiring
from crowdforge.lineage import outdated
from crowdforge.planners.locked import LockedTake
from crowdforge.staging.stage import Stage
from crowdforge.staging.starts import Starts
from crowdforge.staging.warnings import warnings

IDS_SHOWN = 8


def shot_notes(
    stage: Stage,
    starts: Starts,
    found: dict[str, FoundBrain],
    wirings: dict[str, Wiring],
    locked: LockedTake | None = None,
) -> list[str]:
    """`wirings` covers the brains that are still to be trained too."""
    return [
        *warnings(stage, starts),
        *idle_parts(stage.scene, wirings),
        *(locked.notes() if locked else ()),
        *outdated(stage.scene, found),
    ]


def trapped_notes(run: Run, starts: Starts) -> list[str]:
    """What only running the shot can show: whom each mover left no room, and when."""
    stage, spec = run.model.stage, run.model.stage.scene.spec
    ticks = run.read("trapped") if stage.movers else np.zeros(0)
    trapped = np.flatnonzero(ticks != NONE)
    trapped = trapped[np.argsort(ticks[trapped], kind="stable")]
    movers, notes = run.read("trapped_by", trapped), []
    for mover in dict.fromkeys(movers):
        own = trapped[movers == mover]
        times = ticks[own] * spec.step - spec.preroll
        frames = spec.first_frame + np.round(times * stage.scene.fps).astype(int)
        who = [f"{each} at frame {frame}" for each, frame in zip(starts.id[own], frames, strict=True)]
        more = f", and {len(own) - IDS_SHOWN:,} more by frame {frames[-1]}" if len(own) > IDS_SHOWN else ""
        notes.append(
            f'"{stage.movers[mover].name}" leaves no room for {len(own):,} of the agents, '
            f"from {times[0]:.1f} s on, so they end up inside it or each other. "
            f"By id: {', '.join(who[:IDS_SHOWN])}{more}. Change its keys, or clear its way."
        )
    return notes
