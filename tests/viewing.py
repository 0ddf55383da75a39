"""A small take for the viewer's tests, and ways to start a viewer on it."""

import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
import numpy as np
import viser
import zstandard
from scripted import flat_set, scripted_trace
from websockets.sync.client import connect

from crowdforge.render.viewer.app import App
from crowdforge.render.viewer.guard import bound
from crowdforge.render.viewer.session import Session
from crowdforge.trace import Events, Spots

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


def bench(path="take.h5", **header):
    """Seats 0.5 m apart along Y face +X. 7000 and 7001 sit on the first two, and later 7002 on the third.

    The fourth faces the other way, and the last two are free.
    """
    feet = np.outer(np.arange(6), [0, 0.5, 0])
    seats = Spots(
        ("row",), ("seat",), np.zeros(6, int), feet + np.array([-0.34, 0, 0.45]), np.pi * np.eye(6)[3]
    )
    active = np.column_stack([TIME >= 0, TIME >= 0, TIME > 2])
    usual = {"states": ("moving", "sitting"), "spots": seats, "set": flat_set((-4, -4), (4, 4))}
    places = np.tile(feet[:3], (len(TIME), 1, 1))
    return scripted_trace(Path(path), places, fps=12, heading=0, state=1, active=active, **usual | header)


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


@contextmanager
def running(trace, edits="edits.yaml", **inputs):
    """A viewer on a thread of this process."""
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
    # A background job starts with SIGINT ignored, and so would its children.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    signal.signal(signal.SIGINT, before)
    with process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()


def socket_to(address, path=None, host="127.0.0.1", origin=None):
    """`host` goes only into the header."""
    url = urlsplit(address)
    return connect(
        f"ws://{host}:{url.port}{url.path if path is None else path}",
        sock=socket.create_connection(("127.0.0.1", url.port)),
        origin=origin,
        subprotocols=[f"viser-v{viser.__version__}"],
        proxy=None,
        max_size=None,
        max_queue=None,
    )


def messages(connection):
    data = connection.recv(timeout=30)
    size, packed = (int.from_bytes(data[start : start + 8], "little") for start in (0, 8))
    return msgspec.msgpack.decode(zstandard.decompress(data[16 : 16 + packed], size))["messages"]


class Client:
    """Works the controls as the page does."""

    def __init__(self, connection):
        self._connection, self._controls = connection, {}
        while True:
            for message in messages(connection):
                props = message.get("props") or {}
                for name in (props.get("label"), *props.get("options", ())):
                    self._controls.setdefault(name, message.get("uuid"))
                if message["type"] == "ReplayDoneMessage":
                    lens = {"fov": 1.0, "near": 0.1, "far": 99.0, "image_height": 9, "image_width": 9}
                    place = {"wxyz": [1, 0, 0, 0], "position": [0, 0, 9], "look_at": [0, 0, 0]}
                    self.send("ViewerCameraMessage", **lens, **place, up_direction=[0, 1, 0])
                    return

    def send(self, kind, **fields):
        self._connection.send(msgspec.msgpack.encode({"type": kind, **fields}))

    def set(self, name, value):
        self.send("GuiUpdateMessage", uuid=self._controls[name], updates={"value": value})

    def press(self, name):
        self.set(name, name)

    def wait_for(self, text):
        """All that came until then."""
        seen = batch = []
        while not any(text in str(message) for message in batch):
            seen = [*seen, *(batch := messages(self._connection))]
        return seen
