import csv

import numpy as np
import pedpy
import pytest
from scripted import ODD_KIND, scripted_trace, skirmish

from crowdforge.errors import CrowdforgeError
from crowdforge.exporters import export
from crowdforge.trace import Events, reader


@pytest.fixture
def trace(tmp_path):
    """At survey coordinates, 9 walks north at 1.5 m/s and 4 east at 1 m/s until it leaves."""
    time = np.arange(20)[:, None, None] * 1001 / 24000
    return scripted_trace(
        tmp_path / "t.h5",
        time * [[0, 1.5], [1, 0]],
        fps=24000 / 1001,
        ids=[9, 4],
        active=np.arange(20)[:, None] < [20, 12],
        brain=[1, 0],
        origin=(395000, 5268000, 2),
        start_frame=999,
        handles=2,
    )


def rows(trace, **options):
    export(trace, trace.with_suffix(".csv"), **options)
    with trace.with_suffix(".csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_a_csv_has_a_row_for_each_present_agent_in_world_metres(trace, monkeypatch):
    monkeypatch.setattr(reader, "BLOCK_AGENT_FRAMES", 14)
    table = rows(trace)
    assert [row["id"] for row in table] == ["4", "9"] * 12 + ["9"] * 8
    assert ",".join(table[-1].values()) == (
        "1018,0.709042,9,people,runner,moving,395000.0000,5268001.1887,2.0000,0.0000,1.5000,0.0000,90.000"
    )


def test_a_csv_takes_the_chosen_agents_frames_axis_and_unit(trace):
    (row,) = rows(trace, ids=[9], frames=(1001, 1001), start_frame=1, up="y", units="cm", recentre=True)
    assert (row["frame"], float(row["time"])) == ("1", 0)
    assert [float(row[key]) for key in ("x", "y", "z", "vz")] == pytest.approx(
        [0, 0, -12.5125, -150], abs=1e-3
    )


def test_names_stay_text(tmp_path):
    names = ("=1+1", " @sum", 'say "hi", café', "two\nlines", "100%s")
    table = rows(scripted_trace(tmp_path / "t.h5", np.ones((1, 5, 2)), group=range(5), groups=names))
    assert [row["group"] for row in table] == ["'=1+1", "' @sum", *names[2:]]


@pytest.mark.parametrize("units", [None, "cm"])
def test_pedpy_opens_the_trajectories_and_measures_the_true_speeds(trace, units):
    export(trace, trace.with_suffix(".txt"), units=units)
    loaded = pedpy.load_trajectory(trajectory_file=trace.with_suffix(".txt"))
    assert loaded.frame_rate == 24000 / 1001
    assert loaded.data.groupby("id").size().to_dict() == {4: 12, 9: 20}
    assert loaded.bounds[:2] == pytest.approx((395000, 5268000), abs=1e-3)
    speeds = pedpy.compute_individual_speed(traj_data=loaded, frame_step=2)
    assert speeds.groupby("id").speed.mean().to_dict() == pytest.approx({4: 1, 9: 1.5}, abs=1e-3)


def test_trajectories_are_never_y_up(trace):
    with pytest.raises(CrowdforgeError, match="Leave out --up"):
        export(trace, trace.with_suffix(".txt"), up="y")


@pytest.mark.parametrize("suffix", [".csv", ".txt", ".ma"])
def test_a_truncated_trace_is_named_and_the_earlier_file_kept(trace, suffix):
    trace.write_bytes(trace.read_bytes()[:4000])
    trace.with_suffix(suffix).write_text("earlier")
    with pytest.raises(CrowdforgeError, match="truncated"):
        export(trace, trace.with_suffix(suffix))
    assert trace.with_suffix(suffix).read_text() == "earlier"


@pytest.mark.parametrize(("kind", "is_written"), [("do:wave", True), ("arrive", False)])
def test_a_cue_is_enough_for_a_table_of_events(tmp_path, kind, is_written):
    events = Events(np.array([0.1]), np.array([0]), np.array([kind], object), np.array([-1]))
    export(scripted_trace(tmp_path / "t.h5", np.zeros((5, 1, 3)), events=events), tmp_path / "t.csv")
    assert (tmp_path / "t_events.csv").exists() == is_written


def test_events_and_props_get_tables_of_their_own(tmp_path):
    def rows(name):
        with (tmp_path / name).open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    export(skirmish(tmp_path / "t.h5"), tmp_path / "t.csv", frames=(13, 40), units="cm")
    events = [tuple(row.values()) for row in rows("t_events.csv")]
    assert ("13", "0.500000", "7000", "shoot", "7001") in events
    assert (len(events), events[-1]) == (8, ("37", "1.500000", "7002", f"'{ODD_KIND}", ""))
    car = {row["frame"]: row for row in rows("t_props.csv") if row["name"] == "car"}
    assert "25" not in car and (float(car["24"]["x"]), round(float(car["24"]["length"]))) == (1350, 440)
