"""Send two crowds through one door or passage against each other, and count who never arrives.

    python benchmarks/doors.py [--widths 0.6 1.2] [--lengths 0.2] [--people 2 200] [--seeds 10] [--brain FILE]

Each cell is the median time until the last has arrived. It exits with 1 if anyone has not.
"""

import argparse
import json
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from crowdforge.casting import cast_of, find_brains
from crowdforge.engine.device import start
from crowdforge.recording.shot import shot_model, shot_records, shot_starts, start_shots
from crowdforge.scene.loading import load_scene
from crowdforge.staging.stage import build_stage

ROOM_M = 10
# Far longer than anyone needs: what is still there then is locked.
SECONDS, SECONDS_EACH = 120, 4


def write_scene(path: Path, width: float, length: float, people: int, brain: str) -> Path:
    """Two rooms, with half of the people in each."""
    east, middle, end = ROOM_M + length, ROOM_M / 2, 2 * ROOM_M + length
    walls = [[[ROOM_M, 0], [east, middle - width / 2]], [[ROOM_M, middle + width / 2], [east, ROOM_M]]]
    spans = {"west": (0, 7), "east": (end - 7, end), "west_end": (0, 1), "east_end": (end - 1, end)}
    group = {"count": people // 2, "brain": brain}
    scene = {
        "duration": SECONDS + SECONDS_EACH * people,
        "set": {"floor": {"box": [[0, 0], [end, ROOM_M]]}, "obstacles": [{"box": box} for box in walls]},
        "areas": {name: {"box": [[low, 0], [high, ROOM_M]]} for name, (low, high) in spans.items()},
        "groups": {
            "eastbound": group | {"spawn": "west", "goal": "east_end"},
            "westbound": group | {"spawn": "east", "goal": "west_end"},
        },
    }
    path.write_text(json.dumps(scene))
    return path


def last_arrivals(path: Path, seeds: int) -> NDArray:
    """Seconds, for each seed; infinite if someone is left."""
    times = []
    for seed in range(1, seeds + 1):
        scene = load_scene(path, seed=seed)
        found, stage = find_brains(scene, None), build_stage(scene)
        agents = shot_records(stage, shot_starts(stage, None), None)
        run = start_shots(shot_model(stage, found, start("cpu", 1)), [agents], [cast_of(found)])
        while (arrived := run.read("arrived")).min() < 0 and run.time < scene.duration:
            run.advance(50)
        times.append(arrived.max() * scene.spec.step if arrived.min() >= 0 else np.inf)
    return np.array(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--widths", nargs="+", type=float, default=[0.6, 0.8, 1.0, 1.2, 1.5, 2.0])
    parser.add_argument("--lengths", nargs="+", type=float, default=[0.2, 5.0])
    parser.add_argument("--people", nargs="+", type=int, default=[2, 10, 60, 200])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--brain", default="walker")
    options, locked = parser.parse_args(), 0
    print("length  width", *(f"{people:>16}" for people in options.people))
    with TemporaryDirectory() as folder:
        for length, width in product(options.lengths, options.widths):
            cells = []
            for people in options.people:
                path = write_scene(Path(folder, "scene.yaml"), width, length, people, options.brain)
                times = last_arrivals(path, options.seeds)
                locked += (left := np.isinf(times).sum())
                cells.append(f"{np.median(times):.0f} s" + (f", {left} locked" if left else ""))
            print(f"{length:6} {width:6}", *(f"{cell:>16}" for cell in cells), flush=True)
    raise SystemExit(bool(locked))


if __name__ == "__main__":
    main()
