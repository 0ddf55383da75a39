"""The controls, worked through the page's own messages."""

from html import escape
from pathlib import Path

import numpy as np
import pytest
from scripted import scripted_trace
from viewing import MARKUP, Client, lanes, running, socket_to, until


@pytest.fixture
def opened(request, caplog):
    trace = request.param() if hasattr(request, "param") else lanes()
    with running(trace, camera="4,-4,1:4,2,1:35") as app, socket_to(app.address) as connection:
        yield app, Client(connection)
    assert [each.exc_info for each in caplog.get_records("call") if each.exc_info] == []


def click(client, x, y):
    """Straight down."""
    ray = {"ray_origin": [x, y, 9], "ray_direction": [0, 0, -1], "screen_pos": [[0.5, 0.5]]}
    client.send("ScenePointerMessage", event_type="click", modifier=None, **ray)


def test_it_plays_a_span_and_the_camera_follows(opened):
    app, client = opened
    client.set("Camera", "Follow the selection")
    client.wait_for("Select someone to follow")
    click(client, 2, 4)
    for name, value in (("Camera", "Follow the selection"), ("Frames", [1001, 1013]), ("Loop", False)):
        client.set(name, value)
    client.press("Play / pause")
    until(lambda: app.session.playhead.index == 12 and not app.session.playhead.playing)
    until(lambda: np.allclose(app.viewport.drawing.root.position, [-1, 0, 0]))
    click(client, 2, 6)  # which is where the next person now shows
    until(lambda: app.session.selected.ids == (7002,))
    client.set("Camera", "Shot camera")
    (browser,) = app.server.get_clients().values()
    until(lambda: np.allclose(browser.camera.position, [4, -4, 1]))


def test_a_click_on_a_path_goes_to_that_frame(opened):
    app, client = opened
    click(client, 2, 4)
    click(client, 5, 4)
    until(lambda: app.session.playhead.index == 36)
    assert app.session.selected.ids == (7001,)


def test_an_area_is_drawn_and_those_in_it_are_recast(opened):
    app, client = opened
    client.set("Draw", "box")
    click(client, 1, 1)
    click(client, 3.5, 5)
    client.wait_for("area: {box: [[1, 1], [3.5, 5]]}")
    client.press("Select those in it now")
    for name, value in (("Tool", "Recast"), ("Paint", "top"), ("Colour", [255, 0, 0]), ("Person", "child")):
        client.set(name, value)
    client.press("Apply")
    client.wait_for("Recast: 2 people")
    assert app.session.file.text.splitlines() == [
        *("select:", "  selection_1: {area: {box: [[1, 1], [3.5, 5]]}, at: {frame: 1001}}"),
        *("recast:", "  selection_1: {people: child, colours: {top: '#ff0000'}}"),
    ]


def test_an_overlap_of_two_edited_people_is_listed_once(opened):
    _, client = opened
    Path("edits.yaml").write_text("offset: {7000: [0, 1], 7001: [0, -1], 7005: [0, 9]}")
    labels = [each.get("updates", {}).get("label", "") for each in client.wait_for("7005 off the floor")]
    assert [each for each in labels if "overlaps" in each] == ["7000 overlaps 7001 at 1001"]


def test_a_moves_distance_is_not_left_for_a_bend(opened):
    _, client = opened
    client.set("By x, y, z", [4, 0, 0])
    client.set("Tool", "Bend the path")
    assert [0, 0, 0] in [each.get("updates", {}).get("value") for each in client.wait_for("'value': [0")]


def jam():
    places = np.tile([[1.0, 1], [8, 8], [8.1, 8]], (25, 1, 1))
    return scripted_trace(Path("take.h5"), places, fps=2)


@pytest.mark.parametrize("opened", [jam], indirect=True)
def test_the_reports_worst_are_listed_and_gone_to(opened):
    app, client = opened
    client.press("Find stuck people and contacts")
    seen = client.wait_for("7001 and 7002, frame")
    (entry,) = (each for each in seen if "7001 and 7002" in each.get("updates", {}).get("label", ""))
    client.send("GuiUpdateMessage", uuid=entry["uuid"], updates={"value": True})
    (browser,) = until(lambda: app.session.selected.ids == (7001, 7002) and app.server.get_clients()).values()
    until(lambda: np.allclose(browser.camera.look_at[:2], [8.05, 8]))


def named():
    return lanes(groups=(MARKUP, "b"), brains={MARKUP: ""}, states=(MARKUP,))


@pytest.mark.parametrize("opened", [named], indirect=True)
def test_names_reach_the_pages_html_only_escaped(opened):
    _, client = opened
    client.set("Colour by", "state")
    client.set("Group", MARKUP)
    client.press("Select by rule")
    # The legend, and the selection.
    seen = []
    while len({each.get("uuid") for each in seen if escape(MARKUP) in str(each.get("updates"))}) < 2:
        seen += client.wait_for("&lt;img")
    client.press("Hero")
    client.set("Ids", "<img>")
    client.press("Select these ids")
    seen += client.wait_for("Nobody has the id")
    assert not any("<img" in each.get("updates", {}).get("content", "") for each in seen)


def test_a_changed_file_offers_a_choice(opened):
    _, client = opened
    click(client, 2, 2)
    client.press("Hide")
    client.wait_for("has unsaved changes")
    Path("edits.yaml").write_text("hide: [7005]\n")
    client.press("Save")
    client.wait_for("has changed on disk")
    client.press("Save mine, and keep a copy of theirs")
    client.wait_for("The other version is kept")
    assert Path("edits.yaml").read_text() == "hide: [7000]\n"
