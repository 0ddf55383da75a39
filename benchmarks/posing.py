"""Time and peak memory of posing a whole crowd, beside a whole `simulate` of the same shot.

    python benchmarks/posing.py [--agents 5000] [--frames 240] [--clips FILE]

The shot is people in counterflow. Each job runs in a process of its own, so start-up and imports count.
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

from counterflow import write_counterflow
from measuring import run_command, run_python

FPS = 24
AIM = 5
POSE_EVERYONE = """
import sys
from crowdforge.exporters.opening import open_shot
with open_shot(sys.argv[1], heroes=int(sys.argv[2]), clips=sys.argv[3] or None) as shot:
    assert sum(1 for _ in shot.baked_heroes()) == int(sys.argv[2])
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--agents", type=int, default=5000)
    parser.add_argument("--frames", type=int, default=240)
    parser.add_argument("--clips", default="")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        scene, trace = write_counterflow(Path(folder), options.agents), str(Path(folder, "trace.h5"))
        shot = json.loads(scene.read_text(encoding="utf-8")) | {"fps": FPS, "duration": options.frames / FPS}
        scene.write_text(json.dumps(shot), encoding="utf-8")
        # The first run compiles the kernels.
        _, (simulating, _) = (run_command(["simulate", str(scene), "-o", trace]) for _ in range(2))
        posing, peak = run_python(POSE_EVERYONE, trace, str(options.agents), options.clips)
    print(
        f"{options.agents:,} × {options.frames} frames: posed in {posing:.1f} s and {peak / 1e6:,.0f} MB,"
        f" simulated in {simulating:.1f} s, a ratio of {posing / simulating:.1f}. The aim is under {AIM}."
    )


if __name__ == "__main__":
    main()
