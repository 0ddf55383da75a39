"""Try a coaster on coasts that it has never seen. `coast` has only one, which a brain might learn by heart.

    python benchmarks/coasts.py [--brains DIR] [--coasts 10] [--seed 1] [--threads N]

Each has the leader's course and speeds from `coast`, with two headlands and three islands drawn at random.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import shapely.affinity
import yaml
from numpy.random import Generator

import crowdforge

EPISODES = 5
# Land lies this far from the leader's course, in metres, so it is across the outer places or near the inner.
OFF_COURSE = (30, 65)
# The stretch that has land. It leaves the last minute, which is judged, in open water.
FIRST_M, LAST_M = 120, 850


def random_land(random: Generator, course: shapely.LineString) -> list[dict]:
    """Headlands to port and islands to starboard, each in its own part of the stretch."""
    pieces = []
    for side, count in ((1, 2), (-1, 3)):
        for part in range(count):
            along = FIRST_M + (LAST_M - FIRST_M) * (part + random.uniform(0.2, 0.8)) / count
            size = random.uniform(20, 55)
            outline = size * random.uniform(0.7, 1, 7) * np.exp(2j * np.pi * np.arange(7) / 7)
            if side > 0:
                outline = np.append(outline, [-130 + 300j, 130 + 300j, -130 + 700j, 130 + 700j])
            outline += complex(*course.interpolate(along).coords[0])
            land = shapely.multipoints(np.column_stack([outline.real, outline.imag])).convex_hull
            clear = random.uniform(*OFF_COURSE)
            while land.distance(course) < clear:
                land = shapely.affinity.translate(land, 0, side)
            pieces.append({"polygon": np.round(land.exterior.coords[:-1]).tolist()})
    return pieces


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--brains")
    parser.add_argument("--coasts", type=int, default=10)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--threads", type=int)
    options = vars(parser.parse_args())
    random, figures = np.random.default_rng(options["seed"]), []
    with TemporaryDirectory() as folder:
        path = crowdforge.new(Path(folder, "coast"), scene="coast")
        scene = yaml.safe_load(path.read_text(encoding="utf-8"))
        del scene["task"]["controls"]
        buoys = [scene["areas"][name]["circle"]["centre"] for name in scene["groups"]["leader"]["route"]]
        course = shapely.LineString([(0, 0), *buoys, np.mean(scene["areas"]["offing"]["box"], axis=0)])
        for _ in range(options.pop("coasts")):
            scene["set"]["obstacles"] = random_land(random, course)
            path.write_text(yaml.safe_dump(scene, sort_keys=False), encoding="utf-8")
            result = crowdforge.evaluate(path, episodes=EPISODES, **options)
            figures.append([result.success, *map(result.measures.get, ("follows", "no_bump", "no_aground"))])
    print(
        "{:.1%} succeed: {:.1%} follow, {:.1%} have no bump, {:.1%} stay afloat".format(*np.mean(figures, 0))
    )


if __name__ == "__main__":
    main()
