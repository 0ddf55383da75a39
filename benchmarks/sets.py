"""Time and peak memory to make a large set ready: from its file, and then from the cache.

    python benchmarks/sets.py [--formats obj glb usd] [--keep DIR]

The set is a town of 500,000 triangles over 300 × 300 m: rolling ground, kerbed blocks, two-storey halls with
doors and stairs, and thousands of posts. Each load is a new process, so start-up and imports count.
"""

import argparse
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import trimesh
from measuring import run_python
from pxr import Usd, UsdGeom

SIDE_M = 300
BLOCK_M = 50
TRIANGLES = 500_000
SCENE = """
duration: 10
set: {{file: town.{suffix}, up: z}}
areas: {{square: {{circle: {{centre: [150, 150], radius: 20}}}}}}
groups: {{people: {{count: 100, spawn: square}}}}
"""
LOAD = """
import sys
from crowdforge.sets import load_set
from crowdforge.scene.loading import load_scene
load_set(load_scene(sys.argv[1]), clearance=0.185)
"""


def box(*corners: tuple[float, float, float]) -> trimesh.Trimesh:
    return trimesh.creation.box(bounds=corners)


def block() -> Iterator[trimesh.Trimesh]:
    yield box((-18, -18, -2), (18, 18, 0.15))
    for y in (-10, 9.8):
        yield from (box((-12, y, 0), (-1, y + 0.2, 7)), box((1, y, 0), (12, y + 0.2, 7)))
    yield from (box((x, -10, 0), (x + 0.2, 10, 7)) for x in (-12, 11.8))
    yield from (box((-12, 0, 3.3), (12, 10, 3.55)), box((-12, -10, 7), (12, 10, 7.2)))
    yield from (box((8, 0.28 * n - 5.6, 0), (11, 0.28 * n - 5.32, 0.32 + 0.17 * n)) for n in range(20))
    for along in np.linspace(-16, 16, 17):
        for x, y in ((along, -17), (along, 17), (-17, along), (17, along)):
            yield trimesh.creation.cylinder(0.1, segment=[(x, y, 0), (x, y, 1)], sections=24)


def terrain(triangles: int) -> trimesh.Trimesh:
    """Level near the blocks, and rolling in the park that takes the last row of them."""
    count = int(np.ceil(np.sqrt(triangles / 2))) + 1
    x, y = np.meshgrid(*[np.linspace(0, SIDE_M, count)] * 2)
    z = 2 * np.sin(x / 7) * np.sin(y / 9) * np.clip((y - SIDE_M + BLOCK_M) / 10, 0, 1)
    corner = np.arange(count**2).reshape(count, count)[:-1, :-1].reshape(-1, 1, 1)
    faces = corner + np.array([[0, 1, count + 1], [0, count + 1, count]])
    return trimesh.Trimesh(np.dstack([x, y, z]).reshape(-1, 3), faces.reshape(-1, 3), process=False)


def town() -> dict[str, trimesh.Trimesh]:
    one, objects, random = trimesh.util.concatenate(block()), {}, np.random.default_rng(1)
    for column, row in np.ndindex(SIDE_M // BLOCK_M, SIDE_M // BLOCK_M - 1):
        place = trimesh.transformations.rotation_matrix(random.uniform(-0.2, 0.2), (0, 0, 1))
        place[:2, 3] = (column + 0.5) * BLOCK_M, (row + 0.5) * BLOCK_M
        objects[f"block_{column}_{row}"] = one.copy().apply_transform(place)
    return objects | {"terrain": terrain(TRIANGLES - len(objects) * len(one.faces))}


def save(objects: dict[str, trimesh.Trimesh], path: Path) -> None:
    if path.suffix != ".usd":
        trimesh.Scene(objects).export(path)
        return
    stage = Usd.Stage.CreateNew(str(path))
    UsdGeom.SetStageMetersPerUnit(stage, 1)
    for name, source in objects.items():
        mesh = UsdGeom.Mesh.Define(stage, f"/{name}")
        mesh.CreatePointsAttr(np.array(source.vertices, "f4"))
        mesh.CreateFaceVertexCountsAttr([3] * len(source.faces))
        mesh.CreateFaceVertexIndicesAttr(source.faces.ravel().tolist())
    stage.Save()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--formats", nargs="+", default=["obj", "glb", "usd"])
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the sets and their scenes")
    options = parser.parse_args()
    objects = town()
    print(f"{sum(len(mesh.faces) for mesh in objects.values()):,} triangles", file=sys.stderr)
    print("| File | First time, s | Memory, GB | From the cache, s |\n| --- | --- | --- | --- |")
    with TemporaryDirectory() as scratch:
        os.environ["CROWDFORGE_CACHE"] = scratch
        for suffix in options.formats:
            scene = (options.keep or Path(scratch)) / f"{suffix}.yaml"
            scene.write_text(SCENE.format(suffix=suffix))
            save(objects, scene.with_name(f"town.{suffix}"))
            (first, peak), (again, _) = (run_python(LOAD, str(scene)) for _ in range(2))
            print(f"| {suffix.upper()} | {first:.1f} | {peak / 1e9:.2f} | {again:.2f} |", flush=True)


if __name__ == "__main__":
    main()
