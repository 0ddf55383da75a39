"""Events: for each agent and kind, a marker and a streak that are keyed to show while one is fresh."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from crowdforge.exporters.marks import Streaks, mark_colour, marked_frames, marker_mesh, streak_mesh, streaks
from crowdforge.exporters.maya.ascii import MayaFile
from crowdforge.exporters.maya.meshes import write_mesh
from crowdforge.exporters.maya.paths import ANGLE_PLACES, LENGTH_PLACES, tilt_plug
from crowdforge.exporters.maya.shaders import shade, write_shader
from crowdforge.exporters.shot import Shot
from crowdforge.trace.timeline import latest

SCALE_PLACES, FRAME_PLACES = 3, 3


def write_events(file: MayaFile, shot: Shot, root: str, agents: Sequence[str]) -> None:
    """`agents` are the transforms of the shot's agents."""
    timeline = shot.timeline
    rows = timeline.during(shot.indices, timeline.life)
    rows = rows[timeline.marked[rows]]
    if not len(rows):
        return
    root, aims = file.node("transform", "Events", root), _aims(shot)
    for of_kind in _split(rows, timeline.kind[rows]):
        kind = timeline.kind[of_kind[0]]
        group = file.node("transform", f"events_{timeline.kinds[kind]}", root)
        file.add("crowdName", timeline.kinds[kind])
        shader = write_shader(file, f"{group}_look", mark_colour(shot, kind))
        marker, streak = marker_mesh(shot, kind), streak_mesh(shot)
        for own in _split(of_kind, timeline.agent[of_kind]):
            agent = timeline.agent[own[0]]
            node = _write_marker(file, shot, group, agents[np.searchsorted(shot.agents, agent)], own)
            shade(file, write_mesh(file, f"{node}Shape", node, *marker), shader)
            if (kind, agent) in aims:
                node = _write_streak(file, shot, f"{node}_streak", group, *aims[kind, agent])
                shade(file, write_mesh(file, f"{node}Shape", node, *streak), shader)


def _split(values: NDArray, keys: NDArray) -> Iterator[NDArray]:
    """The values of each key, in their order."""
    order = np.argsort(keys, kind="stable")
    yield from np.split(values[order], np.flatnonzero(np.diff(keys[order])) + 1)


def _aims(shot: Shot) -> dict[tuple[int, int], tuple[NDArray, Streaks]]:
    """By kind and agent: the numbers of the frames that have a streak, and the latest streak in each."""
    timeline, parts = shot.timeline, []
    for number, rows, position in marked_frames(shot):
        aimed = rows[timeline.target[rows] >= 0]
        aimed = aimed[latest(timeline.kind[aimed], timeline.agent[aimed])]
        parts.append((np.full(len(aimed), number), aimed, *streaks(shot, aimed, position)))
    numbers, rows, *columns = map(np.concatenate, zip(*parts, strict=True))
    kind, agent = timeline.kind[rows], timeline.agent[rows]
    return {
        (kind[own[0]], agent[own[0]]): (numbers[own], Streaks(*(column[own] for column in columns)))
        for own in _split(np.arange(len(rows)), kind * len(shot.header.agents.id) + agent)
        if len(own)
    }


def _write_marker(file: MayaFile, shot: Shot, group: str, agent: str, rows: NDArray) -> str:
    timeline = shot.timeline
    who = timeline.agent[rows[0]]
    node = file.node("transform", f"{group}_{shot.ids_of(who)}", group)
    # Not agentId, by which the script knows the agents.
    file.add("eventAgent", int(shot.ids_of(who)))
    file.add("eventTarget", -1.0)
    file.set("s", np.full(3, round(float(shot.header.agents.height[who]), SCALE_PLACES)), "double3")
    file.connect(f"{agent}.t", f"{node}.t")
    frames = shot.frame_at(timeline.time[rows]).round(FRAME_PLACES)
    last = latest(frames)
    file.step("U", f"{node}.eventTarget", frames[last], shot.ids_of(timeline.target[rows[last]]))
    fresh = np.isin(shot.indices, timeline.frame[rows, None] + np.arange(timeline.life))
    file.show(node, shot.frames, fresh, lead=0.5)
    return node


def _write_streak(file: MayaFile, shot: Shot, name: str, group: str, numbers: NDArray, rods: Streaks) -> str:
    node = file.node("transform", name, group)
    file.set("s", rods.scale[0].astype(float).round(SCALE_PLACES), "double3")
    pitch, sign = tilt_plug(file, shot.space)
    places = (shot.space.offset + rods.start).T
    for kind, plug, values, digits in (
        *(("L", f"t{axis}", place, LENGTH_PLACES) for axis, place in zip("xyz", places, strict=True)),
        ("A", f"r{shot.space.up}", np.degrees(rods.yaw), ANGLE_PLACES),
        ("A", pitch, sign * np.degrees(rods.pitch), ANGLE_PLACES),
        ("U", "sx", rods.scale[:, 0], SCALE_PLACES),
    ):
        values = values.astype(float).round(digits)
        changes = np.flatnonzero(np.diff(values, prepend=np.inf))
        # Stepped, as the next frame's streak may point at someone else.
        file.step(kind, f"{node}.{plug}", numbers[changes] - 0.5, values[changes])
    file.show(node, shot.frames, np.isin(shot.frames, numbers), lead=0.5)
    return node
