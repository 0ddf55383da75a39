"""What the panels share. All text that reaches the page as HTML is escaped here."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import viser

from crowdforge.render.viewer.session import Session
from crowdforge.render.viewer.viewport import Viewport

FAINT, ALERT = "color:#6a737d", "color:#c4002f"
BLOCK = "padding:0.15em 0.75em 0.5em;font-size:0.82em;line-height:1.45;overflow-wrap:anywhere"

Job = Callable[[], Any]


@dataclass(frozen=True)
class Context:
    server: viser.ViserServer
    session: Session
    viewport: Viewport
    ask: Callable[[Job], None]  # of the viewer's own thread

    @property
    def gui(self) -> viser.GuiApi:
        return self.server.gui

    def queued(self, handle: Callable[[Any], Any]) -> Callable[[Any], Any]:
        """Viser calls a coroutine in the order of the events, and a function in any."""

        async def callback(event: Any) -> None:
            self.ask(lambda: handle(event))

        return callback

    def button(self, label: str, job: Job, **options: Any) -> viser.GuiButtonHandle:
        button = self.gui.add_button(label, **options)
        button.on_click(self.queued(lambda _: job()))
        return button

    def buttons(
        self, label: str, jobs: dict[str, Job], hint: str | None = None
    ) -> viser.GuiButtonGroupHandle:
        row = self.gui.add_button_group(label, list(jobs), hint=hint)
        row.on_click(self._with_value(lambda pressed: jobs[pressed]()))
        return row

    def watched(self, handle: Any, job: Callable[[Any], Any]) -> Any:
        """`job` is given each value that the user sets."""
        handle.on_update(self._with_value(job))
        return handle

    def key(self, label: str, job: Job, hotkey: Any, modifier: Any = None) -> None:
        self.gui.add_command(label, hotkey=hotkey, modifier=modifier).on_trigger(self.queued(lambda _: job()))

    def _with_value(self, job: Callable[[Any], Any]) -> Callable[[Any], Any]:
        async def callback(event: viser.GuiEvent) -> None:
            if event.client:
                value = event.target.value
                self.ask(lambda: job(value))

        return callback


class Shown:
    """Keeps a control at a value of the viewer's, but leaves it alone until that changes."""

    def __init__(self, handle: Any) -> None:
        self._handle, self._last = handle, handle.value

    def put(self, value: Any) -> None:
        if value != self._last and value != self._handle.value:
            self._handle.value = value
        self._last = value

    def agree(self, value: Any) -> None:
        """The value came from the control, so it is not sent back."""
        self._last = value


def offer(dropdown: viser.GuiDropdownHandle, options: Iterable[str]) -> None:
    if (options := tuple(dict.fromkeys(options))) != dropdown.options:
        dropdown.options = options


def note(text: str, style: str = FAINT) -> str:
    return f'<div style="{BLOCK};{style}">{escape(text)}</div>' if text else ""


def heading(text: str) -> str:
    return note(text, "font-weight:600;padding-top:0.7em;padding-bottom:0.2em")


def table(rows: Sequence[tuple[str, str]]) -> str:
    cells = "".join(
        f'<span style="{FAINT}">{escape(name)}</span>'
        f'<span style="user-select:text;{"" if name else FAINT}">{escape(value)}</span>'
        for name, value in rows
    )
    return f'<div style="{BLOCK};display:grid;grid-template-columns:auto 1fr;gap:0.1em 0.9em">{cells}</div>'


def legend(entries: Iterable[tuple[str, str]]) -> str:
    """Names and their colours."""
    items = "".join(
        f'<span><span style="color:{escape(colour)}">■</span> {escape(name)}</span>'
        for name, colour in entries
    )
    return f'<div style="{BLOCK};display:flex;flex-wrap:wrap;gap:0 1em">{items}</div>' if items else ""


def code(text: str) -> str:
    """One click selects it all."""
    style = "margin:0;padding:0.6em;background:#f1f3f5;border-radius:4px;white-space:pre-wrap;user-select:all"
    return (
        f'<div style="{BLOCK}"><pre style="{style};max-height:22em;overflow:auto">{escape(text)}</pre></div>'
        if text
        else ""
    )
