"""The scene's frames, and keys on them."""

import math
from typing import Any

import bpy
import numpy as np
from numpy.typing import ArrayLike

FIRST_FRAME, LAST_FRAME = -1_048_574, 1_048_574
LINEAR = 1  # a key's interpolation


class Refusal(Exception):
    """A mistake in what was asked for, said in the user's terms."""


def set_frames(first: int, last: int, fps: float) -> None:
    if first < FIRST_FRAME or last > LAST_FRAME:
        raise Refusal(
            f"Blender numbers frames up to {LAST_FRAME:,}, so it cannot hold {first} to {last}. "
            "Export with a lower --start-frame."
        )
    scene = bpy.context.scene
    scene.render.fps = math.ceil(fps - 1e-6)
    scene.render.fps_base = scene.render.fps / fps
    scene.frame_start, scene.frame_end = max(first, 0), max(last, 0)
    # Handles can reach below frame 0, where only the preview range goes.
    scene.use_preview_range = first < 0
    scene.frame_preview_start, scene.frame_preview_end = first, last
    scene.sync_mode = "FRAME_DROP"  # a heavy crowd still plays at its true pace
    scene.frame_set(first)


def key(owner: Any, path: str, frames: ArrayLike, values: ArrayLike) -> None:
    """`values` is F, or F × the property's length. Keys are linear, as the crowd is between frames."""
    animation, times = owner.animation_data_create(), np.asarray(frames)
    animation.action = animation.action or bpy.data.actions.new(owner.name)
    for index, column in enumerate(np.reshape(values, (len(times), -1)).T):
        curve = animation.action.fcurve_ensure_for_datablock(owner, path, index=index)
        curve.keyframe_points.add(len(times))
        curve.keyframe_points.foreach_set("co", np.column_stack([times, column]).astype("f4").ravel())
        curve.keyframe_points.foreach_set("interpolation", np.full(len(times), LINEAR, "i4"))
        curve.update()
