"""The viewer and the shared page in Chromium, worked with the mouse and the keys."""

from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from browsers import CHROMIUM
from click.testing import CliRunner
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from stages import drawn, open_stage, value
from viewing import MARKUP, lanes, running, until

from crowdforge import CrowdforgeError, export, preview
from crowdforge.commands import main
from crowdforge.render.viewer import page as shared_page

SOFTWARE_GL = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
NOTES = "# Round 1, from the director\nscale: {7005: 1.1}  # taller\n"


@pytest.fixture(scope="module")
def browser():
    assert CHROMIUM, "there is no chromium on the path"
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=SOFTWARE_GL)


@contextmanager
def opened(browser, address, size):
    """It fails if the page asks for anything but itself, or meets an error."""
    page, asked, errors = browser.new_page(viewport=dict(zip(("width", "height"), size, strict=True))), [], []
    page.set_default_timeout(60_000)
    page.on("request", lambda request: asked.append(request.url))
    page.on("websocket", lambda socket: asked.append(socket.url.replace("ws:", "http:") + "/"))
    page.on("pageerror", errors.append)
    page.on("console", lambda line: line.type == "error" and errors.append(line.text))
    page.goto(f"{address}?fixedDpr=0.5")
    yield page
    assert [url for url in asked if not url.startswith((address, "blob:", "data:"))] == [] == errors
    page.close()


class Artist:
    def __init__(self, page, app):
        self.page, self._app = page, app
        self.arrive()

    def arrive(self):
        self.page.locator(".mantine-Notification-closeButton").click()  # it warns of software drawing
        self.sees("Mouse and keys")

    def sees(self, text):
        expect(self.page.get_by_text(text).locator("visible=true").first).to_be_visible()

    def press(self, name, role="button"):
        # Waiting for it to hold still would cost a drawing of the scene for each look.
        self.page.get_by_role(role, name=name, exact=True).click(force=True)

    def field(self, label):
        return self.page.locator(f'xpath=//label[.="{label}"]/following::input[not(@type="hidden")][1]')

    def choose(self, label, option):
        self.field(label).click(force=True)
        self.press(option, "option")

    def pixel(self, *point):
        """Where the page draws a point of the world."""
        box = self.page.locator("canvas").first.bounding_box()

        def fitted():
            clients = self._app.server.get_clients().values()
            return [each for each in clients if abs(each.camera.aspect - box["width"] / box["height"]) < 0.02]

        share = self._app.viewport.lens(until(fitted)[-1]).project(np.array([point]))[0]
        return share * [box["width"], box["height"]] + [box["x"], box["y"]]

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=3)
        self.page.mouse.up()


