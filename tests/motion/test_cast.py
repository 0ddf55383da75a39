"""Who plays each agent, in what colours, and holding what."""

import numpy as np
import pytest
import trimesh
from manual import blocks
from maya_reader import MayaScene
from pxr import UsdGeom, UsdSkel
from rigs import performed, write_bvh, write_gltf
from scipy.spatial import KDTree
from scripted import scripted_trace
from stages import heroes_of, moved, open_stage, problems, to_world, value, world_matrix
from walks import journey, trace_of

from crowdforge.characters.outfits import assembled
from crowdforge.errors import CrowdforgeError
from crowdforge.exporters import export
from crowdforge.exporters.opening import open_shot

MIXED = """
groups:
  guards:
    characters: {pedestrian: 3, robot: 1}
    colours: {top: {"#ff0000": 1, navy: 1}, bottom: 00ff00}
    right_hand: {spear: 1, none: 2}
"""


def written(folder, text):
    (folder / "cast.yaml").write_text(text, encoding="utf-8")
    return folder / "cast.yaml"


def dealt(folder, text, ids=range(1000), **header):
    """Each agent's character and gaits, top colour and right-hand prop. Odd ids are guards."""
    ids = np.array(ids)
    header |= {"ids": ids, "group": ids % 2, "groups": ("visitors", "guards")}
    trace = scripted_trace(folder / "t.h5", np.zeros((1, len(ids), 2)), **header)
    with open_shot(trace, clips=written(folder, text)) as shot:
        cast = shot.cast
    roles = np.array([role.name + "'" * role.variant for role in cast.roles])[cast.role]
    return roles, cast.colours["top"], np.array([*(prop.name for prop in cast.props), ""])[cast.held[:, 1]]


def write_box(path, low, high):
    """In glTF's axes."""
    trimesh.Scene(trimesh.creation.box(bounds=[low, high])).export(path)


def test_a_group_draws_by_weight_and_other_groups_are_as_they_were(tmp_path):
    roles, tops, props = dealt(tmp_path, MIXED)
    guards, people = slice(1, None, 2), np.char.startswith(roles[1::2], "pedestrian")
    assert people.mean() == pytest.approx(0.75, abs=0.05)
    assert (props[guards][people] == "spear").mean() == pytest.approx(1 / 3, abs=0.06)
    assert set(props[guards][~people]) == {""}  # a robot has no hands
    colours, counts = np.unique(tops[guards].round(3), axis=0, return_counts=True)
    assert colours.tolist() == [[0, 0, 0.216], [1, 0, 0]] and counts.min() > 220
    for now, before in zip((roles, tops, props), dealt(tmp_path, "groups:"), strict=True):
        assert (now[::2] == before[::2]).all()


def test_the_draw_follows_id_and_seed_alone(tmp_path):
    everyone, some = dealt(tmp_path, MIXED), dealt(tmp_path, MIXED, ids=range(999, 0, -6))
    for many, few, reseeded in zip(everyone, some, dealt(tmp_path, MIXED, seed=2), strict=True):
        assert (many[999:0:-6] == few).all() and (many != reseeded).any()


def test_a_new_choice_changes_only_those_who_draw_it(tmp_path):
    before, *_ = dealt(tmp_path, MIXED)
    after, *_ = dealt(
        tmp_path, MIXED.replace("{pedestrian: 3, robot: 1}", "{mouse: 1, robot: 1, pedestrian: 3}")
    )
    assert set(after[after != before]) == {"mouse"}


