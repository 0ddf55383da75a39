import tracemalloc
from itertools import combinations

import av
import h5py
import numpy as np
import pytest
from click.testing import CliRunner
from matplotlib.colors import to_rgb
from PIL import Image
from scripted import flat_set, scripted_trace, skirmish

from crowdforge.commands import main
from crowdforge.render import palette
from crowdforge.render.backdrop import BOTTOM, LEFT, RIGHT, TOP
from crowdforge.render.burn_in import HERO
from crowdforge.render.preview import preview
from crowdforge.trace import Events, Mesh, PropFrames, Props, SetGeometry, reader
from crowdforge.trace.timeline import COLOURS

# A 20 × 10 m room at 30 pixels a metre.
ROOM = flat_set((0, 0), (20, 10))
FRAMING = {"window": (0, 0, 20, 10), "size": (600 + LEFT + RIGHT, 300 + TOP + BOTTOM)}
FIRST, SECOND = palette.category_colour(0), palette.category_colour(1)


def still(trace, **options):
    preview(trace, trace.with_suffix(".png"), **FRAMING | options)
    return np.asarray(Image.open(trace.with_suffix(".png")), float)[TOP:-BOTTOM, LEFT:-RIGHT] / 255


def at(picture, x, y):
    return picture[int((10 - y) * 30), int(x * 30)]


def shows(pixel, colour):
    return np.allclose(pixel, to_rgb(colour), atol=0.03)


def middle_of(picture, colour):
    rows, columns = np.nonzero(abs(picture - to_rgb(colour)).max(2) < 0.1)
    return (columns.mean() + 0.5) / 30, 10 - (rows.mean() + 0.5) / 30


def walk(start, end, frames=25):
    return np.linspace(start, end, frames)


@pytest.fixture
def pair(tmp_path):
    """One walks east at 1 m/s on the first brain; one runs north at 3 m/s, and changes brain."""
    position = walk([[2, 8], [15, 1]], [[3, 8], [15, 4]])
    brain = np.arange(25)[:, None] * [0, 1] > 12
    return scripted_trace(
        tmp_path / "pair.h5", position, set=ROOM, group=[1, 0], groups=("a", r"_$\b$"), brain=brain
    )


@pytest.mark.parametrize(
    ("colour", "walker", "runner"),
    [("group", SECOND, FIRST), ("brain", FIRST, SECOND), ("speed", palette.SPEED(1 / 3), palette.SPEED(1.0))],
)
def test_agents_are_drawn_where_they_are_in_the_chosen_colours(pair, colour, walker, runner):
    picture = still(pair, colour=colour, frames=(25, 25))
    assert middle_of(picture, walker) == pytest.approx((3, 8), abs=0.05)
    assert middle_of(picture, runner) == pytest.approx((15, 4), abs=0.05)


def test_the_front_of_an_agent_is_dark(pair):
    picture = still(pair, frames=(25, 25))
    assert at(picture, 3.1, 8).sum() < at(picture, 2.9, 8).sum() / 2
    assert at(picture, 15, 4.1).sum() < at(picture, 15, 3.9).sum() / 2


def test_a_trail_covers_the_last_seconds_and_no_more(pair):
    picture = still(pair, frames=(25, 25), trail=0.5)
    assert not shows(at(picture, 15, 3.3), palette.FLOOR(1.0))
    assert shows(at(picture, 15, 2.3), palette.FLOOR(1.0))


def test_a_window_is_in_world_coordinates(tmp_path):
    trace = scripted_trace(tmp_path / "t.h5", [[[4, 3]]], set=ROOM, origin=(395000, 5268000, 0))
    picture = still(trace, window=(395002, 5268002, 395012, 5268007))
    assert middle_of(picture, FIRST) == pytest.approx((4, 2), abs=0.1)


def test_absent_agents_are_not_drawn(tmp_path):
    trace = scripted_trace(tmp_path / "t.h5", walk([[4, 3]], [[5, 3]]), set=ROOM, active=False)
    assert np.ptp(still(trace, colour="speed")[5:-5, 5:-5], axis=(0, 1)).max() == 0


