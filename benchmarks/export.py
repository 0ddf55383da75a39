"""Time and peak memory of `crowdforge export` to USD, on a crowd that uses every gait.

    python benchmarks/export.py [--agents 5000] [--frames 600] [--heroes 0] [--keep DIR]

The export runs as the command that a user types, so start-up and imports count.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measuring import run_command

from crowdforge.trace import Agents, Events, Frames, Header, Mesh, SetGeometry, write_trace

FPS = 24
SIDE_M = 100


def write_crowd(path: Path, count: int, frames: int, *, fighting: bool = False) -> None:
    """Agents wander on curves, and each surges and slows: some to a stand, some up to a run.

    A fifth leave. If `fighting`, those fall instead, and everyone strikes once, at any pace.
    """
    random = np.random.default_rng(1)
    top_speed = random.choice([0.6, 1.4, 1.7, 4.5], count, p=[0.1, 0.5, 0.25, 0.15])
    beat, heading = random.uniform(0, 2 * np.pi, (2, count))
    position = np.pad(random.uniform(0, SIDE_M, (count, 2)), [(0, 0), (0, 1)])
    leaves = random.uniform(0.5, 3, count) * frames
    corners = np.array([[-1, -1, 0], [2, -1, 0], [2, 2, 0], [-1, 2, 0]]) * SIDE_M
    ground = SetGeometry(Mesh(corners, np.array([[0, 1, 2], [0, 2, 3]])), Mesh(np.zeros(0), np.zeros(0)))
    zeros = np.zeros(count, int)
    agents = Agents(np.arange(count), zeros, zeros + 0.17, random.normal(1.72, 0.08, count), zeros + 1)
    header = Header(FPS, frames, agents, ("people",), {"walker": ""}, ground, ("moving", "dead"))
    with write_trace(path, header) as writer:
        if fighting:
            times = np.sort(random.uniform(0, 0.5 * frames / FPS, count))
            writer.add_events(Events(times, np.arange(count), np.full(count, "shoot", object), zeros - 1))
        for frame in range(frames):
            wave = np.sin(0.3 * frame / FPS + beat) * (frame < leaves)
            speed = top_speed * np.clip(0.8 + wave, 0, 1) * (frame < leaves)
            heading = heading + 0.2 * wave / FPS
            velocity = speed[:, None] * np.column_stack([np.cos(heading), np.sin(heading), zeros])
            position = position + velocity / FPS
            dead = fighting & (frame >= leaves)
            row = (position, velocity, heading, dead | (frame < leaves), zeros, dead.astype(int))
            writer.add_frames(Frames(*(part[None] for part in row)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", type=int, default=5000)
    parser.add_argument("--frames", type=int, default=600)
    parser.add_argument("--heroes", default="0")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave crowd.h5 and crowd.usd")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        trace = (options.keep or Path(scratch)) / "crowd.h5"
        output = trace.with_suffix(".usd")
        write_crowd(trace, options.agents, options.frames)
        seconds, peak = run_command(["export", str(trace), "-o", str(output), "--heroes", options.heroes])
        print(
            f"{options.agents:,} agents × {options.frames:,} frames, {options.heroes} heroes: "
            f"{seconds:.1f} s, {peak / 1e6:,.0f} MB in memory, file {output.stat().st_size / 1e6:,.0f} MB"
        )


if __name__ == "__main__":
    main()
