import numpy as np
import pytest
from chases import ROOMS, pair
from manual import blocks
from shots import shoot, write_scene

import crowdforge
from crowdforge.planners.genetic import PathSearch
from crowdforge.scene.loading import load_scene

CHASER = "spawn: west, plan: {chase: prey, generations: 20}"
FLEEING = "plan: {flee: predator, generations: 20}"


def test_a_chaser_goes_round_a_wall_and_stops_when_it_has_caught_everyone(tmp_path):
    shot = shoot(tmp_path, ROOMS, pair(CHASER, count=2), duration=30)
    assert shot.y[(shot.x[:, 0] > 12).argmax(), 0] > 9.5
    assert (shot.count("caught") == [0, 1, 1]).all()
    assert (shot.state[5:50, 0] == "moving").all()
    assert list(shot.state[-1]) == ["waiting", "dead", "dead"]
    assert shot.speed[-1, 0] < 0.1


def test_a_wall_stops_a_catch_and_one_who_goes_by_straight_lines(tmp_path):
    chaser = CHASER.replace("west", "before_wall").replace("prey,", "prey, distances: straight,")
    shot = shoot(tmp_path, ROOMS, pair(chaser, "spawn: behind_wall"), duration=4)
    assert np.linalg.norm(shot.position[0, 0] - shot.position[0, 1]) < 1
    assert not shot.count("caught").any()
    assert (shot.x[:, 0] < 12).all()


def test_a_crowd_flees_and_the_same_inputs_give_the_same_trace(tmp_path):
    scene = ROOMS, pair("spawn: behind_wall", f"spawn: east, {FLEEING}", count=4)
    first, again, other = (shoot(tmp_path, *scene, duration=5, seed=seed) for seed in (1, 1, 2))
    apart = np.linalg.norm(first.position[:, 1:] - first.position[:, :1], axis=2)
    assert apart[10:].mean() > apart[0].mean()
    assert first.speed[10:, 1:].mean() > 1
    assert (first.position == again.position).all()
    assert (first.position != other.position).any()


def test_a_plan_waits_for_its_range_and_a_delay(tmp_path):
    chaser, prey = f"{CHASER}, delay: 2", "spawn: east, plan: {flee: predator, within: 10, generations: 20}"
    shot = shoot(tmp_path, ROOMS, pair(chaser, prey), duration=14)
    sets_off = (shot.speed > 0.5).argmax(axis=0)
    assert 20 < sets_off[0] < 40
    assert 6 < np.linalg.norm(np.diff(shot.position[sets_off[1]], axis=0)) < 12


def test_a_group_follows_its_goal_with_nobody_in_range_and_a_regions_goal_before_its_plan(tmp_path):
    prey = "spawn: east, goal: behind_wall, plan: {flee: predator, within: 3}"
    region = "regions: [{groups: predator, goal: before_wall}]"
    assert shoot(tmp_path, ROOMS, pair(CHASER, prey), region).arrived.all()


def test_only_a_path_that_was_run_to_its_end_is_copied(tmp_path, monkeypatch):
    searches, search = [], PathSearch.best_paths

    def noted(self, costs, proven, seeds):
        searches.append((proven[0].tolist(), (found := search(self, costs, proven, seeds))[0].tolist()))
        return found

    monkeypatch.setattr(PathSearch, "best_paths", noted)
    for speed, some in (("mean: 3", True), ("mean: 0.3", False)):
        searches.clear()
        shoot(tmp_path, ROOMS, pair(prey=f"spawn: east, {FLEEING}").replace("mean: 3", speed), duration=15)
        proven, found = zip(*searches, strict=True)
        assert all(path in ([-1, -1], last) for path, last in zip(proven[1:], found, strict=False))
        assert any(path != [-1, -1] for path in proven) == some


def test_a_control_can_put_a_chaser_on_the_route_field(tmp_path):
    controls = "{caught: 1}, controls: {routed: {groups: {predator: {goal: {group: prey}}}}}"
    scene = write_scene(tmp_path, ROOMS.replace("{caught: 1}", controls), pair())
    result = crowdforge.evaluate(scene, episodes=2)
    assert (result.success, result.controls["routed"].success) == (0, 1)


def test_planning_beats_wandering_in_the_building():
    """On few starts and a short search. docs/results/gallery.md has the full figures."""
    scene = crowdforge.new("mine", scene="pursuit")
    text = scene.read_text().partition("    field:")[0].replace("duration: 120", "duration: 45")
    scene.write_text(
        text.replace("prey}\n", "prey, generations: 25}\n").replace("tor}\n", "tor, generations: 25}\n")
    )
    result = crowdforge.evaluate(scene, episodes=60)
    planning, prey_wanders, both_wander = result.measures, *(c.measures for c in result.controls.values())
    assert prey_wanders["caught"] >= 2 * both_wander["caught"]
    assert prey_wanders["caught"] > planning["caught"] + 0.2
    assert planning["lasted"] > prey_wanders["lasted"]
    assert planning["changed_floor"] > 0.2
    assert planning["through_walls"] == prey_wanders["through_walls"] == both_wander["through_walls"] == 0


def test_the_bundled_chase_reaches_its_figures():
    result = crowdforge.evaluate("pursuit", episodes=100)
    prey_wanders, both_wander = (result.controls[name].measures for name in ("prey_wanders", "both_wander"))
    assert prey_wanders["caught"] >= 2 * both_wander["caught"]
    assert result.measures["lasted"] >= 2 * prey_wanders["lasted"]


def test_the_check_on_walls_counts_steps_through_a_beam_at_the_waist(tmp_path):
    beam = ROOMS.replace("9.5]]}]", "12]], height: [0.6, 1]}]\n  headroom: 0.5")
    measures = crowdforge.evaluate(write_scene(tmp_path, beam, pair(CHASER)), episodes=1).measures
    assert measures["caught"] == 1
    assert 5 < measures["lasted"] < 15
    assert measures["through_walls"] in (0.5, 1)  # one of two agents, in one step or two


def test_the_manuals_examples_are_sound(tmp_path):
    (crowd,), (controls,) = blocks("how-to/stage-a-chase.md", "yaml"), blocks("results/papers.md", "yaml")
    assert crowdforge.check(write_scene(tmp_path, crowd)).groups["shoppers"].count > 1
    scene = crowdforge.new("mine", scene="pursuit")
    scene.write_text(scene.read_text().partition("\ntask:")[0] + "\n" + controls)
    assert "routed" in load_scene(scene).spec.task.controls


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ("{chase: pray}", 'plan.chase: no group named "pray". Did you mean "prey"'),
        ("{flee: predator}", "plan.flee: a group cannot flee itself"),
        ("{chase: prey, flee: prey}", "plan.flee: cannot go with chase"),
        ("{flee: prey, method: field}", "plan.method: field leads to a quarry"),
        ("{population: 50}", "plan: needs a group to chase or to flee"),
        ("prey", "plan: should be {chase: GROUP}"),
        ("{chase: prey, mutation: 10}", "plan.mutation: should be less than or equal to 1"),
    ],
)
def test_a_mistaken_plan_is_refused_with_its_line(tmp_path, plan, message):
    scene = write_scene(tmp_path, pair(f"spawn: west, plan: {plan}"), ROOMS)
    with pytest.raises(crowdforge.CrowdforgeError, match=f"scene.yaml:2: groups.predator.{message}"):
        load_scene(scene)
