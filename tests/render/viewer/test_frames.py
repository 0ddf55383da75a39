"""What a frame shows, what a click hits, and the YAML of what is drawn."""

import json
import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scripted import flat_set
from shots import write_scene
from viewing import lanes, until

import crowdforge
from crowdforge.exporters.camera_choice import load_camera
from crowdforge.exporters.opening import open_picture_shot
from crowdforge.exporters.props import prop_mesh
from crowdforge.render.viewer import limbs, picking, scenery
from crowdforge.render.viewer.frames import FrameMaker, Sight
from crowdforge.render.viewer.picking import Lens, Ray
from crowdforge.render.viewer.sketch import Sketch
from crowdforge.render.viewer.take import Take
from crowdforge.render.viewer.viewport import aim
from crowdforge.trace import Mesh, open_trace

NORTH = Sight(np.array([4, -2, 1.0]), np.array([0, 1, 0.0]))
AFAR = NORTH._replace(eye=np.array([4, -500, 1.0]))


def figures(picture):
    return {name: batch for name, batch in picture.batches.items() if name.startswith("figures")}


def test_the_nearest_have_the_exports_poses_and_the_rest_are_figures():
    Path("edits.yaml").write_text("play: [{ids: 7001, clip: fall, at: 0.1}]")
    with open_picture_shot(lanes(), edits="edits.yaml") as shot:
        picture = FrameMaker(shot, None, posed=2).picture(30, NORTH)
        heroes = list(replace(shot, heroes=np.arange(2)).baked_heroes())
    for batch in figures(picture).values():
        assert batch.position[:, 1].tolist() == [6, 8, 10, 12]
    middles = picture.batches["limbs"].position
    for hero in heroes:
        character = shot.character_of(hero.agent)
        skin = (
            character.skin(character.merged(), hero.pose.take(30)) * shot.scale[hero.agent]
            + hero.position[30]
        )
        own = middles[abs(middles[:, 1] - hero.position[30, 1]) < 1]
        assert np.linalg.norm(own[:, None] - skin, axis=2).min(axis=1).max() < 0.2
        assert own[:, 2].max() == pytest.approx(skin[:, 2].max(), abs=0.2)
    assert own[:, 2].max() < 0.5


def test_poses_arrive_later_agree_across_windows_and_are_made_again_only_for_the_edited(monkeypatch):
    take, path = Take(lanes(), None, None), Path("edits.yaml")
    plain = take.edited(path, "")
    whole = FrameMaker(plain.shot, None).picture(40, NORTH).batches["limbs"].position
    monkeypatch.setattr(limbs, "WINDOW_FRAMES", 12)
    monkeypatch.setattr(limbs, "MARGIN_FRAMES", 3)
    with ThreadPoolExecutor(1) as worker:
        frames = FrameMaker(plain.shot, worker)
        assert "limbs" not in frames.picture(2, NORTH).batches
        until(lambda: not figures(frames.picture(40, NORTH)))
        assert frames.picture(40, NORTH).batches["limbs"].position == pytest.approx(whole, abs=1e-5)
        frames = FrameMaker(take.edited(path, "offset: {7002: [0, 0.5]}", plain).shot, worker, frames)
        assert {batch.position[0, 1] for batch in figures(frames.picture(40, NORTH)).values()} == {6.5}
    take.close()


def test_any_state_has_a_colour_and_the_dead_lie_down():
    states = ("moving", "juggling", "dead", "sitting")
    with open_picture_shot(lanes(states=states, state=np.array([0, 0, 1, 1, 2, 3]))) as shot:
        frames = FrameMaker(shot, None)
        batches = figures(frames.picture(0, AFAR._replace(colour="state"))).values()
    colours, tops = {}, {}
    for batch in batches:
        for y, colour in zip(batch.position[:, 1], batch.colour, strict=True):
            colours[y], tops[y] = (
                f"#{bytes(colour).hex()}",
                max(tops.get(y, 0), batch.mesh.vertices[:, 2].max()),
            )
    key = dict(frames.colourings["state"].legend)
    assert [colours[y] for y in (2, 6, 10, 12)] == [key[state] for state in states] and len(
        set(key.values())
    ) == 4
    assert tops[10] < 0.3 < tops[12] < 0.85 < tops[2]


def test_ids_that_would_cover_nearer_ones_are_left_out():
    with open_picture_shot(lanes()) as shot:
        level, above = (NORTH._replace(eye=np.array([2, -2, z]), show_ids=True) for z in (1.9, 6))
        seen = [
            [each.text for each in FrameMaker(shot, None).picture(0, s).labels.values()]
            for s in (level, above)
        ]
    assert seen == [["7000"], [str(7000 + lane) for lane in range(6)]]


def test_an_event_is_marked_with_a_line_to_its_target():
    with open_picture_shot(lanes()) as shot:
        before, during = (FrameMaker(shot, None).picture(index, AFAR) for index in (23, 24))
    assert not before.lines and during.lines["event 0"].ends[0, :, :2].tolist() == [[4, 4], [4, 6]]


