"""From a pupil's best networks to a brain's file."""

import zlib
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from crowdforge.brain.file import Brain
from crowdforge.brain.network import Network
from crowdforge.engine.wiring import spelled_out
from crowdforge.files import Draft, replacing
from crowdforge.training.pupil import Pupil


def graduate(
    pupil: Pupil, networks: Sequence[Network], path: Path, draft: Draft, **how: object
) -> list[Path]:
    """Write the brain, with `how` among its training notes. Gives where any that was there is now kept."""
    spec, wiring, scene = pupil.recipe.spec, pupil.wiring, pupil.arena.scene
    brain = Brain(
        body=spelled_out((wiring.body,), spec.body),
        senses=spelled_out(wiring.senses, spec.senses),
        actions=spelled_out(wiring.actions, spec.actions),
        period=wiring.period,
        networks=tuple(networks),
        training={
            **pupil.training.model_dump(mode="json"),
            "scene": scene.name,
            "seed": scene.seed,
            "layout": "fixed" if scene.spec.has_fixed_layout else "fresh",
            "objectives": spec.objectives,
            **how,
            "recipe_sha256": pupil.recipe_sha256,
            "crowdforge": version("crowdforge"),
        },
    )
    draft(path).write_bytes(text := brain.to_json().encode())
    return _keep_previous(path, text)


def _keep_previous(path: Path, new: bytes) -> list[Path]:
    """An approved take may depend on the brain that is about to be replaced."""
    if not path.is_file() or (old := path.read_bytes()) == new:
        return []
    kept = path.parent / "previous" / f"{path.stem}-{zlib.crc32(old):08x}.json"
    with replacing(kept) as scratch:
        scratch.write_bytes(old)
    return [kept]