def test_alternative_gaits_are_dealt_out_under_one_name(tmp_path):
    for name in ("walk", "fast_walk"):
        write_bvh(tmp_path / f"{name}.bvh", performed(name))
    roles, *_ = dealt(tmp_path, "clips: {walk: [walk.bvh, fast_walk.bvh]}")
    assert (roles == "pedestrian'").mean() == pytest.approx(0.5, abs=0.05)
    with open_shot(trace_of(tmp_path / "t.h5", [journey(1.9)] * 8), clips=tmp_path / "cast.yaml") as shot:
        (block,), cast = shot.blocks(), shot.cast
    assert cast.clip_names == ("walk",) and (block.cues.weights == 1).all()
    strides = 1.9 / 24 / np.diff(block.cues.phase[50:52], axis=0)[0]
    assert strides == pytest.approx(np.array([1.38, 1.69])[cast.role], abs=0.09)


def test_a_rigid_model_replaces_a_stand_in_and_faces_forward(tmp_path):
    write_box(tmp_path / "taxi.glb", (9, 0, -1), (11, 1.5, 3))
    trace = scripted_trace(tmp_path / "t.h5", np.zeros((9, 1, 2)), bodies=("vehicle",), radius=5**0.5 / 2)
    export(trace, tmp_path / "t.usd", clips=written(tmp_path, "characters: {vehicle: {model: taxi.glb}}"))
    stage = open_stage(tmp_path / "t.usd")
    (pose,) = stage.GetPrimAtPath("/Crowd/Agents/Poses").GetChildren()
    size = np.array(pose.GetAttribute("extent").Get()) * value(stage, "/Crowd/Agents.scales")
    assert size == pytest.approx(np.array([[-1, -0.5, 0], [1, 0.5, 0.75]]), abs=1e-5)


def test_a_prop_is_in_the_hand_alike_for_an_instance_and_for_heroes(tmp_path):
    write_box(tmp_path / "wand.glb", (-1, 0, -1), (1, 50, 1))
    cast = "props: {wand: {file: wand.glb, scale: 0.01}}\ngroups: {people: {right_hand: wand}}"
    active = np.arange(144)[:, None] < 41
    trace = trace_of(tmp_path / "t.h5", [journey(1.3, turn=0.1)], height=1.62, active=active)
    options = {"clips": written(tmp_path, cast), "frames": (40, 42), "up": "y", "units": "cm"}
    for name, heroes in (("crowd.usd", 0), ("hero.usd", 1), ("hero.ma", 1)):
        export(trace, tmp_path / name, heroes=heroes, **options)
    crowd, hero = open_stage(tmp_path / "crowd.usd"), open_stage(tmp_path / "hero.usd")
    assert problems(crowd) == problems(hero) == []

    held = UsdGeom.PointInstancer.Get(crowd, "/Crowd/Held")
    matrix = np.array(held.ComputeInstanceTransformsAtTime(40, 40)[0])
    wand = to_world(crowd, moved(value(crowd, "/Crowd/Held/Shapes/right_wand.points"), matrix))
    assert [list(held.ComputeMaskAtTime(frame)) for frame in (41, 42)] == [[], [False]]
    with open_shot(trace) as shot:
        figure = assembled(shot.cast.parts_of(0))
    mesh = figure.merged()
    hero.SetEditTarget(hero.GetSessionLayer())
    UsdSkel.BakeSkinning(UsdSkel.Root(prim := heroes_of(hero)[0]))
    points = to_world(hero, moved(value(hero, f"{prim.GetPath()}/Body.points", 40), world_matrix(prim, 40)))
    assert points[len(mesh.vertices) :] == pytest.approx(wand, abs=0.025)
    scene = MayaScene((tmp_path / "hero.ma").read_text(encoding="utf-8"))
    skinned = to_world(hero, scene.world_points(scene["agent_7000_plain_skinShape"], 40))
    assert KDTree(wand).query(skinned)[0].max() < 0.025

    fist = points[: len(mesh.vertices)][mesh.joints[:, 0] == figure.skeleton.names.index("right_hand")]
    grip, tip = to_world(crowd, moved([[0, 0, 0], [50, 0, 0]], matrix))
    heading = journey(1.3, turn=0.1)[1][39]
    assert np.linalg.norm(grip - fist.mean(axis=0)) < 0.03
    assert (tip - grip) @ [np.cos(heading), np.sin(heading), 0] > 0.3


