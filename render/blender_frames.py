"""Inside Blender: light a crowd's USD, and render frames of it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from crowdforge_blender.camera import add_shot_camera
from crowdforge_blender.crowd import import_crowd, set_timing
from crowdforge_blender.daylight import add_daylight, set_rendering

FILE_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".exr": "OPEN_EXR"}


def main(
    usd: str,
    numbers: list[int],
    suffix: str,
    size: list[int],
    engine: str,
    samples: int,
    shutter: float,
    threads: int | None,
    places: list[list[float]],
    bearing: float,
) -> Iterator[str]:
    """Yield the path of each picture, beside the USD, as soon as it is whole."""
    scene = bpy.context.scene
    scene.render.resolution_x, scene.render.resolution_y = size
    crowd = import_crowd(usd)
    set_timing(crowd)
    set_rendering(shutter)
    camera = add_shot_camera(crowd)
    scene.render.resolution_y = size[1]  # and not the film's own shape
    add_daylight(crowd, camera, np.array(places), bearing)
    if engine == "eevee":
        scene.render.engine = "BLENDER_EEVEE" if bpy.app.version >= (5, 0) else "BLENDER_EEVEE_NEXT"
    scene.cycles.samples = scene.eevee.taa_render_samples = samples
    if threads:
        scene.render.threads_mode, scene.render.threads = "FIXED", threads
    scene.render.use_persistent_data = True  # the poses are prepared once, and not for each frame
    _set_file_format(scene.render, suffix)
    for number in numbers:
        scene.frame_set(number)
        scene.render.filepath = path = str(Path(usd).with_name(f"{number}{suffix}"))
        bpy.ops.render.render(write_still=True)
        yield path


def _set_file_format(settings: Any, suffix: str) -> None:
    settings.image_settings.file_format = FILE_FORMATS[suffix]
    settings.image_settings.color_mode = "RGB"
    settings.use_file_extension = False
