"""A shot as one HTML file that plays from disk."""

from html import escape
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from crowdforge.errors import CrowdforgeError
from crowdforge.exporters.shot import Progress, Shot
from crowdforge.render.viewer import guard, scenery
from crowdforge.render.viewer.drawing import Drawing
from crowdforge.render.viewer.frames import LOOK, FrameMaker, Sight
from crowdforge.render.viewer.viewport import FAR_M, FOV, NEAR_M, aim

POSED = 40
# A browser unpacks the whole page in memory, at about 30 bytes for each.
MOST_AGENT_FRAMES = 15_000_000
ASPECT = 16 / 9


def write_page(
    shot: Shot, output: Path, indices: range, colour: str | None, show_ids: bool, progress: Progress | None
) -> None:
    """It keeps real time, whatever the step of `indices`."""
    first, stop = shot.presence
    on_stage = (np.minimum(stop, indices.stop) - np.maximum(first, indices.start)).clip(0).sum()
    if (size := on_stage // indices.step + 100 * POSED * len(indices) // 4) > MOST_AGENT_FRAMES:
        every = -(-size * indices.step // MOST_AGENT_FRAMES)
        raise CrowdforgeError(
            f"{shot.trace.path}: is too large for a page that a browser could open. "
            f"Take part of it with --frames, or fewer frames with --every {every}."
        )
    server = guard.recording()
    try:
        drawing, frames, camera = (
            Drawing(server, recorded=True),
            FrameMaker(shot, None, posed=POSED),
            shot.camera,
        )
        ceiling = np.inf if camera else scenery.usual_ceiling(shot.trace)
        drawing.show_set(scenery.set_meshes(shot.header, ceiling))
        eye, target = scenery.opening_view(shot.trace.unedited, None)
        lens, recorder, aimed = server.initial_camera, None, None
        lens.near, lens.far = NEAR_M, FAR_M
        if not camera:
            lens.position, lens.look_at, lens.fov = eye, target, FOV
        for done, index in enumerate(indices, 1):
            if camera:
                eye, target, up, fov = aim(camera, index, ASPECT)
                # A camera that holds still is set once, and leaves the director free to look about.
                if aimed != (aimed := (*eye, *target, *up, fov)):
                    server.aim_recording(eye, target, up, fov)
            sight = Sight(
                eye, (target - eye) / np.linalg.norm(target - eye), colour or LOOK, ceiling, show_ids
            )
            picture = frames.picture(index, sight)
            for name, batch in picture.batches.items():
                picture.batches[name] = batch._replace(
                    position=_coarse(batch.position), rotation=_coarse(batch.rotation)
                )
            drawing.show(picture)
            recorder = recorder or server.get_scene_serializer()
            recorder.insert_sleep(indices.step / shot.fps)
            if progress:
                progress(done, len(indices))
        assert recorder
        policy = (
            f'<head><meta http-equiv="Content-Security-Policy" content="{guard.POLICY.format(sockets="")}">'
        )
        title = f"<title>{escape(shot.trace.path.stem)}</title>"
        page = recorder.as_html().replace("<head>", policy, 1).replace("<title>Viser</title>", title, 1)
        output.write_text(page, encoding="utf-8", errors="replace")
    finally:
        server.stop()


def _coarse(values: NDArray) -> NDArray:
    """To 2 mm, or about a fifth of a degree, which packs to half the size."""
    return np.round(values * 512) / 512
