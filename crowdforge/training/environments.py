"""Which environment a scene trains in."""

from collections.abc import Mapping

from crowdforge.engine.device import Device
from crowdforge.engine.wiring import Wiring
from crowdforge.scene.loading import Scene
from crowdforge.training.crowd_environments import (
    CrowdEnvironment,
    DirectedEnvironment,
    FixedEnvironment,
    PracticeEnvironment,
    TaskEnvironment,
)
from crowdforge.training.experiment_environment import ExperimentEnvironment
from crowdforge.training.replays import replayed_recordings


def environment_of(scene: Scene, wirings: Mapping[str, Wiring], device: Device) -> CrowdEnvironment:
    spec = scene.spec
    if list(replayed_recordings(scene, wirings)) or spec.experiments:
        return ExperimentEnvironment(scene, wirings, device)
    if not spec.task:
        return PracticeEnvironment(scene, wirings, device)
    if spec.has_fixed_layout:
        return FixedEnvironment(scene, wirings, device)
    return (DirectedEnvironment if spec.outcomes else TaskEnvironment)(scene, wirings, device)
