"""What the edits have spoiled, and the report's stuck people and worst contacts. Each is a button."""

import re
from concurrent.futures import Future
from functools import partial
from typing import Any

from crowdforge.motion.clashes import Clash
from crowdforge.render.viewer.panels.widgets import ALERT, Context, heading, note

MOST_LISTED = 10

Entry = tuple[str, list[int], int]  # its text, whom it is about, and the frame's number


class CheckPanel:
    def __init__(self, context: Context) -> None:
        self._context, self._session = context, context.session
        context.gui.add_html(heading("Made by the edits"))
        self._edits = _List(context)
        context.gui.add_html(heading("In the take"))
        self._find = context.button("Find stuck people and contacts", context.session.check_take)
        self._stuck, self._contacts = _List(context), _List(context)

    def refresh(self) -> None:
        session, header = self._session, self._session.header
        if (warnings := self._edits.result(session.warnings)) is not None:
            # Two who are both edited each have a warning of their one overlap.
            clashes = dict[tuple, Clash]()
            for clash in (each.clash for each in warnings if each.clash):
                pair = clash.other is not None and (frozenset((clash.agent, clash.other)), clash.first)
                clashes.setdefault(pair or clash, clash)
            entries = [
                (_short(each.text), [int(header.agents.id[each.agent])], header.start_frame + each.first)
                for each in clashes.values()
            ]
            others = [each.message for each in warnings if not each.clash]
            self._edits.show(
                entries, " ".join(others) or "Nobody overlaps, or is off the floor or a seat." * (not entries)
            )
        self._find.visible = session.report is None
        if (report := self._stuck.result(session.report)) is not None:
            stuck = [
                (
                    f"{each['id']} for {each['seconds']:.0f} s, from frame {each['frame']}",
                    [each["id"]],
                    each["frame"],
                )
                for each in report["stuck_agents"]
            ]
            self._stuck.show(stuck, "Stuck for longest:" if stuck else "Nobody is stuck.")
            contacts = [
                (f"{' and '.join(map(str, each['ids']))}, frame {each['frame']}", each["ids"], each["frame"])
                for each in report["worst_contacts"]
            ]
            self._contacts.show(contacts, "The deepest contacts:" if contacts else "There are no contacts.")
        elif session.report is None:
            self._stuck.show([], "")
            self._contacts.show([], "")


def _short(text: str) -> str:
    """To fit a button."""
    return re.sub(r"agent |now |is ", "", re.sub(r" (?:in|at) frames? (-?\d+).*", r" at \1", text))


class _List:
    def __init__(self, context: Context) -> None:
        self._context, self._entries, self._note = context, list[Entry](), context.gui.add_html("")
        self._buttons = [
            context.button("", partial(self._go, number), visible=False, color="gray")
            for number in range(MOST_LISTED)
        ]
        self._shown: Future | None = None

    def result(self, work: Future | None) -> Any:
        """Once, when the work is done. Until then this says so."""
        if work is None or work is self._shown:
            return None
        if not work.done():
            self.show([], "Looking…")
            return None
        self._shown = work
        if error := work.exception():
            self._note.content = note(str(error), ALERT)
        return None if error else work.result()

    def show(self, entries: list[Entry], remark: str) -> None:
        more = f" These are the first {MOST_LISTED} of {len(entries):,}." * (len(entries) > MOST_LISTED)
        self._entries, self._note.content = entries, note((remark + more).strip())
        for number, button in enumerate(self._buttons):
            button.visible = number < len(entries)
            if button.visible:
                button.label = entries[number][0]

    def _go(self, number: int) -> None:
        session = self._context.session
        for _, ids, frame in self._entries[number : number + 1]:
            session.select(ids)
            session.playhead.go(frame - session.header.start_frame)
            self._context.viewport.frame_selection()
