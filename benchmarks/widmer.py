"""Train the gallery with Widmer's NEAT settings, and set its success beside the bundled brains'.

    python benchmarks/widmer.py [SCENE ...] [--generations 30] [--seeds 1 2 3] [--keep FOLDER] [--threads N]

Only the optimiser changes: senses, objectives and tasks are the bundled ones. Each of a generation's 300
networks is tried on one layout. `city` has no brain of its own, and the clowns are the bundled ones.
"""

import argparse
import json
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import crowdforge
from crowdforge.scene.recipes import BUNDLED_BRAINS

EPISODES = 100
BRAINS = {
    "obstacles": "avoider",
    "maze": "explorer",
    "keep-side": "passer",
    "clowns": "evader",
    "rotating-bar": "dodger",
    "search": "searcher",
    "road-crossing": "crosser",
    "food": "forager",
    "food-known": "gatherer",
    "school": "pupil",
    "school-clock": "timekeeper",
    "errand": "messenger",
}
TRAINING = {
    "preset": "widmer",
    "practice": {"layouts": 1},
    "warm_up": 100_000,  # the thesis has no crowded episodes
    # The thesis does not give the size of a mutation. This is the same for every scene, whatever its recipe.
    "neat": {"power": 0.3, "final_power": 0.08, "half_life": 30},
}


def with_preset(name: str, folder: Path) -> Path:
    scene = crowdforge.new(folder, scene=name)
    text = scene.read_text(encoding="utf-8").partition("  controls:")[0]
    text = text.replace("brain: clown", f"brain: {json.dumps(str(BUNDLED_BRAINS / 'clown.json'))}")
    recipes = {BRAINS[name]: {"training": TRAINING}}
    scene.write_text(f"{text}brains: {json.dumps(recipes)}\n", encoding="utf-8")
    return scene


def row(name: str, folder: Path, generations: int, seeds: list[int], threads: int | None) -> str:
    scene, successes, seconds = with_preset(name, folder), [], []
    bundled = crowdforge.evaluate(scene, episodes=EPISODES, threads=threads).success
    for seed in seeds:
        brains, began = folder / f"seed-{seed}", time.process_time()
        crowdforge.train(
            scene, brains=brains, generations=generations, seed=seed, full_count=False, threads=threads
        )
        seconds.append(time.process_time() - began)
        successes.append(
            crowdforge.evaluate(scene, brains=brains, episodes=EPISODES, threads=threads).success
        )
    each = ", ".join(f"{success:.0%}" for success in successes)
    return f"| `{name}` | {median(successes):.0%} | {each} | {median(seconds):.0f} | {bundled:.0%} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", metavar="SCENE", help=f"of {', '.join(BRAINS)}; by default all")
    parser.add_argument("--generations", type=int, default=30)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--keep", type=Path, help="a new folder for the scenes and their brains")
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    if unknown := set(options.scenes) - BRAINS.keys():
        parser.error(f"no such scene here: {', '.join(sorted(unknown))}")
    print("| Scene | Median | Each seed | CPU seconds a run | Bundled brain |")
    with TemporaryDirectory() as scratch:
        for name in options.scenes or BRAINS:
            folder = Path(options.keep or scratch, name)
            print(row(name, folder, options.generations, options.seeds, options.threads), flush=True)


if __name__ == "__main__":
    main()
