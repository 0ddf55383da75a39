"""No command loses a user's work."""

import json
import os
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from blenders import needs_blender
from click.testing import CliRunner
from PIL import Image
from released import copy_project
from rigs import performed, write_gltf, write_list
from scripted import scripted_trace, skirmish
from shots import write_scene

import crowdforge
from crowdforge import CrowdforgeError
from crowdforge.characters.material import Material, Texture
from crowdforge.commands import main
from crowdforge.exporters.textures import texture_paths
from crowdforge.files import SideFile, drafting, referenced_by, write_text

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX's modes and links")

SCENE = """
duration: 1
set: {file: sets/station.usda}
areas: {west: {box: [[1, 1], [8, 19]]}, east: {box: [[28, 0], [30, 20]]}}
groups:
  staff: {points: staff.csv, goal: east}
  crowd: {count: 4, spawn: west, goal: east}
movers: {van: {file: keys_props.csv, size: [4, 2, 2]}}
brains: {walker: {training: {population: 4, practice: {layouts: 1, agents: 4, seconds: 1}}}}
"""
STATION = '#usda 1.0\n(\n metersPerUnit = 1\n upAxis = "Z"\n subLayers = [@floor.usda@]\n)\n'
FLOOR = """#usda 1.0
def Mesh "floor" {
    int[] faceVertexCounts = [4]
    int[] faceVertexIndices = [0, 1, 2, 3]
    point3f[] points = [(0, 0, 0), (30, 0, 0), (30, 20, 0), (0, 20, 0)]
    asset tiles = @tiles.png@
}
"""
# Each command that writes, and the files that it writes though nobody named them.
WRITERS = {
    "demo -o . --generations 1 --agents 20": [
        "plaza.h5",
        "plaza.png",
        "brains/walker.json",
        "brains/plaza-episode.png",
    ],
    "new fresh --from station": ["fresh/scene.schema.json", "fresh/staff.csv"],
    "schema -o out.json": [],
    "check scene.yaml -o plan.png": [],
    "train scene.yaml --generations 1": [
        "brains/walker.json",
        "brains/shot.checkpoint",
        "brains/shot-fitness.png",
        "brains/shot-episode.png",
    ],
    "pareto scene.yaml --generations 1": [
        f"brains/shot-takes/{name}"
        for name in ("takes.json", "takes.png", "take-1/walker.json", "take-9/a.json")
    ],
    "study trial.yaml -o .": ["study.json", "summary.json", "study.png"],
    "evaluate scene.yaml --episodes 1 --trace out.h5": [],
    "simulate -o out.h5": [],
    "serve scene.yaml --port 0 -o out.h5": [],
    "export t.h5 -o out.csv": ["out_props.csv", "out_events.csv"],
    "export t.h5 -o out.txt": [],
    "export t.h5 -o out.usd --clips clips.yaml": ["out_textures/cloth.png", "out_textures/mine.png"],
    "export t.h5 -o out.ma --clips clips.yaml --heroes 1": [
        "out.ma",
        "crowdforge_maya.py",
        "out_textures/cloth.png",
    ],
    "export t.h5 -o out.blend --frames 1": ["out.blend", "out.blend.usd"],
    "preview t.h5 -o out.png": [],
    "render t.h5 -o out.png --frames 1-2 --size 16x16 --samples 1": ["out.0002.png", "out.0900.png"],
    "report t.h5": ["t-report.png"],
    "convert walk.fbx -o out.glb": [],
    "blender-addon": [],
}


