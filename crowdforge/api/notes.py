"""What a shot is allowed to do, but probably does not mean. Checking it and running it say the same."""

from crowdforge.casting import FoundBrain, idle_parts
from crowdforge.engine.wiring import Wiring
from crowdforge.lineage import outdated
from crowdforge.planners.locked import LockedTake
from crowdforge.staging.stage import Stage
from crowdforge.staging.starts import Starts
from crowdforge.staging.warnings import warnings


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
