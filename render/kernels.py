"""The loops of a perspective preview that NumPy is too slow for. They run on one CPU thread.

Taichi reads the annotations of kernels, so this module cannot postpone them, and it refuses `-> None`.
`raster` describes the arrays.

A picture is flat, row by row. A cell of it is one integer: from the top, the float 1 / depth, a byte for
what is seen, and its blue, green and red. Positive floats sort as integers do, so the greater cell is the
nearer, and drawing needs no branch.
"""

from typing import Any

from crowdforge.engine import device  # first, as it keeps Taichi quiet and off the network

# isort: split
import taichi as ti

# What a cell shows. Level ground is tiled, and takes shadows. A NAME has an agent's index for a colour.
BACKGROUND, THING, LEVEL, SHADED, AGENT, NAME = (kind << 24 for kind in range(6))
KIND, COLOUR = 0x7F000000, 0x00FFFFFF
# Which sides of triangles are drawn; those that glow are not shaded.
BOTH_SIDES, FRONTS, GLOW = range(3)

AMBIENT, SKYLIGHT, SUNLIGHT = 0.66, 0.12, 0.36
SHADOW_SHADE = 0.78
SHADOW_DEPTH = 0.02  # a shadow lands on ground that is within this share of its own distance
BLOB_LIGHT, BLOB_SHADE = 0.9, 0.76
TILE_CONTRAST, EDGE_SHADE = 0.06, 0.8
THINNEST_PX = 0.3  # half the width of a far limb, which would otherwise slip between pixels
RUN = 8  # pixels of a row that are dressed alike where nothing changes along them
TINY = 1e-30

Vec: Any = ti.types.vector(3, ti.f32)
Wide: Any = ti.types.vector(3, ti.f64)
Double: Any = ti.f64
Cell: Any = ti.i64
Rays: Any = ti.types.matrix(3, 3, ti.f32)
Place: Any = ti.types.matrix(3, 4, ti.f32)
Cells: Any = ti.types.ndarray(ti.i64, 1)
FloatTable: Any = ti.types.ndarray(ti.f32, 2)
Whole: Any = ti.types.ndarray(ti.i32, 1)
WholeTable: Any = ti.types.ndarray(ti.i32, 2)
Vecs: Any = ti.types.ndarray(Vec, 1)
VecTable: Any = ti.types.ndarray(Vec, 2)
Wides: Any = ti.types.ndarray(Wide, 1)
Faces: Any = ti.types.ndarray(ti.types.vector(4, ti.i32), 1)
Places: Any = ti.types.ndarray(Place, 1)
PlaceTable: Any = ti.types.ndarray(Place, 2)
Projections: Any = ti.types.ndarray(ti.types.matrix(3, 4, ti.f64), 1)


def start() -> None:
    device.start("cpu")


