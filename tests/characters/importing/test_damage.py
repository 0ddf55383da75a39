"""A damaged file loads as something finite, or raises the project's own error."""

import random
import re

import numpy as np
import pytest
from rigs import load, performed, write_bvh, write_gltf, write_usd

from crowdforge.errors import CrowdforgeError

WALK = performed("walk", 1.3)
WRITERS = {
    "a.bvh": lambda path: write_bvh(path, WALK),
    "a.glb": lambda path: write_gltf(path, {"walk": WALK}),
    "a.usda": lambda path: write_usd(path, {"walk": WALK}),
}
TRIALS = 40


def damaged(data, chance):
    # Half the damage goes near the start, where the structure is.
    at = chance.randrange(len(data) if chance.random() < 0.5 else 3000)
    match chance.randrange(5):
        case 0:
            return data[:at]
        case 1:
            return data[:at] + data[at + chance.randrange(1, 60) :]
        case 2:
            return data[:at] + chance.randbytes(4) + data[at + 4 :]
        case _:
            start, end = chance.choice(
                [found.span() for found in re.finditer(rb"-?\d[\d.]*", data[at:][:300] + b"1")]
            )
            number = chance.choice([b"0", b"7", b"-1", b"99", b"9e9", b"1e300", b"nan", b"[]", b"null"])
            return data[: at + start] + number.ljust(end - start) + data[at + end :]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", WRITERS)
def test_damage_never_gives_a_traceback_or_nan(tmp_path, name):
    data, refused = WRITERS[name](tmp_path / name).read_bytes(), 0
    for seed in range(TRIALS):
        path = tmp_path / f"{seed}{name}"
        path.write_bytes(damaged(data, random.Random(seed)))
        try:
            actor = load(tmp_path, {"walk": path})
        except CrowdforgeError as error:
            assert path.name in str(error)
            refused += 1
        else:
            character = actor.character
            assert np.isfinite(character.skin(character.merged(), actor.clips[0].sample(0.3))).all()
        path.unlink()
    assert refused > TRIALS / 4
