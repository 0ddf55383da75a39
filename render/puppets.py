"""A character as a preview draws it: its own meshes when near, and an ellipsoid for each part when far."""

from collections.abc import Sequence
from io import BytesIO
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from crowdforge.characters.character import ZONES, Character, SkinnedMesh
from crowdforge.characters.clip import Clip
from crowdforge.characters.skeleton import Skeleton
from crowdforge.render.raster import Blobs, PaintedMesh, single

GAMMA = 2.2
WELD = 1e-4  # of the mesh's size
MOST_PARTS = 48
STIFF = np.radians(22)  # a joint that never bends this much, such as one in the back, starts no new part
FAR_SURFACE = 0.92  # the farthest figures keep only their largest parts, which make up this share of them
# A long part's ellipsoid is up to this much longer than it, or limbs would taper to nothing at their joints.
OVERLAP = 0.3
FULLNESS = 1.12  # the most by which it is wider


class Puppet(NamedTuple):
    blobs: Blobs
    few_blobs: Blobs

    @classmethod
    def of(cls, character: Character, clips: Sequence[Clip], *, blank: bool) -> "Puppet":
        mesh, model = character.merged(), painted(character, blank=blank)
        zone, colours = model.faces[:, 3], model.colours
        corners = mesh.vertices[mesh.faces].astype(float)
        area = np.linalg.norm(np.cross(*(corners[:, 1:] - corners[:, :1]).swapaxes(0, 1)), axis=1) + 1e-12
        joint, part = _rigid_parts(mesh, _leaders(character.skeleton, clips))
        surface = np.bincount(part, area)
        largest = np.argsort(-surface, kind="stable")[:MOST_PARTS]
        parts = [np.flatnonzero(part == number) for number in largest]
        joints = np.array([np.bincount(joint[faces], area[faces]).argmax() for faces in parts])
        shapes = np.array([_ellipsoid(corners[faces], area[faces]) for faces in parts])
        means = np.array([np.average(colours[faces], axis=0, weights=area[faces]) for faces in parts])
        blobs = Blobs(*single(shapes, joints, zone[[faces[0] for faces in parts]], means))
        few = 1 + np.searchsorted(surface[largest].cumsum(), FAR_SURFACE * area.sum())
        return cls(blobs, Blobs(*(values[:few] for values in blobs)))


def painted(character: Character, *, blank: bool) -> PaintedMesh:
    """Zone 0 keeps its material's colour, and the rest follow `ZONES`. A `blank` one is all white."""
    mesh = character.merged()
    zones = np.array([1 + ZONES.index(m.zone) if m.zone else 0 for m in character.materials])
    colours = np.ones(mesh.faces.shape) if blank else _face_colours(character, mesh)
    faces = np.column_stack([mesh.faces, zones[mesh.face_material]]).astype(int)
    return PaintedMesh(*single(mesh.vertices, mesh.joints, mesh.weights.astype(float), faces, colours))


def together(parts: Sequence[PaintedMesh]) -> PaintedMesh:
    firsts = np.cumsum([0, *(len(part.vertices) for part in parts)])
    joints = np.zeros((firsts[-1], max(part.joints.shape[1] for part in parts)), "i4")
    weights, faces = np.zeros(joints.shape, "f4"), []
    for part, first in zip(parts, firsts, strict=False):
        own = np.s_[first : first + len(part.vertices), : part.joints.shape[1]]
        joints[own], weights[own] = part.joints, part.weights
        faces.append(part.faces + np.array([first, first, first, 0], "i4"))
    vertices, _, _, _, colours = zip(*parts, strict=True)
    return PaintedMesh(
        np.concatenate(vertices), joints, weights, np.concatenate(faces), np.concatenate(colours)
    )


