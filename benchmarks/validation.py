"""crowdforge, JuPedSim and RVO2 in the corridors where people were measured, all measured with PedPy.

    python benchmarks/validation.py [--seeds 3] [--brains DIR] [--people DIR] [--plot FILE]

Needs the `benchmark` extra. `--people` is a folder with Forschungszentrum Jülich's runs, which PedPy's
repository has.
"""

import argparse
import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import h5py
import numpy as np
import pandas as pd
import pedpy
import shapely
from matplotlib.figure import Figure
from numpy.typing import NDArray
from peers import Crowd, jupedsim_steps, rvo2_steps
from scipy.ndimage import gaussian_filter1d

import crowdforge

FPS = 10
JUPEDSIM_STEP_S = 0.01
SMOOTHING_S = 0.5
CORRIDOR_M, TWO_WAY_M = 1.8, 4.1


class Trial(NamedTuple):
    floor: shapely.Polygon
    seconds: int
    groups: list[tuple[int, shapely.Polygon, shapely.Polygon]]  # each one's count, start and goal


def one_way(entrance: float, way_out: float, count: int) -> Trial:
    def across(width: float, low: float, high: float) -> shapely.Polygon:
        return shapely.box((CORRIDOR_M - width) / 2, low, (CORRIDOR_M + width) / 2, high)

    rooms = [(9.8, 8.7, 19), (entrance, 8.5, 8.7), (3.8, 4, 8.5), (CORRIDOR_M, -4, 4), (way_out, -4.2, -4)]
    floor = shapely.union_all([across(*room) for room in (*rooms, (5.8, -9, -4.2))]).simplify(1e-6)
    return Trial(floor, 140, [(count, across(9.8, 9, 19), across(5.8, -9, -8))])


def two_way() -> Trial:
    def along(low: float, high: float) -> shapely.Polygon:
        return shapely.box(low, 0, high, TWO_WAY_M)

    return Trial(along(-55, 55), 40, [(205, along(-50, 50), along(end - 1, end + 1)) for end in (-54, 54)])


TRIALS = {
    "uo-100-180-180": one_way(1.0, 1.8, 121),
    "uo-180-180-180": one_way(1.8, 1.8, 220),
    "uo-180-180-120": one_way(1.8, 1.2, 170),
    "uo-180-180-070": one_way(1.8, 0.7, 148),
    "bi_corr_400_b_03": two_way(),
}


def write_scene(trial: Trial, path: Path) -> Path:
    def shape(polygon: shapely.Polygon) -> dict:
        return {"polygon": polygon.exterior.coords[:-1]}

    areas, groups = {}, {}
    for k, (count, start, goal) in enumerate(trial.groups):
        areas |= {f"start_{k}": shape(start), f"goal_{k}": shape(goal)}
        groups[f"people_{k}"] = {"count": count, "spawn": f"start_{k}", "goal": f"goal_{k}"}
    scene = {"duration": trial.seconds, "fps": FPS, "set": {"floor": shape(trial.floor)}}
    path.write_text(json.dumps(scene | {"areas": areas, "groups": groups}), encoding="utf-8")
    return path


def simulated(trial: Trial, seed: int, brains: Path | None) -> Iterator[tuple[str, NDArray]]:
    """Each simulator's frames × people × 2, NaN where absent."""
    with TemporaryDirectory() as folder:
        scene = write_scene(trial, Path(folder, "scene.yaml"))
        made = crowdforge.simulate(scene, Path(folder, "trace.h5"), seed=seed, brains=brains)
        with h5py.File(made.trace) as trace:
            places = (trace["frames/position"][:] + trace.attrs["origin"])[..., :2]
            places[~trace["frames/active"][:].astype(bool)] = np.nan
        yield "crowdforge", places
        crowd = Crowd(scene, trial.floor, seed)
    for name, steps in (("JuPedSim", jupedsim_steps(crowd, JUPEDSIM_STEP_S)), ("RVO2", rvo2_steps(crowd))):
        yield name, np.array(list(islice(steps, len(places))))


def as_trajectories(places: NDArray) -> pedpy.TrajectoryData:
    frame, person = np.nonzero(np.isfinite(places[..., 0]))
    x, y = places[frame, person].T
    rows = pd.DataFrame({"id": person, "frame": frame, "x": x, "y": y}).sort_values(["id", "frame"])
    return pedpy.TrajectoryData(data=rows.reset_index(drop=True), frame_rate=FPS)


