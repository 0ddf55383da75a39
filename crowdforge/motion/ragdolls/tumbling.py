"""From how each body is as it is felled, to how it tumbles. K counts falls, B bodies and S balls.

The last two bodies are the props in the left hand and the right. Each fall is worked out about its own
origin, which is where the trace brings it to rest.
"""

from functools import lru_cache
from threading import Lock
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdforge.characters import ragdoll as parts
from crowdforge.characters.character import Character
from crowdforge.characters.quaternions import Z, inverse, length, multiply, rotate, unit
from crowdforge.characters.ragdoll import BODIES, FOREARMS, MIDDLES, PARENTS, RANGES, Ragdoll, by_body
from crowdforge.characters.skeleton import Pose
from crowdforge.motion.ragdolls.falls import LONGEST_TICKS
from crowdforge.motion.treads import STEEPEST
from crowdforge.trace.records import SetGeometry

# Of the chest, the head, an upper arm, a forearm, a thigh and a shin: kg; kg m², which is more than life for
# the sake of long steps; and the stiffness and damping of its joint, in N m for a radian, and s.
BUILD = by_body(
    (24, 0.6, 50, 5),
    (5, 0.05, 2, 0.35),
    (2.5, 0.05, 0.8, 0.3),
    (2, 0.04, 0.6, 0.2),
    (8, 0.2, 30, 2.2),
    (5, 0.15, 20, 2),
)
BUILD[parts.PELVIS, :2] = 14, 0.35
PROP_BUILD, PROP_BALLS, PROP_BALL_M = (1.5, 0.08), 4, 0.02
# Each body's muscles pull toward its own draw between these angles, so that no two lie alike.
RELAXED = (
    by_body(
        (-12, -5, -15),
        (-10, -10, -60),
        (15, -50, -40),
        (0, -80, 0),
        (2, -25, -5),
        (0, 5, 0),
        mirror=(-1, 1, -1),
    ),
    by_body(
        (12, 15, 15), (10, 10, 60), (110, 0, 40), (0, -5, 0), (22, 5, 30), (0, 45, 0), mirror=(-1, 1, -1)
    ),
)
# Balls of one body that are kept apart: elbows and fists from the trunk and the head, and leg from leg.
PAIRS = np.array(
    [(8 + 3 * side, trunk + side) for side in (0, 1) for trunk in (2, 4)]
    + [(9 + 3 * side, trunk) for side in (0, 1) for trunk in (side, 2, 3, 4, 5, 6)]
    + [(left, left + 5) for left in (14, 15, 16)],
    "i4",
)
# A body stays within so many of its heights of the line from where it starts to where it rests.
SPRAWL = 1.1
FALLS_AT_ONCE = 200
# A joint under load gives by a little, so it is stopped this far short of its limit.
GIVE_RAD = np.radians(3)

# Taichi takes one caller at a time, and the viewer has several.
_running = Lock()


class Felled(NamedTuple):
    """K bodies, as the kernel takes them. Vectors are padded to four numbers."""

    falls: (
        NDArray  # K × 2: its origin and starting time; its goal in plan, the time to that, and when it rises
    )
    starts: NDArray  # K × B × 5: place, turn, velocity, spin, and the inverses of mass and inertia
    joints: NDArray  # K × BODIES × 6: see `jointed`
    balls: NDArray  # K × S: place in its body, and radius
    owners: NDArray  # K × S, each ball's body
    reach: NDArray  # K × 2 × 3, the box that it stays in

    def take(self, index: NDArray) -> "Felled":
        return Felled(*(part[index] for part in self))


class Tumbled(NamedTuple):
    felled: Felled
    first: NDArray  # K, into `rows`
    length: NDArray  # K
    rows: NDArray  # R × B × 2 × 4: place from the origin, and turn


