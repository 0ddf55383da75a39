import numpy as np
import pytest
import shapely
from modelled import smallest_angles

from crowdforge.ground.areas import Area
from crowdforge.ground.meshing import VERGE_M, flat_ground

FLOOR = shapely.box(0, 0, 60, 40) - shapely.box(30, 0, 30.05, 19.7) - shapely.box(30, 20.3, 30.05, 40)
FLOOR -= shapely.Point(12, 12).buffer(3)
GROUND = flat_ground(FLOOR, 0.2)


def test_patches_cover_the_floor_less_the_clearance_once():
    assert GROUND.patch_areas.min() > 0
    assert GROUND.patch_areas.sum() == pytest.approx(FLOOR.buffer(-0.2).area, rel=1e-3)
    assert GROUND.islands.max() == 0


def test_the_only_open_edges_are_along_walls():
    middles = shapely.points(GROUND.vertices[GROUND.walls, :2].mean(axis=1))
    assert np.allclose(shapely.distance(FLOOR.boundary, middles), 0.2, atol=0.03)


def test_patches_are_well_shaped_small_at_the_door_and_large_in_the_open():
    from_door = np.linalg.norm(GROUND.corners.mean(axis=1) - [30, 20, 0], axis=1)
    assert GROUND.patch_areas[from_door < 0.6].max() < 0.15
    assert np.median(GROUND.patch_areas[GROUND.patches_in(Area(shapely.box(40, 5, 55, 35)))]) > 1.5
    assert np.percentile(smallest_angles(GROUND), 5) > 12


def test_a_row_of_vertices_runs_inside_every_wall():
    along_wall = GROUND.vertices[(abs(GROUND.vertices[:, 1] - 0.2 - VERGE_M) < 0.01), 0]
    assert np.diff(np.sort(along_wall)).max() < 1.3


@pytest.mark.parametrize(
    "area", [Area(shapely.Point(29, 20), 2.5), Area(shapely.Point(50, 20), 0.01), Area(FLOOR.centroid, 99)]
)
def test_the_patches_in_an_area_are_all_that_touch_it(area):
    touching = shapely.intersects(area.outline, shapely.polygons(GROUND.corners[..., :2]))
    assert np.array_equal(GROUND.patches_in(area), np.flatnonzero(touching))
    assert not len(GROUND.patches_in(Area(area.core, area.radius, low=1)))


def test_a_position_on_an_edge_is_located_once():
    which, locations = GROUND.locate(np.vstack([GROUND.corners[:50, :2, :2].mean(axis=1), [[12, 12]]]))
    assert which.tolist() == list(range(50))
    assert np.allclose(GROUND.sample(GROUND.vertices, locations), locations.position)