def measure(walks: pedpy.TrajectoryData, both_ways: bool) -> dict[str, float]:
    """In the corridor's middle, while the middle half of those who pass it do so."""
    box = shapely.box(-4, 0, 4, TWO_WAY_M) if both_ways else shapely.box(0, -1, CORRIDOR_M, 1)
    line = [(0, -1), (0, TWO_WAY_M + 1)] if both_ways else [(0, 0), (CORRIDOR_M, 0)]
    crossings = pedpy.compute_n_t(traj_data=walks, measurement_line=pedpy.MeasurementLine(line))[1].frame
    first, last = crossings.quantile([0.25, 0.75])
    density = pedpy.compute_classic_density(traj_data=walks, measurement_area=pedpy.MeasurementArea(box))
    speeds = pedpy.compute_individual_speed(traj_data=walks, frame_step=round(0.375 * walks.frame_rate))
    rows = walks.data.merge(speeds).merge(smoothness(walks), how="left")
    rows = rows[rows.frame.between(first, last) & shapely.contains_xy(box, rows.x, rows.y)]
    return {
        "flow": (crossings.between(first, last).sum() - 1) * walks.frame_rate / (last - first),
        "density": density.density[density.frame.between(first, last).to_numpy()].mean(),
        "speed": rows.speed.mean(),
        "acceleration": rows.acceleration.quantile(0.95),
        "turn": rows.turn[rows.speed > 0.5].quantile(0.95),
    }


def smoothness(walks: pedpy.TrajectoryData) -> pd.DataFrame:
    rate, parts = walks.frame_rate, []
    trim = round(3 * SMOOTHING_S * rate)
    for _, rows in walks.data.groupby("id"):
        if len(rows) > 2 * trim:
            path = gaussian_filter1d(rows[["x", "y"]].to_numpy(), SMOOTHING_S * rate, axis=0) @ [1, 1j]
            velocity = np.gradient(path) * rate
            change = np.gradient(velocity) * rate
            turn = np.degrees(abs((change / (velocity + 1e-9)).imag))
            parts.append(rows[["id", "frame"]].assign(acceleration=abs(change), turn=turn)[trim:-trim])
    return pd.concat(parts)


def draw(table: pd.DataFrame, path: Path) -> None:
    figure = Figure((11, 3.6), 100, layout="constrained")
    flows, curve, calm = figure.subplots(1, 3)
    who = list(table.index.unique("who"))
    corridors = table.drop(index="bi_corr_400_b_03")
    flow = corridors.flow.unstack(sort=False).rename(lambda name: f"{name[3:6]} in\n{name[-3:]} out")
    flow[who].plot.bar(ax=flows, rot=0, xlabel="cm", title="Flow, people a second", legend=False)
    for name in who:
        curve.plot(
            "density", "speed", "o-", data=corridors.xs(name, level="who").sort_values("density"), label=name
        )
    curve.set(title="Speed, m/s", xlabel="people per m²", xlim=0, ylim=0)
    curve.legend()
    turns = table.turn["bi_corr_400_b_03"]
    calm.bar(who, turns[who], color=[f"C{k}" for k in range(len(who))])
    calm.set(title="Two-way flow: turn rate at p95, °/s")
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    for option in ("--brains", "--people", "--plot"):
        parser.add_argument(option, type=Path)
    arguments, rows = parser.parse_args(), []
    for name, trial in TRIALS.items():
        runs = []
        if arguments.people:
            header = {"default_frame_rate": 16, "default_unit": pedpy.TrajectoryUnit.CENTIMETER}
            file = arguments.people / f"{name}.txt"
            runs.append(
                ("People", pedpy.load_trajectory(trajectory_file=file, **header if "uo" in name else {}))
            )
        for seed in range(1, arguments.seeds + 1):
            runs += [(who, as_trajectories(each)) for who, each in simulated(trial, seed, arguments.brains)]
        rows += [{"run": name, "who": who} | measure(walks, len(trial.groups) > 1) for who, walks in runs]
    table = pd.DataFrame(rows).groupby(["run", "who"], sort=False).mean()
    print(table.round(2).to_string())
    if arguments.plot:
        draw(table, arguments.plot)


if __name__ == "__main__":
    main()
