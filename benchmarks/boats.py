"""Train the keeper with each of the paper's fitness functions, in both experiments, and with our changes.

    python benchmarks/boats.py [--seed 1] [--threads N]

Prints the table in docs/results/papers.md. Each cell takes about a minute of one core.
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import crowdforge
from crowdforge.scene.recipes import BUNDLED_BRAINS

STARTS = 300
VARIED = "{mean: 5, sd: 1.6, min: 2.5, max: 7.5}"
LEADERS = {"Leader at half speed": "{mean: 5, sd: 0}", "At 25–75%": VARIED}


def as_in_the_paper(function: int) -> dict:
    maintain = {"function": function, "near_enough": 1}
    return {"objectives": {"maintain": maintain, "smoothness": False, "remoteness": False}}


RECIPES = {
    **{f"Function {function}": as_in_the_paper(function) for function in (1, 2, 3)},
    "Function 3, sensing relative speed": as_in_the_paper(3) | {"senses": {"relative_speed": {}}},
    "The bundled recipe": {},
}


def trial(recipe: dict, leader_speed: str, **options: int | None) -> str:
    with TemporaryDirectory() as folder:
        scene = crowdforge.new(Path(folder, "boats"), scene="boats")
        text = scene.read_text(encoding="utf-8").partition("  controls:")[0].replace(VARIED, leader_speed)
        text = text.replace("brain: pilot", f"brain: {json.dumps(str(BUNDLED_BRAINS / 'pilot.json'))}")
        scene.write_text(f"{text}brains: {json.dumps({'keeper': recipe})}\n", encoding="utf-8")
        crowdforge.train(scene, **options)
        figures = crowdforge.evaluate(scene, episodes=STARTS, **options).measures
    return "{:.0f}, {steady:.0%}, {heading_error:.1f}°, {speed_error:.2f}".format(
        STARTS * figures["follows"], **figures
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--threads", type=int)
    options = vars(parser.parse_args())
    print(f"Each cell: starts that follow, of {STARTS}; steady; median errors in heading and in m/s")
    print("| Fitness |", " | ".join(LEADERS), "|")
    for name, recipe in RECIPES.items():
        cells = [trial(recipe, speed, **options) for speed in LEADERS.values()]
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