def test_a_deck_dims_those_under_it_but_not_those_on_it(tmp_path):
    deck = flat_set((10, 0), (20, 10)).floor
    floor = Mesh(
        np.vstack([deck.vertices + np.array([0, 0, 4]), ROOM.floor.vertices]),
        np.vstack([deck.faces, deck.faces + 4]),
    )
    position = [[[15, 5, 4], [15, 5, 0], [12, 5, 0], [5, 5, 0]]]
    trace = scripted_trace(
        tmp_path / "t.h5", position, set=SetGeometry(floor, ROOM.scenery), group=[0, 1, 1, 1], groups="ab"
    )
    picture = still(trace)
    assert shows(at(picture, 14.9, 5), FIRST)
    assert shows(at(picture, 4.9, 5), SECOND)
    assert at(picture, 4.9, 5).sum() + 0.5 < at(picture, 11.9, 5).sum() < at(picture, 11, 5).sum() - 0.2
    assert shows(at(picture, 15, 8), palette.FLOOR(1.0))
    assert shows(at(picture, 5, 8), palette.FLOOR(0.0))


def test_props_and_areas_are_drawn(tmp_path):
    trace = scripted_trace(
        tmp_path / "t.h5",
        [[[1, 1]]],
        set=ROOM,
        areas={"stage $": "POLYGON ((14 2, 18 2, 18 8, 14 8, 14 2))"},
        props=Props(("car",), ("box",), np.array([[4, 2, 1.5]])),
        prop_frames=PropFrames([[[8, 5, 0]]], [[np.pi / 2]], [[True]]),
    )
    picture = still(trace)
    assert shows(at(picture, 8, 3.2), palette.PROP)
    assert shows(at(picture, 9.2, 5), palette.FLOOR(1.0))
    assert picture[70:230, 418:423].min() < 0.6


def test_props_have_their_colours_and_a_marking_lies_under_props_and_agents(tmp_path):
    picture = still(skirmish(tmp_path / "t.h5", events=None), frames=(13, 13))
    assert shows(at(picture, 8, 8), "red") and shows(at(picture, 17, 4), (0, 0.6, 0))
    assert all(shows(at(picture, x, 8), (0.5, 0.5, 0.5)) for x in (1, 12, 18.2))
    road = Props(("road",), ("box",), np.array([[9, 3, 0.02]]), np.array([[0, 0, 0]]))
    moving = PropFrames(walk([[5, 1, 0]], [[5, 5, 0]]), np.zeros((25, 1)), np.ones((25, 1)))
    trace = scripted_trace(
        tmp_path / "t.h5", walk([[2, 5]], [[6, 5]]), set=ROOM, props=road, prop_frames=moving
    )
    picture = still(trace, frames=(25, 25))
    assert shows(at(picture, 5.9, 5), FIRST) and shows(at(picture, 8, 5), "black")
    assert picture[148:152, 150, 2].max() > 0.2  # the trail


def test_events_are_marked_for_a_while_with_a_line_to_the_target_and_a_key(tmp_path):
    trace = skirmish(tmp_path / "t.h5", props=Props(), prop_frames=None)

    def halfway(frame):
        return still(trace, frames=(frame, frame))[175:185, 155:160].min()

    assert halfway(12) > 0.9 and halfway(13) < 0.6 and halfway(49) > 0.9
    picture = still(trace, frames=(13, 13))
    assert middle_of(picture[:, :90], COLOURS["shoot"]) == pytest.approx((2.5, 2), abs=0.1)
    assert middle_of(picture[:, :430], COLOURS["call"]) == pytest.approx((14, 2), abs=0.1)
    key = picture[:100, 430:]
    assert all((abs(key - to_rgb(COLOURS[kind])).max(2) < 0.1).any() for kind in ("call", "shoot"))


