"""How long Blender takes to open, import and play an exported crowd.

    python benchmarks/blender.py [--agents 5000] [--frames 600] [--heroes 0] [--clips FILE] [--blender PATH]

The crowd is that of export.py. Each way in is timed in a fresh Blender, from the request until the first
frame's agents are evaluated. Blender's own start-up and drawing are not counted.
"""

import argparse
import statistics
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

PLAYED_FRAMES = 48


def main(path: str) -> Iterator[tuple[str, float, int, float]]:
    """Inside Blender: its version, seconds to the first frame, the meshes in it, and seconds a frame."""
    import bpy
    import crowdforge_blender

    crowdforge_blender.register()
    start = time.perf_counter()
    if path.endswith(".blend"):
        bpy.ops.wm.open_mainfile(filepath=path)
    else:
        bpy.ops.import_scene.crowdforge(filepath=path)
    graph = bpy.context.evaluated_depsgraph_get()
    instances = sum(
        instance.is_instance and instance.object.type == "MESH" for instance in graph.object_instances
    )
    opening, scene, steps = time.perf_counter() - start, bpy.context.scene, []
    for frame in range(scene.frame_start, scene.frame_end + 1)[:PLAYED_FRAMES]:
        start = time.perf_counter()
        scene.frame_set(frame)
        steps.append(time.perf_counter() - start)
    yield bpy.app.version_string, opening, instances, statistics.median(steps)


def measure() -> None:
    from export import write_crowd
    from measuring import run_command

    from crowdforge.exporters.blender.process import find_blender

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", type=int, default=5000)
    parser.add_argument("--frames", type=int, default=600)
    parser.add_argument("--heroes", default="0", help="a number, or all")
    parser.add_argument("--clips")
    parser.add_argument("--blender")
    options = parser.parse_args()
    blender = find_blender(options.blender)
    with TemporaryDirectory() as scratch:
        trace, scene, crowd = (Path(scratch) / f"crowd{suffix}" for suffix in (".h5", ".blend", ".blend.usd"))
        write_crowd(trace, options.agents, options.frames)
        flags = ["--heroes", options.heroes, "--blender", blender.program]
        flags += ["--clips", options.clips] if options.clips else []
        seconds, _ = run_command(["export", str(trace), "-o", str(scene), *flags])
        print(
            f"{options.agents:,} agents × {options.frames:,} frames, {options.heroes} heroes: "
            f"exported in {seconds:.1f} s, .blend {scene.stat().st_size / 1e6:,.0f} MB, "
            f"USD {crowd.stat().st_size / 1e6:,.0f} MB"
        )
        for way, path in (("opens the .blend", scene), ("imports the USD with the add-on", crowd)):
            [(version, opening, instances, step)] = blender.run(Path(__file__).absolute(), path=str(path))
            print(
                f"Blender {version} {way} in {opening:.1f} s ({instances:,} instances), "
                f"then takes {step * 1000:.0f} ms a frame"
            )


if __name__ == "__main__":
    measure()
