import numpy as np
import pytest
import shapely

from crowdforge.ground.areas import Area
from crowdforge.ground.meshing import flat_ground
from crowdforge.ground.routes import follow_route, seeds_of, solve_route


def disc(x, y, radius=1.0):
    return Area(shapely.Point(x, y), radius)


def walk(floor, starts, goals, crowd):
    ground = flat_ground(floor, 0.185)
    locations = ground.locate(np.array(starts, float))[1]
    route = solve_route(ground, seeds_of(ground, goals), np.unique(ground.patches[locations.patch]), crowd)
    trail = follow_route(ground, route, locations, 0.2)
    return np.split(trail.locations.position[:, :2], trail.ends[:-1] + 1), route.left(ground, locations)


@pytest.mark.parametrize("degrees", [10, 22.5, 45, 70])
def test_a_lone_walker_goes_straight_at_any_angle(degrees):
    way = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    (path,), (distance,) = walk(shapely.box(-10, -10, 50, 50), [(0, 0)], [disc(*40 * way)], crowd=1)
    assert abs(path @ [-way[1], way[0]]).max() < 0.8
    assert distance == pytest.approx(39, rel=0.03)


def test_the_nearest_goal_is_the_nearest_on_foot():
    floor = shapely.box(0, 0, 30, 20) - shapely.box(8, 0, 8.05, 18)
    (path,), _ = walk(floor, [(10, 2)], [disc(5, 2), disc(26, 2)], crowd=500)
    assert path[-1] == pytest.approx((25, 2), abs=1)


def test_a_crowd_rounds_a_corner_on_a_broad_front_and_clear_of_the_wall():
    floor = shapely.box(0, 0, 60, 60) - shapely.box(0, 12, 48, 60)
    starts = [(x, y) for x in (3, 6) for y in np.linspace(1, 11, 20)]
    paths, _ = walk(floor, starts, [Area(shapely.box(48, 58, 60, 60))], crowd=1500)
    berths = [np.linalg.norm(path - (48, 12), axis=1).min() for path in paths]
    assert min(berths) > 0.3
    assert np.percentile(berths, 90) - np.percentile(berths, 10) > 4


@pytest.mark.parametrize(("door", "passable"), [(0.6, True), (0.3, False)])
def test_a_door_must_be_wider_than_a_body(door, passable):
    wall = shapely.box(5, 0, 5.05, 10) - shapely.box(4, 5, 6, 5 + door)
    _, (distance,) = walk(shapely.box(0, 0, 10, 10) - wall, [(2, 2)], [disc(8, 8)], crowd=1)
    assert np.isfinite(distance) == passable