@ti.kernel
def fill(  # type: ignore[no-untyped-def]
    vertices: Vecs,
    joints: WholeTable,
    weights: FloatTable,
    faces: Faces,
    face_colour: Vecs,
    moves: PlaceTable,
    pose: Whole,
    projection: Projections,
    zone_colour: VecTable,
    label: Whole,
    lights: VecTable,  # n × 2: the ways to the sky and to the sun, in each copy's own space
    mode: int,
    posed: Vecs,  # V, scratch
    seen: Wides,  # V, scratch
    cells: Cells,
    width: int,
    height: int,
    near: float,
):
    """Draw copies of a skinned mesh. Edges are found in homogeneous space, so nothing needs clipping."""
    ti.loop_config(serialize=True)
    for copy in range(pose.shape[0]):
        own, project, sky, sun = pose[copy], projection[copy], lights[copy, 0], lights[copy, 1]
        for vertex in range(vertices.shape[0]):
            point = Vec(0)
            for slot in range(joints.shape[1]):
                point += weights[vertex, slot] * _moved(moves[own, joints[vertex, slot]], vertices[vertex])
            place = project @ ti.Vector([point.x, point.y, point.z, 1], ti.f64)
            posed[vertex], seen[vertex] = point, _scaled(place, 1 / ti.max(place.z, near))
        for face in range(faces.shape[0]):
            corner = faces[face]
            a, b, c = seen[corner[0]], seen[corner[1]], seen[corner[2]]
            low, high = ti.min(a, b, c), ti.max(a, b, c)
            if low.z < near:  # it has no outline in the picture, and may cover any of it
                low, high = Wide(0), Wide(width, height, high.z)
            left, right = ti.ceil(ti.max(low.x, 0)), ti.floor(ti.min(high.x, width - 1))
            top, bottom = ti.ceil(ti.max(low.y, 0)), ti.floor(ti.min(high.y, height - 1))
            if left > right or top > bottom or high.z < near:
                continue
            a, b, c = _undivided(a, near), _undivided(b, near), _undivided(c, near)
            volume = a.dot(b.cross(c))  # negative from the front
            if ti.select(mode == FRONTS, -volume, ti.abs(volume)) < TINY:
                continue
            # Planes over the picture, each positive inside one edge. Their sum is the nearness.
            edges = ti.Matrix.rows([b.cross(c), c.cross(a), a.cross(b)]) * (1 / volume)
            plane, slope = edges[0, :] + edges[1, :] + edges[2, :], edges[:, 0]
            per_slope = -1 / ti.select(ti.abs(slope) < TINY, TINY, slope)
            lean, start = edges[:, 1] * per_slope, edges[:, 2] * per_slope
            origin = posed[corner[0]]
            normal = (posed[corner[1]] - origin).cross(posed[corner[2]] - origin)
            normal *= ti.select(volume > 0, -1, 1) / (normal.norm() + TINY)
            light = AMBIENT + SKYLIGHT * normal.dot(sky) + SUNLIGHT * ti.max(normal.dot(sun), 0)
            colour = face_colour[face] * zone_colour[copy, corner[3]] * ti.select(mode == GLOW, 1.0, light)
            paint, step, limit = _paint(label[copy], colour), float(plane.x), 1 / near
            for row in range(int(top), int(bottom) + 1):
                crossing = lean * row + start
                first = ti.min(ti.max(ti.select(per_slope < 0, crossing, left).max(), left), width)
                last = ti.max(ti.min(ti.select(per_slope < 0, right, crossing).min(), right), -1)
                column = ti.ceil(first, ti.i32)
                at, base = row * width + column, float(plane.x * column + plane.y * row + plane.z)
                for along in range(ti.floor(last, ti.i32) + 1 - column):
                    here = base + step * along
                    cells[at + along] = ti.max(
                        cells[at + along], _cell(ti.select(here > limit, 0, here), paint)
                    )


@ti.kernel
def splat(  # type: ignore[no-untyped-def]
    shapes: Places,
    joint: Whole,
    zone: Whole,
    part_colour: Vecs,
    moves: PlaceTable,
    pose: Whole,
    projection: Places,
    zone_colour: VecTable,
    label: Whole,
    shadows: int,
    cells: Cells,
    width: int,
    height: int,
    near: float,
):
    """Draw copies of a set of ellipsoids, each at one depth, or darken the ground that they lie flat on."""
    ti.loop_config(serialize=True)
    for copy in range(pose.shape[0]):
        own, project = pose[copy], projection[copy]
        for part in range(shapes.shape[0]):
            ball = _after(project, _after(moves[own, joint[part]], shapes[part]))
            deep, depth = ball[2, :3], ball[2, 3]
            # A shadow that reaches behind the lens is no ellipse, and would be drawn over everything.
            if depth < near + shadows * 2 * deep.norm():
                continue
            # Near its middle, a point of the unit ball moves across and down the picture at these rates.
            middle = 1 / depth
            x, y = ball[0, 3] * middle, ball[1, 3] * middle
            across, down = (ball[0, :3] - x * deep) * middle, (ball[1, :3] - y * deep) * middle
            tall = down.norm_sqr() + THINNEST_PX**2
            per_tall, reach, thick = 1 / tall, ti.sqrt(tall), deep.norm() * middle
            lean = across.dot(down) * per_tall
            wide = ti.max(across.norm_sqr() - lean * lean * tall, THINNEST_PX**2)
            colour = part_colour[part] * zone_colour[copy, zone[part]]
            lit = _cell(middle, _paint(label[copy], colour * BLOB_LIGHT))
            unlit = _cell(middle, _paint(label[copy], colour * BLOB_SHADE))
            for row in range(_from(y - reach, height), _from(y + reach, height)):
                drop = row - y
                half = ti.sqrt(wide * ti.abs(1 - drop * drop * per_tall))
                axis, start = x + lean * drop, row * width
                first, stop = start + _from(axis - half, width), start + _from(axis + half, width)
                if shadows:
                    for at in range(first, stop):
                        cell = cells[at]
                        if (
                            cell & KIND == LEVEL
                            and ti.abs(_nearness(cell) * depth - 1) < SHADOW_DEPTH + thick
                        ):
                            cells[at] = _shaded(cell, SHADOW_SHADE) + (SHADED - LEVEL)
                else:
                    turn = start + int(axis + 0.3 * half)
                    for at in range(first, stop):
                        cells[at] = ti.max(cells[at], ti.select(at > turn, unlit, lit))