def test_entering_and_arriving_leave_no_mark_and_a_still_finds_a_rare_event(tmp_path):
    def trace(events):
        return scripted_trace(tmp_path / "t.h5", walk([[2, 2]], [[9, 2]], 400), set=ROOM, events=events)

    plain = still(trace(None), frames=(2, 2))
    assert (still(trace(Events([0, 0], [0, 0], ["enter", "arrive"], [-1, -1])), frames=(2, 2)) == plain).all()
    (frame,) = preview(trace(Events([15], [0], ["hit"], [-1])), tmp_path / "t.png", **FRAMING)
    assert 361 <= frame < 373


@pytest.mark.parametrize("colour", ["group", "state", "speed"])
def test_the_dead_are_crosses_under_any_colouring(tmp_path, colour):
    trace = skirmish(tmp_path / "t.h5", events=None)
    alive, dead = (still(trace, frames=(frame, frame), colour=colour) for frame in (24, 25))
    assert at(alive, 8.15, 6).min() < 0.5 < at(dead, 8.17, 6).min()
    assert at(dead, 8.15, 6.15).min() < 0.6
    if colour == "state":
        assert shows(at(alive, 14.1, 2), palette.state_colours(["calling"])[0])
        assert shows(at(dead, 14.1, 2), FIRST)


def test_a_few_agents_on_a_wide_set_are_large_enough_to_show_their_heading(tmp_path):
    trace = scripted_trace(tmp_path / "t.h5", [[[10, 5]] + [[90, 40]] * 29], set=flat_set((0, 0), (200, 100)))
    preview(trace, tmp_path / "t.png")
    picture = np.asarray(Image.open(tmp_path / "t.png"))[-BOTTOM - 100 : -BOTTOM - 30, LEFT + 50 : 200] / 255
    assert (abs(picture - to_rgb(FIRST)).max(2) < 0.1).sum() > 60
    assert (picture.max(2) < 0.35).sum() > 12


def test_a_still_shows_the_moment_when_streams_meet(tmp_path):
    rows = np.linspace(1, 9, 10)
    start = np.array([[x, y] for x in (0, 20) for y in rows])
    end = np.array([[x, y] for x in (30, -10) for y in rows])
    trace = scripted_trace(tmp_path / "t.h5", walk(start, end, 301), fps=10, set=ROOM, start_frame=1001)
    (frame,) = preview(trace, tmp_path / "t.png")
    assert abs(frame - 1101) <= 20


@pytest.mark.parametrize(("options", "count"), [([], 25), (["--frames", "5-14"], 10), (["--every", "4"], 7)])
def test_a_video_has_the_chosen_frames_at_the_shots_rate(tmp_path, options, count):
    trace = scripted_trace(tmp_path / "t.h5", walk([[2, 8]], [[18, 8]]), fps=24000 / 1001, set=ROOM)
    output = tmp_path / "café: take 1.mp4"
    result = CliRunner().invoke(
        main, ["preview", str(trace), "-o", str(output), "--color", "brain", "--size", "640x360", *options]
    )
    assert result.exit_code == 0, result.output
    with av.open(str(output)) as video:
        assert video.streams.video[0].average_rate * 1001 == 24000
        pictures = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
    assert len(pictures) == count
    first, last = (middle_of(p[TOP:-BOTTOM] / 255, FIRST)[0] for p in (pictures[0], pictures[-1]))
    assert last > first + 4


