"""The report's figures for seats and counters."""

import numpy as np
import pytest
from click.testing import CliRunner
from scripted import scripted_trace

from crowdforge import report
from crowdforge.commands.report import report_command
from crowdforge.trace import reader
from crowdforge.trace.records import Spots

FPS = 2
STATES = ("moving", "queueing", "served", "waiting_for_seat", "sitting")
LETTERS = ".qSwT"
SPOTS = Spots(
    ("machine", "gate", "bench", "unused"),
    ("counter", "counter", "seat", "seat"),
    np.array([0, 1, 2, 2, 3]),
    np.array([[0, 0, 0], [2, -3, 0], [10, 0, 0.45], [10.3, 0, 0.45], [10, 0, 3.45]]),
    np.radians([90, 90, -90, -90, -90]),
)
# A letter a second, and a space for the absent. Then where each waits, and where it is in other states.
SCRIPTS = [
    ("..SSSS........................", (0, -1), (0, 0)),
    (".qq.qqSSSSSS                  ", (0, -1), (0, 0)),
    ("  qqqqqqqqqqSSSSSSSSSSSSSSSSSS", (0, -1.7), (0, 0)),
    ("..........qqqqqqqqqqqqqqqqqqqq", (0, -0.8), (5, 5)),
    ("..........qqqqqqqqqqqqqqqqqqqq", (0, -1.6), (6, 5)),
    # The end of the machine's queue is nearer to the gate.
    ("..........qqqqqqqqqqqqqqqqqqqq", (0, -2.4), (7, 5)),
    ("qS......qqqS..................", (2, -4), (2, -3)),
    ("TTTTTTTTTTTTTTTTTTTTTTTTTTTTTT", (10, -3), (10, -0.34)),
    ("....wwwww.TTTTTTTTTTTTTTTTTTTT", (10, -3), (10.3, -0.34)),
]


@pytest.fixture
def trace(tmp_path):
    letters = np.array([list(script) for script, *_ in SCRIPTS]).T.repeat(FPS, axis=0)
    state = np.char.find(LETTERS, letters).clip(0)
    waits, places = (np.array([script[n] for script in SCRIPTS], float) for n in (1, 2))
    position = np.where(np.isin(letters, ["q", "w"])[..., None], waits, places)
    options = {"active": letters != " ", "state": state, "states": STATES, "spots": SPOTS}
    return scripted_trace(tmp_path / "t.h5", position, fps=FPS, **options)


def test_waits_and_uses_are_counted_for_each_list(trace):
    spots = report(trace)["spots"]
    over_time = {name: figures.pop("over_time") for name, figures in spots.items()}
    assert spots["machine"] == pytest.approx(
        {"kind": "counter", "count": 1, "users": 3, "uses": 3}
        | {"wait_mean": 14 / 3, "wait_median": 4, "wait_p95": 9.4, "wait_longest": 10, "use_mean": 28 / 3}
        | {"occupancy_mean": 28 / 30, "occupancy_peak": 1, "queue_longest": 4, "still_waiting": 3},
        abs=1e-3,
    )
    gate, bench, unused = spots["gate"], spots["bench"], spots["unused"]
    assert (gate["users"], gate["uses"], gate["wait_mean"], gate["still_waiting"]) == (1, 2, 2, 0)
    assert (bench["users"], bench["wait_mean"], bench["use_mean"], bench["queue_longest"]) == (2, 5, 25, 1)
    assert over_time["bench"]["occupancy"] == [0.5] * 20 + [1] * 40
    assert (unused["users"], unused["wait_p95"], unused["occupancy_peak"]) == (0, None, 0)


def test_the_size_of_a_block_changes_no_figure(trace, monkeypatch):
    whole = report(trace)["spots"]
    monkeypatch.setattr(reader, "BLOCK_AGENT_FRAMES", len(SCRIPTS))
    assert report(trace)["spots"] == whole


def test_sitters_and_queues_are_neither_stuck_nor_contacts(tmp_path):
    places = [[10, -0.34], [10.3, -0.34], [10.1, -0.4], [0, -1], [0, -1.3]]
    options = {"state": [4, 4, 0, 1, 1], "states": STATES, "spots": SPOTS}
    summary = report(scripted_trace(tmp_path / "t.h5", [places] * 30, fps=FPS, **options))
    assert [agent["id"] for agent in summary["stuck_agents"]] == [7002]
    assert [contact["ids"] for contact in summary["worst_contacts"]] == [[7003, 7004]]


def test_the_command_prints_and_plots_them(trace):
    output = CliRunner().invoke(report_command, [str(trace)], catch_exceptions=False).output
    rows = {line[:20].strip(): line[20:].split() for line in output.splitlines()}
    assert rows["Used by"] == ["3", "1", "2", "0"]
    assert rows["Wait, s"] == ["4.7", "2.0", "5.0", "-"]
    assert trace.with_name("t-report.png").exists()
