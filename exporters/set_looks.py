"""A set's own materials, which stay in its file. They are used while that file has the trace's shape."""

import logging
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters.material import Material
from crowdforge.errors import CrowdforgeError
from crowdforge.files import OF_THE_TAKE, note_input
from crowdforge.sets.readers import read_model
from crowdforge.sets.readers.contents import Axes, SetFile, Shading, join
from crowdforge.trace import Header, Trace

SAME_M = 1e-3  # twice what a trace rounds a vertex by, at the edge of the largest set

log = logging.getLogger(__name__)


class SetLooks(NamedTuple):
    file: Path
    model: SetFile
    shown: NDArray  # for each of the model's triangles. Those that are, in order, begin the trace's scenery.
    shading: Shading | None  # of those shown; None for USD, which is referred to

    @property
    def materials(self) -> tuple[Material, ...]:
        if not self.shading:
            return ()
        return tuple(
            self.shading.materials[index] for index in np.unique(self.shading.material) if index >= 0
        )


def find_looks(trace: Trace) -> SetLooks | None:
    """None for a set that is to be plain. If it had materials, a warning says why."""
    if not (source := trace.header.set.source):
        return None
    beside = trace.path.absolute().with_name(source.file.name)
    file = beside if beside.is_file() and not source.file.is_file() else source.file
    try:
        if not file.is_file():
            raise CrowdforgeError(f"{file}: the set's file has gone. Put it back, or beside the trace.")
        note_input(file, OF_THE_TAKE)
        model = read_model(file)
        if not _has_shape(model, source.shown, trace.header):
            raise CrowdforgeError(f"{file}: its shape has changed since this take. Simulate it again.")
        shading = model.shading().take(source.shown) if model.shading else None
    except (CrowdforgeError, OSError) as error:
        note_plain(str(error))
        return None
    if shading and shading.not_kept:
        log.warning("%s: is exported without its %s.", file, ", ".join(sorted(shading.not_kept)))
    looks = SetLooks(file, model, source.shown, shading)
    return looks if looks.materials or not shading else None


def note_plain(reason: str) -> None:
    log.warning("%s The set is exported from the trace, without its own materials.", reason)


def axes_of(header: Header) -> Axes:
    return Axes(header.set.up, header.set.metres_per_unit, header.set.scale)


def _has_shape(model: SetFile, shown: NDArray, header: Header) -> bool:
    vertices, faces = join((part.vertices, part.faces) for part in model.parts)
    if len(faces) != len(shown):
        return False
    vertices, faces, scenery = (
        axes_of(header).to_world(vertices) - header.origin,
        faces[shown],
        header.set.scenery,
    )
    return all(
        np.allclose(vertices[now], scenery.vertices[then], rtol=1e-6, atol=SAME_M)
        for now, then in zip(faces.T, scenery.faces[: len(faces)].T, strict=True)
    )
