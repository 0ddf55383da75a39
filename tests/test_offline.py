import os
import subprocess
import sys

from shots import CROSSING, write_scene

SMALL = "brains: {walker: {training: {population: 4, practice: {layouts: 1, agents: 4, seconds: 1}}}}"
SCRIPT = """
import socket, sys

def watch(event, _):
    if event.startswith(("socket.", "urllib.")) and event != "socket.gethostname":
        seen.append(event)
        raise OSError("no network")

seen = []
sys.addaudithook(watch)
from crowdforge.commands import main

for line in sys.argv[1:]:
    assert not main(line.split(), standalone_mode=False), line
assert seen == [], seen
try:
    socket.socket()
except OSError:
    print("watched:", *seen)
"""
LINES = [
    "new other --from station",
    "check scene.yaml",
    "train scene.yaml --generations 1",
    "study study.yaml",
    "evaluate scene.yaml --episodes 1",
    "simulate",
    "export trace.h5 -o shot.usd",
    "export trace.h5 -o shot.ma",
    "preview trace.h5 -o shot.mp4 --size 320x240",
    "report trace.h5 --json",
]


def test_no_command_opens_a_socket_unasked(tmp_path):
    write_scene(tmp_path, CROSSING.replace("30\n", "1\n"), SMALL)
    (tmp_path / "study.yaml").write_text("{scenes: scene.yaml, seeds: 1, generations: 1, episodes: 1}")
    # Without what this process's own import of the engine has set.
    plain = {name: value for name, value in os.environ.items() if name != "TI_SKIP_VERSION_CHECK"}
    command = [sys.executable, "-c", SCRIPT, *LINES]
    result = subprocess.run(command, env=plain, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    assert result.stdout.endswith("watched: socket.__new__\n")
