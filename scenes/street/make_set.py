"""Write street.glb beside this file: a shopping street that runs east from a square to a clock tower."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import trimesh
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageColor
from trimesh.transformations import rotation_matrix, translation_matrix
from trimesh.visual import TextureVisuals
from trimesh.visual.material import PBRMaterial

from crowdforge.scenes.modelling import Shapes, box, hull

HALF_WIDTH_M, LENGTH_M, BAY_M, STOREY_M = 8.5, 66.0, 2.2, 3.1
STONE, GLASS, IRON, SLATE, LEAVES = "#cfc6b4", "#47555e", "#23272a", "#4a4c52", ("#66794a", "#7f8f52")
# Wall, shop front, awning, bays and storeys.
HOUSES = (
    ("#9c7462", "#3f5a4c", None, 4, 4),
    ("#d3c3a2", "#70403e", "#7c3335", 3, 3),
    ("#9aa39c", "#d6cdb8", None, 3, 4),
    ("#bf9663", "#41536e", "#d6cdb8", 4, 3),
    ("#c9b9ac", "#3c4a48", "#3f5a4c", 3, 2),
    ("#a88c74", "#c9c0ac", None, 3, 2),
)
chance = np.random.default_rng(1)


def house(wall: str, shop: str, awning: str | None, bays: int, storeys: int) -> Shapes:
    """Its front runs along +X from the origin, and faces −Y."""
    shapes: Shapes = defaultdict(list)
    wide, high = bays * BAY_M, storeys * STOREY_M + 0.9
    shapes[wall] += [box((0, 0, 0), (wide, 9, high)), box((0, 2.5, high), (0.7, 4, high + 2.8))]
    shapes[STONE] += [
        box((0, -0.3, high - 0.3), (wide, 0, high + 0.05)),
        box((0, -0.3, 3.5), (wide, 0, 3.62)),
    ]
    shapes[SLATE].append(hull([(x, y, high + z) for x in (0.1, wide) for y, z in ((0, 0), (3, 2), (9, 0))]))
    shapes[shop] += [
        box((0.2, -0.2, 2.85), (wide - 0.2, 0, 3.5)),
        box((0.2, -0.12, 0), (wide - 0.2, 0, 0.55)),
    ]
    shapes[shop] += [
        box((x - 0.09, -0.15, 0), (x + 0.09, 0, 2.85)) for x in np.linspace(0.3, wide - 0.3, bays + 1)
    ]
    shapes[GLASS].append(box((0.3, -0.04, 0.55), (wide - 0.3, 0, 2.85)))
    if awning:
        edge = ((0, 2.9), (-1.4, 2.45), (-1.4, 2.27))
        shapes[awning].append(hull([(x, *at) for x in (0.4, wide - 0.4) for at in edge]))
    for x in BAY_M * (np.arange(bays) + 0.5):
        for z in STOREY_M * np.arange(1, storeys) + 1.25:
            shapes[GLASS].append(box((x - 0.5, -0.02, z), (x + 0.5, 0, z + 1.7)))
            shapes[STONE] += [
                box((x - 0.64, -0.13, z + up - 0.1), (x + 0.64, 0, z + up + 0.04)) for up in (0, 1.78)
            ]
            shapes[STONE] += [
                box((x + d - 0.03, -0.06, z), (x + d + 0.03, 0, z + 1.7)) for d in (-0.5, 0, 0.5)
            ]
            shapes[STONE].append(box((x - 0.5, -0.05, z + 1.1), (x + 0.5, 0, z + 1.16)))
    return shapes


def tower() -> Shapes:
    def dial(radius: float, out: float) -> trimesh.Trimesh:
        return trimesh.creation.cylinder(radius, segment=[(0, -out, 16.4), (0, 0, 16.4)], sections=20)

    cornices = [box((-2.5, -0.3, z), (2.5, 4.7, z + 0.4)) for z in (4.4, 13.6, 18.6)]
    openings = [box((x - 0.35, -0.03, z), (x + 0.35, 0, z + 2.6)) for x in (-0.8, 0.8) for z in (5.8, 9.8)]
    hands = [box((-0.06, -0.2, 16.3), (0.06, 0, 17.5)), box((-0.8, -0.2, 16.33), (0.1, 0, 16.47))]
    spire = [(0, 2.2, 24), *((x, y, 19) for x in (-2.3, 2.3) for y in (-0.1, 4.5))]
    return {
        "#b5a488": [box((-2.2, 0, 0), (2.2, 4.4, 19))],
        STONE: [*cornices, dial(1.35, 0.14)],
        IRON: [dial(1.5, 0.1), *hands, *openings, box((-1.2, -0.05, 0), (1.2, 0, 3.6))],
        "#5f7f74": [hull(spire)],
    }


def tree() -> Shapes:
    """Its leaves are loose triangles, in clumps at the ends of its boughs."""
    ends = chance.normal(size=(26, 3))
    ends = ends / np.linalg.norm(ends, axis=1, keepdims=True) * chance.uniform(0.5, 1, (26, 1))
    ends = ends * [1.7, 1.7, 1.6] + [0, 0, 5]
    shapes: Shapes = {
        "#4a4036": [trimesh.creation.cylinder(0.11, segment=[(0, 0, 0), (0, 0, 3.6)], sections=8)]
    }
    shapes["#4a4036"] += [
        trimesh.creation.cylinder(0.035, segment=[(0, 0, 3.1), end], sections=3) for end in ends
    ]
    for colour in LEAVES:
        middles = np.repeat(ends, 60, axis=0) + chance.uniform(-0.5, 0.5, (len(ends) * 60, 3))
        corners = (middles[:, None] + chance.uniform(-0.15, 0.15, (len(middles), 3, 3))).reshape(-1, 3)
        shapes[colour] = [trimesh.Trimesh(corners, np.arange(len(corners)).reshape(-1, 3))]
    return shapes


def lamp() -> Shapes:
    def frustum(*rings: tuple[float, float]) -> trimesh.Trimesh:
        return trimesh.creation.revolve([(0, rings[0][1]), *rings, (0, rings[-1][1])], sections=8)

    post = frustum((0.11, 0), (0.1, 0.9), (0.05, 1.05), (0.04, 3.7), (0.12, 3.8))
    return {IRON: [post, frustum((0.27, 4.25), (0.03, 4.5))], STONE: [frustum((0.12, 3.8), (0.21, 4.25))]}


def paving() -> trimesh.Trimesh:
    """Eight courses of slabs repeat every 4 m."""
    y, x = np.mgrid[:256, :256]
    along = (x + 24 * (y // 32 * 3 % 8)) % 256
    shade = chance.uniform(0.88, 1.04, (8, 4))[y // 32, along // 64] * np.where(
        (y % 32 > 0) & (along % 64 > 0), 1, 0.62
    )
    image = Image.fromarray((shade[..., None] * [168, 158, 142]).astype("u1"))
    corners = np.array([(-16, -30, 0), (LENGTH_M + 14, -30, 0), (LENGTH_M + 14, 30, 0), (-16, 30, 0)])
    look = PBRMaterial("paving", baseColorTexture=image, metallicFactor=0, roughnessFactor=0.85)
    return trimesh.Trimesh(
        corners, [(0, 1, 2), (0, 2, 3)], visual=TextureVisuals(corners[:, 1::-1] / 4, look)
    )


def place(scene: trimesh.Scene, name: str, shapes: Shapes, at: ArrayLike, degrees: float = 0) -> None:
    """Each shape is stored once, however often it is placed."""
    where = Y_UP @ translation_matrix([*np.array(at), 0]) @ rotation_matrix(np.radians(degrees), (0, 0, 1))
    for colour, meshes in shapes.items():
        if (key := name + colour) not in scene.geometry:
            scene.geometry[key] = trimesh.util.concatenate(meshes)
            linear = (np.array(ImageColor.getrgb(colour)) / 255) ** 2.2
            rough = 0.15 if colour == GLASS else 0.85
            look = PBRMaterial(
                colour[1:],
                baseColorFactor=[*linear, 1.0],
                metallicFactor=0,
                roughnessFactor=rough,
                doubleSided=colour in LEAVES,
            )
            scene.geometry[key].visual = TextureVisuals(material=look)
        scene.graph.update(f"{name}_{len(scene.graph.nodes)}", matrix=where, geometry=key)


def terrace(scene: trimesh.Scene, start: ArrayLike, degrees: float, order: str) -> None:
    at, way = np.array(start, float), np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    for number in map(int, order):
        place(scene, f"house{number}", house(*HOUSES[number]), at, degrees)
        at += way * HOUSES[number][3] * BAY_M


Y_UP: NDArray = rotation_matrix(-np.pi / 2, (1, 0, 0))

if __name__ == "__main__":
    street = trimesh.Scene()
    street.add_geometry(paving(), "paving", transform=Y_UP)
    # The north side is low, and lets the sun in.
    terrace(street, (11, HALF_WIDTH_M), 0, "45415341")
    terrace(street, (LENGTH_M, -HALF_WIDTH_M), 180, "20132013")
    terrace(street, (LENGTH_M + 9, 22), -90, "312031")
    place(street, "tower", tower(), (LENGTH_M + 8, 1), -90)
    crown = tree()
    for number, x in enumerate(range(16, 64, 14)):
        for side in (1, -1):
            place(street, "tree", crown, (x + 3 * side, 5.6 * side), 70 * number + 40 * side)
            place(street, "lamp", lamp(), (x - 4 * side + 3, 5.6 * side))
    street.export(Path(__file__).with_name("street.glb"))
