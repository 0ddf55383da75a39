import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from shots import CROSSING, Shot, write_scene

from crowdforge.commands import main


def run(line, code=0):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def test_the_demo_goes_from_nothing_to_a_shot():
    assert "plaza-episode.png" in run("demo -o out --generations 2 --agents 60").stdout
    assert Path("out/brains/plaza-episode.png").read_bytes().startswith(b"\x89PNG")
    made = {path.name for path in Path("out").rglob("*") if path.is_file() and path.stat().st_size}
    assert made >= {"walker.json", "runner.json", "plaza.h5", "plaza.usdc", "plaza.mp4", "plaza.png"}
    assert Shot("out/plaza.h5").position.shape == (601, 60, 3)


def test_a_new_project_is_checked_and_simulated_from_its_own_folder(monkeypatch):
    assert "the bundled plaza" in run("simulate --agents 20 --duration 1").stdout
    run("new shot")
    assert "already exists" in run("new shot", 1).stderr
    monkeypatch.chdir("shot")
    assert "5,000 agents" in run("check scene.yaml -o plan.png").stdout
    assert Path("plan.png").read_bytes().startswith(b"\x89PNG")
    assert "./scene.yaml" in run("simulate --agents 700 --duration 1 --fps 12").stdout
    assert Shot("trace.h5").position.shape == (13, 700, 3)


def test_trained_brains_come_before_bundled_ones(tmp_path):
    write_scene(tmp_path, CROSSING, "brains: {walker: {training: {population: 4}}}")
    assert "Brain walker: brains" not in run("simulate --duration 0").stdout
    assert "generation 1 of 1" in run("train scene.yaml --generations 1 --algorithm NEAT").stderr
    assert f"Brain walker: {Path('brains/walker.json')}" in run("simulate --duration 0").stdout


def test_evaluate_prints_only_json_and_records_an_episode(tmp_path):
    write_scene(tmp_path, CROSSING.replace("duration: 30", "duration: 45"))
    command = [sys.executable, "-m", "crowdforge", "evaluate", "scene.yaml", "--episodes", "6", "--json"]
    result = json.loads(
        subprocess.run([*command, "--trace", "one.h5"], capture_output=True, check=True).stdout
    )
    assert result["episodes"] == 6
    assert 0.95 < result["success"] <= 1
    assert result["measures"].keys() >= {"cost", "pace", "contact"}
    assert Shot("one.h5").arrived.mean() > 0.9


def test_check_draws_the_plan_even_when_an_area_is_misplaced(tmp_path):
    write_scene(tmp_path, CROSSING.replace("[[0, 0], [4, 12]]", "[[-9, 0], [-4, 12]]"))
    assert '"west" holds no walkable floor' in run("check scene.yaml -o plan.png", 1).stderr
    assert Path("plan.png").is_file()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("simulate plaza --agents 0", "--agents should be from 1"),
        ("simulate plaza --duration nan", "--duration should be from 0"),
        ("simulate plaza --threads 0", "--threads should be from 1"),
        ("simulate plaza --brains nowhere", "no such folder"),
        ("simulate plaza -o scene.yaml", "should end in .h5"),
        (
            "simulate plaza --device metal" if sys.platform != "darwin" else "simulate plaza --device cuda",
            "no such device",
        ),
        ("simulate plazza", 'Did you mean "plaza"?'),
        ("check missing.yaml", "missing.yaml: no such file."),
        ("new here --from plazza", 'Did you mean "plaza"?'),
        ("train plaza --generations 0", "from 1 to"),
        ("evaluate plaza --episodes 0", "--episodes should be from 1"),
    ],
)
def test_a_mistake_exits_with_a_message_and_writes_nothing(line, expected):
    result = run(line, 1)
    assert expected in result.stderr
    assert not result.stdout
    assert not list(Path().iterdir())


def test_help_loads_no_heavy_library():
    script = (
        "import sys, crowdforge.commands; print(*{'numpy', 'taichi', 'pydantic', 'pxr'} & {*sys.modules})"
    )
    assert not subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.strip()


def test_a_second_file_of_edits_is_refused_and_not_dropped():
    assert "takes one file" in run("export take.h5 -o shot.usd --edits a.yaml --edits b.yaml", 2).stderr


def test_check_says_who_keeps_station():
    assert "launches: 10 keeping station" in CliRunner().invoke(main, ["check", "convoy"]).output
