"""A set as the rest of the program sees it, whatever it was made from."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from crowdforge.ground.areas import Area, Typing
from crowdforge.ground.surface import Ground
from crowdforge.scene.loading import Scene
from crowdforge.scene.source import Keys
from crowdforge.sets.blocks import spread_to_walls
from crowdforge.sets.enclosures import Enclosures
from crowdforge.sets.furniture.fronts import Fronts
from crowdforge.sets.levels import split_levels, under_roofs
from crowdforge.sets.readers.contents import Triangles

# float32 positions keep millimetres up to half this far from the origin.
MAX_WIDTH_M = 10_000


@dataclass(frozen=True, eq=False)
class Set:
    """A set, in metres from `typing.origin`."""

    ground: Ground
    typing: Typing
    floor: Triangles
    scenery: Triangles
    up: str
    metres_per_unit: float
    sha256: str
    objects: tuple[str, ...] = ()  # every name in the set file
    object_areas: dict[str, Area] = field(default_factory=dict)  # for the names that the scene's areas use
    fronts: dict[str, Fronts] = field(default_factory=dict)  # for the lists of spots that name objects
    notes: tuple[str, ...] = ()  # choices that were made for the user
    doubt: str = ""  # why its units or its up axis look wrong
    inhabited: NDArray | None = None  # T: on an island that the scene's areas mean; None if flat
    # For each triangle of a file that has looks: whether it is among those that begin `scenery`.
    shown: NDArray | None = None

    @property
    def floor_m2(self) -> float:
        areas = self.ground.patch_areas
        return float((areas if self.inhabited is None else areas[self.inhabited]).sum())

    @cached_property
    def enclosures(self) -> Enclosures:
        return Enclosures(self.ground, self.scenery)

    def levels(self) -> list[tuple[NDArray, Triangles]]:
        """From the bottom up: each level's patches, and its floor to draw."""
        if self.inhabited is None:
            return [(np.arange(len(self.ground.patches)), self.floor)]
        vertices, faces = spread_to_walls(self.ground), self.ground.patches
        return [
            (patches, (vertices, faces[patches])) for patches in split_levels(self.ground, self.inhabited)
        ]

    def area(self, scene: Scene, name: str) -> Area:
        shape = scene.spec.areas[name]
        if not shape.object:
            area = self.typing.area(shape)
            if shape.height or self.inhabited is None:
                return area
            return under_roofs(self.ground, self.inhabited, area)
        area = self.object_areas[shape.object]
        low, high = self.typing.heights(shape) if shape.height else (area.low, area.high)
        return replace(area, low=low, high=high)


def object_uses(scene: Scene) -> list[tuple[str, Keys]]:
    """Each mention of an object in the set file, with its place in the scene."""
    spec = scene.spec.set
    uses: list[tuple[str | None, Keys]] = [
        *((name, ("set", "keep", n)) for n, name in enumerate(spec.keep)),
        *((shape.object, ("set", "ignore", n)) for n, shape in enumerate(spec.ignore)),
        *((shape.object, ("set", "obstacles", n)) for n, shape in enumerate(spec.obstacles)),
        *((shape.object, ("areas", name, "object")) for name, shape in scene.spec.areas.items()),
    ]
    for key, spots in scene.spec.spots.items():
        uses += [(name, ("spots", key, "object", n)) for n, name in enumerate(spots.object)]
    return [(name, keys) for name, keys in uses if name]


def area_objects(scene: Scene) -> list[str]:
    return sorted({shape.object for shape in scene.spec.areas.values() if shape.object})


def spot_objects(scene: Scene) -> dict[str, tuple[str, ...]]:
    """For each list of spots that names objects: its kind, and then those names."""
    return {key: (spots.kind, *spots.object) for key, spots in scene.spec.spots.items() if spots.object}
