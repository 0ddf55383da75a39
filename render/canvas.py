"""Paint thousands of small smooth-edged shapes at once.

Points are in pixels: x runs right, y runs down, and a pixel's middle has whole coordinates.
A colour is four bytes, RGBA, packed in one integer. Later shapes cover earlier ones.
"""

from collections.abc import Callable, Iterator

import numpy as np
from matplotlib.colors import to_rgba_array
from numpy.typing import ArrayLike, NDArray

from crowdforge.render.outlines import Outline

# Below this radius a nose would leave too little of a disc's own colour.
SMALLEST_NOSE_PX = 2.5
NOSE_SLOPE = 0.6  # tangent of half the wedge's angle
RING_STROKE, CROSS_STROKE = 0.2, 0.5  # widths, in radii
# Bounds the scratch arrays when discs are large.
PIXELS_AT_ONCE = 500_000
ALTERNATE_BYTES = np.uint32(0x00FF00FF)

# How far inside a shape of some radius an offset x, y from its centre lies.
Depth = Callable[[NDArray, NDArray, NDArray], NDArray]


def packed(colours: ArrayLike) -> NDArray:
    """Matplotlib's colours as the canvas takes them."""
    return (to_rgba_array(colours) * 255).round().astype(np.uint8).view(np.uint32).reshape(-1)


BLACK, WHITE = packed(["black", "white"])


class Canvas:
    def __init__(self, background: NDArray) -> None:
        self.pixels = background.copy()  # height × width × RGBA
        self._words = self.pixels.view(np.uint32).reshape(-1)

    def lines(self, start: NDArray, end: NDArray, colour: NDArray, opacity: NDArray) -> None:
        """Hairlines: one sample for each pixel along the longer axis, shared by two pixels across it."""
        steep = abs(end[:, 1] - start[:, 1]) > abs(end[:, 0] - start[:, 0])
        (along0, across0), (along1, across1) = (np.where(steep, p.T[::-1], p.T) for p in (start, end))
        first, stop = np.ceil([np.fmin(along0, along1), np.fmax(along0, along1)]).clip(
            0, max(self.pixels.shape)
        )
        counts = (stop - first).astype(int)
        line = np.repeat(np.arange(len(counts)), counts)
        along = (np.arange(len(line)) + (first - (counts.cumsum() - counts))[line]).astype(np.float32)
        across = across0[line] + (along - along0[line]) * (across1 - across0)[line] / (along1 - along0)[line]
        steep, colour, opacity, near = steep[line], colour[line], opacity[line], np.floor(across)
        for side, share in ((near, 1 + near - across), (near + 1, across - near)):
            self._blend(np.where(steep, side, along), np.where(steep, along, side), colour, share * opacity)

    def discs(
        self, centre: NDArray, radius: NDArray, heading: NDArray, colour: NDArray, opacity: NDArray
    ) -> None:
        """Discs, each with a dark wedge that opens towards its heading (anticlockwise as seen)."""
        has_nose = radius.max(initial=0) >= SMALLEST_NOSE_PX
        for disc, x, y, cover in _covered_pixels(centre, radius, lambda x, y, r: r - np.sqrt(x * x + y * y)):
            paint = colour[disc]
            if has_nose:
                ahead, aside = _turned(x, y, heading[disc])
                paint = mixed(paint, BLACK, 0.7 * (ahead * NOSE_SLOPE - abs(aside) + 0.3).clip(0, 1))
            x, y = (x + centre[:, 0][disc]).round(), (y + centre[:, 1][disc]).round()
            self._blend(x, y, paint, cover * opacity[disc])

    def bodies(
        self,
        outline: Outline,
        centre: NDArray,
        radius: NDArray,
        heading: NDArray,
        colour: NDArray,
        opacity: NDArray,
    ) -> None:
        def depth(ahead: NDArray, aside: NDArray, size: NDArray) -> NDArray:
            return outline.depths(ahead / size, aside / size)[0] * size

        for body, x, y, cover in _covered_pixels(centre, radius, depth, heading):
            size = radius[body]
            _, trim = outline.depths(*(part / size for part in _turned(x, y, heading[body])))
            paint = mixed(colour[body], BLACK, 0.7 * (trim * size + 0.5).clip(0, 1))
            x, y = (x + centre[body, 0]).round(), (y + centre[body, 1]).round()
            self._blend(x, y, paint, cover * opacity[body])

    def rings(self, centre: NDArray, radius: NDArray, colour: NDArray, opacity: NDArray) -> None:
        def depth(x: NDArray, y: NDArray, outer: NDArray) -> NDArray:
            half = (RING_STROKE * outer / 2).clip(0.6, 1.5)
            return half - abs(np.sqrt(x * x + y * y) - outer + half)

        self._stamp(centre, radius, colour, opacity, depth)

    def crosses(self, centre: NDArray, radius: NDArray, colour: NDArray, opacity: NDArray) -> None:
        def depth(x: NDArray, y: NDArray, reach: NDArray) -> NDArray:
            off_diagonal = abs(abs(x) - abs(y)) / np.sqrt(2)
            return np.minimum(CROSS_STROKE * reach / 2 - off_diagonal, reach - np.maximum(abs(x), abs(y)))

        self._stamp(centre, radius, colour, opacity, depth)

    def slab(
        self,
        centre: NDArray,
        size: NDArray,
        heading: float,
        colour: NDArray,
        opacity: float,
        *,
        oval: bool,
        banded: bool,
    ) -> None:
        """One rectangle or oval, `size[0]` long on its heading, with a pale band at the front if `banded`."""
        half = np.maximum(size / 2, 0.75)
        cos, sin = abs(np.cos(heading)), abs(np.sin(heading))
        reach, limit = np.array([[cos, sin], [sin, cos]]) @ half + 2, self.pixels.shape[1::-1]
        low, high = (np.clip(centre + side * reach, 0, limit).astype(int) for side in (-1, 1))
        x, y = np.mgrid[low[0] : high[0], low[1] : high[1]].reshape(2, -1)
        ahead, aside = _turned(x - centre[0], y - centre[1], heading)
        if oval:
            depth = (1 - np.hypot(ahead / half[0], aside / half[1])) * half.min()
        else:
            depth = np.minimum(half[0] - abs(ahead), half[1] - abs(aside))
        band = (0.1 * half[0] - abs(ahead - 0.55 * half[0]) + 0.5).clip(0, 1)
        self._blend(x, y, mixed(colour, WHITE, 0.6 * banded * band), (depth + 0.5).clip(0, 1) * opacity)

    def _stamp(
        self, centre: NDArray, radius: NDArray, colour: NDArray, opacity: NDArray, depth: Depth
    ) -> None:
        for shape, x, y, cover in _covered_pixels(centre, radius, depth):
            x, y = (x + centre[shape, 0]).round(), (y + centre[shape, 1]).round()
            self._blend(x, y, colour[shape], cover * opacity[shape])

    def _blend(self, x: NDArray, y: NDArray, colour: NDArray, opacity: NDArray) -> None:
        height, width = self.pixels.shape[:2]
        inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
        where = (y.astype(int) * width + x.astype(int))[inside]
        self._words[where] = mixed(self._words[where], colour[inside], opacity[inside])


