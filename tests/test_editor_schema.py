"""The JSON Schema that editors complete and check scenes from."""

import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner
from jsonschema import Draft7Validator
from manual import blocks
from ruamel.yaml import YAML
from shots import CROSSING, write_scene

import crowdforge
from crowdforge.api.schema import scene_schema
from crowdforge.commands import main
from crowdforge.scene.loading import BUNDLED_SCENES, load_scene
from crowdforge.scene.recipes import BUNDLED_BRAINS

read = YAML(typ="safe").load
DUEL = "duel:\ngroups: {red: {start: Random, brain: duellist}, blue: {start: [[1, 1], [2, 2]]}}\n"


@pytest.fixture(scope="module")
def faults():
    Draft7Validator.check_schema(schema := json.loads(scene_schema()))
    return lambda scene: [str(error.message)[:200] for error in Draft7Validator(schema).iter_errors(scene)]


def test_bundled_scenes_and_recipes_pass(faults):
    scenes = {path.parent.name: read(path) for path in BUNDLED_SCENES.glob("*/scene.yaml")}
    for path in BUNDLED_BRAINS.glob("*.yaml"):
        scene = read(DUEL if path.stem == "duellist" else CROSSING)
        scenes[path.name] = scene | {"brains": {"mine": read(path)}}
    assert {"plaza", "duel", "walker.yaml"} <= scenes.keys()
    assert {name: found for name, scene in scenes.items() if (found := faults(scene))} == {}


def test_the_manuals_scenes_and_their_sections_pass(faults):
    pages = """
        tutorials/first-shot tutorials/concourse tutorials/stadium tutorials/battle
        how-to/train-a-brain how-to/write-a-behaviour how-to/write-a-plugin how-to/direct-by-outcome
        how-to/follow-a-leader how-to/stage-a-chase how-to/match-a-crowd
        reference/scene reference/sets reference/directing reference/spots reference/battles
        reference/algorithms reference/duel
    """
    for page in pages.split():
        examples = [read(block) for block in blocks(f"{page}.md", "yaml")]
        assert examples
        for example in examples:
            assert faults(example if "duel" in example else read(CROSSING) | example) == [], page


@pytest.mark.parametrize(
    "text",
    [
        f"{CROSSING}step: 1/30\nregions:\nmovers:\nrules: {{hits: }}",
        CROSSING.replace("goal: east", "goal: [east, middle], on_arrival: Stay, speed: 2, delay: [1, 2]"),
        CROSSING.replace("goal: east", "goal: none, speed: {sd: 0}, brain: {walker: 3, runner: 1}, side: 1"),
        CROSSING.replace("{box: [[12, 0], [18, 12]]}", "{circle: {center: [15, 6], radius: 2}}"),
        f"{CROSSING}brains: {{a: {{like: walker, senses: {{route: false, mine: {{x: 1}}}}, training: }}}}",
        DUEL,
    ],
)
def test_short_forms_pass_as_they_do_in_crowdforge(faults, tmp_path, text):
    load_scene(write_scene(tmp_path, text))
    assert faults(read(text)) == []


@pytest.mark.parametrize(
    "text",
    [
        CROSSING.replace("fps", "fsp"),
        CROSSING.replace("goal: east", "gaol: east"),
        CROSSING.replace("goal: east", "speed: {maen: 2}"),
        CROSSING.replace("goal: east", "speed: fast"),
        CROSSING.replace("goal: east", "on_arrival: stya"),
        CROSSING.replace("count: 20", "count: 0"),
        CROSSING.replace("[4, 12]", "[4, 12, 1]"),
        f"{CROSSING}rules: {{hits: {{gropus: eastbound}}}}",
        f"{CROSSING}brains: {{a: {{liek: walker}}}}",
        f"{CROSSING}brains: {{a: {{senses: {{rays: {{raech: 3}}}}}}}}",
        f"{CROSSING}brains: {{a: {{objectives: {{pace: {{wieght: 3}}}}}}}}",
        f"{CROSSING}brains: {{a: {{training: {{esp: {{hiden: 3}}}}}}}}",
        f"{DUEL}duration: 5",
    ],
)
def test_a_mistake_is_flagged(faults, text):
    assert faults(read(text))


def test_a_new_scene_points_to_the_schema_that_the_command_gives():
    scene = crowdforge.new("mine", scene="maze")
    pointer, rest = scene.read_text(encoding="utf-8").split("\n", 1)
    assert rest == (BUNDLED_SCENES / "maze/scene.yaml").read_text(encoding="utf-8")
    beside = scene.parent / re.fullmatch(r"# yaml-language-server: \$schema=(.+)", pointer)[1]
    CliRunner().invoke(main, ["schema", "-o", "again.json"])
    assert beside.read_text() == Path("again.json").read_text()
    assert CliRunner().invoke(main, ["schema", "-o", str(scene)]).exit_code == 1
    assert json.loads(beside.read_text())["$defs"]["Group"]["properties"]["density"]["description"]
