"""Soldiers' looks, and blows that land."""

import numpy as np
import pytest
from fights import FPS, exchange, felled, measured
from rigs import performed, write_gltf, write_list

from crowdforge.characters.importing.acting import _meeting
from crowdforge.characters.mannequin import mannequin
from crowdforge.characters.mannequin.bones import JOINT
from crowdforge.exporters.opening import open_picture_shot

# Three on one, from ahead and either side; and a bystander.
PLACES = [(0, 0), (1.5, 0), (0.6, 0.95), (0.5, -1.3), (9, 9)]
BLOWS = [
    (0.75, 0, 1),
    (1.0, 2, 0),
    (1.5, 3, 0),
    (1.75, 1, 0),
    (2.0, 0, 2),
    (2.75, 2, 0),
    (3.5, 0, 3),
    (3.5, 3, 0),
]


@pytest.fixture(scope="module")
def brawl(tmp_path_factory):
    events = [row for k, blow in enumerate(BLOWS) for row in exchange(*blow, "wound" if k % 3 else "block")]
    heading = np.arctan2(*-np.array(PLACES, float).T[::-1]) * (np.arange(5) > 0)
    sides = {
        "group": [0, 1, 1, 1, 2],
        "groups": ("red", "blue", "farmers"),
        "height": [1.8, 1.6, 1.9, 1.7, 1.7],
    }
    path = tmp_path_factory.mktemp("brawl") / "t.h5"
    return felled(path, PLACES, [], usually="fighting", heading=heading, events=events, **sides)


def names_played(shot):
    """F × n."""
    actions = np.concatenate([shot.cast.named(block.cues, block.agents).action for block in shot.blocks()])
    return np.array([*shot.cast.action_names, ""])[actions]


@pytest.mark.parametrize("weapon", ["sword", "spear"])
def test_every_blow_lands_and_the_feet_stay_put(brawl, tmp_path, weapon):
    (cast := tmp_path / "cast.yaml").write_text(f"groups: {{red: {{right_hand: {weapon}}}}}")
    with open_picture_shot(brawl, heroes="all", clips=cast) as shot:
        _, (misses, unaimed) = measured(shot)
        hero = next(each for each in shot.baked_heroes() if each.agent == 0)
        joints = shot.cast.role_of(0).skeleton.world(hero.pose).translation
    assert len(misses) == len(BLOWS) and misses.max() < 0.2 < unaimed.max()
    assert np.ptp(joints[:, [JOINT["left_foot"], JOINT["right_foot"]]], axis=0).max() < 0.03


def test_both_sides_meet_on_the_frame_and_keep_their_guard_between(brawl):
    with open_picture_shot(brawl) as shot:
        names = names_played(shot)
        takes = {
            each for block in shot.blocks() for each in block.cues.upper_action[names == "strike"].tolist()
        }
    assert all(names[round(time * FPS), striker] == "strike" for time, striker, _ in BLOWS)
    assert names[18, 1] == "block" and names[26, 0] == "reel" and names[50, 2] == "reel"
    assert set(names[:, 4]) == {"guard"} and set(names.ravel()) == {"guard", "strike", "block", "reel"}
    assert len(takes) > 1


def test_those_who_deal_blows_are_soldiers_unless_the_cast_says_otherwise(brawl, tmp_path):
    def looks(**options):
        with open_picture_shot(brawl, **options) as shot:
            cast = shot.cast
        worn = [" ".join(part.meshes[0].name for part in cast.outfits[each]) for each in cast.outfit]
        return (
            worn,
            [[cast.props[prop].name for prop in row if prop >= 0] for row in cast.held],
            cast.colours["top"],
        )

    worn, held, tops = looks()
    assert ["tunic" in each and "helmet" in each for each in worn] == [True] * 4 + [False]
    assert held == [["shield", "sword"]] * 4 + [[]]
    assert tops.argmax(axis=1)[:4].tolist() == [2, 0, 0, 0]
    (cast := tmp_path / "cast.yaml").write_text(
        "groups: {red: {left_hand: none, slots: {hat: none}, colours: {top: green}}}"
    )
    worn, held, tops = looks(clips=cast)
    assert "tunic" in worn[0] and "helmet" not in worn[0] and held[0] == ["sword"] and tops[0].argmax() == 1


def test_an_artists_character_strikes_with_its_own_attack(brawl, tmp_path):
    swing = next(each for each in mannequin().actions if each.name == "stumble")
    figure = write_gltf(tmp_path / "a.glb", {"walk": performed("walk"), "swing": swing.poses})
    clips = {"walk": {"file": figure, "animation": "walk"}}
    cast = write_list(tmp_path, clips, actions={"attack": {"file": figure, "animation": "swing"}})
    with open_picture_shot(brawl, heroes="all", clips=cast) as shot:
        role, (_, (misses, _)) = shot.cast.roles[0], measured(shot)
    (strike,), (attack,) = (
        [role.actor.actions[each] for each in role.takes[name]] for name in ("strike", "attack")
    )
    assert strike.poses is attack.poses and misses.max() < 0.3


def test_an_imported_swing_lands_when_it_is_in_front_and_not_where_it_is_fastest():
    time = np.linspace(0, 1, 49)
    angle = np.pi / 2 * (np.tanh(12 * (time - 0.5)) * 1.5 - 1)  # fastest out at the right
    hand = np.stack([np.cos(angle), np.sin(angle), 0 * angle], axis=-1)[:, None]
    assert np.interp(_meeting("block", hand), time, angle) == pytest.approx(-np.pi / 2, abs=0.6)
    assert np.interp(_meeting("strike", hand), time, angle) == pytest.approx(0, abs=0.2)
