"""A camera for a render that was given none. It is found first, so that those near it can be skinned."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from crowdforge.blender.process import Blender
from crowdforge.exporters.blender import survey
from crowdforge.exporters.camera import FILM_MM, Camera
from crowdforge.exporters.shot import Shot

SCRIPT = Path(__file__).with_name("blender_view.py")


def view_camera(
    program: Blender, shot: Shot, busiest: int, view: str, lens: float, size: tuple[int, int], scratch: Path
) -> Camera:
    """It is placed by the whole trace without its edits, so that a farm's parts and later takes match."""
    frame, geometry = shot.trace.unedited.frames(busiest, busiest + 1), shot.header.set
    present = frame.active | ~frame.active.any()
    np.savez(
        scratch / "view.npz",
        places=survey(shot),
        subjects=frame.position[present],
        headings=frame.heading[present],
        floor_vertices=geometry.floor.vertices,
        floor_faces=geometry.floor.faces,
        scenery_vertices=geometry.scenery.vertices,
        scenery_faces=geometry.scenery.faces,
    )
    ((eye, target),) = program.run(SCRIPT, arrays=str(scratch / "view.npz"), view=view, lens=lens, size=size)
    rows = (shot.header.frame_count, 1)
    camera = Camera.aimed(np.tile(eye, rows), np.tile(target, rows), np.full(rows[0], lens))
    return replace(camera, film=np.tile(np.multiply(size, FILM_MM[0] / max(size)), rows))
