"""Fonts for the user's names, which may be in any script."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

USUAL = "DejaVu Sans"  # comes with matplotlib
REGULAR = 400  # a font's weight

log = logging.getLogger(__name__)


@contextmanager
def using_installed_fonts(figure: Figure) -> Iterator[None]:
    """Draw the figure within this. Letters that the usual font lacks come from any other that has them."""
    texts = figure.findobj(Text)
    letters = {letter for text in texts for letter in text.get_text() if letter.isprintable()}
    if lacking := _lacking(font_manager.get_font(font_manager.findfont(USUAL)), frozenset(letters)):
        for text in texts:
            text.set_fontfamily([USUAL, *_families_for(lacking)])
    with warnings.catch_warnings():
        # Matplotlib would warn of each letter and script, and `_families_for` has said it once.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


@cache
def _families_for(letters: frozenset[str]) -> list[str]:
    families = []
    for entry in _installed():
        if letters and (left := _lacking(FT2Font(entry.fname), letters)) != letters:
            # Matplotlib's own list is as old as its cache, and so lacks a font that was installed since.
            font_manager.fontManager.addfont(entry.fname)
            families.append(entry.name)
            letters = left
    if letters:
        log.warning(
            "No installed font has %s, so pictures show boxes. Install one that does, such as Noto.",
            " ".join(sorted(letters)[:10]),
        )
    return families


@cache
def _installed() -> list[font_manager.FontEntry]:
    """Those most like the usual font first."""
    entries = []
    for path in font_manager.findSystemFonts():
        # Matplotlib cannot scale a font of bitmaps, such as colour emoji.
        with suppress(OSError, RuntimeError, ValueError):
            entries.append(font_manager.ttfFontProperty(FT2Font(path)))

    def unlikeness(entry: font_manager.FontEntry) -> tuple[bool, int, bool, str]:
        weight = entry.weight if isinstance(entry.weight, int) else REGULAR
        return (
            entry.style != "normal",
            abs(weight - REGULAR),
            "Sans" not in entry.name,
            Path(entry.fname).name,
        )

    # The font of last resort has a box for every letter.
    return sorted(
        (each for each in entries if "lastresort" not in each.name.lower().replace(" ", "")), key=unlikeness
    )


def _lacking(font: FT2Font, letters: frozenset[str]) -> frozenset[str]:
    return frozenset(letter for letter in letters if not font.get_char_index(ord(letter)))
