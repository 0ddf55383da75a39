"""A take in the browser: watch it, ask about people, and fix them. docs/architecture.md has the parts."""

import webbrowser
from collections.abc import Callable
from contextlib import closing, suppress
from importlib.metadata import PackageNotFoundError, version
from os import PathLike
from pathlib import Path
from threading import Thread

from crowdforge.errors import CrowdforgeError, whole

VISER = "1.1.1"
USUAL_EDITS = "edits.yaml"


def need_viser(what: str) -> None:
    """Just the version that `guard.py` was written for, since another might slip past it."""
    found = None
    with suppress(PackageNotFoundError):
        found = version("viser")
    if found != VISER:
        has = f", and this Python has {found}" if found else ""
        raise CrowdforgeError(f"{what} needs viser {VISER}{has}. Install crowdforge with its extra, [view].")


def view(
    trace: str | PathLike[str],
    *,
    edits: str | PathLike[str] | None = None,
    clips: str | PathLike[str] | None = None,
    camera: str | PathLike[str] | None = None,
    port: int = 0,
    browser: bool = True,
    ready: Callable[[str], None] = print,
    note: Callable[[str], None] = lambda _: None,
) -> None:
    """Serve the viewer on 127.0.0.1, until Ctrl-C. `ready` is given its address.

    edits: the file that is shown and saved, which need not exist yet; by default edits.yaml beside the trace.
    port: 0 takes any free one.
    `export` describes `clips` and `camera`.
    """
    need_viser("The viewer")
    from crowdforge.render.viewer.app import App
    from crowdforge.render.viewer.guard import bound
    from crowdforge.render.viewer.session import Session

    path = Path(trace).parent / USUAL_EDITS if edits is None else Path(edits)
    with (
        closing(bound(whole("--port", port, 0, 65535))) as listener,
        closing(Session(Path(trace), path, clips, camera)) as session,
    ):
        app = App(session, listener)
        try:
            note(f"Edits are saved to {path}. Ctrl-C stops the viewer.")
            if session.message:
                note(session.message)
            ready(app.address)
            if browser:
                # A browser in the terminal would not return.
                Thread(target=webbrowser.open, args=[app.address], daemon=True).start()
            app.run()
        except KeyboardInterrupt:
            pass
        finally:
            if session.file.is_unsaved:
                note(f"{path} lacks your latest edits. They are kept, and show when you view with it again.")
