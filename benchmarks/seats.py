"""Time a stand that cheers, rises and leaves, beside as many who walk in counterflow for as long.

    python benchmarks/seats.py [--scene FILE] [--repeats 3]

The stand is the bundled stadium unless a scene is given. Each is a whole `simulate`, with warm caches.
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

from counterflow import write_counterflow
from timing import in_turn, timed

import crowdforge
from crowdforge.scene.loading import load_scene

AIM = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--scene", default="stadium")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        trace, stand = Path(folder, "trace.h5"), load_scene(options.scene)
        agents = crowdforge.simulate(options.scene, trace, duration=0).agents
        walk = write_counterflow(Path(folder), agents)
        shot = json.loads(walk.read_text(encoding="utf-8"))
        shot |= {"fps": stand.fps, "duration": stand.duration, "preroll": stand.spec.preroll}
        # They go to and fro, so that all are there throughout.
        for group in shot["groups"].values():
            group |= {"route": [group.pop("goal"), group["spawn"]], "loop": True}
        walk.write_text(json.dumps(shot), encoding="utf-8")
        crowdforge.simulate(walk, trace, duration=0)
        sitting, walking = in_turn(
            options.repeats,
            lambda: timed(lambda: crowdforge.simulate(options.scene, trace)),
            lambda: timed(lambda: crowdforge.simulate(walk, trace)),
        )
    print(
        f"{agents:,} people for {stand.duration:g} s: the stand in {sitting:.1f} s and the walkers in"
        f" {walking:.1f} s, a ratio of {sitting / walking:.2f}. The aim is under {AIM}."
    )


if __name__ == "__main__":
    main()
