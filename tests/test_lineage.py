from click.testing import CliRunner
from released import copy_project, edit
from shots import CROSSING, write_scene

import crowdforge
from crowdforge.casting import find_brains
from crowdforge.commands import main
from crowdforge.duel.parts import find_fighters
from crowdforge.lineage import outdated
from crowdforge.scene.loading import load_scene

SMALL = "brains: {walker: {training: {population: 4, practice: {layouts: 1, agents: 4, seconds: 1}}}}"


def notes(scene):
    loaded = load_scene(scene)
    return outdated(loaded, (find_fighters if loaded.duel else find_brains)(loaded, None))


def test_a_changed_recipe_is_noted_by_each_command_and_a_run_s_own_changes_are_not(tmp_path):
    scene = write_scene(tmp_path, CROSSING.replace("30\n", "1\n"), SMALL)
    crowdforge.train(scene, algorithm="esp", generations=1)
    assert notes(scene) == []
    edit(scene, "{training", "{objectives: {pace: 7}, training")
    for line in ("check scene.yaml", "simulate", "evaluate scene.yaml --episodes 1 --json"):
        result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
        assert result.exit_code == 0
        assert "walker.json was trained from another recipe" in result.output


def test_more_generations_or_a_brain_given_by_its_path_is_not_noted(tmp_path):
    scene = copy_project(tmp_path)
    edit(scene, "generations: 100", "generations: 200")
    assert notes(scene) == []
    edit(scene, "threat:", "threat: {reach: 2}")
    assert len(notes(scene)) == 1
    edit(scene, "brain: steady", "brain: brains/steady.json")
    assert notes(scene) == []


def test_a_bundled_brain_is_noted_only_where_a_scene_alters_its_recipe(tmp_path):
    assert [note for name in ("plaza", "city", "fleet", "coast", "duel") for note in notes(name)] == []
    assert len(notes(write_scene(tmp_path, CROSSING, SMALL))) == 1
