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
ROUND_SHARE = 0.4
# A merge costs as if it left the surface by this share of its length, and by the second across a joint.
# Flat areas then keep even triangles, and a knee keeps its ring.
LENGTH_COST, JOINT_COST = 0.03, 0.3
# A merge that leaves a face turned by more than this is made only when no other is left.
FOLD_RAD = np.radians(45)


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
    while (excess := int(np.count_nonzero(np.bincount(surface.faces.ravel()))) - most) > 0 and surface.merge(
        excess
    ):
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
        self._facing = self._normals(site[self.faces])  # as each face began
        self._squares = _squares(self._points)
        self._quadrics, self._area = self._planes()
        self._folding = np.zeros(0, int)  # merges that were found to fold a face

    def merge(self, most: int) -> bool:
        """One round, of up to so many merges. False if it would leave no face."""
        tail, head = (self.faces[:, order].ravel() for order in ([0, 1, 2, 1, 2, 0], [1, 2, 0, 0, 1, 2]))
        count, corners = len(self._points), self.site[self.faces]
        edges = np.sort(self.site[tail] * count + self.site[head])
        edges = edges[np.append(True, edges[1:] != edges[:-1])]
        source, target = np.divmod(edges, count)
        folding, costs = np.isin(edges, self._folding, kind="sort"), self._costs(source, target)
        costs += folding * costs.max()
        firsts = np.flatnonzero(np.diff(source, prepend=-1))
        least = np.repeat(np.minimum.reduceat(costs, firsts), np.diff(firsts, append=len(costs)))
        best = np.flatnonzero(costs == least)
        best = best[np.diff(source[best], prepend=-1) > 0]  # each site's cheapest
        best = best[np.argsort(costs[best], kind="stable")]
        best = best[: max(1, min(most, int(ROUND_SHARE * len(best)), len(corners) // 4))]

        # No two neighbours move at once, so each face has at most one corner that does.
        rank, nearby = np.full((2, count), count)
        rank[source[best]] = np.arange(len(best))
        np.minimum.at(nearby, source, rank[target])
        best = best[rank[source[best]] < nearby[source[best]]]
        goes = np.arange(count)
        goes[source[best]] = target[best]
        touched = (goes[corners] != corners).any(axis=1)
        corners = corners[touched]
        after = goes[corners]
        was, now = self._facing[touched], self._normals(after)
        sizes = np.sqrt(np.vecdot(was, was) * np.vecdot(now, now))
        folds = (np.vecdot(was, now) < np.cos(FOLD_RAD) * sizes) & _has_area(after)
        refused = best[np.isin(source[best], corners[folds]) & ~folding[best]]
        self._folding = np.append(self._folding, edges[refused])
        goes[source[refused]] = source[refused]
        if not (kept := _has_area(goes[self.site[self.faces]])).any():
            return False

        moved = np.flatnonzero(goes != np.arange(count))
        for total in (self._quadrics, self._area):
            np.add.at(total, goes[moved], total[moved])
        # A vertex joins the one at the edge's other end. With none on its side of a seam, it keeps its UV.
        joins, along = np.arange(len(self.site)), goes[self.site[tail]] == self.site[head]
        joins[tail[along]] = head[along]
        self.site, self.faces, self.material = goes[self.site], joins[self.faces[kept]], self.material[kept]
        self._facing = self._facing[kept]
        return True

    def _costs(self, source: NDArray, target: NDArray) -> NDArray:
        own = np.vecdot(self._quadrics, self._squares)
        astray = np.vecdot(self._quadrics[source], self._squares[target]) + own[target]
        across = np.einsum("ej->e", np.abs(self._pull[source] - self._pull[target])) / 2
        along = self._points[target] - self._points[source]
        return (
            astray + self._area[source] * np.vecdot(along, along) * (LENGTH_COST + JOINT_COST * across) ** 2
        )

    def _planes(self) -> tuple[NDArray, NDArray]:
        """Each site's quadric and area. Upright planes hold open edges and the borders between materials."""
        corners, normals = self.site[self.faces], self._facing
        area, ends = np.linalg.norm(normals, axis=1) / 2, corners[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
        edge = _alike(np.sort(ends), np.repeat(self.material, 3)[:, None])[1]
        border = np.flatnonzero(np.bincount(edge)[edge] == 1)
        rim = ends[border]
        along = np.diff(self._points[rim, :3], axis=1)[:, 0]
        quadrics = np.zeros(self._squares.shape)
        for sites, normal, weight in (
            (corners, normals, area),
            (rim, np.cross(along, normals[border // 3]), np.vecdot(along, along)),
        ):
            normal = normal / np.linalg.norm(normal, axis=1, keepdims=True).clip(1e-30)
            plane = np.column_stack([normal, -np.vecdot(normal, self._points[sites[:, 0], :3])])
            np.add.at(quadrics, sites, (weight[:, None] * _squares(plane))[:, None])
        return quadrics, np.bincount(corners.ravel(), np.repeat(area, 3), len(self._points))

    def _normals(self, corners: NDArray) -> NDArray:
        a, b, c = self._points[corners.T, :3]
        return np.cross(b - a, c - a)


def _squares(vectors: NDArray) -> NDArray:
    """… × 16. The dot product of a plane's and a point's is their squared distance."""
    return (vectors[:, :, None] * vectors[:, None]).reshape(-1, 16)


def _has_area(corners: NDArray) -> NDArray:
    a, b, c = corners.T
    return (a != b) & (b != c) & (c != a)


def _alike(*columns: NDArray) -> tuple[NDArray, NDArray]:
    """The first row of each kind, and each row's kind."""
    rows = np.column_stack(columns).astype(np.int64)
    _, firsts, kind = np.unique(rows, axis=0, return_index=True, return_inverse=True)
    return firsts, kind.ravel()


def _of(mesh: SkinnedMesh, rows: NDArray) -> SkinnedMesh:
    """These vertices. The caller renumbers the faces."""
    tables = {name: getattr(mesh, name) for name in ("vertices", "joints", "weights", "uvs", "normals")}
    return replace(mesh, **{name: table[rows] for name, table in tables.items() if table is not None})
