"""How a crowd streams from its start to its goal, filling the width of the way.

Let u and v solve the screened Poisson equation, f = spread² ∇²f, fed at the goal and at the start. Walkers
who stray at random from their shortest paths then have density u·v, and on average they move along
∇log u − ∇log v. That current spreads across a street and rounds a corner on a broad front.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, diags_array
from scipy.sparse.linalg import splu

from crowdforge.ground.surface import Ground, unit
from crowdforge.ground.walls import left_of

# Below 1, so that the current also leads out of dead ends, where no walker would have gone.
FANNING = 0.9
# Shortest directions that part by more than this along an edge lie either side of a watershed.
WATERSHED = 0.7
# The smallest u and v that float64 can carry; about 570 spreads from their source.
FAINT = 1e-250


def stream_directions(
    ground: Ground, shortest: NDArray, goal: NDArray, start: NDArray, spread: float
) -> NDArray:
    """V × 2 directions, or zero where there is no current. `goal` and `start` list vertices."""
    count = len(ground.vertices)
    edges = np.roll(ground.corners[..., :2], -2, axis=1) - np.roll(ground.corners[..., :2], -1, axis=1)
    # Nothing flows across a watershed, so that everyone keeps to the way that is shortest for them.
    parting = np.roll(shortest[ground.patches], -2, axis=1) - np.roll(shortest[ground.patches], -1, axis=1)
    kept = (parting * unit(edges)).sum(axis=-1).max(axis=1) < WATERSHED
    patches, areas, edges = ground.patches[kept], ground.patch_areas[kept], edges[kept]

    gradients = left_of(edges) / (2 * areas[:, None, None])
    coupling = (
        -(np.roll(gradients, -1, axis=1) * np.roll(gradients, -2, axis=1)).sum(axis=-1) * areas[:, None]
    )
    ends = (np.roll(patches, -1, axis=1).ravel(), np.roll(patches, -2, axis=1).ravel())
    links = coo_array((coupling.ravel(), ends), shape=(count, count)).tocsr()
    links = (links + links.T).maximum(0)  # keeps the solutions positive, however faint
    absorption = ground.vertex_areas / spread**2
    absorption[goal] *= 1e6  # u is 1 at the goal, and v ends there
    system = (diags_array(links.sum(axis=1) + absorption) - links).tocsc()
    solve = splu(
        system, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}
    ).solve

    u = np.maximum(solve(np.bincount(goal, absorption[goal], count)), FAINT)
    start = start[u[start] > FAINT]
    v = np.maximum(solve(np.bincount(start, ground.vertex_areas[start] / u[start], count)), FAINT)
    level = (np.log(u) - FANNING * np.log(v))[patches]
    flowing = (np.minimum(u, v)[patches] > FAINT).all(axis=1) & ~np.isin(patches, goal).any(axis=1)
    rise = np.einsum("tk,tkd->td", level - level[:, :1], gradients) * (areas * flowing)[:, None]
    return unit(np.column_stack([np.bincount(patches.ravel(), np.repeat(part, 3), count) for part in rise.T]))
