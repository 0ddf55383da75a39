import h5py
import numpy as np
import pytest
from click.testing import CliRunner
from stages import frames_of, heroes_of, open_stage, value
from walks import journey, trace_of

from crowdforge.commands import main
from crowdforge.exporters import export
from crowdforge.exporters.opening import open_shot


@pytest.fixture
def trace(tmp_path):
    return trace_of(
        tmp_path / "shot.h5",
        [journey(1.2)] * 5,
        ids=[50, 10, 40, 20, 30],
        group=[0, 0, 1, 1, 1],
        groups=("guards", "visitors"),
        start_frame=993,
        handles=8,
    )


def run(trace, *arguments, output="out.usd"):
    return CliRunner().invoke(main, ["export", str(trace), "-o", str(trace.parent / output), *arguments])


@pytest.mark.parametrize(
    ("options", "agents", "heroes"),
    [
        ({"heroes": 2}, [50, 10, 40, 20, 30], [10, 20]),
        ({"heroes": 2, "hero_ids": [50]}, [50, 10, 40, 20, 30], [10, 50]),
        ({"ids": [30, 50, 30]}, [50, 30], []),
        ({"groups": ["visitors"], "heroes": 9}, [40, 20, 30], [20, 30, 40]),
        ({"groups": ["guards"], "ids": [20], "hero_ids": [30]}, [50, 10, 20, 30], [30]),
    ],
)
def test_agents_and_heroes_are_chosen_by_id_and_group(trace, options, agents, heroes):
    with open_shot(trace, **options) as shot:
        assert shot.ids.tolist() == agents
        assert shot.ids[shot.heroes].tolist() == heroes


@pytest.mark.parametrize(
    ("options", "first"),
    [
        ({}, 993),
        ({"start_frame": 1}, -7),
        ({"frames": (1011, 1020)}, 1011),
        ({"frames": (1011, 1020), "start_frame": 0}, 10),
    ],
)
def test_a_new_start_frame_renumbers_the_whole_shot_so_that_ranges_still_join(trace, options, first):
    with open_shot(trace, **options) as shot:
        assert shot.frames[0] == first
        assert [number for block in shot.blocks() for number in block.numbers] == list(shot.frames)


def test_colours_vary_and_follow_the_id(trace):
    with open_shot(trace) as everyone, open_shot(trace, ids=[20]) as one:
        for zone, colours in everyone.colours.items():
            assert len(np.unique(colours, axis=0)) == 5
            assert (one.colours[zone][0] == colours[3]).all()


def test_progress_rises_to_its_total(trace, tmp_path):
    calls = []
    export(
        trace, tmp_path / "out.usd", frames=(1000, 1009), heroes=2, progress=lambda *call: calls.append(call)
    )
    assert calls == [(10, 12), (11, 12), (12, 12)]


def test_the_command_passes_its_options_on_and_says_what_it_wrote(trace):
    arguments = "--frames 1001-1004 --start-frame 0 --group guards --hero-ids 20,30 --up Y --units cm"
    result = run(trace, *arguments.split(), output="new folder/Out [é].USDC")
    assert result.stdout.endswith("4 agents (2 as heroes), frames 0 to 3.\n")
    stage = open_stage(next((trace.parent / "new folder").iterdir()))
    assert frames_of(stage) == range(4)
    assert value(stage, "/Crowd/Agents.ids").tolist() == [50, 10]
    assert [hero.GetName() for hero in heroes_of(stage)] == ["agent_20", "agent_30"]
    assert (stage.GetMetadata("upAxis"), stage.GetMetadata("metersPerUnit")) == ("Y", 0.01)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--ids 10,11", "no agent has the id 11"),
        ("--hero-ids 99999999999999999999", "no agent has the id 99999999999999999999"),
        ("--hero-ids ten", "not a list of agent ids"),
        ("--heroes -1", "--heroes"),
        ("--group gaurds", 'Did you mean "guards"?'),
        ("--frames 1-10", "has frames 993 to 1136"),
        ("--clips nowhere.yaml", "nowhere.yaml"),
        ("--marker-step 5", "--marker-step is for .ma, not .usd"),
        ("--start-frame 99999999999", "--start-frame should be from"),
    ],
)
def test_a_bad_option_is_named_and_the_earlier_export_survives(trace, arguments, message):
    earlier = trace.parent / "out.usd"
    earlier.write_text("approved")
    result = run(trace, *arguments.split())
    assert isinstance(result.exception, SystemExit) and result.exit_code in (1, 2)
    assert message in result.stderr
    assert earlier.read_text() == "approved"


def test_an_unknown_suffix_lists_the_known_ones(trace):
    assert ".usd .usda .usdc" in run(trace, output="out.abc").stderr


def truncate(trace):
    trace.write_bytes(trace.read_bytes()[:9000])


def make_foreign(trace):
    h5py.File(trace, "w").close()


def spoil_a_frame(trace):
    with h5py.File(trace, "r+") as file:
        file["frames/position"][100, 2] = np.nan


@pytest.mark.parametrize(
    ("damage", "message"),
    [(truncate, "truncated"), (make_foreign, "not a crowdforge trace"), (spoil_a_frame, "NaN")],
)
def test_a_damaged_trace_is_named_and_nothing_is_left_behind(trace, damage, message):
    damage(trace)
    result = run(trace)
    assert result.exit_code == 1 and message in result.stderr
    assert list(trace.parent.iterdir()) == [trace]


def test_a_trace_is_never_overwritten_by_its_own_export(trace):
    misnamed = trace.rename(trace.with_suffix(".usd"))
    assert "is the trace itself" in run(misnamed, output=misnamed.name).stderr
    assert h5py.is_hdf5(misnamed)