@pytest.mark.browser
def test_a_round_of_notes_exports_as_just_those_changes(browser):
    trace = lanes(count=7, groups=(MARKUP, "guests"), areas={MARKUP: "POLYGON ((0 0, 9 0, 9 5, 0 0))"})
    Path("edits.yaml").write_text(NOTES + f"# {MARKUP}\n")
    export(trace, "before.usd", edits="edits.yaml", frames=(1025, 1037))
    with running(trace) as app, opened(browser, app.address, (1000, 640)) as page:
        artist = Artist(page, app)
        frame = page.locator('xpath=//label[.="Frame"]/following::input[not(@type="hidden")][1]')
        frame.fill("1010")
        until(lambda: app.session.playhead.index == 9)
        frame.select_text()
        frame.press_sequentially("1025", delay=300)
        until(lambda: app.session.playhead.index == 24)
        artist.press("Fix", "tab")

        page.mouse.click(*artist.pixel(4, 4, 1))
        for text in ("7001", MARKUP, "Walks to its goal", "1.00 m/s", "4.0 m, in frames 1001 to 1049"):
            artist.sees(text)
        artist.press("Hide")
        artist.sees("Hide: 7001.")

        page.mouse.click(*artist.pixel(4, 6, 1))
        artist.sees("7002")
        artist.choose("Tool", "Bend the path")
        artist.sees("Click a point of the path")
        home, north = artist.pixel(4, 6, 0), artist.pixel(4, 7, 0)
        arrow = home + 0.4 * 80 * (north - home) / np.linalg.norm(north - home)
        artist.drag(arrow, arrow + 1.25 * (north - home))
        artist.sees("Bend the path: 7002.")

        page.keyboard.press("Escape")
        until(lambda: not app.session.selected.ids)
        corners = np.array([artist.pixel(4, y, 1.08) for y in (8, 10)])
        page.keyboard.down("Shift")
        artist.drag(corners.min(axis=0) - 6, corners.max(axis=0) + 6)
        page.keyboard.up("Shift")
        artist.sees("2, with 2 in this frame")
        artist.press("Hero")
        artist.sees("Hero: 2 people.")
        page.keyboard.press("Control+z")
        artist.sees("Undid hero")
        artist.choose("Tool", "Play an action")
        artist.choose("Action", "fall")
        artist.press("Apply")
        artist.sees("Play an action: 2 people.")

        page.reload()
        artist.arrive()
        artist.sees("edits.yaml has unsaved changes.")
        assert "hide" not in Path("edits.yaml").read_text()
        artist.press("Save")
        artist.sees("edits.yaml is saved.")
        assert page.evaluate("[window.ran, document.querySelectorAll('img[src=x]').length]") == [None, 0]

    assert Path("edits.yaml").read_text().startswith(NOTES + f"# {MARKUP}\nhide: [7001]\n")
    assert export(trace, "after.usd", edits="edits.yaml", frames=(1025, 1037)).heroes == 0
    stages = [open_stage(Path(name).absolute()) for name in ("before.usd", "after.usd")]
    before, after = (drawn(stage, 1037) for stage in stages)
    assert before.keys() - after.keys() == {7001}
    same = [each for each in after if all(np.array_equal(before[each][n], p) for n, p in after[each].items())]
    assert sorted(same) == [7000, 7005, 7006]
    for each in (7003, 7004):
        was, now = (max(points[:, 2].max() for points in take[each].values()) for take in (before, after))
        assert now < was - 0.15
    x, y, _ = value(stages[1], "/Crowd/Agents.positions", 1025)[2]
    assert x == pytest.approx(4, abs=0.01) and y == pytest.approx(7.25, abs=0.3)


@pytest.mark.browser
def test_a_page_plays_from_disk_through_the_shot_camera(browser):
    Path("edits.yaml").write_text("recast: {people: {colours: {top: red, bottom: red}}}")
    line = f"preview {lanes(count=1, events=None)} -o take.html --edits edits.yaml --camera 4,-4,1:4,2,1:35"
    assert "take.html (49 frames" in CliRunner().invoke(main, line.split()).stdout

    def red_column():
        red, green, blue = np.array(Image.open(BytesIO(page.screenshot())).convert("RGB"), int).T
        columns, _ = np.nonzero((red > 130) & (green < 80) & (blue < 80))
        return len(columns) > 50 and columns.mean() / 480

    with opened(browser, Path("take.html").absolute().as_uri(), (480, 360)) as page:
        page.locator(".mantine-Notification-closeButton").click()
        until(lambda: 0 < red_column() < 0.45)
        until(lambda: red_column() > 0.55)


def test_a_page_that_no_browser_could_open_is_refused(monkeypatch):
    monkeypatch.setattr(shared_page, "MOST_AGENT_FRAMES", 20_000)
    with pytest.raises(CrowdforgeError, match="--every 3"):
        preview(lanes(), "take.html")
    assert not Path("take.html").exists()
    assert preview(lanes("R&D.h5"), "take.html", every=3) == range(1001, 1050, 3)
    assert "<title>R&amp;D</title>" in Path("take.html").read_text(encoding="utf-8")
    with pytest.raises(CrowdforgeError, match="are not for an"):
        preview("take.h5", "take.html", trail=2)
