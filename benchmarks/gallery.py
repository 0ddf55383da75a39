"""Train the gallery from random networks on several seeds, and try some of the brains on a larger crowd.

    python benchmarks/gallery.py DIR [--scenes NAME ...] [--seeds 5] [--threads N]

Each seed's brains stay in DIR/SEED, and are not trained again. Seed 0 is the bundled brains. `city` takes the
brains of `obstacles`, `keep-side` and `road-crossing`, which are what `crowdforge train city` would make.
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from ruamel.yaml import YAML

import crowdforge

DUELS = ("duel", "duel-random", "duel-large", "duel-teams")
# They are directed by outcome, and compared with their paper by cost.
COSTED = ("car-race", "bridge", "battle")
SCENES = [
    *("obstacles", "maze", "keep-side", "clowns", "rotating-bar", "search"),
    *("road-crossing", "food", "food-known", "school", "city"),
    *("errand", "school-clock", "boats", "convoy", "coast", "skirmish"),
    *DUELS,
    *COSTED,
]
EPISODES, LARGE_EPISODES, BATTLES = 200, 5, 5000
SHOWN = ("steady", "no_aground")
# Training and tuning never used this seed's sets, starts or traffic.
JUDGING_SEED = 300
# Agents, and the set's scale. Walks grow with the set, and so does the time allowed for them.
LARGE = {"road-crossing": (300, 1), "keep-side": (400, 10**0.5), "school": (50, 10**0.5)}


def evaluated(name: str, brains: Path, episodes: int, size: tuple[int, float] | None, **options: Any) -> Any:
    """Without the controls, which no seed changes."""
    with TemporaryDirectory() as folder:
        yaml, path = YAML(), crowdforge.new(Path(folder, name), scene=name)
        scene = yaml.load(path)
        scene.get("task", {}).pop("controls", None)
        if size:
            scene["task"]["agents"], scene["set"]["scale"] = size
            # At the shot's own step, which is finer than a task's.
            for key in ("crowd", "step"):
                scene["task"].pop(key, None)
            scene["duration"] *= size[1]
        yaml.dump(scene, path)
        return crowdforge.evaluate(path, brains=brains, episodes=episodes, seed=JUDGING_SEED, **options)


def figures(name: str, seed: int, brains: Path, threads: int | None) -> dict[str, float]:
    if name == "city":
        result = evaluated(name, brains, 1, (5000, 1), threads=threads)
        return {"success": result.success, "touched": 1 - result.measures["no_hit"]}
    if seed and not (brains / f"{name}-fitness.png").exists():
        began = time.process_time()
        trained = crowdforge.train(
            name, brains=brains, seed=seed, layout="fresh", full_count=False, threads=threads
        )
        print(f"{name}, seed {seed}: {time.process_time() - began:.0f} s of CPU, restarts {trained.restarts}")
    result = evaluated(name, brains, BATTLES if name in DUELS else EPISODES, None, threads=threads)
    if name in COSTED:
        return {"cost": result.measures["cost"], "success": result.success}
    found = {"success": result.success} | {
        key: result.measures[key] for key in SHOWN if key in result.measures
    }
    if name in LARGE:
        large = evaluated(name, brains, LARGE_EPISODES, LARGE[name], threads=threads)
        found["large"] = large.success
        if "no_hit" in large.measures:
            found["touched"] = 1 - large.measures["no_hit"]
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scenes", nargs="+", choices=SCENES, default=SCENES)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    for name in options.scenes:
        rows = []
        for seed in range(options.seeds + 1):
            (brains := options.folder / str(seed)).mkdir(parents=True, exist_ok=True)
            rows.append(figures(name, seed, brains, options.threads))
        for figure, bundled in rows[0].items():
            seeds = [row[figure] for row in rows[1:]]
            show = ("{:.1f}" if figure == "cost" else "{:.1%}").format
            median, listed = show(np.median(seeds)), ", ".join(map(show, seeds))
            print(f"{name} {figure}: bundled {show(bundled)}, median {median} of {listed}", flush=True)


if __name__ == "__main__":
    main()