def _face_colours(character: Character, mesh: SkinnedMesh) -> NDArray:
    """T × 3 in sRGB. A textured face takes the colour at its middle."""
    colours = np.ones(mesh.faces.shape)
    for number, material in enumerate(character.materials):
        faces = mesh.face_material == number
        if not material.zone:
            colours[faces] = np.power(material.colour, 1 / GAMMA)
        if (
            material.texture
            and mesh.uvs is not None
            and (texels := _texels(material.texture.data)) is not None
        ):
            u, v = map(_wrapped, mesh.uvs[mesh.faces[faces]].mean(axis=1).T, material.wrap)
            rows, columns = np.array(texels.shape[:2]) - 1e-6
            colours[faces] *= texels[((1 - v) * rows).astype(int), (u * columns).astype(int)] / 255
    return colours


def _wrapped(coordinate: NDArray, wrap: str) -> NDArray:
    """From 0 to 1."""
    if wrap == "clamp":
        return coordinate.clip(0, 1)
    return 1 - abs(coordinate % 2 - 1) if wrap == "mirror" else coordinate % 1


def _texels(data: bytes) -> NDArray | None:
    try:
        with Image.open(BytesIO(data)) as image:
            return np.asarray(image.convert("RGB"))
    except OSError:
        return None  # a format such as EXR, which hosts read and a preview can do without


def _leaders(skeleton: Skeleton, clips: Sequence[Clip]) -> NDArray:
    """J: each joint itself if these clips bend it, and otherwise its parent's leader."""
    rotation = np.concatenate([clip.poses.rotation for clip in clips])
    bends = np.abs((rotation * skeleton.rest.rotation[: rotation.shape[1]]).sum(axis=-1)).min(axis=0)
    is_stiff = np.pad(bends > np.cos(STIFF / 2), (0, len(skeleton.names) - len(bends)))  # props' are not
    leaders = np.arange(len(is_stiff))
    for joint, parent in enumerate(skeleton.parents):
        if parent >= 0 and is_stiff[joint]:
            leaders[joint] = leaders[parent]
    return leaders


def _rigid_parts(mesh: SkinnedMesh, leaders: NDArray) -> tuple[NDArray, NDArray]:
    """Each face's chief joint, and its part: connected faces that share a leader and a material."""
    pull = np.zeros((len(mesh.faces), int(mesh.joints.max()) + 1))
    np.add.at(pull, (np.arange(len(pull))[:, None, None], mesh.joints[mesh.faces]), mesh.weights[mesh.faces])
    joint = pull.argmax(axis=1)
    _, welded = np.unique(
        np.round(mesh.vertices / (WELD * np.ptp(mesh.vertices))), axis=0, return_inverse=True
    )
    kind = mesh.face_material.astype(np.int64) * len(leaders) + leaders[joint]
    nodes, corner = np.unique(kind[:, None] * len(welded) + welded.ravel()[mesh.faces], return_inverse=True)
    corner = corner.reshape(-1, 3)
    links = (np.ones(2 * len(corner)), (corner[:, :2].ravel(), corner[:, 1:].ravel()))
    return joint, connected_components(coo_array(links, 2 * nodes.shape), directed=False)[1][corner[:, 0]]


def _ellipsoid(corners: NDArray, area: NDArray) -> NDArray:
    """3 × 4, with the same spread as these triangles (T × 3 × 3)."""
    # The middles of a triangle's sides have just its own spread.
    points, weights = ((corners + np.roll(corners, 1, axis=1)) / 2).reshape(-1, 3), np.repeat(area, 3)
    variance, axes = np.linalg.eigh(np.cov(points.T, aweights=weights, bias=True))
    half = np.sqrt(3 * variance.clip(1e-12))  # exact for a ball
    half = np.minimum(half, FULLNESS * np.ptp(points @ axes, axis=0) / 2 + 1e-6)
    half[2] *= 1 + OVERLAP * (1 - half[1] / half[2])
    return np.column_stack([axes * half, np.average(points, axis=0, weights=weights)])
