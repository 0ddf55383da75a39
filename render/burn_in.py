"""Text over a preview: a frame's number, agents' ids, and a key. Pictures are height × width × RGBA."""

from collections.abc import Iterable
from functools import cache, lru_cache

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from crowdforge.render import palette
from crowdforge.render.fonts import USUAL, using_installed_fonts

ID_PX, CAPTION_PX = 11, 16  # heights of type
MARGIN_PX, STEM_PX = 10, 6
# A label keeps this much room round it, or those of a crowd would hide the crowd.
ROOM_PX = 12
HERO = "#ffd43b"
MOST_KEY_ENTRIES = 12


def burn_caption(picture: NDArray, text: str) -> None:
    tag = _tag(text, CAPTION_PX, palette.PAPER, palette.INK)
    _paste(picture, tag, MARGIN_PX, len(picture) - MARGIN_PX - len(tag))


def burn_key(picture: NDArray, entries: list[tuple[str, str]]) -> None:
    for row, (name, colour) in enumerate(entries[:MOST_KEY_ENTRIES]):
        tag = _name_tag(" ".join(name.split())[:40], ID_PX + 2, colour)
        _paste(picture, tag, MARGIN_PX, MARGIN_PX + row * (len(tag) + 2))


def burn_ids(picture: NDArray, points: NDArray, ids: NDArray, is_hero: NDArray) -> None:
    """A label on a stem above each point (M × 2), for as many as fit: heroes first, then in this order."""
    height, width = picture.shape[:2]
    taken, (ink,) = np.zeros((height, width), bool), to_rgba_array(palette.INK) * 255
    order = np.argsort(~is_hero, kind="stable")
    labels: Iterable = zip(points[order].astype(int).tolist(), ids[order], is_hero[order], strict=True)
    for (x, y), number, hero in labels:
        if not (0 <= x < width and 0 <= y < height) or (taken[y, x] and not hero):
            continue
        tag = _tag(str(number), ID_PX, palette.INK, HERO if hero else palette.PAPER)
        tall, wide = tag.shape[:2]
        left, top = max(0, min(x - wide // 2, width - wide)), max(0, y - STEM_PX - tall)
        box = np.s_[top : top + tall, left : left + wide]
        if taken[box].any() and not hero:
            continue
        picture[top:y, x] = ink
        _paste(picture, tag, left, top)
        taken[max(0, top - ROOM_PX) : y + 1, max(0, left - ROOM_PX) : left + wide + ROOM_PX] = True


@lru_cache(maxsize=4096)
def _tag(text: str, size: int, ink: str, paper: str) -> NDArray:
    image = Image.new("RGBA", (int(font(size).getlength(text)) + size // 2, size + size // 3), paper)
    ImageDraw.Draw(image).text((image.width // 2, image.height // 2), text, ink, font(size), anchor="mm")
    return np.asarray(image)


@lru_cache(maxsize=4 * MOST_KEY_ENTRIES)
def _name_tag(name: str, size: int, paper: str) -> NDArray:
    """Slower than `_tag`, but Pillow has only one font at a time."""
    # At 72 to the inch, a point is a pixel.
    figure = Figure((2 * size * (len(name) + 1) / 72, (size + size // 3 + 0.01) / 72), 72, facecolor=paper)
    left = size / 4 / figure.bbox.width
    text = figure.text(left, 0.25, name, color=palette.PAPER, size=size, parse_math=False)
    canvas = FigureCanvasAgg(figure)
    with using_installed_fonts(figure):
        canvas.draw()
        return np.array(canvas.buffer_rgba())[:, : int(text.get_window_extent().x1) + size // 4]


@cache
def font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(findfont(USUAL), size)


def _paste(picture: NDArray, tag: NDArray, left: int, top: int) -> None:
    room = picture[top : top + len(tag), left : left + tag.shape[1]]
    room[:] = tag[: len(room), : room.shape[1]]
