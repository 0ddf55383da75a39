"""Draw a set and its named areas from above on matplotlib axes, in world coordinates."""

from collections.abc import Mapping, Sequence

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import Colormap
from matplotlib.patheffects import withStroke
from numpy.typing import NDArray

from crowdforge.render import palette
from crowdforge.trace import Mesh, SetGeometry

# Floors are painted upwards in bands, each with its walls, so that a deck covers the walls below it.
BAND_M = 0.5
MOST_BANDS = 64
# A set that rises less than this uses only the light end of its colours.
FULL_SHADE_M = 4.0
WELD_M = 0.001

NO_OFFSET = (0.0, 0.0, 0.0)


def plan_bounds(geometry: SetGeometry, origin: Sequence[float] = NO_OFFSET) -> NDArray:
    """The floor's low and high corners in plan, 2 × 2."""
    plan = geometry.floor.vertices[:, :2].astype(float) + origin[:2]
    return np.array([plan.min(0), plan.max(0)])


def draw_set(
    axes: Axes, geometry: SetGeometry, origin: Sequence[float] = NO_OFFSET, *, water: bool = False
) -> None:
    """Paint the set under anything else on `axes`, and frame it. Higher floors are lighter.

    Scenery lies under every floor, or a roof would hide the whole shot.
    """
    corners, shades = _shaded(geometry.scenery, origin, palette.SCENERY)
    upwards = np.argsort(corners[..., 2].mean(1), kind="stable")
    _fill(axes, corners[upwards], shades[upwards])

    corners, shades = _shaded(geometry.floor, origin, palette.WATER if water else palette.FLOOR)
    edges, is_wall = np.stack([corners, np.roll(corners, -1, 1)], 2), _open_edges(geometry.floor)
    height = corners[..., 2].mean(1)
    band = (height - height.min()) // max(BAND_M, np.ptp(height) / MOST_BANDS)
    for level in np.unique(band):
        faces = band == level
        _fill(axes, corners[faces], shades[faces])
        walls = edges[faces][is_wall[faces]][..., :2]
        axes.add_collection(LineCollection(list(walls), colors=palette.WALL, linewidths=0.7, zorder=0))

    low, high = plan_bounds(geometry, origin)
    margin = 0.02 * (high - low).max()
    axes.set(xlim=(low[0] - margin, high[0] + margin), ylim=(low[1] - margin, high[1] + margin))
    axes.set(aspect="equal", facecolor=palette.VOID)
    axes.ticklabel_format(useOffset=False, style="plain")
    axes.locator_params(nbins=6)
    axes.tick_params(labelsize=8, colors=palette.FAINT_INK)
    axes.spines[:].set_color(palette.FAINT_INK)


def draw_areas(axes: Axes, areas: Mapping[str, str], origin: Sequence[float] = NO_OFFSET) -> None:
    """Outline and name the areas (name → WKT) that show within the axes' present limits."""
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    for number, (name, text) in enumerate(areas.items()):
        area = shapely.transform(shapely.from_wkt(text), lambda points: points + origin[:2])
        seen = shapely.clip_by_rect(area, left, bottom, right, top)
        if seen.is_empty:
            continue
        rings = [shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(area))]
        outline = LineCollection(rings, colors=palette.AREA, linewidths=0.8, linestyles="--", alpha=0.7)
        axes.add_collection(outline, autolim=False)
        x0, y0, x1, y1 = seen.bounds
        axes.annotate(
            name,
            seen.representative_point().coords[0],
            xytext=(0, 10 * (number % 3 - 1)),  # areas often share a middle
            textcoords="offset points",
            rotation=90 if x1 - x0 < min(y1 - y0, 0.08 * (right - left)) / 1.5 else 0,
            ha="center",
            va="center",
            fontsize=8,
            color=palette.AREA,
            path_effects=[withStroke(linewidth=2, foreground=palette.PAPER, alpha=0.7)],
            parse_math=False,
        )


def _shaded(mesh: Mesh, origin: Sequence[float], colours: Colormap) -> tuple[NDArray, NDArray]:
    """Each face's corners in the world (T × 3 × 3), and its colour by height."""
    corners = (mesh.vertices.astype(float) + origin)[mesh.faces]
    height = corners[..., 2].mean(1)
    depth = height.max(initial=-np.inf) - height
    return corners, colours(1 - depth / depth.max(initial=FULL_SHADE_M))


def _fill(axes: Axes, corners: NDArray, shades: NDArray) -> None:
    # Smoothed edges would show as seams between the triangles.
    faces = PolyCollection(corners[..., :2], facecolors=shades, linewidths=0, antialiased=False, zorder=0)  # type: ignore[arg-type]
    axes.add_collection(faces, autolim=False)


def _open_edges(mesh: Mesh) -> NDArray:
    """T × 3: whether the edge from each corner to the next belongs to no other face."""
    _, welded = np.unique(np.round(mesh.vertices / WELD_M).astype(np.int64), axis=0, return_inverse=True)
    starts = welded.reshape(-1)[mesh.faces]
    ends = np.roll(starts, -1, 1)
    keys = np.minimum(starts, ends) * len(mesh.vertices) + np.maximum(starts, ends)
    _, edge, uses = np.unique(keys.ravel(), return_inverse=True, return_counts=True)
    # Welding can fold a sliver onto a wall, which adds two uses.
    return (uses[edge] % 2 == 1).reshape(-1, 3)
