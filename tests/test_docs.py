"""The manual's examples run as they stand."""

import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner
from manual import ROOT, blocks
from shots import CROSSING, ROOM, shoot, write_scene

import crowdforge
from crowdforge.commands import main
from crowdforge.scene.study import load_study

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_scene_example_runs(tmp_path):
    assert (shoot(tmp_path, blocks("scene.md", "yaml")[0]).brain == "runner").any()


@pytest.mark.parametrize("example", blocks("directing.md", "yaml")[1:])
def test_each_direction_example_runs(tmp_path, example):
    assert shoot(tmp_path, blocks("directing.md", "yaml")[0], example).speed.max() > 1


@pytest.mark.parametrize("example", blocks("spots.md", "yaml")[1:])
def test_each_example_of_spots_is_sound(tmp_path, example):
    assert crowdforge.check(write_scene(tmp_path, blocks("spots.md", "yaml")[0], example)).notes == []


def test_the_outcome_station_and_study_examples_are_sound(tmp_path):
    made = crowdforge.simulate(write_scene(tmp_path, CROSSING, *blocks("outcomes.md", "yaml")))
    assert list(made.outcomes) == ["crossed", "lingering"]
    assert shoot(tmp_path, ROOM, *blocks("boats.md", "yaml")).x[-1].min() > 18
    assert load_study(write_scene(tmp_path, *blocks("studies.md", "yaml")))[0].generations == 50


def test_the_recipe_example_is_sound(tmp_path):
    scene = write_scene(tmp_path, CROSSING.replace("goal: east", "brain: shy"), *blocks("brains.md", "yaml"))
    assert crowdforge.check(scene).brains["shy"] is None


def test_the_python_examples_run(tmp_path):
    shoot(tmp_path, CROSSING, duration=1)
    names = {}
    for example in blocks("formats.md", "python"):
        exec(example, names)
    assert names["visible"].shape == (40, 3)
    assert Path("mine/take1.usd").is_file()


def test_the_first_shot_runs_up_to_blender(tmp_path):
    crowdforge.new("example", scene="station")
    Path("example/station.obj").rename("station.obj")
    write_scene(tmp_path, blocks("first-shot.md", "yaml")[0])
    lines = [line for block in blocks("first-shot.md", "sh") for line in block.splitlines()]
    for words in (shlex.split(line, comments=True) for line in lines):
        if words[0] == "crowdforge" and words[1] not in ("new", "render") and "shot.blend" not in words:
            result = CliRunner().invoke(main, words[1:], catch_exceptions=False)
            assert result.exit_code == 0, result.output
    assert crowdforge.report("take1.h5")["overall"]["arrived"] > 0.1
    assert Path("shot.usd").is_file()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
