"""Selecting people, and what is known of them."""

from typing import Any

from crowdforge.errors import CrowdforgeError
from crowdforge.render.viewer import facts
from crowdforge.render.viewer.panels.widgets import Context, heading, note, offer, table

ANY = "(any)"
NO_NAMES = "(none)"


class PersonPanel:
    def __init__(self, context: Context) -> None:
        self._session, self._panel = context.session, context.gui.add_panel(visible=False)
        with self._panel.add_tab("Selected"):
            self._facts = context.gui.add_html("")
        self._panel.float(x=12, y=12, width=270)

    def refresh(self) -> None:
        session, agents = self._session, self._session.agents
        self._panel.visible = bool(len(agents))
        if len(agents):
            now = session.frames.frame(session.playhead.index)
            if len(agents) == 1:
                rows = facts.about_one(session.edited, int(agents[0]), now, session.tracks[0])
            else:
                rows = facts.about_many(session.edited, agents, now)
            name = session.selected.name
            self._facts.content = table([("Name", name), *rows] if name else rows)


class SelectPanel:
    def __init__(self, context: Context) -> None:
        gui, self._session, self._viewport = context.gui, context.session, context.viewport
        gui.add_html(note("Click someone, or Shift-drag a box. Or select here."))
        context.buttons(
            "Select",
            {
                "Party": self._parties,
                "Edited": lambda: self._select(self._session.edited.shot.edited),
                "Hidden": self._hidden,
                "Nobody": lambda: self._session.select(()),
            },
        )
        context.key("Select nobody", lambda: self._session.select(()), "escape")
        gui.add_html(heading("By id"))
        self._ids = gui.add_text("Ids", "", hint="With commas or spaces between them")
        context.button("Select these ids", self._by_id)
        gui.add_html(
            heading("By rule") + note("Edits are saved with the rule, so they hold for a later take too.")
        )
        self._group, self._area = gui.add_dropdown("Group", [ANY]), gui.add_dropdown("Area", [ANY])
        self._now = gui.add_checkbox("In it now", True, hint="Otherwise, all who ever enter the area")
        self._share = gui.add_slider("Share, %", 1, 100, 1, 100, marks=())
        context.button("Select by rule", self._by_rule)
        self._named = gui.add_dropdown("In the file", [NO_NAMES], hint="The edits file's own selections")
        self._again = context.button("Select it again", self._by_name)

    def _select(self, agents: Any) -> None:
        self._session.select(self._session.edited.shot.ids[agents].tolist())
        self._count()

    def _count(self) -> None:
        self._session.say(f"Selected {len(self._session.agents):,}.")

    def _hidden(self) -> None:
        self._select([agent for agent, change in self._session.edited.edits.changes.items() if change.hidden])

    def _parties(self) -> None:
        if not (ids := self._session.selected.ids):
            raise CrowdforgeError("Select someone first.")
        parties = self._session.header.agents.party[self._session.agents].tolist()
        self._session.select_by({"party": list(dict(zip(parties, ids, strict=True)).values())})
        self._count()

    def _by_id(self) -> None:
        words = self._ids.value.strip().strip("[]").replace(",", " ").split()
        for word in words:
            if not (word.isdecimal() and len(word) < 12 and int(word) in self._session.edited.places):
                raise CrowdforgeError(f'Nobody has the id "{word:.20}".')
        self._session.select(map(int, words))
        self._count()
        self._viewport.frame_selection()

    def _by_rule(self) -> None:
        session, rule = self._session, dict[str, Any]()
        if self._group.value != ANY:
            rule["groups"] = self._group.value
        if self._area.value != ANY:
            frame = session.header.start_frame + session.playhead.index
            rule |= {"area": self._area.value} | ({"at": {"frame": frame}} if self._now.value else {})
        if self._share.value < 100 or not rule:
            rule["share"] = self._share.value / 100
        session.select_by(rule)
        self._count()

    def _by_name(self) -> None:
        self._session.select(self._session.edited.members(self._named.value), self._named.value)
        self._count()

    def refresh(self) -> None:
        header, names = self._session.header, self._session.edited.selector.named
        offer(self._group, [ANY, *header.groups])
        offer(self._area, [ANY, *header.areas])
        offer(self._named, names or [NO_NAMES])
        self._now.visible = self._area.value != ANY
        self._named.visible = self._again.visible = bool(names)
