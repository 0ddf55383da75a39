"""Each bundled scenario, with its bundled brains, on a few layouts. See docs/results/gallery.md."""

import numpy as np
import pytest
import shapely
import yaml
from scipy.spatial import KDTree
from shots import Shot

import crowdforge


def evaluate(name, episodes=60):
    """On a few draws of the set, since making them takes most of the time."""
    scene = crowdforge.new(name, scene=name)
    scene.write_text(scene.read_text().replace("task:\n", "task:\n  sets: 4\n"))
    return crowdforge.evaluate(scene, episodes=episodes)


@pytest.mark.parametrize(
    "name", ["obstacles", "road-crossing", "school", "maze", "keep-side", "rotating-bar"]
)
def test_the_evolved_brain_does_what_heading_for_the_goal_does_not(name):
    result = evaluate(name)
    assert result.success >= 0.9
    assert result.controls["straight"].success < 0.65
    assert result.controls["untrained"].success < 0.2
    if name == "school":
        assert result.measures["leaving_correlation"] < -0.3


def test_seeing_the_clowns_spares_three_in_four_of_those_they_would_catch():
    result = evaluate("clowns")
    assert result.measures["caught"] < result.controls["blind"].measures["caught"] / 4


def test_the_searcher_finds_as_much_as_a_scripted_random_walk():
    result = evaluate("search", 400)
    assert result.measures["collect"] >= result.controls["random_walk"].measures["collect"] > 3


@pytest.mark.parametrize("name", ["food", "food-known"])
def test_foragers_need_their_calls_and_travel_together(name):
    result = evaluate(name)
    assert result.measures["collect"] > max(3, 2 * result.controls["muted"].measures["collect"])
    assert result.measures["travel"] > 8 * result.measures["spread"]


def test_the_city_swaps_three_brains_and_its_cars_are_props():
    shot = Shot(crowdforge.simulate("city", agents=600, fps=2).trace)
    assert all(set(brains) == {"passer", "avoider", "crosser"} for brains in shot.brain.T)
    assert shot.arrived.mean() >= 0.95
    assert (shot.count("hit") > 0).mean() < 0.05
    cars = np.char.find(shot.prop_names.astype(str), "_car_") > 0
    assert len({name.partition("_car_")[0] for name in shot.prop_names[cars]}) == 4
    assert np.median(abs(np.diff(shot.props[:, cars, 1], axis=0))) * 2 > 5


def test_a_replicated_scene_records_its_calls_and_its_dead():
    shot = Shot(crowdforge.simulate("food", agents=4, duration=62, fps=5).trace)
    assert shot.count("call").sum() > 0
    assert (shot.state == "calling").any()
    np.testing.assert_allclose(shot.times("die"), 60, atol=0.15)
    assert (shot.state[-5:] == "dead").all()
    assert shot.active.all()
    assert (shot.position[-1] == shot.position[-5]).all()


@pytest.mark.parametrize(("name", "looks_right"), [("car-race", 10), ("bridge", 300), ("battle", 100)])
def test_wangs_scenes_look_right_on_fresh_layouts(name, looks_right):
    result = crowdforge.evaluate(name, episodes=100)
    assert result.measures["cost"] < looks_right < result.controls["straight"].measures["cost"]


def test_the_keeper_always_finds_its_leader_and_is_steady():
    result = crowdforge.evaluate("boats", episodes=300)
    assert result.success == 1
    assert result.measures["steady"] >= 0.95
    assert result.controls["untrained"].success < 0.05


def test_the_convoy_is_steady_in_its_turns():
    result = crowdforge.evaluate("convoy")
    assert result.success >= 0.99
    assert result.measures["steady"] >= 0.8


def test_the_coasters_need_their_eyes_to_stay_afloat_and_apart():
    result = crowdforge.evaluate("coast", episodes=20)
    assert result.success >= 0.95
    assert result.measures["aground"] == 0
    assert result.controls["blind_to_shore"].measures["no_aground"] < 0.6
    assert result.controls["blind_to_boats"].measures["no_bump"] < 0.9


def test_the_coasters_match_their_leader_from_a_crawl_to_nearly_full_speed_and_all_clear_the_land():
    scene = crowdforge.new("coast", scene="coast")
    shot = Shot(crowdforge.simulate(scene, fps=5).trace)
    for second, speed in ((58, 0.5), (318, 9)):
        assert shot.speed[5 * second, 0] == pytest.approx(speed, rel=0.1)
        np.testing.assert_allclose(shot.speed[5 * second], speed, atol=0.5)
    shapes = yaml.safe_load(scene.read_text())["set"]["obstacles"]
    land = shapely.MultiPolygon([shapely.Polygon(shape["polygon"]) for shape in shapes])
    assert land.distance(shapely.multipoints(shot.position[..., :2].reshape(-1, 2))) > 10


def test_the_fleet_forms_up_and_then_nobody_collides():
    shot = Shot(crowdforge.simulate("fleet", fps=1).trace)
    assert len(shot.id) == 200
    assert shot.count("bump").sum() == 0
    around_flagship = shot.position[-60:] - shot.position[-60:, :1]
    assert np.ptp(around_flagship, axis=0).max() < 5
    assert np.ptp(shot.y[-1]) == pytest.approx(15 * 45, abs=10)


def test_the_melee_has_a_front_line_and_ends_in_a_rout():
    shot = Shot(crowdforge.simulate("melee", fps=2).trace)
    fighting, dead = shot.state == "fighting", shot.state[-1] == "dead"
    height = fighting.sum(axis=1).argmax()
    plan, living = (
        shot.position[height, :, :2],
        np.isin(shot.state[height], ["moving", "waiting", "fighting"]),
    )
    ways = plan - plan[fighting[height], None]
    ahead = (ways @ [1, 1j] * np.exp(-1j * shot.heading[height, fighting[height], None])).real
    foes = living & (shot.group != shot.group[fighting[height], None])
    distances = np.linalg.norm(ways, axis=2)
    assert fighting[height].sum() >= 100
    assert (foes & (distances < 2.5) & (ahead > 0.87 * distances)).any(axis=1).mean() >= 0.9
    around = KDTree(plan[living]).query_ball_point(plan[living], 1, return_length=True)
    assert np.percentile(around / np.pi, 95) <= 2.6
    assert dead.sum() >= 100
    assert np.median(shot.x[-1, (shot.group == "attackers") & ~dead]) < 60


@pytest.mark.parametrize("name", ["concourse", "stadium"])
def test_the_scenes_with_spots_are_sound(name):
    assert crowdforge.check(name).notes == []


def test_nobody_in_the_cafe_is_stuck_between_a_table_and_a_sitter():
    trace = crowdforge.simulate("concourse", fps=2).trace
    assert crowdforge.report(trace)["overall"]["stuck"] == 0
    shot = Shot(trace)
    assert (shot.state[-1, shot.group == "customers"] == "sitting").sum() >= 14
