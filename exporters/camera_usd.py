"""Read a camera from a USD stage."""

import logging
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pxr import Tf, Usd, UsdGeom, UsdUtils

from crowdforge.errors import CrowdforgeError, suggest
from crowdforge.exporters.camera import CLIP_M, FILM_MM, Camera
from crowdforge.trace import Header

OPTICS = (
    "focalLength",
    "horizontalAperture",
    "verticalAperture",
    "horizontalApertureOffset",
    "verticalApertureOffset",
)
FARTHEST_M = 1e6

log = logging.getLogger(__name__)


def read_camera(
    path: Path, header: Header, *, name: str | None, start: float | None = None, scale: float | None = None
) -> Camera:
    """The stage lies on the set's file, so the scene's `set.scale` applies to it, unless `scale` is given."""
    _quiet = UsdUtils.CoalescingDiagnosticDelegate()  # while it lives, USD prints no warnings
    stage = _open(path)
    prim = _chosen(path, stage, name)
    where = f"{path}: the camera {prim.GetPath()}"
    up, unit = _axis_and_unit(path, stage, header)
    try:
        times = _times(where, prim, header, start)
        matrix = np.array([UsdGeom.Xformable(prim).ComputeLocalToWorldTransform(time) for time in times])
        optics = np.column_stack([_values(prim, attribute, times) for attribute in OPTICS])
        clips = _values(prim, "clippingRange", times).reshape(len(times), 2)
    except (Tf.ErrorException, ValueError, TypeError):
        raise CrowdforgeError(f"{where} has a value of the wrong type. Export it again.") from None
    if prim.GetAttribute("projection").Get(times[0]) == "orthographic":
        raise CrowdforgeError(f"{where} is orthographic. Give a perspective camera.")

    matrix = matrix[..., [0, 2, 1]] * [1, -1, 1] if up == "y" else matrix[..., :3]
    metres = unit * (header.set.scale if scale is None else scale)
    eye = matrix[:, 3] * metres - header.origin

    def check(sound: ArrayLike, fault: str) -> None:
        if not np.all(sound):
            raise CrowdforgeError(f"{where} {fault} at time code {times[np.argmin(sound)]:g}. Mend it there.")

    check(np.isfinite(np.column_stack([*matrix.swapaxes(0, 1), optics])).all(1), "holds NaN or infinity")
    check(np.linalg.det(matrix[:, :3]) > 0, "is mirrored, or scaled to nothing,")
    check((optics[:, :3] > 0).all(1), "has a focal length or an aperture that is not above 0")
    check((clips[:, 0] >= 0) & (clips[:, 0] < clips[:, 1]), "has an empty or negative clipping range")
    check(np.linalg.norm(eye, axis=1) < FARTHEST_M, "is over 1,000 km from the set")

    near, far = CLIP_M
    # USD's own default would cut off the first metre of a stage in metres.
    if prim.GetAttribute("clippingRange").HasAuthoredValue():
        near, far = np.clip([clips[:, 0].min() * metres, clips[:, 1].max() * metres], 1e-4, FARTHEST_M)
    optics *= _millimetres(optics[0, 1], unit)
    return Camera(
        eye, _squared(matrix[:, :3]), optics[:, 0], optics[:, 1:3], optics[:, 3:], (near, far), path
    )


def _open(path: Path) -> Any:
    if not path.is_file():
        raise CrowdforgeError(f"{path}: no such file.")
    try:
        stage = Usd.Stage.Open(str(path))
    except Tf.ErrorException as error:
        reason = " ".join(error.args[0].commentary.split()).partition(" See the ")[0].rstrip(".")
        line = re.search(r":(\d+):\d+: (.*)", reason)
        where, reason = (f"{path}:{line[1]}", line[2]) if line else (str(path), reason)
        raise CrowdforgeError(f"{where}: not valid USD ({reason:.300}). Export it again.") from None
    # A layout often refers to models that have no bearing on its camera.
    for problem in stage.GetCompositionErrors()[:1]:
        log.warning("%s: a part of it was left out. %s", path, " ".join(str(problem).split()))
    return stage


