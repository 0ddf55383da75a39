import json

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from scripted import scripted_trace, skirmish

from crowdforge.commands import main


@pytest.fixture
def trace(tmp_path):
    position = np.linspace([[0, 0], [5, 5]], [[18, 0], [5, 5]], 121)
    return scripted_trace(tmp_path / "shot.h5", position, fps=10, group=[0, 1], groups=("[red]", r"$\x$"))


def run(*arguments):
    return CliRunner().invoke(main, ["report", *map(str, arguments)])


def test_the_report_names_groups_the_stuck_and_its_plots(trace):
    lines = run(trace).stdout.splitlines()
    assert lines[1].split() == ["all", "[red]", r"$\x$", "walker", "runner"]
    assert ["Speed,", "m/s", "0.75", "1.50", "0.00", "0.75", "-"] in [line.split() for line in lines]
    assert r"  7001 ($\x$) for 12 s from frame 1 at (5.0, 5.0, 0.0)" in lines
    assert lines[-1] == f"Plots: {trace.with_name('shot-report.png')}"
    assert Image.open(trace.with_name("shot-report.png")).size == (1400, 1000)


def test_each_kind_of_event_has_its_count_and_share_of_agents(tmp_path):
    lines = [line.split() for line in run(skirmish(tmp_path / "t.h5")).stdout.splitlines()]
    assert ["call", "10", "(33.3%)", "0", "(0.0%)", "10", "(50.0%)"] in lines


def test_a_trace_with_nothing_to_measure_gives_nulls(tmp_path):
    trace = scripted_trace(tmp_path / "t.h5", [[[0, 0]]], active=False)
    summary = json.loads(run(trace, "--json", "-o", tmp_path / "plots.png").stdout)
    assert summary["overall"]["speed_mean"] is None
    assert summary["overall"]["agents"] == 1
    assert summary["plots"] == str(tmp_path / "plots.png")


def test_a_truncated_trace_is_named(trace):
    trace.write_bytes(trace.read_bytes()[:5000])
    result = run(trace)
    assert result.exit_code == 1
    assert "truncated" in result.stderr


def test_plots_cannot_overwrite_the_trace(trace):
    assert "the plots are a .png" in run(trace, "-o", trace).stderr


@pytest.mark.parametrize("bodies", [("pedestrian", "boat"), ("vehicle", "boat")])
def test_bodies_are_named_and_only_pedestrians_have_a_density(tmp_path, bodies):
    position = np.linspace([[0, 0], [0, 0.5], [0, 50]], [[9, 0], [9, 0.5], [400, 50]], 101)
    trace = scripted_trace(tmp_path / "t.h5", position, fps=10, group=[0, 0, 1], groups="ab", bodies=bodies)
    rows = [line.split() for line in run(trace).stdout.splitlines()]
    assert ["Body", "-", *bodies, "-", "-"] in rows
    density = [row[3:6] for row in rows if row[:1] == ["Density,"]]
    assert density == ([["0.64", "0.64", "-"]] if "pedestrian" in bodies else [])
