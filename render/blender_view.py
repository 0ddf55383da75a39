"""Inside Blender: find where a camera sees the crowd best, by casting rays at the set."""

from collections.abc import Iterator

import bpy
import numpy as np
from crowdforge_blender.camera import Sightlines, near_view, wide_view


def main(arrays: str, view: str, lens: float, size: list[int]) -> Iterator[list[list[float]]]:
    """Yield the eye and the target."""
    render, given = bpy.context.scene.render, np.load(arrays)
    render.resolution_x, render.resolution_y = size
    sightlines = Sightlines(
        (given[f"{part}_vertices"], given[f"{part}_faces"]) for part in ("floor", "scenery")
    )
    if view == "wide":
        found = wide_view(sightlines, given["places"], len(given["subjects"]), lens)
    else:
        found = near_view(sightlines, view, given["subjects"], given["headings"], lens)
    yield [found.eye.tolist(), found.target.tolist()]
