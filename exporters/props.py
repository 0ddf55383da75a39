"""The shapes, colours and keys of props."""

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters.material import linear
from crowdforge.trace import Mesh, Props

CYLINDER_SIDES = 24
# A step in a value that a host would interpolate takes this many frames.
STEP_FRAMES = 1e-3
# Faces in one plane render black, so each marking is this much taller than the last.
MARKING_RISE_M = 0.0005
MOST_RISE_M = 0.01  # over all the markings


def prop_meshes(props: Props) -> list[Mesh]:
    flat = props.is_marking
    size = props.size.astype(float)
    size[flat, 2] += np.arange(flat.sum()) * min(MARKING_RISE_M, MOST_RISE_M / max(1, flat.sum()))
    return list(map(prop_mesh, props.shape, size))


def prop_colours(props: Props, default: tuple[float, float, float]) -> list[tuple[float, float, float]]:
    """In linear RGB."""
    given = [(r, g, b) for r, g, b in linear(props.colour.astype(float)).tolist()]
    return given or [default] * len(props.name)


def prop_keys(frames: range, active: NDArray) -> tuple[NDArray, NDArray]:
    """When to key a prop, and the frame (along F) whose pose each key takes.

    A prop jumps while it is absent. So that the jump never shows, the pose is held for the half frame on
    each side of a change of presence.
    """
    before = np.flatnonzero(np.diff(active))
    rows = np.concatenate([np.arange(len(frames)), before, before + 1])
    times = np.concatenate([np.arange(len(frames)), before + 0.5 - STEP_FRAMES, before + 0.5])
    order = np.argsort(times)
    return frames.start + times[order], rows[order]


def prop_mesh(shape: str, size: NDArray) -> Mesh:
    """An upright box or cylinder in the trace's space: its underside's middle at the origin, facing +X."""
    if shape == "cylinder":
        angles = 2 * np.pi * np.arange(CYLINDER_SIDES) / CYLINDER_SIDES
        outline = np.column_stack([np.cos(angles), np.sin(angles)]) / 2
    else:
        outline = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2
    count = len(outline)
    vertices = np.concatenate([np.column_stack([outline, np.full(count, z)]) for z in (0, 1)]) * size
    here = np.arange(count)
    after = (here + 1) % count
    fan = np.column_stack([np.zeros(count - 2, int), here[1:-1], here[2:]])
    sides = [
        np.column_stack([here, after, after + count]),
        np.column_stack([here, after + count, here + count]),
    ]
    return Mesh(vertices, np.concatenate([fan[:, ::-1], fan + count, *sides]))
