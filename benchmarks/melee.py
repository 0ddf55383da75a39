"""How the bundled melee reads at its height, over several seeds.

    python benchmarks/melee.py [--seeds 5] [--first 2] [--brains DIR]

Seed 1 is the scene's own, and was in view while the scene and the soldier were made.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.spatial import KDTree

import crowdforge
from crowdforge.trace import open_trace

FACED_M, FACED_COSINE, ON_BODY_M = 2.5, np.cos(np.radians(30)), 0.3


def figures(path: Path) -> dict[str, float]:
    with open_trace(path) as trace:
        frames, side = trace.frames(), trace.header.agents.group
        states = np.array(trace.header.states)[frames.state]
    fighting, fallen = states == "fighting", np.isin(states, ["dead", "down", "getting_up"])
    height = fighting.sum(axis=1).argmax()
    plan, fighters, living = frames.position[height, :, :2], fighting[height], ~fallen[height]
    ways = (plan - plan[fighters, None]) @ [1, 1j] * np.exp(-1j * frames.heading[height, fighters, None])
    faced = (
        living
        & (side != side[fighters, None])
        & (abs(ways) < FACED_M)
        & (ways.real > FACED_COSINE * abs(ways))
    )
    around = KDTree(plan[living]).query_ball_point(plan[living], 1, return_length=True)
    return {
        "fighting at once": fighters.sum(),
        "share who face a foe": faced.any(axis=1).mean(),
        "density p95, per m²": np.percentile(around / np.pi, 95),
        "share of fighters on a body": (KDTree(plan[~living]).query(plan[fighters])[0] < ON_BODY_M).mean(),
        "dead at the end": (states[-1] == "dead").sum(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first", type=int, default=2)
    parser.add_argument("--brains")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        takes = [
            figures(
                crowdforge.simulate(
                    "melee", Path(folder, "take.h5"), seed=seed, fps=2, brains=options.brains
                ).trace
            )
            for seed in range(options.first, options.first + options.seeds)
        ]
    for name in takes[0]:
        values = [take[name] for take in takes]
        print(f"{name}: median {np.median(values):.3g}, from {min(values):.3g} to {max(values):.3g}")


if __name__ == "__main__":
    main()