def test_the_manuals_cast_exports_and_a_zone_replaces_a_texture(tmp_path):
    takes = {name: performed(name, 0.2 if name == "idle" else 2.5) for name in ("idle", "walk", "run")}
    takes |= {"Stroll": performed("start"), "Chop": performed("jog", 1), "Cheer": performed("run", 1)}
    write_gltf(tmp_path / "guard.glb", takes)
    write_gltf(
        tmp_path / "clerk.glb",
        {"walk": takes["walk"]},
        edit=lambda tree, _: tree["materials"][0].update(name="Shirt"),
    )
    write_box(tmp_path / "taxi.glb", (-1, 0, -2), (1, 1.5, 2))
    write_box(tmp_path / "halberd.glb", (0, 0, 0), (0.1, 2, 0.1))
    write_box(tmp_path / "suitcase.glb", (0, 0, -1), (0.3, 0.2, 0))
    groups = {"groups": ("commuters", "guards"), "group": np.arange(24) % 2}
    trace = scripted_trace(tmp_path / "t.h5", np.zeros((1, 24, 2)), states=("moving", "waiting"), **groups)
    examples = [block for block in blocks("reference/cast.md", "yaml") if not block.startswith("character:")]
    export(trace, tmp_path / "t.usd", clips=written(tmp_path, "\n".join(examples)))
    stage = open_stage(tmp_path / "t.usd")
    names = value(stage, "/Crowd/Cues.crowdforge:characters")[value(stage, "/Crowd/Cues.primvars:character")]
    assert (set(names[::2]), set(names[1::2])) == ({"pedestrian", "clerk"}, {"guard"})
    assert [path.name for path in (tmp_path / "t_textures").iterdir()] == ["cloth.png"]
    assert stage.GetAttributeAtPath("/Crowd/Looks/Shirt/Colour.inputs:varname").Get() == "colour_top"
    assert problems(stage) == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "groups:\n  gaurds: robot",
            r':2: groups.gaurds: t.h5 has no group named "gaurds". Did you mean "guards"',
        ),
        (
            "groups:\n  guards:\n    characters: [robbot]",
            r':3: .*no character named "robbot". Did you mean "robot"',
        ),
        (
            "groups:\n  guards: {left_hand: sheild}",
            r':2: .*no hand prop named "sheild". Did you mean "shield"',
        ),
        ("groups:\n  guards: {characters: {robot: 0}}", r":2: .*weight above 0"),
        ("groups:\n  guards: {characters: {robot: -1}}", r":2: .*greater than or equal to 0"),
        ("groups:\n  guards:\n    colours:\n      top: #ff0000", r":4: .*in quotes"),
        ("groups:\n  guards: {colours: {top: 001122}}", r":2: .*in quotes"),
        ("groups:\n  guards: {colours: {top: redish}}", r':2: .*no colour named "redish"'),
        ("groups:\n  guards: {colours: {cape: red}}", r':2: .*no zone named "cape"'),
        ("events:\n  shoot: atack", r':2: events.shoot: no action named "atack". Did you mean "attack"'),
        ("characters:\n  guard: {}", r":2: characters.guard.clips: is missing"),
        ("characters:\n  taxi: {model: taxi.glb, units: cm}", r":2: .*takes no `units`"),
        ("props:\n  axe: axe.glb", r":2: props.axe: .*there is no such file"),
        ("props:\n  axe: axe.obj", r':2: props.axe: "axe.obj" is not a glTF or FBX file'),
    ],
)
def test_a_mistake_in_the_cast_is_named_with_its_line(tmp_path, text, message):
    with pytest.raises(CrowdforgeError, match=f"cast.yaml{message}"):
        dealt(tmp_path, text, ids=range(2))
