"""Where the ground of a mesh is, and where it is not."""

import numpy as np
import pytest
import trimesh
from modelled import (
    CLEARANCE,
    box,
    can_walk,
    heights_at,
    house,
    joined,
    plane,
    quad,
    save,
    set_from,
    smallest_angles,
    spiral,
    stairs,
    turned,
)

from crowdforge.ground.surface import unit
from crowdforge.sets import survey

FLOOR = plane(-6, -4, 6, 4)
WEST, EAST = (-4, 0, 0), (4, 0, 0)
ANGLES = [0, 0.3, np.pi / 4, 1.1]


@pytest.fixture
def made(tmp_path):
    return lambda objects, keys="": set_from(save(tmp_path / "set.glb", objects), keys)


def wall_with_door(width, thickness=0.05):
    return {
        "floor": FLOOR,
        "south": box((0, -4, 0), (thickness, -width / 2, 2.5)),
        "north": box((0, width / 2, 0), (thickness, 4, 2.5)),
    }


def crosses(made, objects, angle):
    east = 4 * np.array([np.cos(angle), np.sin(angle), 0])
    return can_walk(made(turned(objects, angle, (0.03, 0.07, 0))), -east, east)


def flipped(mesh, which=slice(None)):
    faces = mesh.faces.copy()
    faces[which] = faces[which, ::-1]
    return trimesh.Trimesh(mesh.vertices, faces, process=False)


def slopes(ground):
    a, b, c = ground.corners.swapaxes(0, 1)
    normals = np.cross(b - a, c - a)
    return np.hypot(*normals.T[:2]) / normals[:, 2]


@pytest.mark.parametrize("angle", ANGLES)
def test_a_60_cm_door_is_open_and_a_34_cm_gap_is_shut_at_any_angle(made, angle):
    assert crosses(made, wall_with_door(0.6), angle)
    assert crosses(made, wall_with_door(0.6, thickness=0.8), angle)
    assert not crosses(made, wall_with_door(0.34), angle)


@pytest.mark.parametrize("angle", ANGLES[:3])
@pytest.mark.parametrize(
    "barrier",
    [
        box((0, -4, 0), (0.05, 4, 2.5)),
        quad((0, -4, 0), (0, 4, 0), (0, 4, 1), (0, -4, 1)),
        box((0, -4, 0.9), (0.02, 4, 0.92)),
        plane(0, -4, 0.02, 4, 1.5),
        joined(*(box((0, y, 0), (0.01, y + 0.01, 2)) for y in np.arange(-4, 4.1, 0.25))),
    ],
    ids=["5 cm wall", "sheet", "rail", "tape", "bars"],
)
def test_thin_barriers_hold(made, barrier, angle):
    assert not crosses(made, {"floor": FLOOR, "barrier": barrier}, angle)


def test_a_plank_of_60_cm_can_be_crossed(made):
    gulf = {"west": plane(-6, -4, -1, 4), "plank": plane(-1, -0.3, 1, 0.3), "east": plane(1, -4, 6, 4)}
    assert all(crosses(made, gulf, angle) for angle in ANGLES)


def test_a_slanting_edge_is_straight_and_a_clearance_from_the_drop(made):
    ground = made(turned({"floor": FLOOR}, 0.4)).ground
    x, y = np.moveaxis(
        ground.vertices[ground.walls, :2] @ [[np.cos(0.4), -np.sin(0.4)], [np.sin(0.4), np.cos(0.4)]], -1, 0
    )
    gaps = np.minimum(6 - abs(x), 4 - abs(y))
    assert gaps.min() > CLEARANCE - 0.03
    assert np.median(gaps) == pytest.approx(CLEARANCE, abs=0.03)
    along = unit(np.column_stack([np.diff(x), np.diff(y)]))
    assert abs(along[(abs(x) < 5.5).all(axis=1) | (abs(y) < 3.5).all(axis=1)]).min(axis=1).max() < 0.05


