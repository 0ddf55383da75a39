"""How bodies fall, lie and get up."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from fights import FPS, felled, measured
from scipy.spatial import KDTree
from scripted import flat_set, scripted_trace
from stages import drawn, instancer_of, open_stage

from crowdforge.characters.quaternions import Z, about, length, rotate
from crowdforge.engine import device
from crowdforge.exporters import detail, export
from crowdforge.exporters.opening import open_picture_shot
from crowdforge.trace import Events, Mesh
from crowdforge.trace.records import SetGeometry

ARMED = [(0.0, 0, "blow", -1)]


def joints(trace, **options):
    """By id: F × J × 3, in the trace's space."""
    with open_picture_shot(trace, heroes="all", **options) as shot:
        return {
            int(shot.ids[hero.agent]): hero.position[:, None]
            + rotate(about(Z, hero.heading[:, None]), shot.scale[hero.agent] * own.translation)
            for hero in sorted(shot.baked_heroes(), key=lambda each: each.agent)
            for own in [shot.character_of(hero.agent).skeleton.world(hero.pose)]
        }


def strip(profile):
    """A mesh 40 m wide, through these x and z."""
    points = np.array([[x, y, z] for x, z in profile for y in (-20, 20)], float)
    first = 2 * np.arange(len(profile) - 1)[:, None]
    return Mesh(points, np.vstack([first + np.array([0, 2, 3]), first + np.array([0, 3, 1])]))


def around(count, speed=1.6):
    return speed * np.column_stack([np.cos(2.4 * np.arange(count)), np.sin(2.4 * np.arange(count))])


