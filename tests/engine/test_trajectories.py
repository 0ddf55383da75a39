"""Trajectory files as people save them."""

from pathlib import Path

import pytest

from crowdforge import CrowdforgeError
from crowdforge.engine.objectives.trajectories import habits_of

# One person at 1.25 m/s.
WALK = "# framerate: 5\n# id frame x/m y/m z/m\n" + "".join(f"1 {k} {k / 4} 0.5 0\n" for k in range(50))


def habits(text):
    (path := Path("mesuré 1.TXT")).write_bytes(text.encode("utf-8-sig"))
    return habits_of([path], None, None)


def test_a_file_from_windows_is_read():
    assert habits(WALK.replace(" ", "\t").replace("\n", "\r\n").replace("0.5", "5e-1")).speeds[0] == 1.25


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("2 0 1 0,5 0", ":53: should be id, frame, x and y"),
        ("2 0 1", ":53: should be id, frame, x and y"),
        ("2 0 1e999 1", ": in frame 0, person 2's x or y is missing or not finite"),
        ("1 7 1 1 0", ": person 1 is in frame 7 twice"),
    ],
)
def test_a_bad_row_is_named(row, expected):
    with pytest.raises(CrowdforgeError, match=f"^mesuré 1.TXT{expected}"):
        habits(WALK + row)
