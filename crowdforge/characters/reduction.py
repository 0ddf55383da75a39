"""Fewer vertices for a figure that is far away, by Garland and Heckbert's quadric errors.

A vertex only ever merges into a neighbour, so those that remain keep their places and weights exactly. A
site is a place on the surface. Where a UV seam crosses one, it has a vertex for each side.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters.character import SkinnedMesh
from crowdforge.characters.quaternions import unit

WELD = 1e-5  # of the mesh's size, or of a texture's
# In each round the cheapest merges, up to this share of them, are made together.
ROUND_SHARE = 0.3
# A merge costs as if it left the surface by this share of its length, and by the second across a joint.
# Flat areas then keep even triangles, and a knee keeps its ring.
LENGTH_COST, JOINT_COST = 0.03, 0.3


def with_faces(mesh: SkinnedMesh, chosen: NDArray) -> SkinnedMesh:
    """These faces, and only the vertices that they use."""
    used, faces = np.unique(mesh.faces[chosen], return_inverse=True)
    return replace(_of(mesh, used), faces=faces.reshape(-1, 3), face_material=mesh.face_material[chosen])


def reduced(mesh: SkinnedMesh, most: int) -> SkinnedMesh:
    """With at most so many vertices, as long as that leaves a face."""
    if len(mesh.vertices) <= most:
        return mesh
    chief = np.take_along_axis(mesh.joints, mesh.weights.argmax(axis=1)[:, None], axis=1)
    originals, site = _alike(np.round(mesh.vertices / (WELD * np.ptp(mesh.vertices))), chief)
    firsts, vertex = _alike(site[:, None], *(() if mesh.uvs is None else (np.round(mesh.uvs / WELD),)))
    sites = _of(mesh, originals)
    if mesh.normals is not None:
        smooth = 1e-3 * mesh.normals[originals]  # the two sides of a card would cancel
        np.add.at(smooth, site, mesh.normals)
        sites = replace(sites, normals=unit(smooth))
    surface = _Surface(sites, site[firsts], vertex[mesh.faces], mesh.face_material)
    while (excess := len(np.unique(surface.faces)) - most) > 0 and surface.merge(excess):
        pass
    uvs = None if mesh.uvs is None else mesh.uvs[firsts]
    whole = replace(_of(sites, surface.site), faces=surface.faces, face_material=surface.material, uvs=uvs)
    return with_faces(whole, np.arange(len(whole.faces)))


class _Surface:
    def __init__(self, sites: SkinnedMesh, site: NDArray, faces: NDArray, material: NDArray) -> None:
        self.site, kept = site, _has_area(site[faces])  # `site` is by vertex
        self.faces, self.material = faces[kept], material[kept]
        self._points = np.pad(sites.vertices.astype(float), [(0, 0), (0, 1)], constant_values=1)
        self._pull = np.zeros((len(self._points), int(sites.joints.max()) + 1), "f4")
        np.add.at(self._pull, (np.arange(len(self._pull))[:, None], sites.joints), sites.weights)
        self._quadrics, self._area = self._planes()
        self._folding = np.zeros(0, int)  # merges that were found to turn a face over

    def merge(self, most: int) -> bool:
        """One round, of up to so many merges. False if it would leave no face."""
        tail, head = (self.faces[:, order].ravel() for order in ([0, 1, 2, 1, 2, 0], [1, 2, 0, 0, 1, 2]))
        count, corners = len(self._points), self.site[self.faces]
        edges = np.unique(self.site[tail] * count + self.site[head])
        source, target = np.divmod(edges, count)
        folding = np.isin(edges, self._folding)
        order = np.lexsort((self._costs(source, target), folding))
        best = order[np.sort(np.unique(source[order], return_index=True)[1])]  # each site's, cheapest first
        best = best[: min(most, max(1, int(ROUND_SHARE * len(best))))]

        # No two neighbours move at once, so each face has at most one corner that does.
        rank, least = np.full((2, count), count)
        rank[source[best]] = np.arange(len(best))
        np.minimum.at(least, source, rank[target])
        best = best[rank[source[best]] < least[source[best]]]
        goes = np.arange(count)
        goes[source[best]] = target[best]
        after = goes[corners]
        folds = (np.vecdot(self._normals(corners), self._normals(after)) < 0) & _has_area(after)
        refused = best[np.isin(source[best], corners[folds]) & ~folding[best]]
        self._folding = np.append(self._folding, edges[refused])
        goes[source[refused]] = source[refused]
        if not (kept := _has_area(goes[corners])).any():
            return False

        moved = np.flatnonzero(goes != np.arange(count))
        for total in (self._quadrics, self._area):
            np.add.at(total, goes[moved], total[moved])
        # A vertex joins the one at the edge's other end. With none on its side of a seam, it keeps its UV.
        joins, along = np.arange(len(self.site)), goes[self.site[tail]] == self.site[head]
        joins[tail[along]] = head[along]
        self.site, self.faces, self.material = goes[self.site], joins[self.faces[kept]], self.material[kept]
        return True

    def _costs(self, source: NDArray, target: NDArray) -> NDArray:
        at = self._points[target]
        astray = np.einsum("ei,eij,ej->e", at, self._quadrics[source] + self._quadrics[target], at)
        across = np.abs(self._pull[source] - self._pull[target]).sum(axis=1) / 2
        length = np.linalg.norm(at - self._points[source], axis=1)
        return astray + self._area[source] * (length * (LENGTH_COST + JOINT_COST * across)) ** 2

    def _planes(self) -> tuple[NDArray, NDArray]:
        """Each site's quadric and area. Upright planes hold open edges and the borders between materials."""
        corners = self.site[self.faces]
        normals = self._normals(corners)
        area, ends = np.linalg.norm(normals, axis=1) / 2, corners[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
        edge = _alike(np.sort(ends), np.repeat(self.material, 3)[:, None])[1]
        border = np.flatnonzero(np.bincount(edge)[edge] == 1)
        rim = ends[border]
        along = np.diff(self._points[rim, :3], axis=1)[:, 0]
        quadrics = np.zeros((len(self._points), 4, 4))
        for sites, normal, weight in (
            (corners, normals, area),
            (rim, np.cross(along, normals[border // 3]), np.vecdot(along, along)),
        ):
            normal = normal / np.linalg.norm(normal, axis=1, keepdims=True).clip(1e-30)
            plane = np.column_stack([normal, -np.vecdot(normal, self._points[sites[:, 0], :3])])
            np.add.at(quadrics, sites, (weight[:, None, None] * plane[:, :, None] * plane[:, None])[:, None])
        return quadrics, np.bincount(corners.ravel(), np.repeat(area, 3), len(self._points))

    def _normals(self, corners: NDArray) -> NDArray:
        a, b, c = self._points[corners.T, :3]
        return np.cross(b - a, c - a)


def _has_area(corners: NDArray) -> NDArray:
    return (corners != np.roll(corners, 1, axis=1)).all(axis=1)


def _alike(*columns: NDArray) -> tuple[NDArray, NDArray]:
    """The first row of each kind, and each row's kind."""
    rows = np.column_stack(columns).astype(np.int64)
    _, firsts, kind = np.unique(rows, axis=0, return_index=True, return_inverse=True)
    return firsts, kind.ravel()


def _of(mesh: SkinnedMesh, rows: NDArray) -> SkinnedMesh:
    """These vertices. The caller renumbers the faces."""
    tables = {name: getattr(mesh, name) for name in ("vertices", "joints", "weights", "uvs", "normals")}
    return replace(mesh, **{name: table[rows] for name, table in tables.items() if table is not None})
