"""Write stadium.glb beside this file: a stand that runs round the north-east corner of a pitch.

The corner is a quarter circle about the origin. A straight stand runs west from it, and another south.
"""

from pathlib import Path

import numpy as np
import trimesh
from numpy.typing import NDArray

from crowdforge.scenes.modelling import Model, Shapes, box, hull, upright

ROWS, ROW_M, RISE_M = 16, 0.8, 0.4
SEATS_A_BLOCK, SEAT_M, AISLE_M = 22, 0.52, 1.4
BLOCK_M = SEATS_A_BLOCK * SEAT_M
STRAIGHT_M = 2 * BLOCK_M + 3 * AISLE_M
# From the origin: the hoardings, the front row, the walkway at the top, and the wall behind that.
HOARDING_M, FRONT_M = 5.5, 9.0
TOP_M = FRONT_M + ROWS * ROW_M
BACK_M = TOP_M + 3.2
TOP_HEIGHT_M = (ROWS + 1) * RISE_M
EXIT_M = 3.0  # how wide and how long each is
PITCH_M = 70.0
CONCRETE, WALL, YELLOW, WHITE, DARK = "#b4b1a9", "#8d9296", "#d9b43c", "#eeeeea", "#22262b"
BLUE, RED, GRASS = "#2d5c9a", "#b03a30", ("#4f8a3f", "#5b974a")


def swept(inner: float, outer: float, low: float, high: float, length: float = STRAIGHT_M) -> trimesh.Trimesh:
    """A box that follows the stand from end to end."""
    angles = np.linspace(0, np.pi / 2, 25)
    outward = np.exp(1j * np.r_[0, angles, np.pi / 2])
    centres = np.r_[-1j * length, 0 * angles, -length]
    plan = centres[:, None] + outward[:, None] * [inner, outer, outer, inner]
    vertices = np.dstack([plan.real, plan.imag, np.broadcast_to([low, low, high, high], plan.shape)])
    ring = np.arange(plan.size).reshape(-1, 4)
    following = np.roll(ring, -1, axis=1)
    quads = np.dstack([ring[:-1], ring[1:], following[1:], following[:-1]]).reshape(-1, 4)
    faces = trimesh.geometry.triangulate_quads(np.vstack([quads, ring[0], ring[-1, ::-1]]))
    return trimesh.Trimesh(vertices.reshape(-1, 3), faces, process=False)


def seats(count: int, colour: str) -> Shapes:
    """Side by side along X, on a row whose front edge is y = 0. They face −Y."""
    back = [(0.76, 0.36), (0.73, 0.42), (0.77, 0.74), (0.795, 0.74), (0.795, 0.36)]
    one = [
        box((-0.22, 0.49, 0.38), (0.22, 0.76, 0.42)),
        hull([(x, *at) for x in (-0.22, 0.22) for at in back]),
    ]
    along = SEAT_M * (np.arange(count) - (count - 1) / 2)
    return {colour: [mesh.copy().apply_translation((x, 0, 0)) for x in along for mesh in one]}


def aisle() -> Shapes:
    """Half steps, which climb toward +Y, and a bright edge on every step."""
    half, fronts = AISLE_M / 2, FRONT_M + ROW_M * np.arange(ROWS + 1)
    steps, edges = [], []
    for row, y in enumerate(fronts):
        low = row * RISE_M
        steps.append(box((-half, y - ROW_M / 2, low), (half, y + 0.02, low + RISE_M / 2)))
        for at, z in ((y - ROW_M / 2, low + RISE_M / 2), (y, low + RISE_M)):
            edges.append(box((-half, at - 0.003, z - 0.03), (half, at + 0.05, z + 0.003)))
    return {CONCRETE: steps, YELLOW: edges}


def tunnel() -> Shapes:
    """It opens toward −Y, at the origin."""
    half = EXIT_M / 2
    sides = [box((x - 0.15, 0, 0), (x + 0.15, EXIT_M, 2.6)) for x in (-half - 0.15, half + 0.15)]
    return {
        CONCRETE: [box((-half - 0.3, 0, -0.3), (half + 0.3, EXIT_M, 0))],
        WALL: [*sides, box((-half - 0.3, 0, 2.6), (half + 0.3, EXIT_M, 3.1))],
        DARK: [box((-half - 0.3, EXIT_M, 0), (half + 0.3, EXIT_M + 0.1, 3.1))],
        "#2f9a5a": [box((-0.5, -0.03, 2.68), (0.5, 0, 3.0))],
    }


def back_wall() -> Shapes:
    """Panels from the south end round to the west one, less those in which the exits are."""
    corner = BACK_M * np.exp(1j * np.radians([0, 14, 28, 41.5, 48.5, 62, 76, 90]))
    south = BACK_M - 1j * np.array([STRAIGHT_M, (STRAIGHT_M + EXIT_M) / 2, (STRAIGHT_M - EXIT_M) / 2])
    ends: NDArray = np.r_[south, corner, 1j * south[::-1].conj()]
    panels = []
    for number in set(range(len(ends) - 1)) - {1, 6, 11}:
        way = np.diff(ends)[number] / abs(np.diff(ends)[number])
        plan = ends[number : number + 2, None] + [0, -0.3j * way]
        panels.append(hull([(p.real, p.imag, z) for p in plan.ravel() for z in (0, TOP_HEIGHT_M + 3)]))
    return {WALL: panels}


