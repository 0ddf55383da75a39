"""Write concourse.glb beside this file: a station hall, 45 × 30 m, with its platform to the north.

It has no roof, so that daylight and cameras get in.
"""

from pathlib import Path

import numpy as np
import trimesh

from crowdforge.scenes.modelling import Model, Shapes, box, hull, tiles, upright

WIDE_M, DEEP_M, HIGH_M, DOOR_M = 45.0, 30.0, 7.5, 3.4
BRICK, STONE, IRON, STEEL, OAK = "#b08468", "#d9cfbb", "#2c3a38", "#a9adb0", "#a9784a"
BLUE, RED, SKY, GLASS, DARK, AMBER = "#27486e", "#93372f", "#c4d8e2", "#7e9aa3", "#1c1e21", "#f0b23c"
LANES, LANE_M, CABINET_M = 8, 0.6, 0.3
# Each one's place, its turn in degrees, and its chairs.
TABLES = (
    (32.6, 2.6, 20, 4),
    (32.4, 6.6, 65, 3),
    (36.3, 5.0, 40, 4),
    (35.8, 8.7, 10, 2),
    (39.6, 8.3, 75, 4),
    (42.9, 5.7, 30, 3),
    (43.0, 9.6, 55, 2),
)


def wall(length: float, door: tuple[float, float], porch: bool = True) -> Shapes:
    """It runs along +X from the origin, and faces +Y."""
    left, right = door
    shapes: Shapes = {colour: [] for colour in (BRICK, STONE, SKY, IRON)}
    for start, end in ((-0.5, left), (right, length + 0.5)):
        shapes[BRICK].append(box((start, -0.5, 0), (end, 0, DOOR_M)))
        shapes[STONE].append(box((start, 0, 0), (end, 0.03, 0.9)))
    shapes[BRICK].append(box((-0.5, -0.5, DOOR_M), (length + 0.5, 0, HIGH_M)))
    shapes[STONE] += [box((0, 0, z), (length, 0.15, z + 0.3)) for z in (DOOR_M, HIGH_M - 0.29)]
    shapes[STONE] += [box((x - 0.3, -0.52, 0), (x + 0.3, 0.06, DOOR_M)) for x in door]
    arch = [(np.cos(a), 5.7 + np.sin(a)) for a in np.linspace(0, np.pi, 9)] + [(-1, 4.2), (1, 4.2)]
    for x in np.arange(1.875, length, 3.75):
        shapes[SKY].append(hull([(x + across, y, z) for across, z in arch for y in (0, 0.02)]))
        shapes[IRON] += [box((x + d - 0.025, 0, 4.2), (x + d + 0.025, 0.04, 6.63)) for d in (-0.33, 0.33)]
        shapes[IRON] += [box((x - 1, 0, z), (x + 1, 0.04, z + 0.05)) for z in (4.9, 5.65)]
    if porch:
        shapes[STONE] += [box((x - 0.25, -4, 0), (x + 0.25, -0.52, DOOR_M)) for x in door]
        shapes[SKY].append(box((left, -4.1, 0), (right, -4, DOOR_M)))
        posts = np.linspace(left, right, round((right - left) / 1.5) + 1)
        shapes[IRON] += [box((x - 0.05, -4, 0), (x + 0.05, -3.95, DOOR_M)) for x in posts]
        shapes[IRON].append(box((left, -4, 2.4), (right, -3.96, 2.5)))
    return shapes


def departures() -> Shapes:
    """A board and a clock, which face −Y."""
    lengths = np.random.default_rng(1).uniform(0.8, 2.2, (3, 6))
    lines = [
        box((x, -0.42, z), (x + length, -0.4, z + 0.1))
        for x, column in zip((-3.9, -1.1, 1.7), lengths, strict=True)
        for z, length in zip(np.linspace(4.05, 5.3, 6), column, strict=True)
    ]
    rim, dial = (
        trimesh.creation.cylinder(radius, segment=[(0, -out, 6.6), (0, 0, 6.6)], sections=20)
        for radius, out in ((0.8, 0.3), (0.72, 0.32))
    )
    hands = [box((-0.03, -0.35, 6.55), (0.03, 0, 7.2)), box((-0.05, -0.35, 6.57), (0.42, 0, 6.63))]
    return {DARK: [box((-4.2, -0.4, 3.8), (4.2, 0, 5.65)), rim, *hands], AMBER: lines, STONE: [dial]}


