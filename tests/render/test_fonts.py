import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager
from PIL import Image
from scripted import skirmish

from crowdforge import preview, report
from crowdforge.render import burn_in, fonts
from crowdforge.render.comparisons import draw_front, draw_study
from crowdforge.render.fitness import draw_fitness

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def write_font(path, family, letter, height):
    """Its one letter is a block."""
    pen, builder = TTGlyphPen(None), FontBuilder(1000)
    pen.moveTo((0, 0))
    for corner in ((0, height), (900, height), (900, 0)):
        pen.lineTo(corner)
    pen.closePath()
    builder.setupGlyphOrder([".notdef", "block"])
    builder.setupCharacterMap({ord(letter): "block"})
    builder.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "block": pen.glyph()})
    builder.setupHorizontalMetrics({".notdef": (1000, 0), "block": (1000, 0)})
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": family, "styleName": "Regular"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(path)
    return str(path)


@pytest.fixture
def install(monkeypatch):
    """Makes these the only installed fonts."""

    def forget():
        for function in (fonts._installed, fonts._families_for, burn_in._name_tag):
            function.cache_clear()

    def only(*paths):
        forget()
        monkeypatch.setattr(font_manager, "findSystemFonts", lambda: paths)

    yield only
    forget()


def key(path, name):
    picture = np.zeros((60, 200, 4), "u1")
    burn_in.burn_key(picture, [(name, "red")])
    Image.fromarray(picture).save(path)


def study(path, name):
    costs = {"values": [1], "mean": 1}
    draw_study(path, {"a": [{"variant": name, "cost": costs, "fresh_cost": costs, "curve": [2, 1]}]})


def take(path, **header):
    return skirmish(path.with_suffix(".h5"), **header)


PICTURES = {
    "legend": lambda path, name: preview(take(path, groups=(name, "b")), path),
    "area": lambda path, name: preview(take(path, areas={name: "POLYGON ((1 1, 9 1, 9 9, 1 1))"}), path),
    "report": lambda path, name: report(take(path, brains={name: ""}), output=path),
    "key": key,
    "fitness": lambda path, name: draw_fitness(path, {name: [[1, 2], [1, 2]]}, {name: [1]}, True),
    "front": lambda path, name: draw_front(path, [{name: 1, "b": 2}], []),
    "study": study,
}


@pytest.mark.parametrize("kind", PICTURES)
def test_a_name_is_drawn_in_an_installed_font_that_has_its_letters(tmp_path, install, caplog, kind):
    pictures = []
    for height in (200, 700):
        (tmp_path / "broken.ttf").write_text("no font")
        font = write_font(tmp_path / f"{height}.ttf", f"Blocks {kind} {height}", "群", height)
        install(str(tmp_path / "broken.ttf"), font)
        PICTURES[kind](tmp_path / "a.png", r"$\群$")
        pictures.append((tmp_path / "a.png").read_bytes())
    assert pictures[0] != pictures[1]
    assert not caplog.text


def test_letters_that_no_font_has_give_one_plain_note(tmp_path, install, caplog):
    install()
    PICTURES["legend"](tmp_path / "a.png", "群衆\t")
    assert [message.partition(",")[0] for message in caplog.messages] == ["No installed font has 群 衆"]
