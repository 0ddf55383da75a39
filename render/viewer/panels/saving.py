"""Saving, undo, and the line that says what has just happened."""

from crowdforge.render.viewer.edits_file import ChangedOnDisk
from crowdforge.render.viewer.panels.widgets import ALERT, FAINT, Context, note


class SavePanel:
    def __init__(self, context: Context) -> None:
        self._session, self._in_conflict = context.session, False
        session = context.session
        context.buttons("Edits", {"Undo": session.undo, "Redo": session.redo, "Save": self._save})
        self._status = context.gui.add_html("")
        self._choices = [
            context.button("Save mine, and keep a copy of theirs", lambda: session.save(overwrite=True)),
            context.button("Load theirs, and keep a copy of mine", session.load),
        ]
        context.key("Undo", session.undo, "Z", "cmd/ctrl")
        context.key("Redo", session.redo, "Z", "cmd/ctrl+shift")
        # The viewport takes S for its camera, with or without Ctrl.
        context.key("Save", self._save, "enter", "cmd/ctrl")

    def _save(self) -> None:
        try:
            self._session.save()
        except ChangedOnDisk:
            self._in_conflict = True
            raise

    def refresh(self) -> None:
        session, file = self._session, self._session.file
        self._in_conflict = self._in_conflict and file.changed_on_disk
        for button in self._choices:
            button.visible = self._in_conflict
        state = "has unsaved changes" if file.is_unsaved else "is saved" if file.saved else "has no edits yet"
        lines = [
            note(f"{file.path.name} {state}.", "font-weight:600" if file.is_unsaved else FAINT),
            note(session.lost and f"{session.lost} The viewer is waiting for it.", ALERT),
            note(session.misfit and f"The take shows without its edits. {session.misfit}", ALERT),
            note(session.message, ALERT if session.is_mistake else ""),
        ]
        # A fixed height keeps the tabs still as messages come and go.
        self._status.content = f'<div style="min-height:3.6em">{"".join(lines)}</div>'
