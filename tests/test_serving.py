"""The server runs on the main thread, where Taichi must, and its clients on another."""

import json
import socket
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest
from chases import ROOMS, pair
from click.testing import CliRunner
from shots import Shot, write_scene

import crowdforge
from crowdforge.api import serve as serving
from crowdforge.commands import main


class Client:
    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=120)
        self.lines = self.socket.makefile("rb")
        self.hello, self.first = self.read(), self.read()

    def read(self):
        return json.loads(self.lines.readline())

    def send(self, **message):
        self.socket.sendall(json.dumps(message).encode() + b"\n")

    def rest(self):
        with self.socket, self.lines:
            return [json.loads(line) for line in self.lines]

    def drop(self):
        """With a reset, as when its process is killed."""
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.lines.close()
        self.socket.close()


def served(tmp_path, visit, output=None, **options):
    """What `visit(port)` gives. If it fails, the shot is stepped to its end, so that the test ends too."""

    def visiting(port):
        try:
            return visit(port)
        except BaseException:
            with suppress(OSError):
                (last := Client(port)).send(step=10**6)
                last.rest()
            raise

    slow_prey = "mean: 1.5".join(pair().rsplit("mean: 3", 1))
    scene, visits = write_scene(tmp_path, ROOMS, slow_prey), []
    with ThreadPoolExecutor(1) as pool:
        crowdforge.serve(
            scene, output, port=0, ready=lambda port: visits.append(pool.submit(visiting, port)), **options
        )
    return visits[0].result()


def test_the_example_client_drives_the_chase(tmp_path):
    script = crowdforge.new("mine", scene="pursuit").with_name("client.py")

    def visit(port):
        command = [sys.executable, script, str(port)]
        return subprocess.run(command, capture_output=True, text=True, timeout=300, check=True)

    done, shot = served(tmp_path, visit, "chase.h5", duration=30), Shot("chase.h5")
    assert (done.stdout, done.stderr) == (f"Caught after {shot.times('caught')[1]:.1f} s.\n", "")
    assert shot.x[:, 0].max() > 12
    assert shot.speed[:, 1].max() > 1


def test_bad_lines_and_dropped_clients_change_nothing(tmp_path, caplog):
    def calm(port):
        client = Client(port)
        client.send(agent=client.first["agents"][0]["id"], run_to=[9, 9])
        client.send(step=1000)
        return client.rest()

    def rough(port):
        client = Client(port)
        agent, other = (each["id"] for each in client.first["agents"])
        order = json.dumps({"agent": other, "run_to": [15, 9]}).encode()
        lines = {
            b"run to 3 4": "not valid JSON",
            b"\xff\xfe{}": "not valid JSON",
            b"[" * 3000: "not valid JSON",
            b"[1, 2]": "should be keys with values",
            b"{}": "needs exactly one of",
            b'{"stepp": 1}': 'Did you mean "step"?',
            b'{"step": -1}': "step: should be greater",
            b'{"step": true}': "step: should be a whole number",
            b'{"run_to": [1, 2]}': "agent: is missing",
            b'{"release": 1%s}' % (b"0" * 500): "no agent has the id",
            b'{"agent": %d, "run_to": [NaN, 2]}' % other: "run_to[0]",
            b'{"agent": %d, "run_to": [1e300, 2]}' % other: "a place should be",
            b'{"agent": %d, "run_to": [90, 2]}' % other: "no walkable floor",
            b" " * 5000 + order: "longer than 4,096 bytes",
            b" " * 3_000_000 + order: "longer than 4,096 bytes",
        }
        for number, (line, message) in enumerate(lines.items(), 1):
            client.socket.sendall(line + b"\r\n")
            assert (reply := client.read())["line"] == number
            assert message in reply["message"]
        client.send(agent=agent, run_to=[9, 9])
        client.send(step=1)
        first = client.read()
        client.socket.sendall(order)
        client.drop()
        Client(port).drop()
        watcher, driver = Client(port), Client(port)
        driver.send(step=1000)
        ticks = driver.rest()
        assert watcher.rest() == ticks
        return [first, *ticks]

    ticks = served(tmp_path, calm, duration=8)
    assert [(tick["tick"], tick["finished"]) for tick in ticks] == [(k, k == 80) for k in range(1, 81)]
    assert np.linalg.norm(np.subtract(ticks[-1]["agents"][0]["position"], [9, 9, 0])) < 1
    assert served(tmp_path, rough, duration=8) == ticks
    assert not caplog.records


def test_a_client_that_stops_reading_holds_nobody_up(tmp_path, monkeypatch):
    monkeypatch.setattr(serving, "STALLED_S", 0.5)
    # Long lines, so that few fill the system's buffers.
    monkeypatch.setattr(serving, "_tick_line", lambda state: b" " * 1_000_000 + b"%d\n" % state.tick)

    def visit(port):
        deaf, driver = Client(port), Client(port)
        driver.send(step=1000)
        ticks = driver.rest()
        deaf.drop()
        return ticks

    assert served(tmp_path, visit, duration=3) == list(range(1, 31))


def test_in_real_time_the_server_ticks_by_itself(tmp_path):
    def visit(port):
        (client := Client(port)).send(step=1)
        return client.rest()

    lines = served(tmp_path, visit, duration=1, realtime=True)
    assert [line["tick"] for line in lines if line["type"] == "tick"] == list(range(1, 11))
    assert sum("--realtime" in line.get("message", "") for line in lines) == 1


def test_it_listens_on_loopback_only_and_says_when_its_port_is_taken(tmp_path, monkeypatch):
    scene, bound, bind = write_scene(tmp_path, ROOMS, pair()), [], socket.socket.bind
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        monkeypatch.setattr(socket.socket, "bind", lambda self, at: bound.append(at) or bind(self, at))
        result = CliRunner().invoke(main, ["serve", str(scene), "--port", str(port)], catch_exceptions=False)
    assert bound == [("127.0.0.1", port)]
    assert result.exit_code == 1
    assert result.output.startswith(f"--port {port}: ")
    with pytest.raises(crowdforge.CrowdforgeError, match="--port should be"):
        crowdforge.serve(scene, port=70_000)
