"""Try newly trained brains on the shot itself, since what holds for a few may not hold for a crowd."""

from pathlib import Path

from crowdforge.casting import cast_of, find_brains
from crowdforge.engine.device import Device
from crowdforge.planners.locked import open_locked
from crowdforge.recording.shot import shot_model, shot_records, shot_starts, start_shots
from crowdforge.scene.loading import Scene
from crowdforge.staging.stage import build_stage
from crowdforge.training.judging import judge
from crowdforge.training.rollouts import Episode
from crowdforge.training.train import FullCount


def try_full_count(scene: Scene, folder: Path, device: Device) -> FullCount | None:
    """It is the take that `simulate` gives, by the same kernels. A scene of experiments is no shot."""
    if scene.spec.experiments:
        return None
    found, stage = find_brains(scene, folder), build_stage(scene)
    with open_locked(stage) as locked:
        model, starts = shot_model(stage, found, device, locked), shot_starts(stage, locked)
        shot = Episode(model, starts, shot_records(stage, starts, locked), start_shots)
    verdict = judge([shot], cast_of(found), scene.spec.preroll + scene.duration)
    return FullCount(len(starts.id), verdict.success, verdict.conditions)