def end_wall() -> Shapes:
    """It closes the end of the rows, at x = 0."""
    top = TOP_HEIGHT_M + 1.2
    side = [(FRONT_M - 0.2, 0), (FRONT_M - 0.2, 1.6), (TOP_M, top), (BACK_M + 0.3, top), (BACK_M + 0.3, 0)]
    return {WALL: [hull([(x, *at) for x in (-0.1, 0.1) for at in side])]}


def pitch() -> Shapes:
    shapes: Shapes = {colour: [] for colour in GRASS}
    for number, x in enumerate(np.arange(HOARDING_M, -PITCH_M, -5.0)):
        shapes[GRASS[number % 2]].append(box((x - 5, -PITCH_M, -0.2), (x, HOARDING_M, -0.02)))
    lines = [(-PITCH_M, 1, 1, 1), (1, -PITCH_M, 1, 1), (-15.5, -13, 1, -13), (-15.5, -53, -15.5, -13)]
    shapes[WHITE] = [box((a - 0.06, b - 0.06, -0.02), (c + 0.06, d + 0.06, -0.01)) for a, b, c, d in lines]
    shapes[WHITE] += [box((0.94, y, 0), (1.06, y + 0.12, 2.44)) for y in (-36.8, -29.4)]
    shapes[WHITE] += [box((0.94, -36.8, 2.44), (1.06, -29.28, 2.56))]
    shapes[WHITE] += [upright(0.02, 0, 1.6, 6).apply_translation((1, 1, 0))]
    shapes[YELLOW] = [box((0.6, 0.995, 1.3), (1, 1.005, 1.6))]
    return shapes


def floodlight() -> Shapes:
    lamps = [box((x, -0.25, z), (x + 0.7, -0.2, z + 0.7)) for x in np.arange(-1.85, 2) for z in (24.2, 25.1)]
    return {WALL: [upright(0.35, 0, 24, 8), box((-2.1, -0.2, 24), (2.1, 0.2, 26))], WHITE: lamps}


def place_seats(stand: Model) -> None:
    for row in range(ROWS):
        front, height = FRONT_M + row * ROW_M, (row + 1) * RISE_M
        colour = WHITE if row in (5, 10) else BLUE
        for along in (-AISLE_M - BLOCK_M / 2, -2 * AISLE_M - 1.5 * BLOCK_M):
            stand.place("seats", seats(SEATS_A_BLOCK, colour), (along, front, height))
            stand.place("seats", seats(SEATS_A_BLOCK, colour), (front, along, height), -90)
        # Each half of the corner, between two aisles.
        radius = front + 0.49
        arc = np.pi / 4 - np.arcsin(AISLE_M / 2 / radius)
        count = int(arc * radius / SEAT_M)
        for angle in arc * (np.arange(count) + 0.5) / count:
            for turn in (angle, np.pi / 2 - angle):
                at = (front * np.cos(turn), front * np.sin(turn), height)
                stand.place("seats", seats(1, WHITE if colour == WHITE else RED), at, np.degrees(turn) - 90)


if __name__ == "__main__":
    stand = Model()
    stand.place("pitch", pitch())
    stand.place("hoardings", {RED: [swept(HOARDING_M - 0.1, HOARDING_M, -0.02, 0.9, PITCH_M)]})
    rows = [swept(FRONT_M + ROW_M * n, FRONT_M + ROW_M * (n + 1), 0, RISE_M * (n + 1)) for n in range(ROWS)]
    stand.place("terrace", {CONCRETE: rows})
    walkways = [swept(HOARDING_M, FRONT_M, -0.2, 0), swept(TOP_M, BACK_M + 0.1, 0, TOP_HEIGHT_M)]
    stand.place("walkways", {CONCRETE: walkways})
    place_seats(stand)
    stand.place("aisles", aisle(), (0, 0), -45)
    for along in -AISLE_M / 2 - (AISLE_M + BLOCK_M) * np.arange(3):
        stand.place("aisles", aisle(), (along, 0))
        stand.place("aisles", aisle(), (0, along), -90)

    stand.place("walls", back_wall())
    stand.place("walls", end_wall(), (-STRAIGHT_M - 0.1, 0))
    stand.place("walls", end_wall(), (0, -STRAIGHT_M - 0.1), -90)
    middle, diagonal = (HOARDING_M + FRONT_M) / 2, (BACK_M - 0.05) / np.sqrt(2)
    for at, degrees in (
        ((-STRAIGHT_M, middle, 0), 90),
        ((middle, -STRAIGHT_M, 0), 180),
        ((-STRAIGHT_M / 2, BACK_M - 0.02, TOP_HEIGHT_M + 0.002), 0),
        ((diagonal, diagonal, TOP_HEIGHT_M + 0.002), -45),
        ((BACK_M - 0.02, -STRAIGHT_M / 2, TOP_HEIGHT_M + 0.002), -90),
    ):
        stand.place("tunnels", tunnel(), at, degrees)
    stand.place("floodlight", floodlight(), (24, 16), -55)
    stand.save(Path(__file__).with_name("stadium.glb"))