def padded(vectors: NDArray, fourth: NDArray | float = 0.0) -> NDArray:
    return np.concatenate([vectors, np.broadcast_to(fourth, vectors.shape[:-1])[..., None]], axis=-1)


def masses(size: NDArray) -> NDArray:
    """K × B × 4, for bodies so many times as tall as the built-in figure."""
    build = np.vstack([BUILD[:, :2], PROP_BUILD, PROP_BUILD])
    return np.pad(1 / (build * size[:, None, None] ** [0, 2]), [(0, 0), (0, 0), (0, 2)])


def jointed(ragdoll: Ragdoll, turns: NDArray, scale: NDArray, size: NDArray, draws: NDArray) -> NDArray:
    """For each joint: its place in its parent, with that body; its place in its own, with its stiffness; the
    turn that it relaxes to; its middle; its limit; and how far past that it starts, with its damping.

    Turns are from the middle, and limits are on their first three numbers. `draws` are K × BODIES × 3.
    """
    inner, outer = (
        ragdoll.local(each, ragdoll.pivots[:BODIES]) * scale[:, None, None]
        for each in (PARENTS[:BODIES], np.arange(BODIES))
    )
    relaxed = multiply(inverse(MIDDLES), parts.angled(RELAXED[0] + draws * (RELAXED[1] - RELAXED[0])))
    limit = np.sin((RANGES - GIVE_RAD).clip(0) / 2)
    excess = (abs(multiply(inverse(MIDDLES), turns[:, :BODIES])[..., :3]) - limit).clip(0)
    columns = (
        padded(inner, PARENTS[:BODIES]),
        padded(outer, BUILD[:, 2] * size[:, None]),
        relaxed,
        MIDDLES,
        padded(limit),
        padded(excess, BUILD[:, 3] * size[:, None] ** 1.5),
    )
    return np.stack(np.broadcast_arrays(*columns), axis=2)


@lru_cache(maxsize=64)
def corners_of(prop: Character) -> NDArray:
    """A few of its vertices that lie far apart."""
    points = prop.merged().vertices
    picked = [points[length(points - points.mean(axis=0)).argmax()]]
    while len(picked) < PROP_BALLS:
        picked.append(points[length(points[:, None] - picked).min(axis=1).argmax()])
    return np.array(picked)


def prop_balls(
    corners: NDArray, prop: Pose, bodies: Pose, hand: int, drops: NDArray
) -> tuple[NDArray, NDArray]:
    """Balls and their owners, for K × PROP_BALLS corners from a prop's middle. A kept one is its arm's."""
    at, turned = bodies.take(np.s_[:, [FOREARMS[hand]]])
    in_arm = rotate(inverse(turned), prop.translation[:, None] + rotate(prop.rotation[:, None], corners) - at)
    radius = PROP_BALL_M * np.any(corners, axis=(1, 2)).reshape(-1, 1)
    owners = np.repeat(np.where(drops, BODIES + hand, FOREARMS[hand])[:, None], PROP_BALLS, axis=1)
    return padded(np.where(drops[:, None, None], corners, in_arm), radius), owners


