"""The manual's examples run as they stand, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner
from manual import DOCS, ROOT, anchors, blocks, links
from shots import CROSSING, ROOM, shoot, write_scene

import crowdforge
from crowdforge.commands import main
from crowdforge.scene.study import load_study

PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]


def run(line):
    program, *words = shlex.split(line, comments=True)
    result = CliRunner().invoke(main, words, catch_exceptions=False)
    assert (program, result.exit_code) == ("crowdforge", 0), result.output
    return result


def test_the_scene_example_runs(tmp_path):
    assert (shoot(tmp_path, blocks("reference/scene.md", "yaml")[0]).brain == "runner").any()


@pytest.mark.parametrize("example", blocks("reference/directing.md", "yaml")[1:])
def test_each_direction_example_runs(tmp_path, example):
    assert shoot(tmp_path, blocks("reference/directing.md", "yaml")[0], example).speed.max() > 1


@pytest.mark.parametrize("example", blocks("reference/spots.md", "yaml")[1:])
def test_each_example_of_spots_is_sound(tmp_path, example):
    assert (
        crowdforge.check(write_scene(tmp_path, blocks("reference/spots.md", "yaml")[0], example)).notes == []
    )


def test_the_outcome_station_and_study_examples_are_sound(tmp_path):
    made = crowdforge.simulate(
        write_scene(tmp_path, CROSSING, *blocks("how-to/direct-by-outcome.md", "yaml"))
    )
    assert list(made.outcomes) == ["crossed", "lingering"]
    assert shoot(tmp_path, ROOM, *blocks("how-to/follow-a-leader.md", "yaml")).x[-1].min() > 18
    assert (
        load_study(write_scene(tmp_path, *blocks("how-to/compare-optimisers.md", "yaml")))[0].generations
        == 50
    )


def test_the_recipe_example_is_sound(tmp_path):
    scene = write_scene(
        tmp_path, CROSSING.replace("goal: east", "brain: shy"), *blocks("how-to/train-a-brain.md", "yaml")
    )
    assert crowdforge.check(scene).brains["shy"] is None


def test_the_python_examples_run(tmp_path):
    shoot(tmp_path, CROSSING, duration=1)
    names = {}
    for example in blocks("reference/formats.md", "python") + blocks("reference/commands.md", "python"):
        exec(example, names)
    assert names["visible"].shape == (40, 3)
    assert Path("mine/take1.usd").is_file()


def test_the_first_shot_runs_up_to_blender(tmp_path):
    new, *lines = "".join(blocks("tutorials/first-shot.md", "sh")).splitlines()
    run(new)
    Path("example/station.obj").rename("station.obj")
    write_scene(tmp_path, *blocks("tutorials/first-shot.md", "yaml"))
    for line in lines:
        if "render" not in line and "shot.blend" not in line:
            run(line)
    assert crowdforge.report("take1.h5")["overall"]["arrived"] > 0.1
    assert Path("shot.usd").is_file()


def test_the_first_brain_walks_backwards_until_it_is_mended(tmp_path, monkeypatch):
    page = "tutorials/first-brain.md"
    scene, recipe, mend = blocks(page, "yaml")
    train, evaluate, again, crowd = (block.splitlines() for block in blocks(page, "sh"))
    (hall := tmp_path / "hall").mkdir()
    monkeypatch.chdir(hall)

    def success(result):
        return float(re.search(r"success +([\d.]+)%", result.stdout)[1])

    write_scene(hall, scene, recipe)
    assert blocks(page, "text")[0].strip() in run(*train).stderr
    assert Path("brains/hall-episode.png").is_file()
    assert success(run(*evaluate)) < 30

    write_scene(hall, scene, re.sub(r" +objectives:.*\n", mend, recipe))
    trained, evaluated = map(run, again)
    assert "Warning" not in trained.stderr
    assert success(evaluated) > 90

    for line in crowd:
        run(line)
    overall = crowdforge.report("take1.h5")["overall"]
    assert overall["arrived"] > 0.5
    assert overall["touching"] > 0.05


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_to_a_file_and_a_heading(page):
    assert [path for path, _ in links(page) if not path.exists()] == []
    assert [(path, anchor) for path, anchor in links(page) if anchor and anchor not in anchors(path)] == []


def test_the_index_lists_every_page_and_some_page_shows_every_picture():
    listed = {path for path, _ in links(DOCS / "README.md")}
    assert set(PAGES) - listed == {ROOT / "README.md", DOCS / "README.md"}
    assert set((DOCS / "images").iterdir()) <= {path for page in PAGES for path, _ in links(page)}


def test_pages_that_the_source_names_exist():
    folders = ["benchmarks", "brains", "crowdforge", "exporters", "render", "scenes", "tests"]
    files = [path for each in folders for kind in ("*.py", "*.yaml") for path in (ROOT / each).rglob(kind)]
    named = {name for path in files for name in re.findall(r"docs/[\w/-]+\.md", path.read_text("utf-8"))}
    assert named
    assert [name for name in named if not (ROOT / name).is_file()] == []