def _chosen(path: Path, stage: Any, name: str | None) -> Any:
    prims = stage.Traverse(Usd.TraverseInstanceProxies())
    cameras = {str(prim.GetPath()): prim for prim in prims if prim.IsA(UsdGeom.Camera)}
    if not cameras:
        raise CrowdforgeError(f"{path}: has no camera. Export it again, with cameras included.")
    found = list(cameras)
    if name is not None:
        # Blender puts a camera under an Xform, and that has the name which the artist knows.
        within = f"/{name.strip('/')}/"
        found = (
            [each for each in found if each == name]
            or [each for each in found if f"{each}/".endswith(within)]
            or [each for each in found if within in each]
        )
        if not found:
            known = cameras if "/" in name else {prim.GetName() for prim in cameras.values()}
            raise CrowdforgeError(f'{path}: has no camera named "{name}". {suggest(name, known)}')
    if len(found) > 1:
        raise CrowdforgeError(
            f"{path}: has {len(found)} cameras to choose from: {', '.join(found[:20])}. "
            f"Name one, as in {path.name}:{found[0]}"
        )
    return cameras[found[0]]


def _axis_and_unit(path: Path, stage: Any, header: Header) -> tuple[str, float]:
    up, unit = header.set.up, header.set.metres_per_unit
    if stage.HasAuthoredMetadata("upAxis"):
        up = UsdGeom.GetStageUpAxis(stage).lower()
    else:
        log.warning("%s: gives no upAxis, so it is taken to be the set's, %s.", path, up.upper())
    if stage.HasAuthoredMetadata("metersPerUnit"):
        unit = UsdGeom.GetStageMetersPerUnit(stage)
    else:
        log.warning("%s: gives no metersPerUnit, so it is taken to be the set's, %g.", path, unit)
    if up not in ("y", "z") or not (0 < unit < np.inf and 0 < stage.GetTimeCodesPerSecond() < np.inf):
        raise CrowdforgeError(
            f"{path}: its upAxis should be Y or Z, and its metersPerUnit and timeCodesPerSecond above 0."
        )
    return up, unit


def _times(where: str, prim: Any, header: Header, start: float | None) -> list[float]:
    """The time code for each of the trace's frames. As between USD layers, 0 is 0 and seconds are seconds."""
    stage = prim.GetStage()
    step = stage.GetTimeCodesPerSecond() / header.fps
    if abs(step - 1) < 0.002:
        step = 1.0  # 24 and 23.976 are the same frames, played at another pace
    since_first = step * (np.arange(header.frame_count) - header.handles)
    if start is not None:
        return (start + since_first).tolist()
    times = step * (header.start_frame + header.handles) + since_first
    keys = _key_times(prim)
    if len(set(keys)) > 1 and len(times) > 1 and (min(keys) >= times[-1] or max(keys) <= times[0]):
        start = stage.GetStartTimeCode() if stage.HasAuthoredTimeCodeRange() else min(keys)
        log.warning(
            "%s moves at time codes %g to %g, and the shot is at %g to %g, so %g plays at its first frame.",
            *(where, min(keys), max(keys), times[0], times[-1], start),
        )
        times = start + since_first
    return times.tolist()


def _key_times(prim: Any) -> list[float]:
    attributes = [prim.GetAttribute(name) for name in OPTICS]
    while not prim.IsPseudoRoot():
        if placed := UsdGeom.Xformable(prim):
            attributes += [step.GetAttr() for step in placed.GetOrderedXformOps()]
        prim = prim.GetParent()
    return Usd.Attribute.GetUnionedTimeSamples(attributes)


def _values(prim: Any, name: str, times: list[float]) -> NDArray:
    attribute = prim.GetAttribute(name)
    return np.array([attribute.Get(time) for time in times], float)


def _millimetres(film_width: float, metres_per_unit: float) -> float:
    """In a unit of the optics. USD says tenths of the stage's unit, and many programs write millimetres.

    Only ratios make the picture, so this takes whichever gives the likelier film.
    """
    return min((100 * metres_per_unit, 1.0), key=lambda mm: abs(np.log(film_width * mm / FILM_MM[0])))


def _squared(axes: NDArray) -> NDArray:
    """Without its parents' scale and shear, and still looking the same way."""
    right = np.cross(axes[:, 1], axes[:, 2])
    axes = np.stack([right, np.cross(axes[:, 2], right), axes[:, 2]], axis=1)
    return axes / np.linalg.norm(axes, axis=2, keepdims=True)
