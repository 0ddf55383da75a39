"""An area, a guide or a camera that is being drawn, and its YAML."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdforge.exporters.camera import FILM_MM, LENS_MM, LENSES_MM
from crowdforge.render.viewer.document import dumped, in_line
from crowdforge.render.viewer.picking import Lens
from crowdforge.render.viewer.scenery import LINE_LIFT_M
from crowdforge.render.viewer.shapes import BALL, Lines, Picture, circle, placed, rgb, strung
from crowdforge.trace import Header
from crowdforge.trace.scene_settings import Typed

# What to click for each.
KINDS = {
    "box": "Click two opposite corners.",
    "circle": "Click its centre, and then its edge.",
    "polygon": "Click three corners or more, in order.",
    "guide": "Click two points or more, from its start.",
    "camera": "Click where it stands, and then what it looks at. Or frame the view, and take that.",
}
PAIRS = ("box", "circle", "camera")
EYE_M, CHEST_M = 1.6, 1.2
# On a set whose floors differ by this much, a shape says which it is on.
LEVELS_M = 2.0
INK = rgb("#1668d9")


@dataclass
class Sketch:
    kind: str
    name: str = "area"
    points: list[NDArray] = field(default_factory=list)  # in the trace's space
    keys: dict[int, dict[str, Any]] = field(default_factory=dict)  # a camera's, by frame

    def add(self, point: NDArray) -> None:
        """A third click of a pair starts anew."""
        self.points = [point] if self.kind in PAIRS and len(self.points) == 2 else [*self.points, point]
        self.keys = {}

    def add_view(self, header: Header, lens: Lens, target: NDArray, frame: int) -> None:
        """Views that are taken in different frames make a moving camera."""
        millimetres = FILM_MM[0] / 2 / (math.tan(lens.fov / 2) * lens.aspect)
        self.points = []
        self.keys[frame] = _aim(header, [lens.eye, target], round(float(np.clip(millimetres, *LENSES_MM)), 1))

    def shape(self, header: Header, typed: Typed) -> dict[str, Any] | None:
        """An area's keys, once it is whole."""
        if len(self.points) < (3 if self.kind == "polygon" else 2) or self.kind in ("guide", "camera"):
            return None
        numbers = _rounded(typed.numbers(np.array(self.points)), typed.metres)
        plan, shape = numbers[:, :2], dict[str, Any]()
        if self.kind == "box" and np.ptp(plan, axis=0).all():
            shape["box"] = np.sort(plan, axis=0).tolist()
        elif self.kind == "circle" and (radius := float(_rounded(math.dist(*plan), typed.metres))):
            shape["circle"] = {"centre": plan[0].tolist(), "radius": radius}
        elif self.kind == "polygon" and shapely.Polygon(plan).is_valid:
            shape["polygon"] = plan.tolist()
        if shape and _has_levels(header):
            span = np.add([numbers[:, 2].min(), numbers[:, 2].max()], np.array([-0.5, 0.5]) / typed.metres)
            shape["height"] = _rounded(span, typed.metres).tolist()
        return shape or None

    def yaml(self, header: Header) -> str:
        """Empty until it is whole. An area or a guide is in the scene's own `coordinates`."""
        typed = Typed.of(header)
        if len(self.keys) > 1:
            return dumped(
                {"keys": [in_line({"frame": frame} | self.keys[frame]) for frame in sorted(self.keys)]}
            )
        if self.keys or (self.kind == "camera" and len(self.points) == 2):
            aim = next(iter(self.keys.values()), None) or _aim(header, self._raised(), LENS_MM)
            return dumped({key: in_line(value) for key, value in aim.items()})
        if self.kind == "guide" and len(self.points) > 1:
            points = _rounded(typed.numbers(np.array(self.points)), typed.metres)[
                :, : 2 + _has_levels(header)
            ]
            return dumped({"route": in_line([{"guide": {"points": points.tolist(), "width": 3}}])})
        shape = self.shape(header, typed)
        return dumped({"areas": {self.name.strip() or "area": in_line(shape)}}) if shape else ""

    def picture(self) -> Picture:
        if not self.points:
            return Picture()
        points = line = np.array(self._raised()) + np.array([0, 0, LINE_LIFT_M])
        if self.kind == "box" and len(points) == 2:
            (x0, y0, z0), (x1, y1, z1) = points
            line = np.array([[x0, y0, z0], [x1, y0, z0], [x1, y1, z1], [x0, y1, z1]])
        elif self.kind == "circle" and len(points) == 2:
            line = points[0] + circle(48) * math.dist(*points[:, :2])
        ends = strung(line if self.kind in ("guide", "camera") else np.vstack([line, line[0]]))
        return Picture({"sketch": placed(BALL, points, 0.12, INK)}, {"sketch": Lines(ends, INK, 3)})

    def _raised(self) -> list[NDArray]:
        if self.kind != "camera":
            return self.points
        return [
            point + np.array([0, 0, rise]) for point, rise in zip(self.points, (EYE_M, CHEST_M), strict=False)
        ]


def _aim(header: Header, ends: list[NDArray], lens: float) -> dict[str, Any]:
    position, aim = _rounded(np.add(ends, header.origin), 1).tolist()
    return {"position": position, "target": aim, "lens": lens}


def _has_levels(header: Header) -> bool:
    return bool(np.ptp(header.set.floor.vertices[:, 2]) > LEVELS_M)


def _rounded(numbers: Any, metres: float) -> NDArray:
    """To about a centimetre."""
    return np.round(numbers, round(2 + math.log10(metres))) + 0.0
