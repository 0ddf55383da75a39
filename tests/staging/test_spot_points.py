"""Seats and counters that are found on a set's objects, or along a curve."""

import numpy as np
import pytest
import trimesh
from modelled import box, can_walk, heights_at, joined, plane, save, scene_on, turned

from crowdforge.errors import CrowdforgeError
from crowdforge.scene.loading import load_scene
from crowdforge.staging.site import load_site
from crowdforge.staging.spot_points import spot_points

FLOOR = plane(-7, -7, 7, 7)


@pytest.fixture
def found(tmp_path):
    """Points in the world and headings in degrees, from west to east, and the set."""

    def find(objects, keys, **options):
        file = save(tmp_path / "set.glb", {"floor": FLOOR} | objects)
        site = load_site(load_scene(scene_on(file, more=f"spots:\n  list: {{{keys}}}", **options)))
        position, heading, _ = spot_points(site, "list")
        position = position + site.set.typing.origin
        order = np.lexsort(position.round(2).T[::-1])
        return position[order], np.degrees(heading[order]), site.set

    return find


def turn(degrees, wanted):
    return abs((degrees - np.asarray(wanted) + 180) % 360 - 180).max()


def placed(mesh, degrees, x, y):
    return turned({"": mesh}, np.radians(degrees), (x, y, 0))[""]


def legs(x, y, top):
    return [
        box((i * x - 0.02, j * y - 0.02, 0), (i * x + 0.02, j * y + 0.02, top))
        for i in (-1, 1)
        for j in (-1, 1)
    ]


def chair(round_seat=False):
    """It faces +x, and has arms."""
    seat = box((-0.22, -0.23, 0.41), (0.22, 0.23, 0.45))
    if round_seat:
        seat = trimesh.creation.cylinder(0.22, segment=[(0, 0, 0.41), (0, 0, 0.45)], sections=14)
    arms = [box((-0.22, y - 0.03, 0.61), (0.2, y + 0.03, 0.64)) for y in (-0.26, 0.26)]
    return joined(seat, box((-0.26, -0.23, 0.58), (-0.22, 0.23, 0.9)), *arms, *legs(0.15, 0.15, 0.41))


def table():
    return joined(box((-0.4, -0.4, 0.7), (0.4, 0.4, 0.74)), *legs(0.35, 0.35, 0.7))


def arc(inner, outer, low, high, degrees=(20, 160)):
    angles = np.radians(np.linspace(*degrees, 21))
    profile = [(inner, low), (outer, low), (outer, high), (inner, high)]
    rings = np.array([[(r * np.cos(a), r * np.sin(a), z) for r, z in profile] for a in angles])
    sides = [(4 * n + k, 4 * n + (k + 1) % 4) for n in range(20) for k in range(4)]
    quads = [(a, b, b + 4, a + 4) for a, b in sides] + [(3, 2, 1, 0), (80, 81, 82, 83)]
    return trimesh.Trimesh(rings.reshape(-1, 3), trimesh.geometry.triangulate_quads(quads), process=False)


def terrace():
    """Three rows that face −y, with an aisle from x = 0 to 1.2."""
    rows = [box((0, 0.8 * n, 0), (6, 0.8 * n + 0.8, 0.4 * n + 0.4)) for n in range(3)]
    return joined(*rows, *(box((0, 0.8 * n - 0.4, 0), (1.2, 0.8 * n, 0.4 * n + 0.2)) for n in range(3)))


@pytest.mark.parametrize("round_seat", [False, True])
def test_chairs_that_are_merged_with_tables_give_a_place_each_facing_away_from_the_back(found, round_seat):
    angles, x = np.random.default_rng(0).uniform(-180, 180, 5), np.arange(-5, 6, 2.5)
    pair = joined(chair(round_seat), placed(table(), 0, 0.7, 0))
    cafe = joined(*(placed(pair, angle, at, 1) for angle, at in zip(angles, x, strict=True)))
    position, heading, _ = found({"cafe": cafe}, "kind: seat, object: cafe")
    ahead = 0.04 * np.exp(1j * np.radians(angles))
    assert position == pytest.approx(np.column_stack([x + ahead.real, 1 + ahead.imag, [0.45] * 5]), abs=0.01)
    assert turn(heading, angles) < 3


def test_chairs_side_by_side_are_not_taken_for_a_bench(found):
    one = joined(box((-0.21, -0.2, 0.4), (0.21, 0.2, 0.45)), box((-0.21, 0.2, 0.4), (0.21, 0.24, 0.8)))
    chairs = {f"chair_{n}": placed(one, 0, 0.44 * n, 0) for n in range(7)}
    position, heading, _ = found(chairs, "kind: seat, object: 'chair_*', facing: 0")
    assert position[:, 0] == pytest.approx(0.44 * np.arange(7), abs=0.01)
    assert turn(heading, -90) < 1