@ti.kernel
def dress(  # type: ignore[no-untyped-def]
    eye: Vec,  # in tiles
    rays: Rays,  # takes (column, row, 1) to the ray that is one metre deep
    tile: float,
    background: Whole,  # by a ray's rise, from -1 to 1
    cells: Cells,
    width: int,
    height: int,
):
    """Give a drawn set its cues of depth: a horizon, tiles on level ground, and lines at edges."""
    step, half = rays[:, 0], background.shape[0] / 2 - 0.5
    flat, blur = 0.5 * step.norm(), 3 * step.norm() / tile
    ti.loop_config(serialize=True)
    for row in range(height):
        start, below = rays @ Vec(0, row, 1), ti.select(0 < row < height - 1, width, 0)
        column, run, last_shade = 0, 1, -1.0
        while column < width:
            # Try a whole run, judged at its end. Where that fails, go pixel by pixel.
            end = ti.min(column + run, width) - 1
            first, at, ray = row * width + column, row * width + end, start + step * end
            cell, shade = cells[at], 1.0
            here, kind = _nearness(cell), cell & KIND
            # Tiles fade out before they are too small for a pixel, or they would flicker.
            if kind == LEVEL and here * ti.abs(ray.z) > blur:
                square = ti.floor(eye.xy + ray.xy / (tile * here), ti.i32)
                shade -= ((square.x + square.y) & 1) * TILE_CONTRAST * (1 - blur / (here * ti.abs(ray.z)))
            # Nearness is linear over a plane, so it bends only at an edge.
            beside = column > 0 and end < width - 1
            bend = 2 * here - _nearness(cells[at - below]) - _nearness(cells[at + below])
            if beside:
                bend += (
                    here + _nearness(cells[first]) - _nearness(cells[first - 1]) - _nearness(cells[at + 1])
                )
            plain = (
                ti.abs(bend) <= flat * here
                and ti.abs(shade - last_shade) < 0.004
                and cells[first] & KIND == kind
            )
            last_shade = shade
            if run > 1 and not (plain and beside):
                run = 1
                continue
            if kind == BACKGROUND:
                sky = _cell(here, background[int(ti.math.clamp(ray.z + 1, 0, 2) * half)] & COLOUR)
                for each in range(first, at + 1):
                    cells[each] = ti.select(cells[each] & KIND == BACKGROUND, sky, cells[each])
            elif shade < 1 or bend > flat * here:
                for each in range(first, at + 1):
                    cells[each] = _shaded(cells[each], ti.select(bend > flat * here, EDGE_SHADE, shade))
            column = end + 1
            run = ti.select(column & (RUN - 1) == 0, RUN, 1)


@ti.func
def _moved(move: Place, point: Vec) -> Vec:
    return move[:, :3] @ point + move[:, 3]


@ti.func
def _after(second: Place, first: Place) -> Place:
    turn = second[:, :3] @ first[:, :3]
    return ti.Matrix.cols([turn[:, 0], turn[:, 1], turn[:, 2], _moved(second, first[:, 3])])


@ti.func
def _scaled(place: Wide, factor: Double) -> Wide:
    return Wide(place.x * factor, place.y * factor, place.z)


@ti.func
def _undivided(place: Wide, near: float) -> Wide:
    return _scaled(place, ti.max(place.z, near))


@ti.func
def _from(edge: float, count: int) -> int:
    """The first pixel after an edge."""
    return ti.min(ti.max(int(edge + 1), 0), count)


@ti.func
def _paint(label: int, colour: Vec) -> int:
    level = ti.cast(ti.min(colour, 1.0) * 255 + 0.5, ti.i32)
    return ti.select(label >= NAME, label, label | level.x | level.y << 8 | level.z << 16)


@ti.func
def _cell(nearness: float, paint: int) -> Cell:
    return ti.i64(ti.bit_cast(nearness, ti.i32)) << 32 | paint


@ti.func
def _nearness(cell: Cell) -> float:
    return ti.bit_cast(ti.i32(cell >> 32), ti.f32)


@ti.func
def _shaded(cell: Cell, shade: float) -> Cell:
    """Red and blue go together: each has a spare byte to overflow into."""
    weight = int(shade * 256)
    colour = ((cell & 0xFF00FF) * weight >> 8) & 0xFF00FF | ((cell & 0xFF00) * weight >> 8) & 0xFF00
    return cell >> 24 << 24 | colour