@pytest.fixture(scope="module")
def heap(tmp_path_factory):
    """Twelve soldiers, one after another, within a few square metres."""
    places = [(0.7 * (k % 4), 0.7 * (k // 4)) for k in range(12)]
    falls = [(k, 0.5 + k / 6, push, None) for k, push in enumerate(around(12))]
    path = tmp_path_factory.mktemp("heap") / "t.h5"
    return felled(path, places, falls, seconds=9, usually="fighting", events=ARMED)


def assert_at_rest(trace, count, **options):
    with open_picture_shot(trace, heroes="all", **options) as shot:
        rest, _ = measured(shot)
    assert len(rest.moving) == count
    assert rest.underground.max() < 0.05 and rest.past_limit.max() < 0.5
    assert rest.moving.max() < 1e-5 and rest.overlap.max() < 0.25
    assert np.median(rest.astray) < 0.4 and rest.astray.max() < 1.5
    return rest


def test_bodies_come_to_rest_on_one_another(heap):
    assert 0.45 < assert_at_rest(heap, 12).highest.max() < 1.1


@pytest.mark.parametrize("stepped", [False, True])
def test_bodies_come_to_rest_on_a_slope_and_on_stairs(tmp_path, stepped):
    steps = [(0.3 * (k + on) - 0.15, 0.15 * k) for k in range(-20, 20) for on in (0, 1)]
    ground = SetGeometry(
        strip([(-6, -3), (6, 3)]), strip(steps) if stepped else flat_set((0, 0), (1, 1)).scenery
    )
    places, falls = [(0, 3 * k - 8) for k in range(6)], [(k, 0.5, p, None) for k, p in enumerate(around(6))]
    trace = felled(tmp_path / "t.h5", places, falls, seconds=7, ground=lambda x, y: x / 2, set=ground)
    assert assert_at_rest(trace, 6).underground.min() > -0.15  # nor does any hover


def test_a_wall_stops_a_body(tmp_path):
    room = SetGeometry(strip([(-9, 0), (9, 0)]), strip([(1.1, 0), (1.1, 3)]))
    trace = felled(tmp_path / "t.h5", [(0, 0)], [(0, 0.5, (1.8, 0), None)], seconds=4, set=room)
    assert 0.9 < joints(trace)[7000][..., 0].max() < 1.15


def test_a_body_goes_with_the_push_and_a_blast_throws_it_up(tmp_path):
    falls = [(0, 1, (0, 2), None), (1, 1, (8, 0), None), (2, 1, (8, 0), None)]
    trace = felled(tmp_path / "t.h5", [(0, 0), (0, 5), (0, 10)], falls, events=[(1, 2, "thrown", -1)])
    pushed, hit, thrown = joints(trace).values()
    assert pushed[-1, 4, 1] > pushed[-1, 0, 1] + 0.3 > 0.8  # head first
    assert thrown[:, 0, 2].max() > 1.6 > 1.2 > hit[:, 0, 2].max()
    for each in (hit, thrown):
        assert each[-1, 0, 0] == pytest.approx(3.6, abs=0.7)
        assert length(each[FPS] - each[0]).max() < 0.1  # it does not set off before it is hit


def test_one_who_is_shot_where_it_stands_falls_away_from_the_shooter(tmp_path):
    shooters = around(4, 5.0) + np.outer(range(4), (20, 0))
    places = np.vstack([np.outer(range(4), (20, 0)), shooters])
    state = (np.arange(72)[:, None] >= 12) & (np.arange(8) < 4)
    events = Events(np.full(4, 0.5), np.arange(4, 8), np.full(4, "shoot"), np.arange(4))
    trace = scripted_trace(
        tmp_path / "t.h5", np.tile(places, (72, 1, 1)), states=("moving", "dead"), state=state, events=events
    )
    heads = np.array([each[-1, 4, :2] for each in joints(trace).values()])[:4] - places[:4]
    assert (np.vecdot(heads, -around(4, 1.0)) > 0.5).all()


def test_one_who_is_knocked_down_gets_up_with_no_jump_and_keeps_its_sword(tmp_path):
    falls = [(k, 0.5, push, 3) for k, push in enumerate(around(5))]
    trace = felled(
        tmp_path / "t.h5", [(4 * k, 0) for k in range(5)], falls, seconds=7, heading=1.0, events=ARMED
    )
    with open_picture_shot(trace) as shot:
        stands = shot.trace.positions(7 * FPS - 1)
    for own, place in zip(joints(trace).values(), stands, strict=True):
        assert own.shape[1] == 19 and own[3 * FPS, :, 2].max() < 0.6 and own[3 * FPS :, :, 2].min() > -0.12
        assert length(np.diff(own[3 * FPS - 2 :], 2, axis=0)).max() < 0.07
        assert own[round(5.5 * FPS), 4] == pytest.approx(place + 1.6 * Z, abs=0.12)


def test_no_range_choice_thread_or_edit_changes_another_body(heap, tmp_path):
    whole = joints(heap)
    device.start("cpu", 1)
    with ThreadPoolExecutor(1) as pool:  # as in the viewer
        part = pool.submit(joints, heap, ids=[7009], frames=(60, 70)).result()
    assert part[7009] == pytest.approx(whole[7009][59:70], abs=1e-6)
    (edits := tmp_path / "edits.yaml").write_text("{hide: [7000], offset: {7001: [5, 0]}}")
    edited = joints(heap, edits=edits)
    assert all(edited[each] == pytest.approx(whole[each], abs=1e-6) for each in range(7002, 7012))
    assert edited[7001][-1, 0, 0] - whole[7001][-1, 0, 0] == pytest.approx(5, abs=1)


def test_instances_lie_as_heroes_do_and_drop_their_props_within_a_budget(heap, tmp_path, monkeypatch):
    monkeypatch.setattr(detail, "CROWD", detail.CROWD._replace(poses=200))
    export(heap, tmp_path / "far.usd", frames=(40, 216))
    export(heap, tmp_path / "near.usd", frames=(40, 216), heroes="all")
    far, near = open_stage(tmp_path / "far.usd"), open_stage(tmp_path / "near.usd")
    assert len(instancer_of(far).GetPrototypesRel().GetTargets()) <= 200
    for frame, typical, most in ((50, np.median, 0.2), (216, np.max, 0.06)):
        heroes, instances = drawn(near, frame), drawn(far, frame)
        skins = {agent: KDTree(own["Heroes"]) for agent, own in heroes.items()}
        gaps = [
            skins[agent].query(np.vstack(list(own.values())))[0].max() for agent, own in instances.items()
        ]
        assert len(gaps) == 12 and typical(gaps) < most
    ends = np.array([own[-1] for own in joints(heap).values()])
    assert np.median(length(ends[:, 19:] - ends[:, [7, 14]])) > 0.3 and np.median(ends[:, 19:, 2]) < 0.2


def test_a_shot_with_no_fall_starts_no_taichi(tmp_path):
    trace = felled(tmp_path / "t.h5", [(0, 0)], [], seconds=1)
    code = "import sys, crowdforge; crowdforge.export(*sys.argv[1:]); print('taichi' in sys.modules)"
    ran = subprocess.run(
        [sys.executable, "-c", code, trace, tmp_path / "t.usd"], capture_output=True, check=True
    )
    assert ran.stdout.strip() == b"False"