def _covered_pixels(
    centre: NDArray, radius: NDArray, depth: Depth, heading: NDArray | None = None
) -> Iterator[tuple[NDArray, ...]]:
    """Runs of the pixels that small shapes cover: whose each is, its offset from that centre, its cover.

    With headings, `depth` is given offsets along and across them.
    """
    reach = int(radius.max(initial=0) + 1)
    grid = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1).astype(np.float32)
    batch = max(1, PIXELS_AT_ONCE // grid.shape[1])
    for first in range(0, len(centre), batch):
        middle = centre[first : first + batch].T[..., None]
        dx, dy = (grid[axis] + (middle[axis].round() - middle[axis]) for axis in (0, 1))
        x, y = (dx, dy) if heading is None else _turned(dx, dy, heading[first : first + batch, None])
        cover = depth(x, y, radius[first : first + batch, None]) + 0.5
        # Rims first: of two values for one pixel only the last is kept, and a rim must not punch a hole.
        for part in ((cover > 0) & (cover < 1), cover >= 1):
            pixels = np.flatnonzero(part)
            yield (
                first + pixels // grid.shape[1],
                dx.take(pixels),
                dy.take(pixels),
                np.minimum(cover.take(pixels), 1),
            )


def mixed(under: NDArray, over: NDArray, share: NDArray) -> NDArray:
    """Blend packed colours two channels at a time: each has a spare byte to overflow into."""
    weight = (share * 256).astype(np.uint32)
    low, high = (
        ((under >> shift) & ALTERNATE_BYTES) * (256 - weight) + ((over >> shift) & ALTERNATE_BYTES) * weight
        for shift in (0, 8)
    )
    return (low >> 8) & ALTERNATE_BYTES | high & ~ALTERNATE_BYTES


def _turned(x: NDArray, y: NDArray, heading: NDArray | float) -> tuple[NDArray, NDArray]:
    """An offset's parts along a heading and across it."""
    cos, sin = np.cos(heading), np.sin(heading)
    return x * cos - y * sin, x * sin + y * cos