@pytest.mark.parametrize("degrees", [0, 33])
def test_a_slatted_bench_is_cut_into_places_between_its_arms(found, degrees):
    slats = [box((0, y, 0.42), (3, y + 0.08, 0.45)) for y in (0, 0.11, 0.22, 0.33)]
    back = [box((0, 0.43, z), (3, 0.46, z + 0.09)) for z in (0.55, 0.75)]
    bench = joined(*slats, *back, box((1.15, 0, 0), (1.23, 0.43, 0.66)))
    position, heading, _ = found({"bench": placed(bench, degrees, 0, 0)}, "kind: seat, object: bench")
    along, across = (
        (position[:, :2] @ [1, 1j] / np.exp(1j * np.radians(degrees))).view(float).reshape(-1, 2).T
    )
    assert along == pytest.approx([0.29, 0.86, 1.52, 2.11, 2.7], abs=0.04)
    assert across == pytest.approx([0.18] * 5, abs=0.01)
    assert position[:, 2] == pytest.approx([0.45] * 5)
    assert turn(heading, degrees - 90) < 1


@pytest.mark.parametrize(("y", "keys", "faces"), [(5, "", -90), (-5, "", 90), (5, "facing: [0, 7]", 90)])
def test_a_bench_with_no_back_faces_the_open_side_or_as_it_is_told(found, y, keys, faces):
    bench = box((0, y, 0), (2.2, y + 0.4, 0.45))
    position, heading, _ = found({"bench": bench}, f"kind: seat, object: bench, spacing: 0.7, {keys}")
    assert position[:, 0] == pytest.approx([0.4, 1.1, 1.8], abs=0.03)
    assert turn(heading, faces) < 1


def test_a_sofa_is_sat_on_its_cushions_and_not_its_broad_arms(found):
    arms = [box((x, 0, 0), (x + 0.28, 0.75, 0.6)) for x in (-0.28, 1.8)]
    cushions = [box((x + 0.01, 0, 0.3), (x + 0.59, 0.65, 0.44)) for x in (0, 0.6, 1.2)]
    sofa = joined(box((0, 0.02, 0), (1.8, 0.9, 0.3)), box((0, 0.65, 0.3), (1.8, 0.9, 0.64)), *arms, *cushions)
    position, heading, _ = found({"sofa": sofa}, "kind: seat, object: sofa")
    assert position == pytest.approx(np.array([[x, 0.18, 0.44] for x in (0.3, 0.9, 1.5)]), abs=0.01)
    assert turn(heading, -90) < 1


def test_a_ring_round_a_tree_and_a_double_bench_are_sat_on_all_round(found):
    ring = trimesh.creation.annulus(0.6, 1.05, segment=[(-3, 0, 0), (-3, 0, 0.45)])
    double = joined(box((2, -0.5, 0), (4.2, 0.5, 0.45)), box((2, -0.04, 0.45), (4.2, 0.04, 0.9)))
    position, heading, _ = found({"ring": ring, "double": double}, "kind: seat, object: [ring, double]")
    x, y, _ = position.T
    assert ((x < 0).sum(), (x > 0).sum()) == (10, 8)
    assert turn(heading, np.degrees(np.arctan2(y, (x + 3) * (x < 0)))) < 6


def test_a_stool_faces_as_it_is_told(found):
    stool = box((0, 0, 0), (0.35, 0.35, 0.45))
    position, heading, _ = found({"stool": stool}, "kind: seat, object: stool, facing: 20")
    assert (*position[0], *heading) == pytest.approx((0.175, 0.175, 0.45, 20))


def test_bare_steps_are_sat_on_and_stay_walkable_but_for_the_aisle(found):
    position, heading, loaded = found({"steps": terrace()}, "kind: seat, object: steps")
    assert len(position) == 3 * 8
    assert position[:3, 1:] == pytest.approx(np.array([[0.18, 0.4], [0.98, 0.8], [1.78, 1.2]]), abs=0.01)
    assert position[:, 0].min() > 1.4
    assert turn(heading, -90) < 1
    assert all(can_walk(loaded, (0, -3, 0), (4, 0.8 * n + 0.4, 0.4 * n + 0.4)) for n in range(3))