@pytest.mark.parametrize(
    ("height", "keys", "passes"), [(0.3, "", True), (0.34, "", False), (0.5, "max_step: 0.5", True)]
)
def test_a_step_is_climbed_up_to_max_step(made, height, keys, passes):
    loaded = made({"floor": FLOOR, "dais": box((0, -4, 0), (6, 4, height))}, keys)
    assert can_walk(loaded, WEST, (4, 0, height)) == passes


@pytest.mark.parametrize(
    ("degrees", "keys", "passes"), [(44, "", True), (50, "", False), (50, "max_slope: 55", True)]
)
def test_a_ramp_is_climbed_up_to_max_slope(made, degrees, keys, passes):
    top = 2 * np.tan(np.radians(degrees))
    ramp = quad((0, -4, 0), (2, -4, top), (2, 4, top), (0, 4, 0))
    loaded = made({"low": plane(-6, -4, 0, 4), "ramp": ramp, "high": plane(2, -4, 6, 4, top)}, keys)
    assert can_walk(loaded, WEST, (4, 0, top)) == passes


@pytest.mark.parametrize(
    ("height", "keys", "passes"), [(1.8, "", True), (1.7, "", False), (1.7, "headroom: 1.5", True)]
)
def test_a_beam_is_passed_under_with_headroom(made, height, keys, passes):
    loaded = made({"floor": FLOOR, "beam": box((0, -4, height), (1, 4, 2.5))}, keys)
    assert can_walk(loaded, WEST, EAST) == passes


def test_cracks_between_planks_are_walked_over(made):
    planks = joined(*(box((x, -4, -0.05), (x + 0.27, 4, 0)) for x in np.arange(-6, 6, 0.3)))
    assert made({"planks": planks}).ground.islands.max() == 0


def test_two_floors_lie_over_one_another_and_the_stairs_join_them(made):
    loaded = made(house())
    assert heights_at(loaded, 11, 4) == [0, 3.06]
    assert can_walk(loaded, (11, 4, 0), (11, 4, 3.06))
    assert not can_walk(made(house(), "ignore: stairs"), (11, 4, 0), (11, 4, 3.06))


@pytest.mark.parametrize(("rise", "tread"), [(0.17, 0.28), (0.22, 0.2), (0.12, 0.45)])
def test_stairs_become_a_ramp_of_their_own_pitch(made, rise, tread):
    loaded = made({"floor": FLOOR, "stairs": stairs(-3, -1.5, 1.5, 16, rise, tread)})
    x, _, z = loaded.ground.corners.mean(axis=1).T
    flight = (z > 3 * rise) & (z < 13 * rise)
    assert abs(z - ((x + 3) / tread + 0.5) * rise)[flight].max() < 0.06
    assert np.percentile(slopes(loaded.ground)[flight], [5, 95]) == pytest.approx(rise / tread, rel=0.3)


@pytest.mark.parametrize("angle", ANGLES)
def test_floors_keep_their_true_heights_on_both_sides_of_a_kerb(made, angle):
    loaded = made(turned({"road": FLOOR, "pavement": box((0, -4, 0), (6, 4, 0.15))}, angle))
    points = loaded.ground.locate(np.random.default_rng(1).uniform(-6, 6, (20_000, 2)))[1].position
    past_kerb = points[:, :2] @ [np.cos(angle), np.sin(angle)]
    assert abs(points[:, 2] - 0.15 * (past_kerb > 0))[abs(past_kerb) > 0.35].max() < 0.02


def test_feet_follow_rolling_terrain(made):
    def height(x, y):
        return 0.8 * np.sin(x / 2) * np.cos(y / 3)

    vertices, faces = trimesh.remesh.subdivide_to_size(3 * FLOOR.vertices, FLOOR.faces, 0.7)
    vertices[:, 2] = height(*vertices.T[:2])
    ground = made({"hills": trimesh.Trimesh(vertices, faces)}).ground
    x, y, z = ground.locate(np.random.default_rng(1).uniform(-12, 12, (5000, 2)))[1].position.T
    assert abs(z - height(x, y)).mean() < 0.025
    assert abs(z - height(x, y)).max() < 0.1


