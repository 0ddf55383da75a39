"""The ground, as the tables that kernels walk over."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crowdforge.engine import tables
from crowdforge.engine.memory import records
from crowdforge.engine.tables import NONE
from crowdforge.ground.narrows import SINGLE_FILE_M, Narrows, find_narrows
from crowdforge.ground.surface import Ground
from crowdforge.ground.walls import wall_nearness

# Both ways share a narrow up to this many people to the square metre, of it and this far beyond each mouth.
SHARED_M2, APRON_M = 0.9, 1.5


def ground_tables(ground: Ground, with_narrows: bool, tight_rows: NDArray) -> dict[str, NDArray]:
    """`tight_rows` is by patch. Nobody takes turns at a row of seats, where people press back instead."""
    patches = _patches(ground)
    narrows = {"sections": np.zeros(0, tables.SECTION), "narrows": np.zeros(0, tables.NARROW)}
    if with_narrows:
        narrows, section = _narrows(found := find_narrows(ground)), found.section_of_patch
        in_row = np.isin(found.sections.vertex, ground.patches[tight_rows != NONE]) & (
            found.sections.width < SINGLE_FILE_M
        )
        is_row = np.isin(found.sections.narrow, found.sections.narrow[in_row])
        patches["section"] = np.where(np.append(is_row, True)[section], NONE, section)
    doors = records(
        tables.DOOR,
        patches["doors"].size,
        corner=ground.corners[..., :2].reshape(-1, 2),
        if_left=np.roll(patches["doors"], -1, axis=1).ravel(),
        if_right=np.roll(patches["doors"], -2, axis=1).ravel(),
    )
    return {"patches": patches, "doors": doors, "vertices": _vertices(ground, patches), **narrows}


def _narrows(found: Narrows) -> dict[str, NDArray]:
    sections = found.sections._replace(middle=found.sections.middle[:, :2])
    room = SHARED_M2 * found.width * (found.length + 2 * APRON_M) * (found.width >= SINGLE_FILE_M)
    return {
        "sections": records(tables.SECTION, len(sections.width), **sections._asdict()),
        "narrows": records(tables.NARROW, len(room), length=found.length, room=room),
    }


def _doors(ground: Ground) -> NDArray:
    beyond = ground.neighbours
    way_back = (beyond[beyond] == np.arange(len(beyond))[:, None, None]).argmax(axis=2)
    return np.where(beyond == NONE, NONE, 3 * beyond + way_back)


def _openness(ground: Ground) -> NDArray:
    """In plan, so the walls of other floors can only make it less."""
    corners, walls = ground.corners[..., :2], ground.vertices[ground.walls, :2]
    middles = corners.mean(axis=1)
    spread = np.linalg.norm(corners - middles[:, None], axis=2).max(axis=1)
    half_wall = np.linalg.norm(walls[:, 1] - walls[:, 0], axis=1).max() / 2
    return KDTree(walls[:, 0]).query(middles)[0] - spread - half_wall


def _patches(ground: Ground) -> NDArray:
    plan = ground.corners[..., :2].astype("f4").astype("f8")
    slopes = np.linalg.pinv((plan[:, 1:] - plan[:, :1]).swapaxes(1, 2))
    return records(
        tables.PATCH,
        len(plan),
        corner=plan[:, 0],
        slope_1=slopes[:, 0],
        slope_2=slopes[:, 1],
        heights=ground.corners[..., 2],
        vertices=ground.patches,
        neighbours=ground.neighbours,
        doors=_doors(ground),
        open=_openness(ground),
        section=NONE,
    )


def _vertices(ground: Ground, patches: NDArray) -> NDArray:
    """Inclines are averaged around each vertex, so that a kerb's short steep ramp slows nobody much."""
    rises = patches["heights"][:, 1:] - patches["heights"][:, :1]
    incline = rises[:, :1] * patches["slope_1"] + rises[:, 1:] * patches["slope_2"]
    weighted = np.column_stack([incline, np.ones(len(incline))]) * ground.patch_areas[:, None]
    x, y, area = (np.bincount(ground.patches.ravel(), np.repeat(column, 3)) for column in weighted.T)
    return records(
        tables.VERTEX,
        len(area),
        wall=wall_nearness(ground),
        incline=np.clip(np.column_stack([x, y]) / area[:, None], -1, 1),
    )