def tumbled(felled: Felled, geometry: SetGeometry, earlier: Tumbled | None = None) -> Tumbled:
    """`felled` are in the order that they fall. They also land on those in `earlier` who fell before them."""
    from crowdforge.motion.ragdolls import kernel, layout

    done = len(earlier.first) if earlier else 0
    every = Felled(*map(np.concatenate, zip(earlier.felled, felled, strict=True))) if earlier else felled
    faces, reach, time = _faces(geometry, felled.reach), every.reach, every.falls[:, layout.ORIGIN, 3]
    near_faces = _overlaps(reach[done:], faces[:, layout.LOW :, :3])
    own, other = _overlaps(reach[done:], reach)
    before = (time[other] < time[done + own]) | ((time[other] == time[done + own]) & (other < done + own))
    before &= every.falls[other, layout.GOAL, 3] > time[done + own]
    links, listed = np.zeros((len(time), 6), "i4"), np.append(near_faces[1], other[before]).astype("i4")
    counts = np.array(
        [np.bincount(each, minlength=len(time) - done) for each in (near_faces[0], own[before])]
    )
    links[done:, [layout.FACES, layout.OTHERS]] = counts.T
    links[done:, [layout.FIRST_FACE, layout.FIRST_OTHER]] = (counts.cumsum().reshape(2, -1) - counts).T
    rows = np.zeros((0, felled.starts.shape[1], 2, 4), "f4")
    if earlier:
        links[:done, layout.FIRST_ROW], links[:done, layout.ROWS], rows = (
            earlier.first,
            earlier.length,
            earlier.rows,
        )
    falls, starts, joints, balls = (np.ascontiguousarray(each, "f4") for each in every[:4])
    tables = falls, links, starts, joints, balls, np.ascontiguousarray(every.owners, "i4"), PAIRS, faces
    scratch = np.zeros(starts.shape[1:], "f4"), np.zeros((balls.shape[1], layout.CENTRE + 1, 4), "f4")
    with _running:
        layout.start()
        for first in range(done, len(time), FALLS_AT_ONCE):
            stop = min(first + FALLS_AT_ONCE, len(time))
            room = np.zeros((len(rows) + (stop - first) * LONGEST_TICKS, *rows.shape[1:]), "f4")
            room[: len(rows)] = rows
            flesh = balls.shape[1] - 2 * PROP_BALLS
            kernel.tumble(
                first,
                stop,
                len(rows),
                *tables,
                np.append(listed, listed.dtype.type(0)),
                room,
                *scratch,
                flesh,
            )
            rows = room[: links[stop - 1, : layout.ROWS + 1].sum()]
    return Tumbled(felled, links[done:, layout.FIRST_ROW], links[done:, layout.ROWS], rows.copy())


def _faces(geometry: SetGeometry, reach: NDArray) -> NDArray:
    """T × 6 × 4: three corners, the normal and kind, and the box. Ground faces up."""
    from crowdforge.motion.ragdolls.layout import FLOOR, SCENERY, STEEP

    meshes = geometry.scenery, geometry.floor
    corners = np.concatenate([mesh.vertices.astype(float)[mesh.faces] for mesh in meshes])
    kind = np.repeat([SCENERY, FLOOR], [len(mesh.faces) for mesh in meshes])
    normal = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    corners[normal[:, 2] < 0] = corners[normal[:, 2] < 0, ::-1]
    is_steep, box = length(normal[:, :2]) >= STEEPEST * abs(normal[:, 2]), np.sort(corners, axis=1)[:, ::2]
    kept = (length(normal) > 1e-9) & ~(is_steep & (kind == FLOOR))
    kept &= ((box[:, 1] >= reach[:, 0].min(axis=0)) & (box[:, 0] <= reach[:, 1].max(axis=0))).all(axis=1)
    normal = padded(unit(normal) * np.where(normal[:, 2:] < 0, -1, 1), np.where(is_steep, STEEP, kind))
    faces = np.concatenate([padded(corners), normal[:, None], padded(box)], axis=1)[kept]
    # The kernel takes no empty array.
    return np.ascontiguousarray(faces if len(faces) else np.broadcast_to(padded(-1e5 * Z), (1, 6, 4)), "f4")


def _overlaps(boxes: NDArray, others: NDArray) -> NDArray:
    """2 × M indices, in order."""
    plans = (shapely.box(*each[:, 0, :2].T, *each[:, 1, :2].T) for each in (others, boxes))
    found = shapely.STRtree(next(plans)).query(next(plans))
    found = found[
        :,
        (boxes[found[0], 0, 2] <= others[found[1], 1, 2]) & (boxes[found[0], 1, 2] >= others[found[1], 0, 2]),
    ]
    return found[:, np.lexsort(found[::-1])]
