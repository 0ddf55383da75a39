import numpy as np
import pytest
import shapely
from chases import ROOMS, pair
from shots import write_scene

from crowdforge.scene.loading import load_scene
from crowdforge.staging.navigation import CUT_OFF_M, navigation_of
from crowdforge.staging.sight import in_view
from crowdforge.staging.site import load_site


def rooms(folder, text=ROOMS):
    site = load_site(load_scene(write_scene(folder, text, pair())))
    return site, navigation_of(site)


def test_a_line_is_in_view_when_the_ground_covers_it(tmp_path):
    site, navigation = rooms(tmp_path)
    one, other = np.triu_indices(navigation.count, 1)
    seen = in_view(site.ground, navigation.points.take(one), navigation.points.position[other])
    lines = shapely.linestrings(navigation.points.position[np.column_stack([one, other]), :2])
    floor = shapely.union_all(shapely.polygons(site.ground.corners[..., :2]))
    assert 0.3 < seen.mean() < 0.8
    assert seen[shapely.covers(floor.buffer(-0.05), lines)].all()
    assert not seen[~shapely.covers(floor.buffer(0.05), lines)].any()


def test_distances_are_nearly_straight_in_the_open_and_go_round_a_wall(tmp_path):
    site, navigation = rooms(tmp_path)
    plan = (navigation.points.position + site.set.typing.origin)[:, :2]
    west, east = np.flatnonzero(plan[:, 0] < 11), np.flatnonzero((plan[:, 0] > 13) & (plan[:, 1] < 9))
    straight = np.linalg.norm(plan[west, None] - plan[west], axis=2)
    np.testing.assert_allclose(navigation.distances[np.ix_(west, west)], straight, rtol=0.05)
    to_door, west = np.linalg.norm(plan - [12.05, 9.7], axis=1), west[plan[west, 1] < 9]
    by_door = to_door[west, None] + to_door[east]
    np.testing.assert_allclose(navigation.distances[np.ix_(west, east)], by_door, rtol=0.06, atol=0.7)


def test_the_nearest_point_is_never_through_a_wall(tmp_path):
    site, navigation = rooms(tmp_path)
    typed = [(x, y) for x in (11.8, 12.3) for y in np.arange(0.5, 8, 0.25)]
    nearest = navigation.nearest(site.drop(site.points(typed))[1])
    found = navigation.points.position[nearest, :2] + site.set.typing.origin[:2]
    assert ((found[:, 0] < 12) == (np.array(typed)[:, 0] < 12)).all()
    assert np.linalg.norm(found - typed, axis=1).max() < 2.5


def test_rooms_with_no_door_are_cut_off_and_a_small_set_has_fewer_points(tmp_path):
    site, navigation = rooms(tmp_path, ROOMS.replace("9.5", "12").replace("points: 120", "points: 400"))
    west = navigation.points.position[:, 0] + site.set.typing.origin[0] < 12
    assert 150 < navigation.count < 400
    assert ((navigation.distances >= CUT_OFF_M) == (west[:, None] != west)).all()


def test_marks_lead_from_the_grounds_to_the_top_of_the_building():
    site = load_site(load_scene("pursuit"))
    navigation = navigation_of(site)
    heights = navigation.points.position[:, 2] + site.set.typing.origin[2]
    assert navigation.count == 1000
    assert all((abs(heights - floor) < 0.05).sum() > 50 for floor in (0, 3.4, 6.8))
    assert navigation.spacing == pytest.approx(1.4, abs=0.2)

    locations = navigation.points.take(np.flatnonzero(heights < 0.05)[:20])
    top = np.flatnonzero(heights > 6.75)[:20]
    for _ in range(60):
        marks = navigation.next_marks(locations, top)
        assert in_view(site.ground, locations, marks).all()
        locations = site.drop(marks)[1]
    np.testing.assert_allclose(locations.position, navigation.points.position[top], atol=0.01)
