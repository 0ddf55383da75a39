"""The way in from FBX."""

import shlex
from pathlib import Path

import pytest
from blenders import needs_blender
from click.testing import CliRunner
from manual import blocks
from rigs import CLIPS, FIGURE, load, performed, write_gltf

from crowdforge.commands import main
from crowdforge.errors import CrowdforgeError
from crowdforge.exporters.blender.process import find_blender


@needs_blender
def test_an_fbx_is_listed_directly_or_converted_by_the_manuals_command(tmp_path, monkeypatch):
    def untinted(tree, _):
        """Blender writes to FBX only an image that feeds the colour directly."""
        del tree["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"]

    takes = {name: performed(name, 1.6) for name in ("walk", "run")}
    source = write_gltf(tmp_path / "source.glb", takes, edit=untinted)
    find_blender().run(
        Path(__file__).with_name("save_fbx.py"), glb=str(source), fbx=str(tmp_path / "guard.fbx")
    )
    (line,) = (block for block in blocks("how-to/use-your-character.md", "sh") if "convert" in block)
    result = CliRunner().invoke(main, shlex.split(line, comments=True)[1:])
    assert "2 animations" in result.stdout, result.output

    load(tmp_path, {"walk": "guard.fbx"})
    # Under any name, it needs no Blender the second time.
    monkeypatch.setenv("CROWDFORGE_BLENDER", "gone")
    Path(tmp_path / "guard.fbx").rename(tmp_path / "Copy.FBX")
    actor = load(tmp_path, {"walk": {}, "run": {}}, character="Copy.FBX", props={"doll": "Copy.FBX"})
    assert actor.character.height == pytest.approx(FIGURE.height, abs=0.01)
    assert actor.character.materials[0].texture
    for clip in actor.clips:
        assert (clip.speed, clip.cycle) == pytest.approx(
            (CLIPS[clip.name].speed, CLIPS[clip.name].cycle), rel=0.03
        )


def test_with_no_blender_a_listed_fbx_says_what_is_needed(tmp_path, monkeypatch):
    monkeypatch.delenv("CROWDFORGE_BLENDER", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    (tmp_path / "walk.fbx").write_text("never seen before")
    with pytest.raises(
        CrowdforgeError, match=r"walk\.fbx: an FBX is read through Blender.*CROWDFORGE_BLENDER"
    ):
        load(tmp_path, {"walk": "walk.fbx"})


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