def test_a_roof_is_taken_off_at_first_and_those_above_the_cut_are_hidden():
    hall = prop_mesh("box", np.array([40, 40, 6]))
    with open_trace(lanes()) as open_air:
        assert scenery.usual_ceiling(open_air) == math.inf
    with open_picture_shot(lanes("hall.h5", set=replace(flat_set((0, 0), (12, 16)), scenery=hall))) as shot:
        ceiling = scenery.usual_ceiling(shot.trace)
        assert not len(FrameMaker(shot, None).shown(0, 0.2))
    whole, cut = (
        [m for m, _ in scenery.set_meshes(shot.header, top).values()] for top in (math.inf, ceiling)
    )
    down, across = (
        Ray(np.array([5, 5, 10]), np.array([0, 0, -1])),
        Ray(np.array([5, 5, 2]), np.array([1, 0, 0])),
    )
    assert [picking.surface_distance(down, meshes) for meshes in (whole, cut)] == pytest.approx([4, 10])
    assert picking.surface_distance(across, cut) == pytest.approx(15)


def test_someone_behind_a_wall_is_looked_at_from_another_side():
    wall, target, south = (
        prop_mesh("box", np.array([20, 1, 9])),
        np.array([0, 2, 1]),
        np.array([0, -0.8, 0.6]),
    )
    assert picking.clear_view(target, south, 5, []) == pytest.approx([0, -2, 4])
    assert picking.clear_view(target, south, 5, [wall]) == pytest.approx([4, 2, 4])


def test_a_click_takes_the_nearest_person_that_no_wall_hides():
    feet, size = np.array([[0, 9, 0], [0.1, 5, 0], [3, 2, 0.0]]), (np.full(3, 1.8), np.full(3, 0.2))

    def hit(height, within=math.inf):
        return picking.person_at(Ray(np.array([0, 0, height]), np.array([0, 1.0, 0])), feet, *size, within)

    assert [hit(1), hit(0.1), hit(2.2), hit(1, within=4)] == [1, 1, None, None]
    assert picking.person_at(Ray(np.array([3, 2, 9.0]), np.array([0, 0, -1.0])), feet, *size, 9) == 2


@pytest.mark.parametrize(
    ("kind", "points", "expected"),
    [
        ("box", [(3, 4), (1, 2)], "{box: [[10100, -400], [10300, -200]]}"),
        ("circle", [(9, 9), (9, 9), (3, 4), (3, 6)], "{circle: {centre: [10300, -400], radius: 200}}"),
        ("polygon", [(1, 1), (5, 1), (5, 5.004)], "{polygon: [[10100, -100], [10500, -100], [10500, -500]]}"),
        ("polygon", [(1, 1), (5, 5), (5, 1), (1, 5)], None),
        ("box", [(1, 1), (1, 5)], None),
    ],
)
def test_a_drawn_area_is_in_the_scenes_own_coordinates(kind, points, expected):
    geometry, scene = (
        flat_set((0, 0), (12, 16), up="y", metres_per_unit=0.01),
        json.dumps({"coordinates": "set"}),
    )
    sketch = Sketch(kind, "a: b")
    for point in points:
        sketch.add(np.array([*point, 0]))
    with open_trace(lanes(set=geometry, scene=scene, origin=(100, 0, 0))) as trace:
        assert sketch.yaml(trace.header) == (f"areas:\n  'a: b': {expected}\n" if expected else "")


def test_a_drawn_area_and_guide_can_be_pasted_into_a_scene(tmp_path):
    points = [np.array([2.0, 2, 0]), np.array([9.0, 6, 0])]
    ramp = Mesh(np.array([[0, 0, 0], [9, 0, 0], [9, 9, 4]]), np.array([[0, 1, 2]]))
    with open_trace(lanes(set=replace(flat_set((0, 0), (1, 1)), floor=ramp))) as trace:
        area, guide = (Sketch(kind, "start", points).yaml(trace.header) for kind in ("box", "guide"))
    assert "height: [-0.5, 0.5]" in area and "[9, 6, 0]" in guide
    group = f"groups:\n  a:\n    count: 3\n    spawn: start\n    {guide}"
    assert crowdforge.check(
        write_scene(tmp_path, "duration: 1\nset: {floor: {box: [[0, 0], [12, 9]]}}", area, group)
    )


def test_a_view_that_is_taken_as_a_camera_frames_the_same():
    with open_trace(lanes(origin=(100, 0, 0))) as trace:
        header, sketch = trace.header, Sketch("camera")
    lens = Lens(np.array([4, -5, 1.0]), np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]]), 0.6, 16 / 9)
    for frame, x in ((1001, 0), (1013, 3)):
        sketch.add_view(
            header, lens._replace(eye=np.add(lens.eye, [x, 0, 0])), np.array([4 + x, 5, 1]), frame
        )
    Path("cam.yaml").write_text(sketch.yaml(header))
    camera, point = load_camera("cam.yaml", header), np.array([6, 4, 2.5])
    *pixel, depth = camera.projection(0, (1600, 900)) @ [*point, 1]
    assert np.divide(pixel, depth) == pytest.approx(lens.project(point[None])[0] * [1600, 900], abs=2)
    assert camera.eye[12].tolist() == [7, -5, 1]
    assert 0.6 < aim(camera, 0, 16 / 9)[3] < 0.66 < aim(camera, 0, 1)[3]
