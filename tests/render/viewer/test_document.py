"""An edits file's text changes only where an edit is made."""

import pytest

from crowdforge.render.viewer.document import Document, in_line

NOTES = """\
# Round 1
hide: [7000,   7001]   # in the lens

# Moves
offset:
    7002: [1, 0]  # off the kerb
    # she was late
    '7003': [0, 1]

# Round 2
recast: {7004: {colours: {top: "#b8382f"}}}
play:
- {ids: 7005, clip: wave}  # hello
# The end
"""
MEMBERS = {"guests": [7004, 7005, 7006], "pair": [7005, 7007]}.__getitem__


def test_what_is_not_touched_stays_letter_for_letter():
    document = Document(NOTES)
    document.unlist("hide", {9}, MEMBERS)
    document.put("offset", {7003: [0.5, 2.0], 7009: [1, 1]})
    document.append("play", in_line({"ids": 7001, "clip": "fall"}))
    document.add("heroes", [7002])
    assert document.text() == (
        NOTES.replace("[0, 1]\n", "[0.5, 2]\n    7009: [1, 1]\n").replace(
            "# hello\n", "# hello\n- {ids: 7001, clip: fall}\n"
        )
        + "heroes: [7002]\n"
    )


def test_the_comments_of_an_entry_outlive_it():
    document = Document(NOTES)
    document.unlist("hide", {7000, 7001}, MEMBERS)
    document.unmap("offset", {7002}, MEMBERS)
    document.unmap("recast", {7004}, MEMBERS)
    document.unspell("play", {7005}, MEMBERS)
    assert [line.strip() for line in document.text().splitlines() if line] == [
        *("# Round 1", "# in the lens", "# Moves", "offset:", "'7003': [0, 1]", "# off the kerb"),
        *("# she was late", "# Round 2", "# hello", "# The end"),
    ]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "hide: [5]\n"),
        ("# nothing yet", "# nothing yet\nhide: [5]\n"),
        ("hide:\n", "hide: [5]\n"),
        ("hide: 1, 2  # two\n", "hide: [1, 2, 5] # two\n"),
        ("hide:\n  - 1  # one\n", "hide:\n  - 1  # one\n  - 5\n"),
        ("{turn: {1: 5}}  # short", "{turn: {1: 5}, hide: [5]} # short\n"),
        ("---\nturn: {1: 5}\n...\n", "---\nturn: {1: 5}\nhide: [5]\n...\n"),
        ("hide: &two [1, 2]\nheroes: *two\n", "hide: [1, 2, 5]\nheroes: [1, 2]\n"),
    ],
)
def test_any_way_of_writing_a_list_can_be_added_to(before, after):
    document = Document(before)
    document.add("hide", [5])
    assert document.text() == after


def test_taking_one_person_out_of_a_name_leaves_the_others_as_they_were():
    document = Document(
        "hide: [guests]\nturn: {7006: 1, guests: 2, pair: 3}\nplay: [{id: guests, clip: wave}]\n"
    )
    document.unlist("hide", {7004}, MEMBERS)
    document.unmap("turn", {7004}, MEMBERS)
    document.unspell("play", {7004}, MEMBERS)
    assert document.text() == (
        "hide: [7005, 7006]\nturn: {7006: 1, 7005: 3, 7007: 3}\nplay: [{id: [7005, 7006], clip: wave}]\n"
    )