def test_on_a_stand_the_seats_are_sat_on_and_only_the_rows_are_walked_on(found):
    seats = [box((1.2, 0.8 * n + 0.48, 0), (6, 0.8 * n + 0.8, 0.4 * n + 0.82)) for n in range(3)]
    position, heading, loaded = found({"stand": joined(terrace(), *seats)}, "kind: seat, object: stand")
    assert len(position) == 3 * 8
    assert position[:3, 1:] == pytest.approx(np.array([[0.64, 0.82], [1.44, 1.22], [2.24, 1.62]]), abs=0.01)
    assert turn(heading, -90) < 1
    assert can_walk(loaded, (0, -3, 0), (4, 1.04, 0.8))
    assert heights_at(loaded, 4, 0.8) == []


def test_a_curved_stand_faces_its_middle(found):
    rows = joined(*(arc(3 + 0.8 * n, 3.8 + 0.8 * n, 0, 0.4 * n + 0.4) for n in range(2)))
    position, heading, _ = found({"rows": rows}, "kind: seat, object: rows")
    assert np.unique(position[:, 2].round(2), return_counts=True)[1].tolist() == [14, 17]
    assert turn(heading, np.degrees(np.arctan2(-position[:, 1], -position[:, 0]))) < 4


def test_a_bench_that_is_also_an_area_is_no_marker(found):
    areas = "hall: {box: [[-7, -7], [7, 7]]}, rest: {object: bench}"
    loaded = found({"bench": box((0, 0, 0), (2, 0.5, 0.45))}, "kind: seat, object: bench", areas=areas)[2]
    assert heights_at(loaded, 1, 0.25) == []


def test_what_was_found_comes_back_from_the_cache(found):
    first, again = (found({"chair": chair()}, "kind: seat, object: chair")[:2] for _ in range(2))
    assert all(map(np.array_equal, first, again))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("kind: seat, object: [chair, table]", r'set.yaml:6: .*"table" has no seat'),
        ("kind: seat, object: floor", r'set.yaml:6: .*"floor" has no seat'),
        ("kind: seat, object: wall", r'set.yaml:6: .*"wall" has no seat'),
        ("kind: seat, object: chiar", r'set.yaml:6: .*no object named "chiar". Did you mean "chair"'),
        ("kind: counter, object: sign", r"set.yaml:6: .*no side with floor before it"),
        ("kind: seat, along: [[1, 1], [1, 1]]", r"set.yaml:6: .*is 0 m long"),
    ],
)
def test_what_holds_no_spot_is_refused_with_its_line(found, keys, message):
    wall = trimesh.Trimesh([(0, 5, 0), (2, 5, 0), (2, 5, 2)], [[0, 1, 2]])
    objects = {"chair": chair(), "table": placed(table(), 0, 3, 0), "sign": box((0, 3, 3), (1, 3.1, 4))}
    with pytest.raises(CrowdforgeError, match=message):
        found(objects | {"wall": wall}, keys)


def test_each_machine_of_a_row_along_a_wall_is_used_from_the_front(found):
    machines = joined(*(box((x, 6.2, 0), (x + 0.7, 7, 1.7)) for x in (-2, 0, 2)))
    position, heading, _ = found({"machines": machines}, "kind: counter, object: machines")
    assert position == pytest.approx(np.array([[x + 0.35, 5.815, 0] for x in (-2, 0, 2)]), abs=0.01)
    assert turn(heading, 90) < 1


def test_a_machine_in_the_open_is_used_at_its_screen_and_a_desk_as_it_is_told(found):
    parts = {
        "kiosk": box((-0.3, -0.3, 0), (0.3, 0.3, 1.6)),
        "kiosk_screen": box((0.3, -0.2, 1), (0.32, 0.2, 1.4)),
    }
    assert turn(found(turned(parts, 2), "kind: counter, object: 'kiosk*'")[1], np.degrees(2) + 180) < 1
    desk = {"desk": box((0, 0, 0), (3, 0.7, 1))}
    position, heading, _ = found(desk, "kind: counter, object: desk, facing: -80, spacing: 1")
    assert position[:, :2] == pytest.approx(np.array([[x, 1.085] for x in (0.5, 1.5, 2.5)]), abs=0.01)
    assert turn(heading, -90) < 1


@pytest.mark.parametrize(
    ("keys", "faces"), [("kind: seat", -90), ("kind: counter", 90), ("kind: counter, facing: 10", 10)]
)
def test_spots_along_a_curve_run_from_end_to_end_and_turn_by_the_open_side(found, keys, faces):
    for ends in ("[[0, 6], [3, 6]]", "[[3, 6], [0, 6]]"):
        position, heading, _ = found({}, f"{keys}, along: {ends}, spacing: 1")
        assert position[:, :2] == pytest.approx(np.array([[x, 6] for x in range(4)]))
        assert turn(heading, faces) < 1e-6
