"""Events: a table of them all, and for each marked kind an instancer of markers and streaks."""

import numpy as np
from numpy.typing import NDArray
from pxr import Sdf

from crowdforge.characters.material import Material
from crowdforge.exporters.marks import mark_colour, marked_frames, marker_mesh, streak_mesh, streaks
from crowdforge.exporters.names import identifiers
from crowdforge.exporters.props import STEP_FRAMES
from crowdforge.exporters.shot import Shot
from crowdforge.exporters.usd.layer import Saver, Types, attribute, define, extent, primvar, relate, sample
from crowdforge.exporters.usd.looks import Looks
from crowdforge.exporters.usd.scenery import write_mesh
from crowdforge.trace.timeline import latest

BYTES_PER_MARK_FRAME = 160
# A value for each of the arrays that `Marks` holds.
NO_MARKS = [np.zeros(shape) for shape in ((0, 3), (0, 4), (0, 3), (0,), (0,), (2, 3))]


def write_events(root: Sdf.PrimSpec, looks: Looks, shot: Shot) -> None:
    group, timeline = define(root, "Events", "Xform"), shot.timeline
    listed = timeline.during(shot.indices, timeline.life)
    _write_table(group, shot, listed)
    kinds = np.unique(timeline.kind[listed[timeline.marked[listed]]]).tolist()
    names = dict(enumerate(identifiers(timeline.kinds)))
    instancers = {kind: Marks(group, looks, shot, names[kind], kind, listed[0]) for kind in kinds}
    saver = Saver(root.layer)
    for number, rows, position in marked_frames(shot):
        for kind in np.unique(timeline.kind[rows]):
            instancers[kind].add(number, rows[timeline.kind[rows] == kind], position)
        saver.added(len(rows) * BYTES_PER_MARK_FRAME)
    for instancer in instancers.values():
        instancer.clear_until(shot.frames.stop)


def _write_table(group: Sdf.PrimSpec, shot: Shot, rows: NDArray) -> None:
    timeline = shot.timeline
    for name, kind, values in (
        ("kinds", Types.StringArray, timeline.kinds),
        ("kind", Types.IntArray, timeline.kind[rows]),
        ("time", Types.DoubleArray, timeline.time[rows]),
        ("frame", Types.DoubleArray, shot.frame_at(timeline.time[rows])),
        ("agent", Types.Int64Array, shot.ids_of(timeline.agent[rows])),
        ("target", Types.Int64Array, shot.ids_of(timeline.target[rows])),
    ):
        attribute(group, f"crowdforge:{name}", kind, values, uniform=True)


class Marks:
    """The instances differ from frame to frame, so each frame's are held for the whole of it, unblended."""

    def __init__(
        self, group: Sdf.PrimSpec, looks: Looks, shot: Shot, name: str, kind: int, first_row: int
    ) -> None:
        self._shot, self._first_row, self._next = shot, first_row, shot.frames.start
        prim = define(group, name, "PointInstancer")
        prim.SetInfo("displayName", shot.timeline.kinds[kind])
        look = Material(f"event_{name}", tuple(mark_colour(shot, kind)), roughness=1, glows=True)
        shapes = define(prim, "Shapes", "Scope")
        marker = marker_mesh(shot, kind)
        self._reach = np.abs(marker.vertices).max()
        write_mesh(shapes, "Marker", marker, look, looks)
        write_mesh(shapes, "Streak", streak_mesh(shot), look, looks)
        relate(prim, "prototypes", *(shape.path for shape in shapes.nameChildren))
        self._arrays = [
            attribute(prim, "positions", Types.Point3fArray),
            attribute(prim, "orientations", Types.QuathArray),
            attribute(prim, "scales", Types.Float3Array),
            attribute(prim, "protoIndices", Types.IntArray),
            primvar(prim, "event", Types.IntArray, "vertex"),
            attribute(prim, "extent", Types.Float3Array),
        ]

    def add(self, number: int, rows: NDArray, position: NDArray) -> None:
        shot, timeline, space = self._shot, self._shot.timeline, self._shot.space
        above, aimed = rows[latest(timeline.agent[rows])], rows[timeline.target[rows] >= 0]
        agents, rods = timeline.agent[above], streaks(shot, aimed, position)
        heights, level = shot.header.agents.height, np.zeros(len(above))
        everyone = np.concatenate([agents, timeline.target[aimed]])
        self.clear_until(number)
        self._hold(
            number + 1,
            np.vstack([space.points(position[agents]), rods.start]),
            space.orientations(np.append(level, rods.yaw), np.append(level, rods.pitch)),
            np.vstack([np.repeat(heights[agents, None], 3, axis=1), rods.scale]),
            np.repeat([0, 1], [len(above), len(aimed)]),
            np.concatenate([above, aimed]) - self._first_row,
            extent(space.points(position[everyone]), self._reach * heights[everyone].max()),
        )

    def clear_until(self, stop: int) -> None:
        if self._next < stop:
            self._hold(stop, *NO_MARKS)

    def _hold(self, stop: int, *values: NDArray) -> None:
        # A binary layer stores the two equal arrays once.
        for spec, value in zip(self._arrays, values, strict=True):
            sample(spec, [self._next - 0.5, stop - 0.5 - STEP_FRAMES], [value, value])
        self._next = stop
