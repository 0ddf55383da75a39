"""The handle in the viewport that moves, turns or bends the selected people."""

import math
from collections.abc import Callable

import numpy as np
import viser
from numpy.typing import NDArray

from crowdforge.render.viewer.drawing import ROOT
from crowdforge.render.viewer.panels.widgets import Context
from crowdforge.render.viewer.scenery import LINE_LIFT_M
from crowdforge.render.viewer.shapes import Lines, Picture, strung
from crowdforge.render.viewer.sketch import INK

MOVE, TURN, BEND = "Move", "Turn", "Bend the path"
PIXELS = 80
# A drag that is smaller than these was a click.
LEAST_M, LEAST_DEGREES = 0.01, 0.2
UNTURNED = (1.0, 0.0, 0.0, 0.0)


class Handle:
    def __init__(self, context: Context, bend_seconds: Callable[[], float]) -> None:
        self._session, self._viewport, self._seconds = context.session, context.viewport, bend_seconds
        self._tool, self._home, self._dragging = MOVE, np.zeros(3), False
        self._node = node = context.server.scene.add_transform_controls(
            f"{ROOT}/handle",
            PIXELS,
            fixed=True,
            active_axes=(True, True, False),
            depth_test=False,
            visible=False,
            line_width=4,
            translation_limits=((-1e6, 1e6),) * 3,
        )

        @node.on_update
        async def _(event: viser.TransformControlsEvent) -> None:
            phase, position, (w, _, _, z) = event.phase, np.array(node.position), node.wxyz
            self._dragging = True
            context.ask(lambda: self._drag(phase, position, math.degrees(2 * math.atan2(z, w))))

    def refresh(self, tool: str) -> None:
        session, node = self._session, self._node
        if self._dragging and self._viewport.has_clients:
            return
        self._tool, self._dragging, now = tool, False, session.frames.frame(session.playhead.index)
        here = session.agents[now.active[session.agents]]
        usable = tool in (MOVE, TURN, BEND) and not (session.playhead.playing or self._viewport.sketch)
        node.visible = usable and bool(len(here))
        if node.visible:
            node.disable_rotations = tool != TURN
            node.disable_axes = node.disable_sliders = tool == TURN
            node.position = self._home = now.position[here].mean(axis=0).astype(float)
            node.wxyz = UNTURNED

    def _drag(self, phase: str, position: NDArray, degrees: float) -> None:
        session, by, degrees = self._session, (position - self._home) * [1, 1, 0], (degrees + 180) % 360 - 180
        if phase != "end":
            self._viewport.preview = self._preview(by, degrees)
            return
        self._viewport.preview, self._dragging = Picture(), False
        if self._tool == TURN and abs(degrees) > LEAST_DEGREES:
            session.fix(TURN, lambda fixes: fixes.turn(round(degrees, 1)))
        elif self._tool == MOVE and np.linalg.norm(by) > LEAST_M:
            session.fix(MOVE, lambda fixes: fixes.move(by))
        elif self._tool == BEND and np.linalg.norm(by) > LEAST_M:
            session.fix(BEND, lambda fixes: fixes.bend(by, self._seconds()))

    def _preview(self, by: NDArray, degrees: float) -> Picture:
        """Where the paths would go."""
        session, ends = self._session, [np.zeros((0, 2, 3))]
        index, now = session.playhead.index, session.frames.frame(session.playhead.index)
        for agent, (indices, places) in zip(session.agents, session.tracks, strict=False):
            share = np.ones(len(indices))
            if self._tool == BEND:
                share = (1 - abs(indices - index) / (self._seconds() * session.header.fps / 2)).clip(0)
            moved = places + np.outer(share**2 * (3 - 2 * share), by) + [0, 0, LINE_LIFT_M]
            pivot = complex(*now.position[agent, :2])
            plan = pivot + (moved[:, 0] + 1j * moved[:, 1] - pivot) * np.exp(1j * math.radians(degrees))
            ends.append(strung(np.column_stack([plan.real, plan.imag, moved[:, 2]])))
        return Picture(lines={"drag": Lines(np.concatenate(ends), INK, 3)})
