"""The tools that edit the selected people."""

from collections.abc import Callable
from typing import Any

from crowdforge.characters.action import WAY_IN, WAY_OUT
from crowdforge.characters.character import NONE, ZONES
from crowdforge.characters.models.hand_props import HAND_PROPS
from crowdforge.render.viewer.copying import copy_offsets
from crowdforge.render.viewer.fixes import Fixes
from crowdforge.render.viewer.panels.handle import BEND, MOVE, TURN, Handle
from crowdforge.render.viewer.panels.widgets import Context, code, note, offer
from crowdforge.scene.people import KINDS

SAME = "(as it is)"
RETIME, RESIZE, RECAST, PLAY, STOP = "Retime", "Resize", "Recast", "Play an action", "Stop"
HELP = {
    MOVE: "Drag the handle, or type how far. The whole path moves.",
    TURN: "Drag the ring, or type an angle. The path turns about where each stands now.",
    BEND: "Click a point of the path, or scrub to it. Then drag the handle, or type how far.",
    RETIME: "Plays the whole performance later or faster. Less than 0 is earlier.",
    RESIZE: "Strides adapt to the new size.",
    RECAST: "What you leave as it is stays as drawn.",
    PLAY: "It starts in this frame. The length is for loops, and with 0 they run on.",
    STOP: "They stand from this frame, and then walk on. With 0, they stay.",
}
MOST_SHOWN = 20_000  # letters of the file


class FixPanel:
    def __init__(self, context: Context) -> None:
        gui, self._session, fix = context.gui, context.session, context.session.fix
        context.buttons(
            "Quick",
            {
                "Hide": lambda: fix("Hide", Fixes.hide),
                "Show": lambda: fix("Show", Fixes.show),
                "Copy": self._copy,
                "Hero": lambda: fix("Hero", Fixes.hero),
                "Reset": lambda: fix("Reset", Fixes.reset),
            },
            hint="A copy goes beside its original, or on a free seat. A hero gets a skeleton of its own in "
            "exports. Reset takes back all their edits.",
        )
        context.key("Hide the selection", lambda: fix("Hide", Fixes.hide), "delete")
        self._tool = gui.add_dropdown("Tool", list(HELP))
        self._help = gui.add_html("")
        by = gui.add_vector3("By x, y, z", (0, 0, 0), step=0.05, hint="World metres")
        context.watched(self._tool, lambda _: setattr(by, "value", (0, 0, 0)))  # two tools share it
        over = gui.add_number("Over, s", 4.0, min=0.5, max=600, step=0.5)
        degrees = gui.add_number("Degrees", 0.0, min=-360, max=360, step=1, hint="Anticlockwise from above")
        delay = gui.add_number("Later by, s", 0.0, step=0.05)
        speed = gui.add_number("Speed ×", 1.0, min=0.1, max=10, step=0.05)
        size = gui.add_number("Size ×", 1.0, min=0.1, max=10, step=0.01)
        self._character, self._kind = (
            gui.add_dropdown("Character", [SAME]),
            gui.add_dropdown("Person", [SAME, *KINDS]),
        )
        self._hands = {
            f"{side}_hand": gui.add_dropdown(f"{side.title()} hand", [SAME]) for side in ("left", "right")
        }
        self._zone, self._colour = (
            gui.add_dropdown("Paint", [SAME, *ZONES]),
            gui.add_rgb("Colour", (230, 180, 30)),
        )
        self._action = gui.add_dropdown("Action", [NONE])
        length = gui.add_number("Length, s", 0.0, min=0, step=0.1)
        spread = gui.add_number("Spread, s", 0.0, min=0, step=0.1, hint="Each starts up to this much later")
        looks = [self._character, self._kind, *self._hands.values(), self._zone, self._colour]
        self._tools: dict[str, tuple[list[Any], Callable[[Fixes], str]]] = {
            MOVE: ([by], lambda fixes: fixes.move(by.value)),
            TURN: ([degrees], lambda fixes: fixes.turn(degrees.value)),
            BEND: ([by, over], lambda fixes: fixes.bend(by.value, over.value)),
            RETIME: ([delay, speed], lambda fixes: fixes.retime(delay.value, speed.value)),
            RESIZE: ([size], lambda fixes: fixes.resize(size.value)),
            RECAST: (looks, lambda fixes: fixes.recast(self._look())),
            PLAY: (
                [self._action, length, spread],
                lambda f: f.play(self._action.value, length.value, spread.value),
            ),
            STOP: ([length, spread], lambda fixes: fixes.stop(length.value, spread.value)),
        }
        self._apply = context.button("Apply", lambda: fix(self._tool.value, self._tools[self._tool.value][1]))
        with gui.add_folder("The edits file", expand_by_default=False):
            self._text = gui.add_html("")
        self._handle = Handle(context, lambda: over.value)

    def _copy(self) -> None:
        session = self._session
        session.copy(copy_offsets(session.edited.shot.trace, session.agents, session.playhead.index))

    def _look(self) -> dict[str, Any]:
        chosen = {"characters": self._character, "people": self._kind, **self._hands}
        look: dict[str, Any] = {key: each.value for key, each in chosen.items() if each.value != SAME}
        if self._zone.value != SAME:
            look["colours"] = {self._zone.value: "#" + bytes(map(int, self._colour.value)).hex()}
        return look

    def refresh(self) -> None:
        session, tool = self._session, self._tool.value
        cast, troupe, agents = session.edited.shot.cast, session.take.troupe, session.agents
        for control in {id(c): c for controls, _ in self._tools.values() for c in controls}.values():
            control.visible = any(control is each for each in self._tools[tool][0])
        self._help.content = note(HELP[tool] if len(agents) else "Select someone first.")
        self._apply.disabled = not len(agents)
        offer(self._character, [SAME, *troupe.names])
        for hand in self._hands.values():
            offer(hand, [SAME, NONE, *HAND_PROPS, *troupe.props])
        if len(agents):
            actions = [name for name in cast.repertoire(agents[0]) if not name.endswith((WAY_IN, WAY_OUT))]
            offer(self._action, sorted(actions) or [NONE])
        text = session.file.text
        self._text.content = code(text[:MOST_SHOWN] + "…" * (len(text) > MOST_SHOWN)) or note("It is empty.")
        self._handle.refresh(tool)
