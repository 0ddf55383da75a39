"""One frame of a shot as a picture: its people, props and events. The set is drawn apart."""

import math
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.exporters.marks import STREAK_HEIGHT, marker_mesh
from crowdforge.exporters.props import prop_meshes
from crowdforge.exporters.shot import Shot
from crowdforge.motion.clashes import changed_and_shown, overlapping
from crowdforge.render import palette
from crowdforge.render.colouring import Colouring
from crowdforge.render.viewer.figures import Figures
from crowdforge.render.viewer.limbs import Limbs
from crowdforge.render.viewer.shapes import POINTER, RING, Batch, Label, Lines, Picture, placed, rgb, yaws
from crowdforge.trace import Frames
from crowdforge.trace.edited import EditedTrace

LOOK = "look"
COLOURINGS = (LOOK, "group", "brain", "state", "speed")
MOST_POSED, MOST_FAVOURED = 60, 20
# About the angles that an id spans, across and up.
LABEL_RAD = (0.1, 0.03)
# A figure that is smaller than this share of its distance is too small for its limbs to show.
LEAST_POSED_SHARE = 1 / 45
# The cosine of the angle from straight ahead within which someone may be in view.
IN_VIEW = 0.55
SELECTED, ALERT = rgb("#ffa200"), rgb(palette.ALERT)
# Someone whose feet are this near the height above which all is hidden is hidden too.
HEADROOM_M = 0.5


class Sight(NamedTuple):
    """How a frame is looked at."""

    eye: NDArray
    ahead: NDArray  # of length 1
    colour: str = LOOK
    ceiling: float = math.inf  # nothing above it shows
    show_ids: bool = False