def machine() -> Shapes:
    """It faces −Y."""
    return {
        BLUE: [box((-0.45, -0.6, 0), (0.45, 0, 1.85))],
        SKY: [box((-0.33, -0.61, 1.15), (0.15, -0.6, 1.55))],
        STEEL: [box((0.22, -0.62, 1.1), (0.38, -0.6, 1.4)), box((-0.4, -0.65, 0.95), (0.4, -0.6, 0.99))],
        DARK: [box((-0.25, -0.61, 0.6), (0.25, -0.6, 0.78))],
        AMBER: [box((-0.4, -0.61, 1.66), (0.4, -0.6, 1.78))],
    }


def window() -> Shapes:
    return {
        GLASS: [box((-0.7, -0.03, 1.1), (0.7, 0, 2.3))],
        OAK: [box((-0.7, -0.25, 1.02), (0.7, 0, 1.1))],
        AMBER: [box((-0.2, -0.05, 2.42), (0.2, 0, 2.66))],
    }


def turnstile() -> Shapes:
    half = CABINET_M / 2
    return {
        STEEL: [box((-half, -0.7, 0), (half, 0.7, 0.95))],
        DARK: [box((-half, -0.7, 0.95), (half, 0.7, 1))],
        AMBER: [box((-0.08, -0.62, 1), (0.08, -0.42, 1.02))],
    }


def barrier(length: float) -> Shapes:
    posts = np.linspace(0.03, length - 0.03, round(length / 1.5) + 1)
    frame = [box((x - 0.03, -0.03, 0), (x + 0.03, 0.03, 1.05)) for x in posts]
    return {
        STEEL: [*frame, box((0, -0.03, 1.05), (length, 0.03, 1.1))],
        GLASS: [box((0, -0.01, 0.12), (length, 0.01, 0.95))],
    }


def bench() -> Shapes:
    """For four, who face +Y."""
    slats = [box((-1.2, y, 0.42), (1.2, y + 0.09, 0.45)) for y in (0.08, 0.19, 0.3, 0.41)]
    slats += [box((-1.2, y, z), (1.2, y + 0.03, z + 0.11)) for y, z in ((0.05, 0.54), (0.04, 0.7))]
    frame = [box((x - 0.025, 0.04, 0.37), (x + 0.025, 0.48, 0.42)) for x in (-1.1, 0, 1.1)]
    for y, top in ((0, 0.8), (0.42, 0.37)):
        frame += [box((x - 0.025, y, 0), (x + 0.025, y + 0.04, top)) for x in (-1.1, 0, 1.1)]
    return {OAK: slats, IRON: frame}


def chair() -> Shapes:
    """It faces −X."""
    legs = [
        box((x - 0.015, y - 0.015, 0), (x + 0.015, y + 0.015, top))
        for x, top in ((-0.18, 0.42), (0.215, 0.84))
        for y in (-0.18, 0.18)
    ]
    seat, back = box((-0.2, -0.21, 0.42), (0.2, 0.21, 0.45)), box((0.18, -0.21, 0.62), (0.2, 0.21, 0.85))
    return {RED: [seat, back], IRON: legs}


def table() -> Shapes:
    return {STONE: [upright(0.42, 0.71, 0.74)], IRON: [upright(0.03, 0, 0.71, 6), upright(0.22, 0, 0.02)]}


def shelves() -> Shapes:
    """What stands behind the cafe's counter."""
    cups = [box((x, 0.05, z), (x + 0.14, 0.2, z + 0.2)) for x in np.arange(0.3, 5.6, 0.4) for z in (1.5, 2)]
    boards = [box((0, 0, z - 0.04), (6, 0.3, z)) for z in (1.5, 2)]
    awning = hull([(x, *at) for x in (-0.2, 6.2) for at in ((0, 3.3), (1.9, 2.7), (1.9, 2.5))])
    return {OAK: [box((0, 0, 0), (6, 0.45, 0.95)), *boards], STONE: cups, RED: [awning]}


