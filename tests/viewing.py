"""A small take for the viewer's tests, and ways to start a viewer on it."""

import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
from scripted import flat_set, scripted_trace

from crowdforge.trace import Events

CHROMIUM = os.environ.get("CROWDFORGE_CHROMIUM") or shutil.which("chromium")
TIME = np.arange(49) / 12
# As HTML or as Markdown, this would run a script or fetch a picture.
MARKUP = '<img src=x onerror="window.ran=1"> ![a](b) {1+1}'


def lanes(path="take.h5", count=6, speed=1.0, **header):
    """Agent 7000 + k walks east from (2, 2 + 2k), in frames 1001 to 1049. The last two are the `guests`."""
    lane = np.arange(count)
    position = np.stack(np.broadcast_arrays(2 + speed * TIME[:, None], 2 + 2 * lane), axis=-1)
    usual = {
        "groups": ("people", "guests"),
        "areas": {"south": "POLYGON ((0 0, 12 0, 12 5, 0 5, 0 0))"},
        "set": flat_set((0, 0), (12, 16)),
        "events": Events(*zip((2, 1, "shoot", 2), strict=True)),
    }
    return scripted_trace(Path(path), position, fps=12, group=lane >= 4, start_frame=1001, **usual | header)


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


@contextmanager
def running(trace, edits="edits.yaml", **inputs):
    """A viewer on a thread of this process."""
    from crowdforge.render.viewer.app import App
    from crowdforge.render.viewer.guard import bound
    from crowdforge.render.viewer.session import Session

    with closing(bound(0)) as listener, closing(Session(trace, Path(edits), **inputs)) as session:
        app = App(session, listener)
        thread = threading.Thread(target=app.run)
        thread.start()
        try:
            yield app
        finally:
            app.stopping.set()
            thread.join()


@contextmanager
def started(*arguments):
    """The command's process, and the address that it printed."""
    command = [sys.executable, "-m", "crowdforge", "view", *map(str, arguments), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()
