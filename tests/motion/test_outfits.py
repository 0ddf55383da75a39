"""Who each built-in person is, and what anyone wears."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from manual import blocks
from PIL import Image
from rigs import FIGURE, MESH, UVS
from scipy.spatial.distance import pdist
from scripted import scripted_trace
from shots import CROSSING, write_scene

import crowdforge
from crowdforge.characters import clip_files
from crowdforge.characters.importing.source import Rig, ShadedMesh, Source, Take
from crowdforge.characters.mannequin import mannequin
from crowdforge.characters.material import Material, Texture
from crowdforge.characters.outfits import assembled
from crowdforge.errors import CrowdforgeError
from crowdforge.exporters.opening import open_picture_shot, open_shot
from crowdforge.scene.identity import trait_score
from crowdforge.scene.loading import BUNDLED_SCENES
from crowdforge.scene.people import KINDS

(SLOTS,) = (block for block in blocks("reference/cast.md", "yaml") if block.startswith("character:"))
CLERK = "\nclips: {walk: clerk.glb}\n" + SLOTS
PLAIN = Texture.of(np.ones((2, 2)))


@pytest.fixture
def clerk(tmp_path, monkeypatch):
    """A file whose meshes are a body, three heads of hair, and a cap with its badge."""
    skeleton, walk = FIGURE.skeleton, mannequin().clips[2]
    body = replace(MESH, name="Body", uvs=UVS, face_material=0 * MESH.face_material)
    parts = [ShadedMesh(body, (Material("Shirt", texture=PLAIN),))] + [
        ShadedMesh(
            replace(body, name=name, uvs=None, vertices=MESH.vertices * [1, 1, tall]), (Material(name),)
        )
        for name, tall in {"Hair_Short": 1, "Hair_Long": 1, "Hair_Bun": 1, "Cap": 1.1, "Badge": 1}.items()
    ]
    take = Take(skeleton.world(walk.sample(np.arange(70) / 30 / walk.cycle)).matrices(), 30)
    rig = Rig(skeleton.names, np.array(skeleton.parents), skeleton.world(skeleton.rest).matrices())
    monkeypatch.setattr(
        clip_files, "read_source", lambda path: Source(path, rig, {"walk": lambda: take}, lambda: parts)
    )
    (tmp_path / "clerk.glb").touch()
    Image.new("RGB", (2, 2), "red").save(tmp_path / "check.png")
    (tmp_path / "torn.png").write_bytes(b"\x89PNG")


def dealt(folder, cast="groups:", edits=None, ids=range(1000), **header):
    """Odd ids are guards."""
    ids, files = np.array(ids), {}
    header |= {"ids": ids, "group": ids % 2, "groups": ("visitors", "guards")}
    for name, text in {"clips": cast, "edits": edits}.items():
        if text:
            files[name] = folder / f"{name}.yaml"
            files[name].write_text(text, encoding="utf-8")
    with open_shot(scripted_trace(folder / "t.h5", np.zeros((2, len(ids), 2)), **header), **files) as shot:
        return shot.cast


def worn(cast):
    return [frozenset(part.meshes[0].name for part in cast.outfits[outfit]) for outfit in cast.outfit]


def kinds(cast):
    return np.array([list(KINDS)[role.variant] for role in cast.roles])[cast.role]


def heights(cast):
    return np.array([role.actor.character.height for role in cast.roles])[cast.role] * cast.scale


def test_slots_deal_shared_meshes_and_textures_by_weight_on_one_role(tmp_path, clerk):
    cast = dealt(tmp_path, CLERK, ids=range(4000))
    outfits = worn(cast)
    share = {name: count / 4000 for name, count in Counter(name for each in outfits for name in each).items()}
    expected = {"Body": 1, "Hair_Short": 0.4, "Hair_Bun": 0.2, "Hair_Long": 0.15, "Cap": 0.25, "Badge": 0.25}
    assert share == pytest.approx(expected, abs=0.025)
    assert not any({"Cap", "Hair_Long"} <= each or {"Hair_Short", "Hair_Bun"} <= each for each in outfits)
    assert len(cast.roles) == 1 and len(cast.parts) == 7
    plain, check = sorted(
        {outfit[0] for outfit in cast.outfits}, key=lambda part: part.materials[0].texture != PLAIN
    )
    assert plain.meshes is check.meshes and plain.materials[0].is_tinted
    assert check.materials[0].texture.data == (tmp_path / "check.png").read_bytes()
    assert check.materials[0] in cast.materials
    assert cast.scale == pytest.approx(1, abs=0.01)  # a tall cap shrinks nobody
    assert [{mesh.name for mesh in assembled(cast.parts_of(agent)).meshes} for agent in range(20)] == outfits[
        :20
    ]


def test_a_group_and_an_edit_change_the_odds_and_nothing_else(tmp_path, clerk):
    before = worn(dealt(tmp_path, CLERK))
    assert worn(dealt(tmp_path, CLERK, ids=range(999, 0, -7))) == before[999:0:-7]
    after = worn(
        dealt(tmp_path, CLERK + "groups: {guards: {slots: {Hat: CAP}}}", "recast: {1: {slots: {hat: none}}}")
    )
    assert after[::2] == before[::2] and "Cap" not in after[1]
    assert after[3::2] == [each - {"Hair_Long"} | {"Cap", "Badge"} for each in before[3::2]]


@pytest.mark.parametrize(
    ("look", "message"),
    [("people: child", "is for the built-in people"), ("slots: {beard: beard}", 'no slot named "beard"')],
)
def test_a_recast_that_the_agents_own_character_cannot_take_is_refused(tmp_path, look, message):
    with pytest.raises(CrowdforgeError, match=message):
        dealt(tmp_path, "groups: {guards: robot}", f"recast: {{1: {{{look}}}}}")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Hair_Short", "Hair_Shrot", r':7: .*no mesh named "Hair_Shrot". Did you mean "Hair_Short"'),
        ("Shirt: check", "Shrit: check", r':11: .*no material named "Shrit"'),
        ("Shirt: check", "Cap: check", r':11: .*"Cap" has no UVs'),
        ("check.png", "lost.png", r":11: .*there is no such file"),
        ("check.png", "torn.png", r":11: .*cannot be read as an image"),
        ("none: 3", "none: -3", r":9: .*greater than or equal to 0"),
        ("{none: 1, check", "{none: 0}\n#", r":11: .*weight above 0"),
        ("{none: 1, check", "[Body, none]\n#", r":6: .*can leave an agent with no mesh"),
        ("clips:", "groups: {guards: {slots: {hat: capp}}}\nclips:", r':2: .*no hat named "capp"'),
        ("clips:", "groups: {guards: {slots: {hatt: cap}}}\nclips:", r':2: .*no slot named "hatt"'),
        ("clips:", "groups: {guards: {people: man}}\nclips:", r":2: .*your own `pedestrian` replaces"),
        ("clips:", "groups: {guards: woman}\nclips:", r":2: .*List it under `people`"),
    ],
)
def test_a_mistake_in_a_slot_is_named_with_its_line(tmp_path, clerk, old, new, message):
    with pytest.raises(CrowdforgeError, match=f"clips.yaml{message}"):
        dealt(tmp_path, CLERK.replace(old, new), ids=range(2))


def test_in_a_trace_that_names_nobody_each_suits_their_height_and_keeps_it(tmp_path):
    height = np.tile([1.1, 1.52, 1.72, 1.95], 250)
    cast = dealt(tmp_path, height=height)
    assert [set(kinds(cast)[first::4]) for first in range(4)] == [
        {"child"},
        {"woman", "old_woman"},
        {"woman", "man", "old_woman", "old_man"},
        {"man"},
    ]
    assert heights(cast) == pytest.approx(height)
    assert len(cast.roles) == 5 and {role.name for role in cast.roles} == {"pedestrian"}


def test_a_cast_files_mix_resizes_only_those_whom_it_does_not_suit_and_an_edit_scales_anyone(tmp_path):
    mix = "groups: {guards: {people: {Children: 1, women: 3}, slots: {bottom: skirt}}}"
    cast = dealt(tmp_path, mix, "scale: {0: 0.5}", height=1.75)
    children = kinds(cast) == "child"
    assert children[1::2].mean() == pytest.approx(0.25, abs=0.05) and not children[::2].any()
    assert heights(cast)[children].max() < 1.5
    assert heights(cast)[~children] == pytest.approx([0.875] + [1.75] * (999 - children.sum()))
    assert all(any(name.endswith(("skirt", "dress")) for name in each) for each in worn(cast)[1::2])


def test_a_scenes_mix_sets_who_people_are_and_their_heights(tmp_path):
    mix = CROSSING.replace("goal: east", "goal: east, people: {child: 1, old_man: 1}")
    with open_shot(
        crowdforge.simulate(write_scene(tmp_path, mix), duration=0.1).trace, groups=["eastbound"]
    ) as shot:
        kind, pace = kinds(shot.cast), trait_score(1, "pace", shot.ids)
        assert set(kind) == {"child", "old_man"}
        assert shot.height[kind == "child"].max() < 1.5 < 1.6 < shot.height[kind == "old_man"].min()
        assert heights(shot.cast) == pytest.approx(shot.height)
        assert pace[kind == "old_man"].mean() < pace[kind == "child"].mean() - 0.5
    with pytest.raises(CrowdforgeError, match=r'scene.yaml:\d+: .*"chlid". Did you mean "child"'):
        crowdforge.check(write_scene(tmp_path, mix.replace("child", "chlid")))


def test_no_two_of_the_hundred_nearest_in_the_readmes_picture_are_alike(tmp_path):
    take = crowdforge.simulate("street", output=tmp_path / "street.h5").trace
    with open_picture_shot(take, camera=BUNDLED_SCENES / "street/camera.yaml") as shot:
        index, cast = 179, shot.cast
        now = shot.trace.frames(index, index + 1)
        seen = np.flatnonzero(
            now.active[0] & shot.camera.sees(index, (2, 1), now.position[0], 0 * cast.scale)
        )
        nearest = seen[
            np.argsort(np.linalg.norm(now.position[0, seen] - shot.camera.eye[index], axis=1))[:100]
        ]
    assert np.isin(nearest, shot.heroes).all()  # so each is seen in its own outfit
    assert len(nearest) == 100 and len(set(kinds(cast)[nearest])) == 5
    same_outfit = pdist(cast.outfit[nearest, None]) == 0
    # In sRGB, of what shows from afar. A tenth of the range is plain to see.
    colours = np.hstack([cast.colours[zone][nearest] for zone in ("top", "skin", "hair")]) ** (1 / 2.2)
    assert not (same_outfit & (pdist(colours, "chebyshev") < 0.1)).any()
