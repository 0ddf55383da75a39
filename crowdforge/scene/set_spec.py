"""The keys under a scene's `set`. docs/reference/sets.md is their reference."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from crowdforge.scene.source import Mistake, Settings
from crowdforge.scene.values import AnyCase, FileName, Names, OneOrMore, OrNoItems, Range, Shape


def _name_as_object(value: Any) -> Any:
    return {"object": value} if isinstance(value, str | int) else value


Thing = Annotated[Shape, BeforeValidator(_name_as_object, json_schema_input_type=Shape | str)]
Things = Annotated[tuple[Thing, ...], OneOrMore, OrNoItems]


class Scatter(Settings):
    """Random pillars, slabs and corners."""

    over: Shape
    density: float = Field(3.0, gt=0, le=100)  # per 100 m²
    size: Range = (1.5, 4.0)  # m
    gap: float = Field(1.2, ge=0, le=1000)  # the least between two, m

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.size[0] <= 0:
            raise Mistake("should be above zero.", "size")
        return self


class Maze(Settings):
    """A random maze with one way through, from its west side to its east."""

    over: Shape
    cell: float = Field(3.0, ge=0.8, le=1000)  # m
    wall: float = Field(0.2, gt=0, le=100)  # m


class SetSpec(Settings):
    file: FileName | None = None  # OBJ, glTF, STL, PLY, USD or WKT, from the scene's folder
    floor: Shape | None = None  # in place of a file
    obstacles: Things = ()  # shapes, or names of objects
    scatter: Scatter | None = None
    maze: Maze | None = None
    ignore: Things = ()  # objects to leave out
    keep: Annotated[Names, OrNoItems] = ()
    crop: Shape | None = None  # only the part inside this is used
    up: Annotated[Literal["y", "z"], AnyCase] | None = None
    units: Annotated[Literal["m", "cm", "mm", "ft", "in"], AnyCase] | None = None
    scale: float = Field(1.0, gt=0)
    max_step: float = Field(0.3, gt=0, le=2)  # m
    max_slope: float = Field(45.0, gt=0, le=80)  # degrees
    headroom: float = Field(1.8, ge=0.1, le=100)  # m

    @property
    def is_mesh(self) -> bool:
        return self.file is not None and not self.file.lower().endswith(".wkt")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.file is None) == (self.floor is None):
            raise Mistake("needs either a file or a floor, as in  floor: {box: [[0, 0], [30, 20]]}.")
        if self.is_mesh and self.max_step >= self.headroom:
            raise Mistake(f"should be less than the headroom, {self.headroom:g} m.", "max_step")
        for key in ("floor", "crop"):
            if (shape := getattr(self, key)) and shape.object:
                raise Mistake("should be a box, a circle or a polygon.", key)
        for key in ("obstacles", "ignore"):
            for number, shape in enumerate(getattr(self, key)):
                if shape.object and shape.height:
                    raise Mistake("takes the whole object. Remove the height.", key, number)
        for key, made in (("scatter", self.scatter), ("maze", self.maze)):
            if made and (self.is_mesh or made.over.object):
                raise Mistake("is for flat sets, and goes over a box, a circle or a polygon.", key)
        if self.maze and not self.maze.over.box:
            raise Mistake("should be a box.", "maze", "over")
        if self.ignore and not self.is_mesh:
            raise Mistake("is for mesh sets: a flat set has no objects. Remove it.", "ignore")
        return self
