"""The way in from FBX."""

import shlex
from pathlib import Path

import pytest
from blenders import needs_blender
from click.testing import CliRunner
from manual import blocks
from rigs import CLIPS, FIGURE, load, performed, write_gltf

from crowdforge.commands import main
from crowdforge.exporters.blender.process import find_blender


@needs_blender
def test_the_manuals_command_makes_a_character_of_an_fbx(tmp_path):
    def untinted(tree, _):
        """Blender writes to FBX only an image that feeds the colour directly."""
        del tree["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"]

    takes = {name: performed(name, 1.6) for name in ("walk", "run")}
    source = write_gltf(tmp_path / "source.glb", takes, edit=untinted)
    find_blender().run(
        Path(__file__).with_name("save_fbx.py"), glb=str(source), fbx=str(tmp_path / "guard.fbx")
    )
    (line,) = (block for block in blocks("clips.md", "sh") if "convert" in block)
    result = CliRunner().invoke(main, shlex.split(line, comments=True)[1:])
    assert "2 animations" in result.stdout, result.output

    actor = load(tmp_path, {"walk": {}, "run": {}}, character="guard.glb")
    assert actor.character.height == pytest.approx(FIGURE.height, abs=0.01)
    assert actor.character.materials[0].texture
    for clip in actor.clips:
        assert (clip.speed, clip.cycle) == pytest.approx(
            (CLIPS[clip.name].speed, CLIPS[clip.name].cycle), rel=0.03
        )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("gone.fbx -o guard.glb", "gone.fbx: no such file"),
        ("text.fbx -o guard.usd", "the result is a .glb"),
        pytest.param("text.fbx -o guard.glb", "Save it as a binary FBX", marks=needs_blender),
    ],
)
def test_a_bad_file_is_named_and_the_earlier_one_survives(arguments, message):
    Path("text.fbx").write_text("; FBX 6.1.0 project file\n")
    Path("guard.glb").write_text("approved")
    result = CliRunner().invoke(main, ["convert", *arguments.split()])
    assert result.exit_code == 1 and message in result.stderr
    assert Path("guard.glb").read_text() == "approved"
