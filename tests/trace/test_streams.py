"""A stream's trace takes room for those who are present, and reads as any other does."""

import shutil
from types import SimpleNamespace

import h5py
import numpy as np
import pytest
from scripted import scripted_trace, stream

import crowdforge
from crowdforge.errors import CrowdforgeError
from crowdforge.trace import Frames, open_trace, reader, tiles, write_trace
from crowdforge.trace.edited import Change, EditedTrace
from crowdforge.trace.presence import Presence


@pytest.fixture
def small_tiles(monkeypatch):
    monkeypatch.setattr(tiles, "TILE_FRAMES", 7)
    monkeypatch.setattr(tiles, "TILE_AGENTS", 3)
    monkeypatch.setattr(reader, "BLOCK_AGENT_FRAMES", 500)


def random_stream(frames=101, agents=50):
    """Agent k is there from frame 2k - 8 for 30 frames, with a gap in the middle of some. 9 never is."""
    chance, age = np.random.default_rng(1), np.arange(frames)[:, None] - 2 * np.arange(agents) + 8
    active = (age >= 0) & (age < 30) & (age != 5 * (np.arange(agents) % 7) + 1) & (np.arange(agents) != 9)
    pose = (chance.normal(size=(frames, agents, 4)) * active[..., None]).cumsum(axis=0, dtype="f4") + 1
    brain, state = chance.integers(2, size=(2, frames, agents), dtype="u1") * active
    return Frames(pose[..., :3], pose[..., 1:] * active[..., None], pose[..., 3], active, brain, state)


def written(tmp_path, frames, at_once=10):
    with open_trace(scripted_trace(tmp_path / "like.h5", frames.position, states=("moving", "dead"))) as like:
        header = like.header
    with write_trace(tmp_path / "stream.h5", header) as writer:
        for first in range(0, header.frame_count, at_once):
            writer.add_frames(Frames(*(values[first : first + at_once] for values in frames)))
    return tmp_path / "stream.h5"


@pytest.mark.parametrize("at_once", [1, 10, 101])
def test_plain_h5py_reads_back_every_value_through_built_in_filters(tmp_path, small_tiles, at_once):
    frames = random_stream()
    with h5py.File(written(tmp_path, frames, at_once)) as file:
        for name, values in frames._asdict().items():
            assert file["frames"][name].compression == "gzip"
            np.testing.assert_array_equal(file["frames"][name][:], values, strict=True)


@pytest.mark.parametrize("agents", [[], [4], [0, 1, 2, 30, 33, 49], [40, 3, 40, 20]])
def test_some_agents_read_alone_as_they_do_with_the_rest(tmp_path, small_tiles, agents):
    with open_trace(written(tmp_path, random_stream())) as plain:
        for trace in (plain, EditedTrace(plain, {40: Change(delay=-1), 4: Change(hidden=True)})):
            for some, whole in zip(trace.frames(5, 90, np.array(agents, int)), trace.frames(), strict=True):
                np.testing.assert_array_equal(some, whole[5:90, agents], strict=True)


def test_presence_runs_from_each_ones_first_frame_to_its_last_edits_included(tmp_path, small_tiles):
    with open_trace(written(tmp_path, random_stream())) as plain:
        for trace in (EditedTrace(plain, {40: Change(delay=-1), 4: Change(hidden=True)}), plain):
            seen = [np.flatnonzero(active) for active in trace.frames().active.T]
            expected = [(rows[0], rows[-1] + 1) if len(rows) else (0, 0) for rows in seen]
            assert list(zip(*trace.presence, strict=True)) == expected


@pytest.mark.parametrize(("first", "stop", "span"), [(0, 5, (10, 11)), (8, 15, (10, 15)), (30, 40, (19, 20))])
def test_everyone_keeps_a_frame_of_any_range(first, stop, span):
    assert Presence(np.array([first]), np.array([stop])).within(range(10, 20)) == span


def test_a_streams_trace_grows_with_its_length(tmp_path):
    short, long = (stream(tmp_path / f"{count}.h5", count).stat().st_size for count in (150, 600))
    assert long < 5 * short


def test_a_crowd_that_is_there_from_the_start_is_stored_plainly(tmp_path):
    with h5py.File(scripted_trace(tmp_path / "crowd.h5", np.zeros((5, 9, 2)))) as file:
        assert [dataset.chunks for dataset in file["frames"].values()] == [None] * 6


def test_a_disk_that_holds_a_stream_but_not_as_many_standing_refuses_only_those(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1e6))
    with pytest.raises(CrowdforgeError, match=r"the trace needs 1\.1 MB"):
        scripted_trace(tmp_path / "crowd.h5", np.zeros((721, 50, 2)))
    (tmp_path / "scene.yaml").write_text(
        "duration: 30\nset: {floor: {box: [[0, 0], [8, 8]]}}\n"
        "areas: {door: {box: [[0, 0], [2, 8]]}, exit: {box: [[6, 0], [8, 8]]}}\n"
        "groups: {stream: {emit: 2, spawn: door, goal: exit}}\n"
    )
    made = crowdforge.simulate(tmp_path / "scene.yaml", tmp_path / "stream.h5")
    assert made.agents == 60
    assert made.trace.stat().st_size < 1e6
