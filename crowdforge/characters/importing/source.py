"""What every reader returns: a file's rig, takes and meshes, still in the file's own axes and units.

Transforms are 4 × 4, act on column vectors, and run from a joint to the file's world.
"""

import logging
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters.character import SkinnedMesh
from crowdforge.characters.material import Material
from crowdforge.characters.quaternions import unit
from crowdforge.characters.skeleton import Pose
from crowdforge.errors import CrowdforgeError

# Ten minutes of a 60-joint capture at 120 frames a second; about 0.6 GB as matrices.
MAX_JOINT_SAMPLES = 4_500_000

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Rig:
    names: tuple[str, ...]
    parents: NDArray  # J; parents come first, and a root's is -1
    rest: NDArray  # J × 4 × 4; the pose that the meshes are in

    def __post_init__(self) -> None:
        _check_finite(self.rest)


@dataclass(frozen=True)
class Take:
    world: NDArray  # F × J × 4 × 4
    fps: float

    def __post_init__(self) -> None:
        _check_finite(self.world)


class ShadedMesh(NamedTuple):
    mesh: SkinnedMesh  # in the rig's rest pose
    materials: tuple[Material, ...]  # what the mesh's `face_material` counts


@dataclass(frozen=True)
class Source:
    """Takes and meshes are read on demand: a game character brings dozens that a crowd never plays."""

    path: Path
    rig: Rig
    takes: Mapping[str, Callable[[], Take]]
    parts: Callable[[], list[ShadedMesh]] = list
    metres: float | None = None  # in a unit, where the format says
    left_out: Callable[[], dict[str, str]] = dict  # meshes that are not among `parts`: name → why


def described(left_out: Mapping[str, str]) -> str:
    """Such as `"Floor", "Wall" (not skinned)`."""
    names: dict[str, list[str]] = {}
    for name, why in left_out.items():
        names.setdefault(why, []).append(f'"{name}"')
    return "; ".join(f"{', '.join(each)} ({why})" for why, each in names.items())


def note_left_out(path: Path, left_out: Mapping[str, str]) -> None:
    if left_out:
        log.warning("%s: these meshes are left out: %s.", path, described(left_out))


def accumulate(local: NDArray, parents: NDArray) -> NDArray:
    """World transforms from local ones, … × J × 4 × 4."""
    world = local.copy()
    for joint, parent in enumerate(parents):
        if parent >= 0:
            world[..., joint, :, :] = world[..., parent, :, :] @ local[..., joint, :, :]
    return world


def resized_like(shown: NDArray, bound: NDArray) -> NDArray:
    """Bind transforms at the size at which the skeleton is shown, which an armature's scale may change."""
    scale = np.median(np.cbrt(np.linalg.det(shown) / np.linalg.det(bound)))
    return np.diag([scale, scale, scale, 1]) @ bound


def compose(translation: NDArray, rotation: NDArray, scale: NDArray) -> NDArray:
    matrices = Pose(translation, unit(rotation)).matrices()
    matrices[..., :3, :3] *= scale[..., None, :]
    return matrices


def at_rest(mesh: SkinnedMesh, moves: NDArray) -> SkinnedMesh:
    """A mesh as its file stores it, carried to the rig's rest pose by a transform for each joint."""
    if mesh.faces.min() < 0 or mesh.faces.max() >= len(mesh.vertices) or mesh.joints.min() < 0:
        raise IndexError(f"the mesh {mesh.name} points to vertices or joints that it lacks")
    tables = [table for table in (mesh.vertices, mesh.weights, mesh.uvs, mesh.normals) if table is not None]
    if any(len(table) != len(mesh.joints) or not np.isfinite(table).all() for table in tables):
        raise ValueError(f"the mesh {mesh.name} has missing values, NaN or infinity")
    # A vertex that was never painted follows its first joint.
    weights = mesh.weights + np.eye(1, mesh.weights.shape[1]) * (mesh.weights.sum(1, keepdims=True) <= 0)
    weights /= weights.sum(1, keepdims=True)
    blended = np.einsum("vk,vkij->vij", weights, moves[mesh.joints, :3])
    linear = blended[..., :3]
    mirrored = np.median(np.linalg.det(linear)) < 0
    return replace(
        mesh,
        vertices=np.einsum("vij,vj->vi", linear, mesh.vertices) + blended[..., 3],
        faces=mesh.faces[:, ::-1] if mirrored else mesh.faces,
        weights=weights,
        normals=None if mesh.normals is None else unit(np.einsum("vij,vj->vi", linear, mesh.normals)),
    )


def check_size(where: str, frames: float, joints: int) -> None:
    if not frames * joints <= MAX_JOINT_SAMPLES:
        raise CrowdforgeError(
            f"{where}: {frames:,.0f} frames of {joints} joints is too long: the limit is "
            f"{MAX_JOINT_SAMPLES // joints:,} frames. Export just the part that you need."
        )


@contextmanager
def damage_reported(path: Path, kind: str, other: type[Exception]) -> Iterator[None]:
    """Neither format's library validates a file, so damage shows as a bad index, type or shape."""
    try:
        with (
            np.errstate(divide="raise", invalid="raise", over="raise"),
            warnings.catch_warnings(action="ignore"),
        ):
            yield
    except OSError as error:
        raise CrowdforgeError(f"{path}: cannot be read: {error.strerror or error}.") from error
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError, other) as error:
        raise CrowdforgeError(
            f"{path}: is damaged, or is not a {kind} file ({_gist(error)}). Export it again."
        ) from error


def _check_finite(transforms: NDArray) -> None:
    if not np.abs(transforms).max() < 1e15:
        raise ValueError("a joint holds NaN, infinity or a huge number")


def _gist(error: Exception) -> str:
    try:
        return " ".join(str(error).split())[-160:]
    except UnicodeDecodeError:  # USD quotes the offending bytes in its message
        return "it is not UTF-8 text"
