"""Frames a second of `crowdforge preview` through a camera, as a 720p video of the bundled plaza.

    python benchmarks/preview.py [--agents 5000] [--frames 240] [--trace FILE] [--keep DIR]

Reading, posing, drawing and encoding all count. Start-up, which ends with the first frame, is given apart.
The rate by processor time is what one core would give, however busy the machine is.
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import crowdforge
from crowdforge.trace import open_trace

FPS = 24
# Position, target and lens, and where a crane takes the camera to.
CAMERAS = {
    "wide": ([-75, 0, 22], [0, 0, 0], 35, [-70, 8, 26]),
    "low": ([-32, -16, 3.5], [0, 0, 0], 30, [-34, -10, 4.5]),
}


def timed(trace: Path, video: Path, camera: Path, frames: tuple[int, int]) -> str:
    clocks = [(time.perf_counter(), time.process_time())]

    def tick(done: int, _: int) -> None:
        if done == 1:
            clocks.append((time.perf_counter(), time.process_time()))

    drawn = crowdforge.preview(trace, video, camera=camera, frames=frames, burn_frames=True, progress=tick)
    clocks.append((time.perf_counter(), time.process_time()))
    (start_up, _), running = np.diff(clocks, axis=0)
    by_clock, by_processor = (len(drawn) - 1) / running
    return f"{by_clock:.1f} frames/s ({by_processor:.1f} by processor time), after {start_up:.1f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", type=int, default=5000)
    parser.add_argument("--frames", type=int, default=240)
    parser.add_argument("--trace", type=Path, help="a take of the plaza, in place of a new one")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the videos")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder, trace = options.keep or Path(scratch), options.trace or Path(scratch) / "plaza.h5"
        if not options.trace:
            crowdforge.simulate("plaza", trace, agents=options.agents, duration=options.frames / FPS)
        with open_trace(trace) as take:
            first, count = take.header.start_frame, min(options.frames, take.header.frame_count)
            print(f"{len(take.header.agents.id):,} agents × {count} frames")
        for name, (position, target, lens, end) in CAMERAS.items():
            for motion, last in (("still", position), ("moving", end)):
                keys = [{"frame": first, "position": position, "target": target, "lens": lens}]
                camera = Path(scratch) / "camera.yaml"
                camera.write_text(str({"keys": [*keys, {"frame": first + count, "position": last}]}))
                result = timed(trace, folder / f"{name}-{motion}.mp4", camera, (first, first + count - 1))
                print(f"{name}, {motion}: {result}")


if __name__ == "__main__":
    main()