def planter() -> Shapes:
    leaves = trimesh.creation.icosphere(1, 0.6).apply_translation((0, 0, 1.9))
    return {STONE: [upright(0.4, 0, 0.7, 8)], OAK: [upright(0.04, 0.7, 1.5, 5)], "#5f7a48": [leaves]}


def carriage() -> Shapes:
    section = [(0, -0.3), (0, 2.3), (0.5, 2.8), (2.3, 2.8), (2.8, 2.3), (2.8, -0.3)]
    return {
        STONE: [hull([(x, *at) for x in (0, 17.6) for at in section])],
        RED: [box((x, -0.02, 0), (x + 1.3, 0, 2.1)) for x in (3.2, 13.1)],
        BLUE: [box((0, -0.01, 0.3), (17.6, 0, 0.7))],
        DARK: [box((x, -0.01, 1), (x + 1.6, 0, 1.9)) for x in (0.8, 5.1, 7, 9, 10.9, 15.2)],
    }


if __name__ == "__main__":
    hall = Model()
    hall.add("floor", tiles((-4.5, -4.5), (WIDE_M + 4.5, 35), (196, 187, 170)))
    hall.place(
        "inlay", {"#8f9a94": [upright(2.6, 0, 0.002, 32)], RED: [upright(0.9, 0, 0.004, 8)]}, (22.5, 12)
    )
    hall.place("walls", wall(WIDE_M, (18, 27)), (0, 0))
    hall.place("walls", wall(DEEP_M, (12, 18)), (WIDE_M, 0), 90)
    hall.place("walls", wall(WIDE_M, (18, 27), porch=False), (WIDE_M, DEEP_M), 180)
    hall.place("walls", wall(DEEP_M, (12, 18)), (0, DEEP_M), -90)
    hall.place("departures", departures(), (22.5, DEEP_M))
    for x in (4.5, 22.7):
        hall.place("train", carriage(), (x, 35.1))

    for x in 2.5 + 1.8 * np.arange(6):
        hall.place("ticket_machines", machine(), (x, DEEP_M - 0.03))
    office = {STONE: [box((0, 0, 0), (12, 4, 2.8))], BLUE: [box((-0.1, -0.1, 2.8), (12, 4, 3.3))]}
    hall.place("ticket_office", office | {OAK: [box((0, -0.02, 0), (12, 0, 1.02))]}, (33, 26))
    for x in (35.5, 39, 42.5):
        hall.place("ticket_windows", window(), (x, 26))

    cabinets = 22.5 + (LANE_M + CABINET_M) * (np.arange(LANES + 1) - LANES / 2)
    for x in cabinets:
        hall.place("turnstiles", turnstile(), (x, 24))
    for side, degrees in ((-1, 0), (1, 180)):
        hall.place("barriers", barrier(cabinets[0] - 15), (22.5 + 7.5 * side, 24), degrees)
        hall.place("barriers", barrier(6), (22.5 + 7.5 * side, 24), 90)
        hall.place("barriers", barrier(4.5), (22.5 + 17.5 * side, 30.5), 90)

    for x in (3.5, 8, 12.5):
        for y, degrees in ((0.1, 0), (5.48, 180), (5.52, 0)):
            hall.place("benches", bench(), (x, y), degrees)
    bar = {IRON: [box((0, 0, 0), (6, 0.6, 1))], STONE: [box((0, 0, 1), (6, 0.68, 1.05))]}
    hall.place("cafe_counter", bar, (38, 1.2))
    hall.place("cafe_shelves", shelves(), (38, 0.03))
    for x, y, turn, chairs in TABLES:
        hall.place("cafe_tables", table(), (x, y))
        # Pulled out, so that one can stand between chair and table.
        for degrees in turn + 360 / chairs * np.arange(chairs):
            at = complex(x, y) + 1.1 * np.exp(1j * np.radians(degrees))
            hall.place("cafe_chairs", chair(), (at.real, at.imag), degrees)
    for at in ((16.5, 0.9), (28.5, 0.9), (0.9, 10.5), (0.9, 19.5), (44.1, 19.5), (14, 29), (31.5, 29)):
        hall.place("planters", planter(), at)
    hall.save(Path(__file__).with_name("concourse.glb"))
