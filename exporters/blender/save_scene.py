"""Inside Blender: make a crowd's USD into a scene that is ready to play and to render."""

from collections.abc import Iterator

import bpy
import numpy as np
from crowdforge_blender import Refusal
from crowdforge_blender.camera import add_first_camera
from crowdforge_blender.crowd import import_crowd, set_timing
from crowdforge_blender.daylight import add_daylight, set_rendering
from crowdforge_blender.layers import joints_within


def save(blend: str) -> None:
    try:
        bpy.ops.wm.save_as_mainfile(filepath=blend, compress=True)
    except RuntimeError as error:
        raise Refusal(
            f"Blender cannot write the scene: {str(error).strip().removeprefix('Error: ')}"
        ) from None


def main(usd: str, blend: str, places: list[list[float]]) -> Iterator[tuple[float, ...]]:
    """Yield the scene's origin in the world, if the set had to be moved."""
    bpy.context.preferences.filepaths.save_version = 0
    # Paths can be relative only to a file that exists.
    save(blend)
    crowd = import_crowd(usd, joints=joints_within)
    set_timing(crowd)
    set_rendering()
    seen = np.array(places) - crowd.origin
    camera = add_first_camera(crowd, seen)
    middle = np.median(seen, axis=0)
    add_daylight(crowd, camera, seen)
    for area in bpy.data.screens["Layout"].areas:
        if area.type == "VIEW_3D":
            viewport = area.spaces.active
            viewport.shading.type = "MATERIAL"  # solid shading cannot show each agent's colours
            viewport.overlay.show_relationship_lines = False
            viewport.clip_start, viewport.clip_end = camera.data.clip_start, camera.data.clip_end
            viewport.region_3d.view_location = middle
            viewport.region_3d.view_distance = np.linalg.norm(middle - camera.location)
            viewport.region_3d.view_perspective = "CAMERA"
    bpy.ops.file.make_paths_relative()  # the importer leaves textures absolute
    for image in bpy.data.images:
        # The scene is about to move up a folder. Its own textures go with it, and a set's stay.
        if image.filepath.startswith(("//../", "//..\\")):
            image.filepath_raw = f"//{image.filepath[len('//../') :]}"
    save(blend)
    if any(crowd.origin):
        yield crowd.origin
