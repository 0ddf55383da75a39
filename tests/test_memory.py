"""The scenes for recurrent brains: that they are solved, and that `errand` cannot be without remembering."""

import numpy as np
from shots import Shot

import crowdforge
from crowdforge.brain.file import load_brain
from crowdforge.scene.recipes import BUNDLED_BRAINS

# Along the errand's walkway, m.
SIGN_ENDS, WALKWAY_ENDS = 11, 23


def test_the_messenger_takes_the_right_door_and_only_guesses_without_its_memory():
    result = crowdforge.evaluate("errand", episodes=40)
    assert result.success >= 0.9
    for name in ("no_memory", "no_sign"):
        assert result.controls[name].measures["arrived"] > 0.95
        assert 0.42 < result.controls[name].success < 0.58


def test_for_ten_seconds_after_the_sign_nobodys_body_shows_what_it_said():
    scene = crowdforge.new("errand", scene="errand")
    told = Shot(crowdforge.simulate(scene, "told.h5", fps=10).trace)
    text = scene.read_text().replace("says: left", "says: RIGHT").replace("says: right", "says: left")
    scene.write_text(text)
    misled = Shot(crowdforge.simulate(scene, "misled.h5", fps=10).trace)

    past_sign, stepped_off = ((told.x > end).argmax(axis=0) for end in (SIGN_ENDS, WALKWAY_ENDS))
    assert (stepped_off - past_sign).min() >= 10 * told.fps
    first_off = stepped_off.min()
    assert (past_sign < first_off).mean() > 0.5
    np.testing.assert_array_equal(told.position[:first_off], misled.position[:first_off])
    np.testing.assert_array_equal(told.heading[:first_off], misled.heading[:first_off])

    shopping = told.group == "shopping"
    assert ((told.y[-1] > 6) == shopping).mean() >= 0.9
    assert ((misled.y[-1] > 6) != shopping).mean() >= 0.9


def test_a_brain_that_reads_signs_is_noted_in_a_scene_with_none():
    scene = crowdforge.new("errand", scene="errand")
    scene.write_text("".join(line for line in scene.read_text().splitlines(True) if "use: sign" not in line))
    assert any("reads signs" in note for note in crowdforge.check(scene).notes)


def test_the_timekeeper_works_out_when_to_leave_from_the_clock_and_the_distance():
    brain = load_brain(BUNDLED_BRAINS / "timekeeper.json")
    assert "slack" not in brain.senses
    assert any(edge.delayed for node in brain.networks[0].nodes for edge in node.edges)
    result = crowdforge.evaluate("school-clock", episodes=200)
    assert result.success >= 0.8
    assert result.measures["earlier_per_metre"] > 0.15
    assert result.controls["no_clock"].success < 0.2
