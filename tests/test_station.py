"""The bundled station, which uses every control on two floors."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from blenders import NAMED
from click.testing import CliRunner
from manual import ROOT
from shots import Shot
from stages import open_stage, value
from viewing import running

import crowdforge
from crowdforge.commands import main


@pytest.fixture(scope="module")
def shot(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("station"))
        patch.setenv("CROWDFORGE_CACHE", str(folder))
        return Shot(crowdforge.simulate("station", fps=6, duration=72).trace.absolute())


def test_stairs_slow_people_and_feet_follow_them(shot):
    before_panic = (np.arange(len(shot.x)) < 6 * 40)[:, None]
    walking = shot.active & before_panic & (shot.group == "departing") & (shot.state == "moving")
    stairs = walking & (shot.x > 9) & (shot.x < 14) & (shot.y > 19.5) & (shot.y < 25)
    assert stairs.sum() > 100
    assert 0.35 < shot.speed[stairs].mean() / shot.speed[walking & (shot.y < 15)].mean() < 0.7
    treads = 0.168 * np.ceil((shot.y[stairs] - 18.5) / 0.3)
    assert abs(shot.position[..., 2][stairs] - treads).max() < 0.2


def test_the_train_empties_and_the_panic_clears_the_station(shot):
    assert np.isfinite(shot.times("enter")[shot.group == "arriving"]).all()
    assert shot.active[6 * 40].sum() > 300
    assert shot.active[-1, shot.group != "staff"].mean() < 0.05
    assert shot.active[-1, shot.group == "staff"].all()
    assert (shot.spacing() < 0.75).mean() < 0.002


def test_the_guide_answers_two_rounds_of_notes(shot, monkeypatch):
    """Each YAML block is saved under the name that the text before it gives."""
    monkeypatch.setenv("CROWDFORGE_CACHE", str(shot.path.parent))
    page = (ROOT / "docs/tutorials/notes.md").read_text(encoding="utf-8")
    for prose, language, block in re.findall(r"(.*?)```(\w+)\n(.*?)```", page, re.DOTALL):
        if language == "yaml":
            Path(re.findall(r"`(\w+\.yaml)`", prose)[-1]).write_text(block, encoding="utf-8")
            continue
        for _, *words in map(shlex.split, block.splitlines()):
            if words[0] == "render":
                words += ["--frames", "1073", "--size", "64x36", "--samples", "1"]
            if words[0] == "view":
                with running(Path(words[1]), words[5], camera=words[3]) as app:
                    assert (words[2], words[4], app.session.message) == ("--camera", "--edits", "")
            elif words[0] != "render" or NAMED:
                result = CliRunner().invoke(main, words, catch_exceptions=False)
                assert result.exit_code == 0, result.output
    assert Path("round1.html").is_file()
    stage = open_stage(Path("shot.usd").absolute())
    names = np.append(value(stage, "/Crowd/Cues.crowdforge:actions"), "")
    playing = names[value(stage, "/Crowd/Cues.primvars:action", 1073)]
    assert sorted(playing[playing != ""]) == ["fall"] * 4 + ["stumble"] * 2 + ["wave"]
