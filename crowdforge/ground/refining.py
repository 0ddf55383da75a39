"""Smaller patches along some lines, so that a route can bend there."""

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdforge.ground.surface import Ground


def refined(ground: Ground, near: shapely.Geometry, longest: float) -> tuple[Ground, NDArray]:
    """The same surface, with no edge that touches `near` longer than that; and each patch's old number."""
    vertices, patches, parents = ground.vertices, ground.patches, np.arange(len(ground.patches))
    shapely.prepare(near)
    while True:
        # Edge k faces corner k.
        ends = np.sort([np.roll(patches, -k, axis=1).ravel() for k in (1, 2)], axis=0).T
        edges, edge_of = np.unique(ends, axis=0, return_inverse=True)
        edge_of, plan = edge_of.reshape(-1, 3), vertices[edges, :2]
        length = np.linalg.norm(plan[:, 1] - plan[:, 0], axis=1)
        # Ties are broken alike on both sides of an edge.
        rank = np.argsort(np.argsort(length, kind="stable"))
        corner = rank[edge_of].argmax(axis=1)
        widest = edge_of[np.arange(len(patches)), corner]
        coarse = np.flatnonzero(length[widest] > longest)
        coarse = coarse[shapely.intersects(near, shapely.polygons(vertices[patches[coarse], :2]))]
        if not len(coarse):
            return Ground(vertices, patches, ground.clearance), parents
        # Only an edge that is the longest on both its sides is cut, which keeps the patches well shaped.
        wanted = np.zeros(len(edges), bool)
        wanted[widest[coarse]] = True
        while not wanted[more := widest[wanted[edge_of].any(axis=1)]].all():
            wanted[more] = True
        cut = wanted & (np.bincount(widest, minlength=len(edges)) == np.bincount(edge_of.ravel()))
        split = np.flatnonzero(cut[widest])
        middle = len(vertices) + np.cumsum(cut)[widest[split]] - 1
        tip, left, right = (patches[split, (corner[split] + k) % 3] for k in range(3))
        vertices = np.vstack([vertices, vertices[edges[cut]].mean(axis=1)])
        patches, parents = (
            np.vstack([patches, np.column_stack([tip, middle, right])]),
            np.append(parents, parents[split]),
        )
        patches[split] = np.column_stack([tip, left, middle])
