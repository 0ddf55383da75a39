"""Obstacles that are drawn by chance: a scatter of them, and a maze."""

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree

from crowdforge.ground.areas import Area, Typing
from crowdforge.scene.loading import Scene
from crowdforge.scene.set_spec import Maze, Scatter

MAX_PIECES = 20_000
TRIES_A_PIECE = 20
SLAB_M = 0.5
# Low enough for a camera to see people over them.
HEIGHT_M = 1.3


def generated_obstacles(scene: Scene, typing: Typing) -> list[Area]:
    spec, pieces = scene.spec.set, []
    if spec.scatter:
        over = typing.area(spec.scatter.over).outline
        for road in scene.spec.roads.values():
            line = shapely.LineString(typing.plan(np.array([end[:2] for end in road.line])))
            over -= line.buffer(road.lane * (1 + road.two_way) / 2)
        pieces += _scatter(scene, spec.scatter, over)
    if spec.maze:
        pieces += _maze(scene, spec.maze, typing.area(spec.maze.over).outline)
    return [Area(piece, high=HEIGHT_M) for piece in pieces]


def _scatter(scene: Scene, spec: Scatter, over: shapely.Geometry) -> list[shapely.Geometry]:
    """As many as were asked for, or as find room."""
    random, (low, high) = scene.random("scatter"), np.reshape(over.bounds, (2, 2))
    wanted = _within_limit(scene, "scatter", round(spec.density * over.area / 100))
    pieces: list[shapely.Geometry] = []
    places = np.zeros((0, 2))
    for _ in range(TRIES_A_PIECE * wanted):
        size, place = random.uniform(*spec.size), random.uniform(low, high)
        corners = _outline(int(random.integers(3)), size) * np.exp(2j * np.pi * random.random())
        piece = shapely.Polygon(place + np.column_stack([corners.real, corners.imag]))
        near = np.flatnonzero(np.linalg.norm(places - place, axis=1) < 2 * spec.size[1] + spec.gap)
        if over.contains(piece) and not any(piece.dwithin(pieces[k], spec.gap) for k in near):
            pieces.append(piece)
            places = np.vstack([places, place])
            if len(pieces) == wanted:
                break
    return pieces


def _outline(kind: int, size: float) -> NDArray:
    """A pillar, a slab or a corner, as complex numbers around zero."""
    thick = min(SLAB_M, size / 2)
    pillar = np.exp(2j * np.pi * np.arange(12) / 12) * size / 3
    slab = np.array([0, size, size + thick * 1j, thick * 1j])
    corner = np.array([0, size, size + thick * 1j, thick * (1 + 1j), thick + size * 1j, size * 1j])
    points = (pillar, slab, corner)[kind]
    return points - points.mean()


def _maze(scene: Scene, spec: Maze, over: shapely.Geometry) -> list[shapely.Geometry]:
    """The passages are a random spanning tree of the cells, so every wrong turn is a dead end."""
    random, (low, high) = scene.random("maze"), np.reshape(over.bounds, (2, 2))
    columns, rows = (round(side / spec.cell) for side in high - low)
    if min(columns, rows) < 2:
        raise scene.error(("set", "maze", "cell"), "leaves fewer than two cells on a side. Lower it.")
    cells = np.arange(_within_limit(scene, "maze", columns * rows)).reshape(columns, rows)
    west, east, south, north = cells[:-1], cells[1:], cells[:, :-1], cells[:, 1:]
    pairs = np.append(west, south), np.append(east, north)
    links = coo_array((random.uniform(1, 2, len(pairs[0])), pairs), shape=(cells.size, cells.size))
    passages = set(zip(*minimum_spanning_tree(links).nonzero(), strict=True))

    way_in, way_out = random.integers(rows, size=2)
    walls = []
    for x, y in np.ndindex(columns + 1, rows + 1):
        is_gate = (x, y) in ((0, way_in), (columns, way_out))
        if y < rows and not is_gate and not (0 < x < columns and (cells[x - 1, y], cells[x, y]) in passages):
            walls.append([(x, y), (x, y + 1)])
        if x < columns and not (0 < y < rows and (cells[x, y - 1], cells[x, y]) in passages):
            walls.append([(x, y), (x + 1, y)])
    lines = shapely.multilinestrings(low + np.array(walls) * (high - low) / (columns, rows))
    return [lines.buffer(spec.wall / 2, cap_style="square", join_style="mitre")]


def _within_limit(scene: Scene, key: str, pieces: int) -> int:
    if pieces > MAX_PIECES:
        raise scene.error(("set", key), f"would have {pieces:,} pieces, and the limit is {MAX_PIECES:,}.")
    return pieces
