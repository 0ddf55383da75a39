"""What ragdolls cost, and how blows land and bodies lie in a battle.

    python benchmarks/ragdolls.py cost [--agents 1000]
    python benchmarks/ragdolls.py battle [TRACE] [--clips FILE]

`cost` poses a shot of 10 s in which everyone runs and is then felled, a metre or two from the next. It does
so with ragdolls, and with a cast in which the dead play no action. Each is a process of its own, so start-up
counts. `battle` simulates the bundled `melee` unless it is given a trace, and makes everyone a hero.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from fight_measures import measured
from measuring import run_command, run_python
from posing import FPS, POSE_EVERYONE

from crowdforge.exporters.opening import open_picture_shot
from crowdforge.trace import Agents, Events, Frames, Header, Mesh, write_trace
from crowdforge.trace.records import SetGeometry

AIM, REACH_M = 2, 0.3
SECONDS, SPEED_M_S, SLIDE_S, SPACING_M = 10, 2.5, 0.45, 1.6


def write_massacre(path: Path, count: int) -> None:
    random, side = np.random.default_rng(1), round(count**0.5)
    time, fell = np.arange(SECONDS * FPS)[:, None] / FPS, random.integers(FPS, 7 * FPS, count) / FPS
    push = np.exp(2j * np.pi * random.random(count)) * random.uniform(1.3, 4, count)
    rests = SPACING_M * (np.arange(count) % side + 1j * (np.arange(count) // side))
    slowing = np.exp(-(time - fell).clip(0, 2) / SLIDE_S) * (time < fell + 2)
    place = rests + SPEED_M_S * (time - fell).clip(max=0) - push * SLIDE_S * slowing
    velocity = np.where(time < fell, SPEED_M_S, push * slowing)
    position, velocity = (
        np.stack([each.real, each.imag, 0 * each.real], axis=-1) for each in (place, velocity)
    )
    ones, square = np.ones(count), 200.0 * np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]])
    agents = Agents(np.arange(count), 0 * ones.astype(int), 0.2 * ones, 1.75 * ones, ones > 0)
    ground = SetGeometry(
        Mesh(square, np.array([[0, 1, 2], [0, 2, 3]])), Mesh(square[:0], np.zeros((0, 3), int))
    )
    header = Header(FPS, len(time), agents, ("army",), {"soldier": ""}, ground, ("moving", "dead"))
    with write_trace(path, header) as writer:
        zeros = np.zeros(place.shape, int)
        writer.add_frames(Frames(position, velocity, zeros, zeros == 0, zeros, time >= fell))
        writer.add_events(Events(*map(np.array, ([0.0], [0], ["blow"], [-1]))))  # so that they are armed


def cost(folder: Path, count: int) -> None:
    write_massacre(trace := folder / "massacre.h5", count)
    (upright := folder / "cast.yaml").write_text("states: {dead: none}", encoding="utf-8")
    (usual := folder / "usual.yaml").write_text("states: {dead: fall}", encoding="utf-8")
    without, (limp, peak) = (
        run_python(POSE_EVERYONE, str(trace), str(count), str(each)) for each in (upright, usual)
    )
    print(
        f"{count:,} × {SECONDS * FPS} frames: posed in {limp:.1f} s and {peak / 1e6:,.0f} MB with ragdolls,"
        f" and in {without[0]:.1f} s without, a ratio of {limp / without[0]:.2f}. The aim is at most {AIM}."
    )


def battle(folder: Path, trace: Path | None, clips: Path | None) -> None:
    if not trace:
        run_command(["simulate", "melee", "-o", str(trace := folder / "melee.h5")])
    with open_picture_shot(trace, heroes="all", clips=clips) as shot:
        rest, misses = measured(shot)
    for name, own in zip(("heroes", "instances"), misses, strict=True) if misses.size else ():
        share, middle = (own <= REACH_M).mean(), np.median(own)
        print(
            f"{len(own):,} blows of {name}: {share:.1%} land within {REACH_M} m; the median is {middle:.2f} m"
        )
    print(f"{len(rest.moving):,} bodies at rest:  median     95%   worst")
    for name, values in rest._asdict().items() if len(rest.moving) else ():
        print(f"  {name:18}", *(f"{each:7.3f}" for each in np.percentile(values, [50, 95, 100])))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["cost", "battle"])
    parser.add_argument("trace", type=Path, nargs="?")
    parser.add_argument("--agents", type=int, default=1000)
    parser.add_argument("--clips", type=Path)
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        if options.what == "cost":
            cost(Path(folder), options.agents)
        else:
            battle(Path(folder), options.trace, options.clips)


if __name__ == "__main__":
    main()
