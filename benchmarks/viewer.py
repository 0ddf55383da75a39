"""How fast the viewer's server makes frames, and its memory with a large crowd. No browser is involved.

    python benchmarks/viewer.py [--agents 5000] [--frames 600] [--large 50000] [--lengths 240 960 2400]

A frame counts from reading the trace until a client on this machine has received it. The camera is at eye
level inside the crowd, one person is selected and fifty are moved, so that poses and overlaps are at work.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import viser
from export import FPS, SIDE_M, write_crowd
from websockets.sync.client import connect

from crowdforge.render.viewer.app import App
from crowdforge.render.viewer.frames import Sight
from crowdforge.render.viewer.guard import bound
from crowdforge.render.viewer.session import Session

SIGHT = Sight(np.array([SIDE_M / 2, SIDE_M / 3, 1.7]), np.array([0, 1.0, 0]))


class Bench:
    def __init__(self, app: App, client) -> None:
        self.app, self.session, self._client, self.received = app, app.session, client, 0
        app.viewport.sight = lambda: SIGHT

    def show(self, index: int, *, playing: bool = False) -> tuple[float, float]:
        """Seconds by the clock, and of the processor, with all threads counted."""
        start, cpu = time.perf_counter(), time.process_time()
        self.session.playhead.index, self.session.playhead.playing = index, playing
        self.app.update()
        # A batch of messages that holds the crowd's places is far larger than any other.
        while (size := len(self._client.recv(timeout=60))) < 10_000:
            pass
        self.received = size
        return time.perf_counter() - start, time.process_time() - cpu

    def times(self, indices: Iterable[int], *, playing: bool = True) -> np.ndarray:
        return np.array([self.show(index, playing=playing) for index in indices])

    def wait_for_poses(self) -> float:
        start, limbs = time.perf_counter(), self.session.frames.limbs
        while limbs.is_busy or limbs.has_news:
            time.sleep(0.02)
            self.session.frames.picture(self.session.playhead.index, SIGHT, self.session.agents)
        return time.perf_counter() - start


@contextmanager
def opened(trace: Path) -> Iterator[Bench]:
    edits = trace.with_suffix(".yaml")
    edits.write_text(f"select: {{some: {list(range(50))}}}\noffset: {{some: [0.3, 0]}}")
    with closing(bound(0)) as listener, closing(Session(trace, edits)) as session:
        session.select([100])
        app, protocols = App(session, listener), [f"viser-v{viser.__version__}"]
        with connect(
            app.address.replace("http", "ws"), subprotocols=protocols, max_size=None, proxy=None
        ) as client:
            client.recv()
            yield Bench(app, client)
        app.server.stop()


def speed(trace: Path, count: int, frames: int) -> None:
    with opened(trace) as bench:
        bench.session.warnings.result()
        frame, cpu = bench.times(range(1, frames)).mean(axis=0)
        print(f"{count:,} people × {frames} frames, {bench.received / 1e3:.0f} KB a frame")
        for name, seconds in (("by the clock", frame), ("of the processor", cpu)):
            print(
                f"  first play, {name}: {1e3 * seconds:.1f} ms a frame, {1 / seconds / FPS:.1f} × real time"
            )
        jumps = bench.times(np.random.default_rng(1).permutation(frames - 1)[:100], playing=False)[:, 0]
        print(
            f"  a jump: {np.median(jumps) / frame:.1f} frames of playing, at worst {jumps.max() / frame:.1f}"
        )
    with opened(trace) as bench:
        bench.session.warnings.result()
        bench.show(frames // 2)
        print(f"  after a jump to new people, all the nearest are posed in {bench.wait_for_poses():.1f} s")
        start = time.perf_counter()
        bench.session.fix("Move", lambda fixes: fixes.move([0.5, 0, 0]))
        bench.show(frames // 2 + 1)
        print(f"  an edit shows after {time.perf_counter() - start:.2f} s")


def memory(trace: Path) -> None:
    """In a process of its own."""
    start = time.perf_counter()
    with opened(trace) as bench:
        opening, count = time.perf_counter() - start, bench.session.header.frame_count
        times = bench.times(range(1, count, 2))
        bench.wait_for_poses()
        bench.session.warnings.result()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(json.dumps([opening, times[:, 0].mean(), peak]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", type=int, default=5000)
    parser.add_argument("--frames", type=int, default=600)
    parser.add_argument("--large", type=int, default=50_000)
    parser.add_argument("--lengths", type=int, nargs="*", default=[240, 960, 2400])
    parser.add_argument("--memory-of", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    sys.setswitchinterval(0.001)  # as the command does
    if options.memory_of:
        return memory(options.memory_of)
    with TemporaryDirectory() as scratch:
        os.environ["CROWDFORGE_CACHE"] = scratch
        write_crowd(trace := Path(scratch, "crowd.h5"), options.agents, options.frames)
        speed(trace, options.agents, options.frames)
        peaks = []
        for frames in options.lengths:
            write_crowd(trace, options.large, frames)
            printed = subprocess.check_output([sys.executable, __file__, "--memory-of", trace])
            opening, seconds, peak = json.loads(printed)
            peaks.append(peak)
            print(
                f"{options.large:,} people × {frames:,} frames, {trace.stat().st_size / 1e6:,.0f} MB on disk"
            )
            print(f"  opens in {opening:.1f} s; {1e3 * seconds:.0f} ms a frame")
            print(f"  {peak / 1e6:.0f} MB in memory, {peak / peaks[0]:.2f} × the first")


if __name__ == "__main__":
    main()
