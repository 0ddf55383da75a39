"""Reading coordinates, and drawing an area, a guide or a camera for its YAML."""

import numpy as np
import viser

from crowdforge.render.viewer.facts import coordinates
from crowdforge.render.viewer.panels.widgets import Context, code, note, table
from crowdforge.render.viewer.sketch import KINDS, Sketch
from crowdforge.trace.scene_settings import Typed

NOTHING = "nothing"


class LayOutPanel:
    def __init__(self, context: Context) -> None:
        gui, self._session, self._viewport = context.gui, context.session, context.viewport
        self._point = gui.add_html("")
        self._kind = context.watched(gui.add_dropdown("Draw", [NOTHING, *KINDS]), self._start)
        self._help = gui.add_html("")
        self._name = context.watched(gui.add_text("Name", "area"), lambda _: None)
        self._editing = context.buttons(
            "Points", {"Take one back": self._take_back, "Start again": self._start}
        )
        hint = "Take views in several frames for a camera that moves."
        self._view = gui.add_button("Take this view", hint=hint)
        self._view.on_click(context.queued(self._take_view))
        self._yaml = gui.add_html("")
        self._inside = context.button("Select those in it now", self._select)

    def _start(self, _: object = None) -> None:
        self._viewport.sketch = Sketch(self._kind.value) if self._kind.value in KINDS else None
        self._session.say("Clicks now draw. To select again, draw nothing." * bool(self._viewport.sketch))

    def _take_back(self) -> None:
        if sketch := self._viewport.sketch:
            sketch.points, sketch.keys = sketch.points[:-1], dict(list(sketch.keys.items())[:-1])

    def _take_view(self, event: viser.GuiEvent) -> None:
        session, viewport = self._session, self._viewport
        if viewport.sketch and event.client:
            frame = session.header.start_frame + session.playhead.index
            viewport.sketch.add_view(
                session.header, viewport.lens(event.client), viewport.target(event.client), frame
            )

    def _shape(self) -> dict | None:
        """In world metres, as an edits file has it."""
        header, sketch = self._session.header, self._viewport.sketch
        return sketch.shape(header, Typed(np.array(header.origin))) if sketch else None

    def _select(self) -> None:
        session = self._session
        if shape := self._shape():
            session.select_by(
                {"area": shape, "at": {"frame": session.header.start_frame + session.playhead.index}}
            )
            session.say(f"Selected {len(session.agents):,}.")
            self._kind.value, self._viewport.sketch = NOTHING, None

    def refresh(self) -> None:
        header, sketch, point = self._session.header, self._viewport.sketch, self._viewport.clicked
        self._point.content = (
            note("Click the set to read its coordinates.") if point is None else self._read(point)
        )
        self._editing.visible, self._inside.visible = bool(sketch), bool(self._shape())
        self._view.visible = bool(sketch and sketch.kind == "camera")
        self._name.visible = bool(sketch and sketch.kind not in ("camera", "guide"))
        if not sketch:
            self._help.content = self._yaml.content = ""
            return
        sketch.name = self._name.value
        text = sketch.yaml(header)
        where = {"camera": "save it as a file for --camera", "guide": "paste it into a group"}
        crossed = sketch.kind == "polygon" and len(sketch.points) > 2 and not text
        self._help.content = note("Its sides cross. Take back a point." if crossed else KINDS[sketch.kind])
        advice = f"Click it, copy it, and {where.get(sketch.kind, 'paste it into the scene')}."
        self._yaml.content = code(text) + note(advice * bool(text))

    def _read(self, point: np.ndarray) -> str:
        header = self._session.header
        rows, typed = [("World x, y, z", f"{coordinates(header, point)} m")], Typed.of(header)
        if typed.metres != 1 or typed.y_up:
            rows.append(("In the scene", "[{:.2f}, {:.2f}], at height {:.2f}".format(*typed.numbers(point))))
        return table(rows)
