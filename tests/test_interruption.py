"""Whatever stops a run, earlier outputs stay whole and nothing unfinished passes for one."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from scripted import scripted_trace, skirmish
from shots import CROSSING, write_scene

import crowdforge
from crowdforge import CrowdforgeError
from crowdforge.commands import main
from crowdforge.files import drafting, replacing, write_text

SMALL = "brains: {walker: {training: {population: 4, practice: {layouts: 1, agents: 4, seconds: 1}}}}"
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX's limits and signals")


def contents(folder="."):
    return {path.as_posix(): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@contextmanager
def disk_with(room):
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_data_is_flushed_before_any_name_changes(monkeypatch):
    seen = []
    monkeypatch.setattr(
        os, "fsync", lambda file: seen.append((file.read(), Path("a").exists() or Path("b").exists()))
    )
    with drafting() as draft:
        draft(Path("a")).write_bytes(b"1")
        draft(Path("b")).write_bytes(b"2")
    assert seen == [(b"1", False), (b"2", False)]
    assert contents() == {"a": b"1", "b": b"2"}


def test_of_two_runs_that_write_one_file_the_later_wins_whole():
    with replacing(path := Path("x" * 245 + ".csv")) as scratch, scratch.open("w") as file:
        file.write("slow ")
        file.flush()
        write_text(path, "quick")
        file.write("run")
    assert contents() == {path.name: b"slow run"}


@posix
@pytest.mark.parametrize("room", [100, 30_000, 500_000, 950_000])
def test_a_disk_that_fills_under_a_trace_gives_one_error(tmp_path, room):
    Path("t.h5").write_text("approved")
    with pytest.raises(CrowdforgeError, match=r"t\.h5: cannot be written"), disk_with(room):
        scripted_trace(tmp_path / "t.h5", np.zeros((160, 200, 2)))
    assert contents() == {"t.h5": b"approved"}


@posix
@pytest.mark.parametrize("suffix", [".usd", ".usda", ".ma", ".csv", ".txt", ".mp4"])
def test_a_disk_that_fills_under_an_export_leaves_all_its_earlier_files(tmp_path, suffix):
    trace = skirmish(tmp_path / "t.h5")
    crowdforge.export(trace, "shot.csv")
    Path(f"shot{suffix}").write_text("approved")
    before, write = contents(), crowdforge.preview if suffix == ".mp4" else crowdforge.export
    # Room for the table of events, but not for the rest. Python would keep the cut-off caches of modules.
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "dont_write_bytecode", True)
        with pytest.raises(CrowdforgeError, match=r"cannot be written: (?!a file)"), disk_with(1000):
            write(trace, f"shot{suffix}", frames=(1, 20))
    assert contents() == before


def test_an_earlier_export_s_tables_do_not_pass_for_a_later_one_s(tmp_path):
    crowdforge.export(skirmish(tmp_path / "t.h5"), "shot.csv")
    crowdforge.export(scripted_trace(tmp_path / "t.h5", np.zeros((2, 1, 2))), "shot.csv")
    assert [len(Path(f"shot_{name}.csv").read_bytes().splitlines()) for name in ("events", "props")] == [1, 1]


@posix
def test_what_a_killed_export_leaves_is_found_by_no_search_for_outputs(tmp_path):
    skirmish(tmp_path / "t.h5")
    Path("shot.usd").write_text("approved")
    script = """
import os, crowdforge, crowdforge.exporters.usd.layer as layer
layer.UNSAVED_BYTES = 0
crowdforge.export("t.h5", "shot.usd", progress=lambda *_: os.kill(os.getpid(), 9))
"""
    before = contents()
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == -9
    assert before.items() < contents().items()
    assert {Path(name).suffix for name in contents().keys() - before} == {".partial"}


@pytest.fixture
def ctrl_c_works():
    """A background job starts with SIGINT ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


stop_signals = pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])


@stop_signals
@pytest.mark.usefixtures("ctrl_c_works")
def test_a_stop_between_two_renames_waits_for_the_rest(tmp_path, monkeypatch, number, status):
    crowdforge.export(skirmish(tmp_path / "t.h5"), "shot.csv")
    names, replace = contents().keys(), Path.replace
    monkeypatch.setattr(Path, "replace", lambda *paths: (replace(*paths), signal.raise_signal(number)))
    result = CliRunner().invoke(main, "export t.h5 -o shot.csv --start-frame 1001", catch_exceptions=False)
    assert result.exit_code == status
    assert contents().keys() == names
    assert {contents()[name].splitlines()[1][:5] for name in names - {"t.h5"}} == {b"1001,"}


def test_old_and_new_files_never_lie_together_and_a_refused_rename_brings_the_old_back(monkeypatch):
    def write(text):
        with drafting() as draft:
            for name in "abc":
                draft(Path(name)).write_text(text)

    def watched(source, target):
        if target.name == locked and source.read_text() == "newest":
            raise PermissionError(13, "open in another program")
        replace(source, target)
        assert len({path.read_text() for path in Path().glob("[abc]")}) == 1

    write("old")
    replace, locked = Path.replace, "a"
    monkeypatch.setattr(Path, "replace", watched)
    write("new")
    with pytest.raises(CrowdforgeError, match="a: cannot be written: open in"):
        write("newest")
    assert contents() == dict.fromkeys("abc", b"new")


@stop_signals
@pytest.mark.usefixtures("ctrl_c_works")
def test_a_command_that_is_asked_to_stop_clears_up(tmp_path, monkeypatch, number, status):
    skirmish(tmp_path / "t.h5")
    before = contents()
    monkeypatch.setattr("crowdforge.exporters.tables._prop_lines", lambda _: signal.raise_signal(number))
    result = CliRunner().invoke(main, ["export", "t.h5", "-o", "shot.csv"], catch_exceptions=False)
    assert result.exit_code == status
    assert contents() == before


def test_brains_are_replaced_together_and_a_forgotten_resume_keeps_the_checkpoint(tmp_path):
    recipes = SMALL[:-1] + ", runner: {like: walker}}"
    scene = write_scene(tmp_path, CROSSING, recipes, "regions: [{area: middle, brain: runner}]")
    crowdforge.train(scene, generations=1)
    before, checkpoint = contents("brains"), f"{tmp_path.name}.checkpoint"
    Path("brains/runner.json").unlink()
    with pytest.raises(CrowdforgeError, match=r"runner\.json: is a folder"):
        crowdforge.train(
            scene, generations=1, seed=2, watch=lambda *_: Path("brains/runner.json").mkdir(exist_ok=True)
        )
    assert Path("brains/walker.json").read_bytes() == before["brains/walker.json"]
    assert Path("brains/previous", checkpoint).read_bytes() == before[f"brains/{checkpoint}"]