def contents(folder="."):
    return {path.as_posix(): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def put(name, text=None):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(f"my own {name}" if text is None else text)
    return Path(name)


def run(command):
    return CliRunner().invoke(main, command, catch_exceptions=False)


def dress(material="cloth", image=None):
    """A clip list whose character has one textured material."""

    def edit(tree, _):
        tree["materials"][0]["name"] = material
        if image:
            tree["images"][0] = {"uri": image}

    write_gltf(Path("guard.glb"), {"walk": performed("walk")}, edit=edit)
    return write_list(Path(), {"walk": "guard.glb"})


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("CROWDFORGE_CACHE", str(tmp_path_factory.getbasetemp() / "cache"))
        put("sets/station.usda", STATION), put("sets/floor.usda", FLOOR), put("sets/tiles.png")
        put("staff.csv", "x,y\n12,2\n13,5\n"), put("keys_props.csv", "time,x,y\n0,20,2\n60,20,18\n")
        put("trial.yaml", "{scenes: scene.yaml, seeds: 1, algorithms: cma, generations: 1, episodes: 1}")
        dress()
        crowdforge.simulate(write_scene(folder, SCENE), "t.h5")
    return folder


@pytest.fixture
def project(simulated, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(simulated, tmp_path / "shot"))
    return tmp_path / "shot"


def test_every_command_is_among_the_writers():
    """But for `view`, which writes only when someone saves, as the viewer's own tests do."""
    assert {command.split()[0] for command in WRITERS} == set(main.commands) - {"view"}


@pytest.mark.parametrize(
    "command",
    [
        pytest.param(
            each, marks=[needs_blender] if any(map(each.count, ("t.blend", "render", "fbx"))) else []
        )
        for each in WRITERS
    ],
)
def test_a_user_s_files_are_unchanged_or_kept(project, command, monkeypatch, caplog):
    """It is run with all of them in its way. Each that it refuses is then moved, until it succeeds."""
    monkeypatch.setattr("crowdforge.api.serve.Server.run", _nobody_connects)
    # The demo's own work takes long, and is tested with the pipeline.
    monkeypatch.setattr("crowdforge.api.demo._make", _pretend_demo)
    if "fbx" in command:
        _write_fbx("walk.fbx")
    for name in WRITERS[command]:
        put(name)
    before = contents()
    while (result := run(command)).exit_code:
        assert contents() == before
        name = Path(result.stderr.splitlines()[-1].partition(": ")[0]).as_posix()
        assert name in WRITERS[command], result.stderr
        Path(name).unlink()
        del before[name]
    after = contents()
    assert after != before
    for name, data in before.items():
        if after.get(name) != data:
            assert name.endswith((".blend", ".blend.usd", ".ma", "walker.json", ".checkpoint"))
            (kept,) = (each for each in after if after[each] == data)
            assert name.endswith(".checkpoint") or f"kept as {Path(kept)}" in caplog.text
    assert run(command).exit_code == command.startswith("new")
    assert set(before.values()) <= set(contents().values())


async def _nobody_connects(*_):
    pass


def _pretend_demo(made, *_):
    from crowdforge.api.demo import SHOWN, TRAINED

    for path in (*(made.brains / name for name in TRAINED), *map(made.trace.with_name, SHOWN), made.episode):
        put(path)
    return []


def _write_fbx(name):
    from crowdforge.exporters.blender.process import find_blender

    script = Path(__file__).parent / "exporters" / "blender" / "save_fbx.py"
    find_blender(None).run(script, glb=str(Path("guard.glb").absolute()), fbx=str(Path(name).absolute()))


INPUTS = [
    ("export", "sets/station.usda"),
    ("export", "sets/floor.usda"),
    ("export", "staff.csv"),
    ("export", "keys.csv"),
    ("preview", "sets/tiles.png"),
    ("report", "sets/tiles.png"),
]


@pytest.mark.parametrize(("command", "output"), INPUTS)
@pytest.mark.parametrize("trace", ["as made", "moved", "of the first release"])
def test_no_output_replaces_an_input_of_the_take(project, monkeypatch, command, output, trace):
    monkeypatch.chdir(project.parent)
    path = Path("shot/t.h5").rename("t.h5") if trace == "moved" else Path("shot/t.h5")
    if trace == "of the first release":
        with h5py.File(path, "r+") as file:
            del file["inputs"]
    before = contents()
    with pytest.raises(CrowdforgeError, match=r"(an|the) input"):
        getattr(crowdforge, command)(path, output=f"shot/sets/../{output}")
    assert contents() == before


@posix
@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_an_input_is_known_through_a_link(project, link):
    link(project / "scene.yaml", "link.csv")
    link(project / "sets" / "tiles.png", "link.png")
    assert "is an input of the take" in run("export t.h5 -o link.csv").stderr
    assert "a part of the input station.usda" in run("check scene.yaml -o link.png").stderr


def test_an_output_may_have_an_input_s_name_in_another_folder(project):
    Path("takes").mkdir()
    trace = shutil.copy("t.h5", "takes")
    for _ in range(2):
        assert crowdforge.export(trace, "takes/staff.csv").agents == 6


def test_a_trace_names_its_inputs_from_its_own_folder(project):
    crowdforge.start(project / "scene.yaml").save("takes/a.h5")
    with h5py.File("takes/a.h5") as file:
        names = set(file["inputs"].asstr())
    assert names == {"../keys_props.csv", "../scene.yaml", "../sets/station.usda", "../staff.csv"}


def test_two_takes_can_be_locked_in_turn(project):
    for old, new, group in (("t", "u", "extras"), ("u", "t", "more")):
        groups = f"groups: {{{group}: {{count: 1, spawn: west, goal: east}}}}"
        scene = write_scene(project, SCENE.partition("groups:")[0], groups, f"locked: {{trace: {old}.h5}}")
        crowdforge.simulate(scene, f"{new}.h5")
    assert crowdforge.export("t.h5", "a.csv").agents == 8


def test_a_brain_that_the_scene_gives_as_a_file_is_not_trained_over(tmp_path):
    scene = copy_project(tmp_path)
    scene.write_text(
        scene.read_text("utf-8").replace("brain: steady", "brain: brains/steady.json", 1), "utf-8"
    )
    with pytest.raises(CrowdforgeError, match=r"steady\.json: is an input"):
        crowdforge.train(scene, generations=1)


def test_no_output_replaces_a_character_s_image(project):
    Image.new("RGB", (2, 2)).save("skin.png")
    with pytest.raises(CrowdforgeError, match=r"skin\.png: is a part of the input guard\.glb"):
        crowdforge.preview("t.h5", "skin.png", clips=dress(image="skin.png"))


def test_an_obj_refers_to_its_materials_and_their_images():
    put("my looks.mtl", "newmtl a\nmap_Kd -s 1 1 1 maps\\wood.png\n")
    assert {Path("my looks.mtl"), Path("maps/wood.png")} <= {
        *referenced_by(put("a.obj", "mtllib my looks.mtl\n"))
    }


@pytest.mark.parametrize(("output", "side"), [("a.csv", "a_props.csv"), ("a.usd", "a_textures/cloth.png")])
def test_a_side_file_that_was_edited_is_left_as_it_is(project, output, side):
    crowdforge.export("t.h5", output, clips="clips.yaml")
    Path(side).write_bytes(Path(side).read_bytes() + b"my notes")
    before = contents()
    with pytest.raises(CrowdforgeError, match="has been changed since"):
        crowdforge.export("t.h5", output, clips="clips.yaml")
    assert contents() == before


def test_side_files_with_no_record_are_kept_and_replaced(tmp_path, monkeypatch):
    trace = skirmish(tmp_path / "t.h5")
    crowdforge.export(trace, "a.csv")
    crowdforge.export(trace, "a.csv", start_frame=5)
    assert not Path("previous").exists()
    old = Path("a_props.csv").read_bytes()
    monkeypatch.setenv("CROWDFORGE_CACHE", str(tmp_path / "another machine"))
    crowdforge.export(trace, "a.csv", start_frame=1001)
    assert Path("a_props.csv").read_text().splitlines()[1].startswith("1001,")
    assert [path.read_bytes() for path in Path("previous").glob("a_props-*.csv")] == [old]


@pytest.mark.parametrize(("output", "recorded"), [("a.usd", True), ("a.usd", False), ("a.ma", True)])
def test_an_earlier_export_s_textures_go_and_the_user_s_stay(project, monkeypatch, output, recorded):
    crowdforge.export("t.h5", output, clips="clips.yaml", heroes=1)
    put("a_textures/mine.png")
    if not recorded:
        monkeypatch.setenv("CROWDFORGE_CACHE", str(project / "another machine"))
    crowdforge.export("t.h5", output, clips=dress("silk"), heroes=1)
    assert {path.name for path in Path("a_textures").iterdir()} == {"mine.png", "silk.png"}


def test_a_texture_stays_while_another_format_uses_it(project):
    for output in ("a.ma", "a.usd"):
        crowdforge.export("t.h5", output, clips="clips.yaml", heroes=1)
    crowdforge.export("t.h5", "a.usd")
    assert Path("a_textures/cloth.png").is_file()
    crowdforge.export("t.h5", "a.ma")
    assert not Path("a_textures").exists()


@posix
def test_a_stale_name_for_a_file_that_is_written_again_stays():
    Path("body.png").symlink_to(put("skin.png"))
    with drafting() as draft:
        draft(Path("skin.png")).write_text("new")
        draft.retire(SideFile(Path("body.png"), Path.is_file))
    assert contents() == {"body.png": b"new", "skin.png": b"new"}


def test_textures_differ_in_more_than_case():
    names = ("Body", "body", "BODY_2")
    materials = [Material(name, (1, 1, 1), Texture(name.encode(), ".png")) for name in names]
    assert len({path.lower() for path in texture_paths(materials, Path("a.usd")).values()}) == 3


def test_an_earlier_search_s_takes_go(project):
    takes = crowdforge.pareto("scene.yaml", generations=1, takes=1).takes[0].brains.parent
    old = (shutil.copytree(takes / "take-1", takes / "take-2") / "walker.json").read_bytes()
    crowdforge.pareto("scene.yaml", generations=1, takes=1, seed=5)
    assert [path.name for path in takes.glob("take-*")] == ["take-1"]
    assert len(json.loads((takes / "takes.json").read_text())["takes"]) == 1
    assert list(contents(takes / "previous" / "take-2").values()) == [old]


@needs_blender
def test_a_sequence_keeps_its_own_take_s_frames_and_no_other_s(tmp_path):
    def render(place, frames):
        trace = scripted_trace(tmp_path / "t.h5", np.full((4, 1, 2), place))
        crowdforge.render_shot(trace, "frames/a.####.png", frames=frames, size=(16, 16), samples=1)
        return sorted(path.stem for path in Path("frames").glob("*.png"))

    put("frames/a.0009.png")
    render(0, (1, 1))
    shutil.copy("frames/a.0001.png", "frames/a.0005.png")
    assert render(0, (2, 2)) == ["a.0001", "a.0002", "a.0009"]
    assert render(1, (3, 3)) == ["a.0003", "a.0009"]
    assert len(contents("frames/previous")) == 3


@pytest.mark.parametrize(
    "output", ["staff.csv/a", "y" * 300, f"new/{'y' * 300}/a"], ids=["file", "long", "deep"]
)
@pytest.mark.parametrize(
    "command",
    [
        "simulate -o {}.h5",
        "serve scene.yaml --port 0 -o {}.h5",
        "evaluate scene.yaml --trace {}.h5",
        "train scene.yaml --brains {}",
        "pareto scene.yaml --brains {}",
        "check scene.yaml -o {}.png",
        "export t.h5 -o {}.csv",
        "report t.h5 -o {}.png",
        "preview t.h5 -o {}.png",
        "demo -o {}",
        "new {}",
    ],
)
def test_an_output_that_cannot_be_written_fails_before_the_work(project, monkeypatch, command, output):
    for work in ("crowdforge.sets.cached_set", "crowdforge.trace.reader.Trace.frames"):
        monkeypatch.setattr(work, lambda *_: pytest.fail("the work began"))
    before = set(Path().rglob("*"))
    result = run(command.format(output))
    assert result.exit_code == 1 and "cannot be written" in result.stderr
    assert set(Path().rglob("*")) == before


@pytest.mark.skipif(os.name != "posix" or os.geteuid() == 0, reason="root can write anywhere")
@pytest.mark.parametrize("locked", ["out", "out/a.txt"])
def test_what_is_read_only_is_not_replaced(locked):
    put("out/a.txt", "approved")
    Path(locked).chmod(0o555)
    with pytest.raises(CrowdforgeError, match="cannot be written"):
        write_text(Path("out/a.txt"), "new")
    assert contents() == {"out/a.txt": b"approved"}


@posix
@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_replaced_file_keeps_its_mode_and_its_link(link):
    (target := put("store/a.txt").absolute()).chmod(0o600)
    link(target, "link.txt")
    write_text(Path("link.txt"), "new")
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o600)
    assert target.samefile("link.txt")