def test_memory_does_not_grow_with_the_length_of_the_trace(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "BLOCK_AGENT_FRAMES", 20_000)
    start, peaks = np.random.default_rng(0).uniform(0, 10, (500, 2)), []
    for frames in (100, 100, 1000):  # the first run loads fonts
        trace = scripted_trace(tmp_path / "t.h5", walk(start, start + 1, frames), set=ROOM)
        tracemalloc.start()
        preview(trace, tmp_path / "t.mp4", size=(320, 200), every=50)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("out.gif", [], "an .mp4 or a .png"),
        ("out.png", ["--frames", "20-30"], "has frames 1 to 25"),
        ("out.png", ["--window", "50,50,60,60"], "misses the set, which covers 0,0,20,10"),
        ("out.png", ["--window", "1,1,1,5"], "1 m apart"),
        ("out.png", ["--window", "1,1,nan,5"], "two corners"),
        ("out.png", ["--window", "1,1,5"], "two corners"),
        ("out.png", ["--size", "10x10"], "from 320x200"),
        ("out.png", ["--trail", "-1"], "from 0 to 30 seconds"),
        ("out.mp4", ["--size", "641x360"], "Try 642x360"),
        ("out.mp4", ["--every", "0"], "1 or more"),
        ("out.png", ["--camera", "0,0,2:5,5,1", "--trail", "3"], "for the view from above"),
        ("out.png", ["--camera", "gone.usd"], "gone.usd: no such file"),
    ],
)
def test_bad_options_are_named_and_leave_the_earlier_output(pair, name, options, message):
    output = pair.with_name(name)
    output.write_text("earlier")
    result = CliRunner().invoke(main, ["preview", str(pair), "-o", str(output), *options])
    assert result.exit_code in (1, 2)
    assert message in result.stderr
    assert output.read_text() == "earlier"


def mixed_bodies(path, bodies, position, radius, **header):
    """One agent of each body, each in its own group, all facing north."""
    scripted_trace(
        path, position, heading=np.pi / 2, group=range(len(bodies)), groups=bodies, bodies=bodies, **header
    )
    with h5py.File(path, "r+") as file:
        file["agents/radius"][:] = radius
    return path


def test_each_body_has_its_own_outline_within_its_radius(tmp_path):
    bodies = ("pedestrian", "vehicle", "mouse", "robot", "boat")
    trace = mixed_bodies(tmp_path / "t.h5", bodies, [[[2 + 4 * n, 5] for n in range(5)]], 1.5, set=ROOM)
    drawn = abs(still(trace) - palette.FLOOR(1.0)[:3]).max(2) > 0.2
    shapes = [drawn[95:205, 120 * n + 5 : 120 * n + 115] for n in range(5)]
    length, width = (np.array([shape.any(axis).sum() for shape in shapes]) / 90 for axis in (1, 0))
    assert length.max() < 1.03 and length.min() > 0.8
    assert width == pytest.approx([1, 0.6, 0.6, 0.8, 0.39], abs=0.04)
    assert all((one != other).mean() > 0.05 for one, other in combinations(shapes, 2))
    bow, stern = shapes[4][20].sum(), shapes[4][90].sum()
    assert bow < stern / 1.5


def test_boats_on_a_wide_sea_are_on_water_large_enough_to_see_and_leave_long_trails(tmp_path):
    position = walk([[500, 200], [1500, 200]], [[500, 500], [1500, 500]], 31)
    sea = {"set": flat_set((0, 0), (2000, 1000)), "fps": 1}
    trace = mixed_bodies(tmp_path / "t.h5", ("boat",), position[:, :1], 3, **sea)
    picture = still(trace, window=(0, 0, 2000, 1000), frames=(31, 31))
    assert shows(picture[20, 20], palette.WATER(1.0))
    drawn = abs(picture - palette.WATER(1.0)[:3]).max(2)[100:290, 100:200] > 0.04
    assert (drawn.sum(1) > 3).sum() > 10  # a true 6 m would be under 2 pixels
    assert drawn.any(1).sum() > 60  # and 2 s of trail 6
    trace = mixed_bodies(tmp_path / "t.h5", ("boat", "robot"), position, 3, **sea)
    assert shows(still(trace, window=(0, 0, 2000, 1000))[20, 20], palette.FLOOR(1.0))


def test_ids_are_written_above_agents_and_a_heros_in_yellow(pair):
    picture = still(pair, frames=(25, 25), trail=0, burn_ids=True, hero_ids=[7001])
    assert middle_of(picture, HERO) == pytest.approx((15, 4.6), abs=0.15)
    label = picture[35:50, 75:105]
    assert label.min() < 0.4 and (label == 1).all(2).mean() > 0.3
