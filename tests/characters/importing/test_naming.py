import pytest

from crowdforge.characters.importing.naming import choose_animation
from crowdforge.errors import CrowdforgeError

NAMES = [
    "Jump_Idle",
    "Idle",
    "Walking_Backwards",
    "Walking_A",
    "Walking_B",
    "Rig|Running",
    "SlowJog",
    "Hit_Head",
    "Hit_Leg",
]


@pytest.mark.parametrize(
    ("clip", "wanted", "chosen"),
    [
        ("idle", None, "Idle"),
        ("run", None, "Rig|Running"),
        ("jog", None, "SlowJog"),
        ("walk", "walking_b", "Walking_B"),
        ("dash", "Running", "Rig|Running"),
    ],
)
def test_an_animation_is_chosen_by_its_key_or_else_by_the_clips_name(clip, wanted, chosen):
    assert choose_animation(clip, wanted, NAMES) == chosen


def test_the_first_of_several_plain_walks_is_taken_with_a_note(caplog):
    assert choose_animation("walk", None, NAMES) == "Walking_A"
    assert '"walk" plays "Walking_A"' in caplog.text


def test_a_files_only_animation_is_taken_whatever_it_is_called():
    assert choose_animation("walk", None, ["mixamo.com"]) == "mixamo.com"


@pytest.mark.parametrize(
    ("clip", "wanted", "message"),
    [
        ("hit", None, r"Choose from: Hit_Head, Hit_Leg\."),
        ("swim", None, "Add `animation: NAME`"),
        ("idle", "Idel", 'Did you mean "Idle"'),
    ],
)
def test_an_unclear_choice_is_refused_with_the_candidates(clip, wanted, message):
    with pytest.raises(CrowdforgeError, match=message):
        choose_animation(clip, wanted, NAMES)
