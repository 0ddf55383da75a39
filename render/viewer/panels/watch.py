"""Time, the camera, and what shows."""

import math
import time

from matplotlib.colors import to_hex

from crowdforge.render import palette
from crowdforge.render.viewer import scenery
from crowdforge.render.viewer.frames import COLOURINGS, LOOK
from crowdforge.render.viewer.panels.widgets import Context, Shown, heading, legend, note, table
from crowdforge.render.viewer.viewport import FOLLOW, ORBIT, SHOT

RATES = {"¼": 0.25, "½": 0.5, "Real time": 1.0, "2 ×": 2.0, "4 ×": 4.0}
KEYS = [
    ("Drag", "Orbit. The right button pans, and the wheel zooms."),
    ("Click", "Select someone. With Shift, add or take away."),
    ("Shift-drag", "Select all in a box"),
    ("Space, J, L", "Play or pause; a frame back; a frame on"),
    ("F", "Look at the selection"),
    ("Ctrl-Z", "Undo. With Shift, redo."),
    ("Ctrl-Enter", "Save"),
]


class TimePanel:
    def __init__(self, context: Context) -> None:
        self._session = session = context.session
        panel = context.gui.add_panel()
        with panel.add_tab("Time"):
            self._slider = context.gui.add_slider("Frame", 0, 1, 1, 0, marks=())
            context.watched(self._slider, self._go_to)
            context.buttons(
                "Go",
                {
                    "Start": lambda: session.playhead.go(session.playhead.span[0]),
                    "Back": lambda: self._step(-1),
                    "Play / pause": self._toggle,
                    "Next": lambda: self._step(1),
                    "End": lambda: session.playhead.go(session.playhead.span[1]),
                },
            )
        panel.float(x=12, y=-12, width=520)
        self._frame = Shown(self._slider)
        context.key("Play or pause", self._toggle, "space")
        context.key("A frame back", lambda: self._step(-1), "J")
        context.key("A frame on", lambda: self._step(1), "L")

    def _go_to(self, frame: int) -> None:
        # A number comes key by key. Putting the first digits right would overwrite what is being typed.
        if 0 <= (index := frame - self._session.header.start_frame) < self._session.playhead.count:
            self._session.playhead.go(index)
            self._frame.agree(frame)

    def _step(self, frames: int) -> None:
        self._session.playhead.go(self._session.playhead.index + frames)

    def _toggle(self) -> None:
        if (playhead := self._session.playhead).playing:
            playhead.go(playhead.index)
        else:
            playhead.play(time.monotonic())

    def refresh(self) -> None:
        first, playhead = self._session.header.start_frame, self._session.playhead
        self._slider.min, self._slider.max = first, first + max(playhead.count - 1, 1)
        self._frame.put(first + playhead.index)


class WatchPanel:
    def __init__(self, context: Context) -> None:
        gui, watched = context.gui, context.watched
        self._session, self._viewport = session, viewport = context.session, context.viewport
        modes = [ORBIT, FOLLOW, *[SHOT] * bool(session.take.camera)]
        self._modes = watched(gui.add_dropdown("Camera", modes), self._set_mode)
        self._mode = Shown(self._modes)
        context.button(
            "Look at the selection", viewport.frame_selection, hint="With nobody selected, at everyone"
        )
        context.key("Look at the selection", viewport.frame_selection, "F")
        watched(gui.add_dropdown("Colour by", COLOURINGS), lambda by: setattr(viewport, "colour", by))
        self._legend = gui.add_html("")
        hint = "A height in metres. Lower it to take off roofs and upper floors."
        self._ceiling = watched(gui.add_slider("Hide above", 0, 1, 0.1, 0.0, marks=(), hint=hint), self._cut)
        watched(gui.add_checkbox("Show ids", False), lambda on: setattr(viewport, "show_ids", on))
        watched(gui.add_checkbox("Show areas", False), lambda on: setattr(viewport, "show_areas", on))
        gui.add_html(heading("Playing"))
        rate = gui.add_dropdown("Speed", list(RATES), initial_value="Real time")
        watched(rate, lambda name: setattr(session.playhead, "rate", RATES[name]))
        watched(gui.add_checkbox("Loop", True), lambda on: setattr(session.playhead, "loops", on))
        self._span = watched(gui.add_multi_slider("Frames", 0, 1, 1, (0, 1), marks=()), self._set_span)
        gui.add_html(heading("Mouse and keys") + table(KEYS))
        self._posing = gui.add_html("")
        self._take: object = None

    def _set_mode(self, mode: str) -> None:
        try:
            self._viewport.set_mode(mode)
        finally:
            self._modes.value = self._viewport.mode

    def _cut(self, height: float) -> None:
        ceiling = height - self._session.header.origin[2]
        self._viewport.ceiling = math.inf if height >= self._ceiling.max else ceiling

    def _set_span(self, frames: tuple[int, int]) -> None:
        playhead = self._session.playhead
        first, last = sorted(
            min(int(each) - self._session.header.start_frame, playhead.count - 1) for each in frames
        )
        playhead.span = first, last

    def refresh(self) -> None:
        session, header, colour = self._session, self._session.header, self._viewport.colour
        self._mode.put(self._viewport.mode)
        if self._take is not session.take:
            self._take = session.take
            low, high = (each + header.origin[2] for each in scenery.heights(header))
            self._ceiling.min, self._ceiling.max = math.floor(low) + 1.0, float(math.ceil(high))
            self._ceiling.value = round(min(self._viewport.ceiling + header.origin[2], self._ceiling.max), 1)
            frames = header.start_frame, header.start_frame + max(header.frame_count - 1, 1)
            self._span.min, self._span.max = self._span.value = frames
        speeds = [(f"{each} m/s", to_hex(palette.SPEED(each / palette.SPEED_RANGE[1]))) for each in range(4)]
        entries = [] if colour == LOOK else session.frames.colourings[colour].legend or speeds
        self._legend.content = legend(entries)
        self._posing.content = note("Posing the nearest people…" * session.frames.limbs.is_busy)
