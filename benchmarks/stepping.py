"""The rate at which a shot is stepped."""

from pathlib import Path

from timing import Measure, timed

from crowdforge.casting import cast_of, find_brains
from crowdforge.engine.device import start
from crowdforge.engine.model import Model
from crowdforge.recording.shot import shot_model, shot_records, shot_starts, start_shots
from crowdforge.scene.loading import load_scene
from crowdforge.staging.stage import build_stage


def stepping_rate(path: Path, device: str = "cpu", threads: int | None = None) -> Measure:
    """Agent-seconds a second. The planners count; placing and compiling do not."""
    scene = load_scene(path)
    found, stage = find_brains(scene, None), build_stage(scene)
    agents = shot_records(stage, shot_starts(stage, None), None)

    def rate(model: Model) -> float:
        run = start_shots(model, [agents], [cast_of(found)])

        def advance() -> None:
            run.advance(round(scene.duration / scene.spec.step))
            run.state.read("run")  # waits for a graphics card

        return run.count * scene.duration / timed(advance)

    def second_rate() -> float:
        """Some kernels are compiled only late in a shot."""
        rate(model := shot_model(stage, found, start(device, threads)))
        return rate(model)

    return second_rate