class FrameMaker:
    """The shot must hold every agent, in the trace's own space."""

    def __init__(
        self, shot: Shot, worker: Executor | None, before: "FrameMaker | None" = None, posed: int = MOST_POSED
    ) -> None:
        self.shot, self._most_posed = shot, posed
        self.figures = Figures(shot)
        self.limbs: Limbs = Limbs(shot, worker, before.limbs if before else None)
        self.colourings = {by: Colouring(shot.header, by) for by in COLOURINGS if by != LOOK}
        trace, props = shot.trace, shot.header.props
        self._changed = changed_and_shown(trace) if isinstance(trace, EditedTrace) else np.zeros(0, int)
        colours = rgb(props.colour.clip(0, 1) if len(props.colour) else [palette.PROP] * len(props.name))
        self._props = list(zip(prop_meshes(props), colours, strict=True))
        self._markers = {kind: (marker_mesh(shot, kind), rgb(c)) for kind, c in shot.timeline.colours.items()}
        self._last: tuple[int, Frames] | None = None

    def frame(self, index: int) -> Frames:
        """With no axis F."""
        if not (self._last and self._last[0] == index):
            self._last = index, Frames(*(part[0] for part in self.shot.trace.frames(index, index + 1)))
        return self._last[1]

    def shown(self, index: int, ceiling: float) -> NDArray:
        now = self.frame(index)
        return np.flatnonzero(now.active & (now.position[:, 2] < ceiling - HEADROOM_M))

    def overlaps(self, index: int) -> NDArray:
        """Those who overlap in this frame because of an edit."""
        if not self.frame(index).active[self._changed].any():
            return self._changed[:0]
        was = Frames(*(part[0] for part in self.shot.trace.unedited.frames(index, index + 1)))
        return np.union1d(*overlapping(self.shot.trace, self._changed, self.frame(index), was))

    def picture(self, index: int, sight: Sight, selected: NDArray | None = None) -> Picture:
        """`selected` is None where nobody is editing, and then no overlaps are marked either."""
        now, shown = self.frame(index), self.shown(index, sight.ceiling)
        overlaps = shown[:0] if selected is None else self.overlaps(index)
        overlaps = overlaps[now.position[overlaps, 2] < sight.ceiling - HEADROOM_M]
        selected = shown[:0] if selected is None else selected
        tint, tinted = None, np.full(len(now.active), sight.colour != LOOK)
        if sight.colour != LOOK:
            tint = self.colourings[sight.colour].colours(now).view("u1").reshape(-1, 4)[:, :3]
        if len(overlaps):
            tint = np.zeros((len(tinted), 3), "u1") if tint is None else tint
            tint[overlaps], tinted[overlaps] = ALERT, True

        nearest, large = self._nearest(shown, now, sight, selected)
        large, nearest = nearest[large], nearest[: self._most_posed]
        posed = self.limbs.ready(large[: self._most_posed], large[self._most_posed :], index)
        simple = shown[~np.isin(shown, posed, kind="table")] if len(posed) else shown
        picture = Picture(self.figures.batches(simple, now, tint, tinted) | self._prop_batches(index, sight))
        if len(posed):
            picture.batches["limbs"] = self.limbs.batch(posed, index, now, tint, tinted)
        radius, over = self.shot.header.agents.radius, self._above
        for name, who, colour, size in (
            ("selected", selected, SELECTED, 2),
            ("overlaps", overlaps, ALERT, 2.8),
        ):
            feet = now.position[who] + [0, 0, 0.04]
            picture.batches[name] = placed(RING, feet, size * radius[who], colour)
        here = selected[now.active[selected]]
        picture.batches["pointers"] = placed(
            POINTER, over(here, now), 0.14 * self.figures.height[here], SELECTED
        )
        labelled = (
            np.sort(nearest[_spaced(over(nearest, now) - sight.eye)]) if sight.show_ids else nearest[:0]
        )
        for number, (agent_id, place) in enumerate(
            zip(self.shot.ids[labelled], over(labelled, now), strict=True)
        ):
            picture.labels[f"id {number}"] = Label(str(agent_id), place)
        return picture | self._events(index, now, sight)

    def _above(self, agents: NDArray, now: Frames) -> NDArray:
        return now.position[agents] + np.outer(self.figures.height[agents], [0, 0, 1.06])

    def _nearest(
        self, shown: NDArray, now: Frames, sight: Sight, selected: NDArray
    ) -> tuple[NDArray, NDArray]:
        """Heroes and the selected, and then the largest in view; and which of those are worth posing."""
        offset = now.position.take(shown, axis=0) - sight.eye.astype("f4")
        distance, height = np.sqrt(np.einsum("ij,ij->i", offset, offset)) + 1e-3, self.figures.height[shown]
        size = height / distance * (offset @ sight.ahead.astype("f4") + 2 * height > IN_VIEW * distance)
        if len(favoured := np.append(selected[:MOST_FAVOURED], self.shot.editable[:MOST_FAVOURED])):
            size[np.isin(shown, favoured, kind="table")] += 1e3
        most = 2 * self._most_posed
        best = np.argpartition(-size, most)[:most] if len(size) > most else np.arange(len(size))
        best = best[np.argsort(-size[best], kind="stable")]
        best = best[size[best] > 0]
        return shown[best], size[best] >= LEAST_POSED_SHARE

    def _prop_batches(self, index: int, sight: Sight) -> dict[str, Batch]:
        if not self._props:
            return {}
        position, heading, active = (part[0] for part in self.shot.trace.prop_frames(index, index + 1))
        return {
            f"prop {prop}": Batch(mesh, position[[prop]], yaws(heading[[prop]]), np.ones(1), colour)
            for prop, (mesh, colour) in enumerate(self._props)
            if active[prop] and position[prop, 2] < sight.ceiling
        }

    def _events(self, index: int, now: Frames, sight: Sight) -> Picture:
        timeline, picture, height = self.shot.timeline, Picture(), self.shot.header.agents.height
        if not (self._markers and len(rows := timeline.showing(index, timeline.life))):
            return picture
        rows = rows[now.position[timeline.agent[rows], 2] < sight.ceiling - HEADROOM_M]
        for kind in np.unique(timeline.kind[rows]).tolist():
            (mesh, colour), own = self._markers[kind], rows[timeline.kind[rows] == kind]
            agent, target = timeline.agent[own], timeline.target[own]
            picture.batches[f"event {kind}"] = placed(mesh, now.position[agent], height[agent], colour)
            pairs = np.column_stack([agent, target])[target >= 0]
            ends = now.position[pairs] + np.multiply.outer(height[pairs], [0, 0, STREAK_HEIGHT])
            picture.lines[f"event {kind}"] = Lines(ends, colour)
        return picture


def _spaced(offsets: NDArray) -> list[int]:
    """From the first on, those of the directions whose labels would cover no earlier one."""
    x, y, z = (offsets / np.linalg.norm(offsets, axis=1, keepdims=True)).T
    across, up = abs((x + 1j * y)[:, None] - (x + 1j * y)), abs(np.subtract.outer(*[np.arcsin(z)] * 2))
    covers, kept = (across < LABEL_RAD[0]) & (up < LABEL_RAD[1]), list[int]()
    for each in range(len(offsets)):
        kept += [each] * (not covers[each, kept].any())
    return kept
