"""From a learner's best networks to a brain's file."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from crowdforge.brain.file import Brain
from crowdforge.brain.network import Network
from crowdforge.engine.wiring import spelled_out
from crowdforge.training.learner import Learner


def save_learnt(learner: Learner, networks: Sequence[Network], scratch: Path, **how: object) -> None:
    """Write the brain, with `how` among its training notes."""
    spec, wiring, scene = learner.recipe.spec, learner.wiring, learner.environment.scene
    brain = Brain(
        body=spelled_out((wiring.body,), spec.body),
        senses=spelled_out(wiring.senses, spec.senses),
        actions=spelled_out(wiring.actions, spec.actions),
        period=wiring.period,
        networks=tuple(networks),
        training={
            **learner.training.model_dump(mode="json"),
            "scene": scene.name,
            "seed": scene.seed,
            "layout": "fixed" if learner.environment.is_fixed else "fresh",
            "objectives": spec.objectives,
            **how,
            "recipe_sha256": learner.recipe_sha256,
            "crowdforge": version("crowdforge"),
        },
    )
    scratch.write_bytes(brain.to_json().encode())
