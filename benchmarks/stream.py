"""Time, peak memory and size for a stream with about 78 people on stage, at two lengths.

    python benchmarks/stream.py [--seconds 150 600] [--formats .usd .ma .csv]

Each figure should grow no faster than the length.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import run_command

SCENE = """
duration: 30
set: {floor: {box: [[0, 0], [30, 20]]}}
areas: {door: {box: [[0, 5], [2, 15]]}, exit: {box: [[25, 0], [27, 20]]}}
groups: {stream: {emit: 4, spawn: door, goal: exit}}
"""


def measure(arguments: list[str], output: Path) -> None:
    seconds, peak = run_command([*arguments, "-o", str(output)])
    size = sum(file.stat().st_size for file in output.parent.glob(f"{output.name}*"))
    print(
        f"{output.name:>10}: {seconds:5.1f} s, {peak / 1e6:5,.0f} MB in memory, {size / 1e6:6,.1f} MB on disk"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, nargs="+", default=[150, 600])
    parser.add_argument("--formats", nargs="*", default=[".usd", ".ma", ".csv"], help=".blend needs Blender")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        (scene := Path(scratch, "scene.yaml")).write_text(SCENE)
        for seconds in options.seconds:
            trace = scene.with_name(f"{seconds}.h5")
            measure(["simulate", str(scene), "--duration", str(seconds)], trace)
            for suffix in options.formats:
                measure(["export", str(trace)], trace.with_suffix(suffix))


if __name__ == "__main__":
    main()
