"""The set as the viewer shows it, cut off at a height, with its areas, spots and people's paths."""

import math

import numpy as np
import shapely
from numpy.typing import NDArray
from trimesh.intersections import slice_faces_plane

from crowdforge.exporters.camera import Camera
from crowdforge.exporters.shot import Shot
from crowdforge.motion.treads import Treads
from crowdforge.render import palette
from crowdforge.render.viewer.frames import SELECTED
from crowdforge.render.viewer.shapes import BALL, RING, Label, Lines, Picture, placed, rgb, strung
from crowdforge.trace import Header, Mesh, Trace
from crowdforge.trace.edited import EditedTrace
from crowdforge.trace.scene_settings import Typed, scene_settings

LINE_LIFT_M = 0.05  # off the floor
LEVEL_NORMAL = 0.9
# A roof is taken off this far above the highest floor that people start on.
ROOM_M = 2.3
MOST_PATHS, PATH_POINTS = 30, 1500


def set_meshes(header: Header, ceiling: float) -> dict[str, tuple[Mesh, NDArray]]:
    """Each with its colour."""
    (vertices, faces), floor = header.set.scenery, header.set.floor
    ground, level = palette.SEA if header.afloat else palette.PAVING, np.zeros(len(faces), bool)
    if len(faces):
        a, b, c = vertices[faces.T]
        normal = np.cross(b - a, c - a)
        level = np.abs(normal[:, 2]) > LEVEL_NORMAL * np.linalg.norm(normal, axis=1)
    # The floor lies in the scenery's own, so the two have one colour.
    meshes = {
        "floor": (floor, ground),
        "level": (Mesh(vertices, faces[level]), palette.PAVING),
        "upright": (Mesh(vertices, faces[~level]), palette.STONE),
    }
    return {
        name: (_below(mesh, ceiling), rgb(colour))
        for name, (mesh, colour) in meshes.items()
        if len(mesh.faces)
    }


def heights(header: Header) -> tuple[float, float]:
    """The lowest floor, and a height above everything."""
    floor, scenery = (mesh.vertices.reshape(-1, 3)[:, 2] for mesh in (header.set.floor, header.set.scenery))
    return float(floor.min()), max(float(floor.max() + 2 * ROOM_M), float(scenery.max(initial=-np.inf)) + 0.1)


def usual_ceiling(trace: Trace) -> float:
    """Just under the roof if most people have one over them, and otherwise none."""
    header, middle = trace.header, trace.header.frame_count // 2
    now = trace.frames(middle, middle + 1)
    places = now.position[now.active].astype(float)
    if not (len(places) and len(header.set.scenery.faces)):
        return math.inf
    ceiling, reach = places[:, 2].max() + ROOM_M, heights(header)[1] - heights(header)[0]
    above = places[:: 1 + len(places) // 200] * [1, 1, 0] + [0, 0, ceiling + reach]
    return (
        float(ceiling) if np.isfinite(Treads(header.set.scenery).gap(above, reach)).mean() > 0.5 else math.inf
    )


def opening_view(trace: Trace, camera: Camera | None) -> tuple[NDArray, NDArray]:
    """An eye and a target that show where people are."""
    indices = np.linspace(0, trace.header.frame_count - 1, 3).astype(int)
    places = np.concatenate([now.position[now.active] for now in map(trace.frames, indices, indices + 1)])
    low, high = np.percentile(places if len(places) else trace.header.set.floor.vertices, [2, 98], axis=0)
    target, size = (low + high) / 2, max(float(np.linalg.norm(high - low)), 10)
    # From the shot camera's side, so that left and right are as the director has them.
    back = camera.axes[0, 2, :2] if camera and abs(camera.axes[0, 2, 2]) < 0.99 else np.array([0.25, -1])
    return target + size * np.append(back / np.linalg.norm(back), 0.8), target


def markings(header: Header, ceiling: float) -> Picture:
    """Named areas, seats and counters."""
    picture, floor, (low, high) = Picture(), Treads(header.set.floor), heights(header)
    outlines = []
    for number, (name, text) in enumerate(header.areas.items()):
        if (area := shapely.from_wkt(text)).is_empty:
            continue
        typed = Typed.of(header).heights(
            scene_settings(header, "areas", name).get("height") or [-np.inf, np.inf]
        )
        bottom, top = np.clip(typed, low - 0.1, min(high, ceiling))
        middle = np.array([*area.representative_point().coords[0][:2], (bottom + top) / 2])
        if typed[0] < ceiling:
            level = np.nan_to_num(middle[2] + floor.gap(middle, (top - bottom) / 2), nan=max(bottom, low))
            rings = map(shapely.get_coordinates, shapely.get_rings(shapely.get_parts(area)))
            outlines += [strung(np.insert(ring, 2, level + LINE_LIFT_M, axis=1)) for ring in rings]
            picture.labels[f"area {number}"] = Label(name, np.append(middle[:2], level))
    if outlines:
        picture.lines["areas"] = Lines(np.concatenate(outlines), rgb(palette.AREA))
    spots = header.spots.position[header.spots.position[:, 2] < ceiling]
    picture.batches["spots"] = placed(RING, spots + np.array([0, 0, 0.02]), 0.18, rgb(palette.AREA))
    return picture


def tracks(shot: Shot, agents: NDArray) -> list[tuple[NDArray, NDArray]]:
    """For the first few: the indices of some frames in which each is on stage, and its places in them."""
    found, agents = list[list[tuple[NDArray, NDArray]]](), agents[:MOST_PATHS]
    every = -(-shot.header.frame_count // PATH_POINTS)
    for first, block in shot.trace.blocks(agents=agents) if len(agents) else ():
        indices = first + np.arange(len(block.active))
        rows = (block.active & (indices % every == 0)[:, None]).T
        found.append([(indices[own], block.position[own, column]) for column, own in enumerate(rows)])
    return [
        (np.concatenate([i for i, _ in own]), np.concatenate([p for _, p in own]))
        for own in zip(*found, strict=True)
    ]


def paths(shot: Shot, agents: NDArray, own: list[tuple[NDArray, NDArray]]) -> Picture:
    """Their `tracks`, with a dot for each second, and in grey what the take had."""
    picture, trace, lift = Picture(), shot.trace, np.array([0, 0, LINE_LIFT_M])
    if own:
        picture.lines["paths"] = Lines(
            np.concatenate([strung(places + lift) for _, places in own]), SELECTED, 3
        )
        seconds = [np.unique(indices // shot.fps, return_index=True)[1] for indices, _ in own]
        dots = np.concatenate([places[rows] for (_, places), rows in zip(own, seconds, strict=True)])
        picture.batches["seconds"] = placed(BALL, dots + lift, 0.06, SELECTED)
    if isinstance(trace, EditedTrace):
        recorded = (
            trace.tracks(agent)[0] for agent in agents[:MOST_PATHS].tolist() if trace.has_tracks(agent)
        )
        if was := [strung(track.position[track.active] + lift / 2) for track in recorded]:
            picture.lines["recorded"] = Lines(np.concatenate(was), rgb(palette.FAINT_INK), 1.5)
    return picture


def _below(mesh: Mesh, ceiling: float) -> Mesh:
    if mesh.vertices[:, 2].max() <= ceiling:
        return mesh
    vertices, faces, _ = slice_faces_plane(
        mesh.vertices, mesh.faces, np.array([0, 0, -1]), np.array([0, 0, ceiling])
    )
    return Mesh(vertices, faces)
