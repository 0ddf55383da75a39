"""The viewer's loop. Viser's threads only queue what the user asks for, and this one does it."""

import logging
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

import viser

from crowdforge.errors import CrowdforgeError
from crowdforge.render.viewer import guard
from crowdforge.render.viewer.panels import Panels
from crowdforge.render.viewer.panels.widgets import Context
from crowdforge.render.viewer.session import Session
from crowdforge.render.viewer.viewport import Viewport

IDLE_S, REFRESH_S = 0.05, 0.3

log = logging.getLogger(__name__)


class App:
    def __init__(self, session: Session, listener: socket.socket) -> None:
        self.session, self.stopping = session, threading.Event()
        self._asked = SimpleQueue[Callable[[], Any]]()
        self._drawn: tuple = ()
        self._looked = time.monotonic()
        self.server, self.address = guard.listening(listener)
        try:
            self.viewport = Viewport(self.server, session)
            context = Context(self.server, session, self.viewport, self._asked.put)
            self.panels = Panels(context)
            self._listen(context)
            self.update()
        except BaseException:
            self.server.stop()
            raise

    def run(self) -> None:
        """Until `stopping` is set, or Ctrl-C."""
        try:
            while not self.stopping.is_set():
                asked = self._do_what_is_asked(min(IDLE_S, self.session.playhead.wait(time.monotonic())))
                self.session.playhead.advance(time.monotonic())
                self.update(asked=asked)
        finally:
            self.server.stop()

    def update(self, *, asked: bool = False) -> None:
        """Bring the page up to date. As it plays, only the frame's number keeps step with the picture."""
        if is_due := (now := time.monotonic()) > self._looked + REFRESH_S:
            self._looked = now
            self._attempt(self.session.follow_files)
        drew = self._draw(asked)
        if is_due or ((asked or drew) and not self.session.playhead.playing):
            self._attempt(self.panels.refresh)
        elif drew:
            self.panels.time.refresh()
        self.server.flush()

    def _do_what_is_asked(self, wait: float) -> bool:
        jobs = []
        with suppress(Empty):
            jobs.append(self._asked.get(timeout=wait))
            while True:
                jobs.append(self._asked.get_nowait())
        for job in jobs:
            self._attempt(job)
        return bool(jobs)

    def _draw(self, asked: bool) -> bool:
        session = self.session
        state = session.frames, session.playhead.index
        if session.lost or not (asked or state != self._drawn or session.frames.limbs.has_news):
            return False
        self._drawn = state
        if not self._attempt(self.viewport.draw):
            session.playhead.playing = False
        return True

    def _attempt(self, job: Callable[[], Any]) -> bool:
        """Nothing ends the viewer but its user, who may have unsaved work."""
        try:
            job()
        except CrowdforgeError as error:
            self.session.say("" if self.session.lost else str(error), is_mistake=True)
        except Exception as error:
            log.exception("The viewer met a fault, and carries on.")
            self.session.say(f"That failed: {error!r}. The terminal has the details.", is_mistake=True)
        else:
            return True
        return False

    def _listen(self, context: Context) -> None:
        scene, viewport = self.server.scene, self.viewport

        def click(event: viser.SceneClickEvent) -> None:
            viewport.click(event.ray_origin, event.ray_direction, adding=event.modifier == "shift")

        def box(event: viser.SceneRectSelectEvent) -> None:
            viewport.box(event.client, event.screen_min, event.screen_max)

        scene.on_click()(context.queued(click))
        scene.on_click(modifier="shift")(context.queued(click))
        scene.on_rect_select(modifier="shift")(context.queued(box))

        @self.server.on_client_connect
        async def _(client: viser.ClientHandle) -> None:
            # Who is posed depends on where the camera is.
            client.camera.on_update(context.queued(lambda _: setattr(viewport, "client", client)))
            self._asked.put(lambda: None)
