import numpy as np
import pytest
from scipy.spatial import KDTree
from shots import ROOM, write_scene

from crowdforge import CrowdforgeError, chance
from crowdforge.scene.loading import load_scene
from crowdforge.staging.census import share_out
from crowdforge.staging.stage import build_stage
from crowdforge.staging.starts import place_agents, sizes


def place(tmp_path, groups, room=ROOM, **options):
    stage = build_stage(load_scene(write_scene(tmp_path, room, f"groups: {groups}"), **options))
    starts = place_agents(stage)
    return stage, starts, starts.locations.position[:, :2] + stage.set.typing.origin[:2]


def closest(points):
    return KDTree(points).query(points, 2)[0][:, 1].min()


@pytest.mark.parametrize("extra", ["", ", companions: {pairs: 0.4, threes: 0.3}"])
def test_raising_a_count_keeps_everyone_as_they_were(tmp_path, extra):
    def cast(count):
        groups = f"{{a: {{count: {count}, spawn: middle{extra}}}, b: {{count: 60, spawn: middle}}}}"
        stage, starts, points = place(tmp_path, groups)
        return set(zip(starts.id, map(tuple, points), sizes(stage, starts, "height"), strict=True))

    assert cast(31) < cast(90)


def test_overlapping_spawn_areas_never_overlap_agents_even_when_packed(tmp_path):
    stage, starts, points = place(tmp_path, "{a: {count: 260, spawn: middle}, b: {count: 20, spawn: middle}}")
    assert closest(points) > 2 * sizes(stage, starts, "radius").max()
    assert ((points > (12, 0.17)) & (points < (18, 11.83))).all()
    assert len(set(starts.id)) == 280
    assert starts.id.max() < 2**31


def test_a_full_area_says_how_many_fit(tmp_path):
    with pytest.raises(
        CrowdforgeError, match=r'scene.yaml:9: groups.a: "middle" has room for about (\d+) '
    ) as full:
        place(tmp_path, "{a: {count: 3000, spawn: middle}}")
    room = int(str(full.value).split("about ")[1].split()[0])
    assert len(place(tmp_path, f"{{a: {{count: {room}, spawn: middle}}}}")[2]) == room > 280


def test_a_goal_that_cannot_be_reached_is_refused(tmp_path):
    walled = ROOM.replace("areas:", "  obstacles: [{box: [[20, 0], [20.05, 12]]}]\nareas:")
    with pytest.raises(CrowdforgeError, match=r':10: groups.a.goal: "east" cannot be reached from "west"'):
        place(tmp_path, "{a: {count: 3, spawn: west, goal: east}}", walled)


def test_nobody_starts_where_the_goal_is_cut_off(tmp_path):
    walled = ROOM.replace("areas:", "  obstacles: [{box: [[15, 0], [15.05, 12]]}]\nareas:")
    assert (place(tmp_path, "{a: {count: 50, spawn: middle, goal: east}}", walled)[2][:, 0] > 15).all()


def test_the_total_is_shared_out_and_no_group_shrinks_as_it_grows():
    shares = np.array([share_out(total, [500, 300, 7]) for total in range(1, 900)])
    assert (shares.sum(axis=1) == np.arange(1, 900)).all()
    assert (np.diff(shares, axis=0) >= 0).all()
    assert shares[806].tolist() == [500, 300, 7]


def test_a_density_fills_the_walkable_part(tmp_path):
    assert len(place(tmp_path, "{a: {density: 1.5, spawn: middle}}")[2]) == pytest.approx(1.5 * 72, rel=0.04)


def test_rows_fill_from_the_front_and_face_the_goal(tmp_path):
    rows = "{shape: rows, columns: 5, spacing: [1, 1.5], jitter: 0}"
    _, starts, points = place(tmp_path, f"{{a: {{count: 13, spawn: middle, goal: west, formation: {rows}}}}}")
    ranks = [
        (x, y) for x, files in ((12.75, range(4, 9)), (14.25, range(4, 9)), (15.75, (5, 6, 7))) for y in files
    ]
    assert sorted(map(tuple, points.round(6))) == ranks
    np.testing.assert_allclose(np.cos(starts.heading), -1)