def test_a_spiral_stair_is_one_surface_of_well_shaped_patches(made):
    loaded = made({"floor": FLOOR, "stair": spiral(3)})
    ground = loaded.ground
    assert len(heights_at(loaded, -1.2, -0.9)) == 4
    assert ground.islands.max() == 0
    assert ground.patch_areas.min() > 1e-4
    assert np.percentile(smallest_angles(ground), 5) > 12
    # Each wall's end begins exactly one other wall, and no seam was left open as a pair of walls.
    assert np.array_equal(np.sort(ground.walls[:, 0]), np.unique(ground.walls[:, 1]))
    assert len(np.unique(ground.vertices.round(2), axis=0)) == len(ground.vertices)


def test_open_floor_has_large_patches_however_finely_it_was_modelled(made):
    fine = trimesh.Trimesh(*trimesh.remesh.subdivide_to_size(4 * FLOOR.vertices, FLOOR.faces, 1))
    areas = made({"floor": fine}).ground.patch_areas
    assert areas[areas > 1.5].sum() > 0.7 * areas.sum()


CUBE = box((-2, -2, 0), (2, 2, 3))


@pytest.mark.parametrize(
    "solid",
    [
        CUBE,
        flipped(CUBE),
        flipped(CUBE, slice(0, 12, 3)),
        trimesh.Trimesh(CUBE.vertices, CUBE.faces[CUBE.face_normals[:, 2] > -0.5]),
        joined(CUBE, box((-2, -2, 0), (2, 1, 2.5))),
        box((-2, -2, -5), (2, 2, 3)),
    ],
    ids=["plain", "inside out", "partly flipped", "no underside", "nested", "sunk"],
)
def test_a_closed_solid_has_no_floor_inside(made, solid):
    assert heights_at(made({"floor": FLOOR, "solid": solid}), 0, 0) == [3]


def test_flipped_normals_give_the_same_ground(made):
    upright, inverted = made(house()), made({name: flipped(mesh) for name, mesh in house().items()})
    assert inverted.ground.patch_areas.sum() == pytest.approx(upright.ground.patch_areas.sum(), abs=0.1)
    assert heights_at(inverted, 11, 4) == [0, 3.06]


def test_a_sealed_room_that_holds_the_set_is_walked_in(made):
    room = box((-6, -4, 0), (6, 4, 3))
    assert heights_at(made({"room": room, "table": box((1, 1, 0), (2, 2, 0.8))}), 0, 0) == [0, 3]
    assert heights_at(made({"room": flipped(room)}), 0, 0) == [0, 3]
    assert heights_at(made({"block": room}), 0, 0) == [3]


def test_survey_coordinates_keep_doors_and_heights(tmp_path):
    place = np.array([356_000.25, 5_645_000.5, 1200])
    loaded = set_from(save(tmp_path / "far.obj", turned(wall_with_door(0.6), 0, place)))
    assert abs(loaded.ground.vertices).max() < 10
    assert heights_at(loaded, *(place + EAST)[:2]) == [1200]
    assert can_walk(loaded, place + WEST, place + EAST)


def test_empty_space_between_floors_costs_no_detail(made):
    loaded = made(wall_with_door(0.6) | {"far": plane(6000, 6000, 6010, 6010)})
    assert can_walk(loaded, WEST, EAST)
    assert not loaded.notes


def test_too_much_floor_is_sampled_coarsely_with_a_note_and_walls_still_hold(made, monkeypatch):
    monkeypatch.setattr(survey, "MAX_NODES", 40_000)
    objects = {"floor": plane(-50, -50, 50, 50), "wall": box((0, -50, 0), (0.05, 50, 2.5))}
    loaded = made(objects)
    assert "set.crop" in loaded.notes[0]
    assert not can_walk(loaded, WEST, EAST)
    cropped = made(objects, "crop: {circle: {centre: [-10, 0], radius: 6}}")
    assert not cropped.notes
    assert cropped.floor_m2 == pytest.approx(np.pi * (6 - CLEARANCE) ** 2, rel=0.01)