def test_a_wedge_widens_and_rings_face_their_middle(tmp_path):
    _, _, points = place(tmp_path, "{a: {count: 10, spawn: middle, facing: 0, formation: wedge}}")
    assert np.unique(np.floor(points[:, 0]), return_counts=True)[1].tolist() == [4, 3, 2, 1]
    _, starts, points = place(tmp_path, "{a: {count: 18, spawn: middle, formation: rings}}")
    radii = np.linalg.norm(points - (15, 6), axis=1)
    assert np.bincount(radii.round().astype(int)).tolist() == [0, 6, 12]
    facing = np.column_stack([np.cos(starts.heading), np.sin(starts.heading)])
    np.testing.assert_allclose(points + facing * radii[:, None], np.tile((15, 6), (18, 1)), atol=1e-6)


def test_points_come_from_a_file_and_others_keep_clear_of_them(tmp_path):
    (tmp_path / "marks.csv").write_text("x,y,heading\n13,2,90\n14.5,7,180\n")
    _, starts, points = place(tmp_path, "{crowd: {count: 280, spawn: middle}, cast: {points: marks.csv}}")
    np.testing.assert_allclose(points[-2:], [[13, 2], [14.5, 7]])
    np.testing.assert_allclose(starts.heading[-2:], np.radians([90, 180]))
    assert closest(points) >= 0.37


def test_a_point_off_the_floor_is_refused_by_line(tmp_path):
    (tmp_path / "marks.csv").write_text("x,y\n13,2\n44,7\n")
    with pytest.raises(CrowdforgeError, match=r"marks\.csv:3: the point"):
        place(tmp_path, "{cast: {points: marks.csv}}")


def test_companions_have_their_shares_and_start_side_by_side(tmp_path):
    wide = ROOM.replace("[30, 12]]}\nareas:", "[60, 60]]}\nareas:\n  all: {box: [[0, 0], [60, 60]]}")
    _, starts, points = place(
        tmp_path, "{a: {count: 900, spawn: all, companions: {pairs: 0.5, threes: 0.2}}}", wide
    )
    party = np.unique(starts.leader_id, return_counts=True)[1]
    np.testing.assert_allclose(np.bincount(party, party)[1:] / 900, [0.3, 0.5, 0.2], atol=0.06)
    assert np.linalg.norm(points - points[np.arange(900) - starts.rank], axis=1).max() < 1.2


@pytest.mark.parametrize("how", ["count: 1", "count: 1, emit: 1"])
def test_an_area_the_size_of_a_coin_holds_one_agent(tmp_path, how):
    coin = ROOM + "  coin: {circle: {centre: [7, 7], radius: 0.02}}"
    np.testing.assert_allclose(place(tmp_path, f"{{a: {{{how}, spawn: coin}}}}", coin)[2], [[7, 7]])


def test_groups_that_share_an_area_draw_their_claims_once_each(tmp_path, monkeypatch):
    groups = ", ".join(f"g{number}: {{count: 1, spawn: all}}" for number in range(40))
    text = "duration: 1\nset: {floor: {box: [[0, 0], [40, 40]]}}\nareas: {all: {box: [[0, 0], [40, 40]]}}"
    stage = build_stage(load_scene(write_scene(tmp_path, text, f"groups: {{{groups}}}")))
    draws, uniform = [], chance.uniform
    monkeypatch.setattr(chance, "uniform", lambda *given: draws.append(given[1]) or uniform(*given))
    assert len(np.unique(place_agents(stage).locations.position, axis=0)) == 40
    assert sum(purpose.startswith("claim") for purpose in draws) == 40
