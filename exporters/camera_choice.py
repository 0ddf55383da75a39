"""What `--camera` names: a USD file, a small YAML file, or a position and target."""

import math
import re
from itertools import pairwise
from os import PathLike, fspath
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, Field, ValidationError, model_validator
from scipy.interpolate import PchipInterpolator

from crowdforge.errors import CrowdforgeError
from crowdforge.exporters.camera import LENS_MM, LENSES_MM, Camera
from crowdforge.scene.source import Mistake, Settings, explain, load_yaml
from crowdforge.scene.values import Coordinate, FileName, Name
from crowdforge.trace import Header

USD = re.compile(r"(.+\.usd[acz]?)(?::([^:]+))?", re.IGNORECASE | re.DOTALL)
FORMS = "Give a USD file, a .yaml file, or POSITION:TARGET:LENS, as in 20,-5,1.7:30,10,1.2:50."
REACH_M = (0.01, 1e5)  # from a position to its target


def _three_numbers(value: Any) -> Any:
    if not isinstance(value, list | tuple) or len(value) != 3 or any(isinstance(v, bool) for v in value):
        raise Mistake(
            f"should be three numbers, as in [20, -5, 1.7], not {value!r:.60}. Decimals take a point."
        )
    return value


Place = Annotated[tuple[Coordinate, Coordinate, Coordinate], BeforeValidator(_three_numbers)]


class Aim(Settings):
    """In world metres."""

    position: Place
    target: Place
    lens: float = Field(LENS_MM, ge=LENSES_MM[0], le=LENSES_MM[1])

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not REACH_M[0] <= math.dist(self.position, self.target) <= REACH_M[1]:
            raise Mistake("the position and the target must be between 1 cm and 100 km apart.", "target")
        return self


class Key(Aim):
    frame: float = Field(ge=-1e9, le=1e9)


class Move(Settings):
    keys: tuple[Key, ...] = Field(min_length=1)

    @classmethod
    def expand(cls, value: Any) -> Any:
        """A key keeps whatever it does not give from the one before."""
        if not isinstance(keys := value["keys"], list) or not all(isinstance(key, dict) for key in keys):
            return value
        held: dict[Any, Any] = {}
        return value | {
            "keys": [held := {k: v for k, v in held.items() if k != "frame"} | key for key in keys]
        }

    @model_validator(mode="after")
    def _check(self) -> Self:
        for number, (last, key) in enumerate(pairwise(self.keys), 1):
            if key.frame <= last.frame:
                raise Mistake(f"should come after frame {last.frame:g}.", "keys", number, "frame")
        return self


class FromUsd(Settings):
    file: FileName
    name: Name | None = None
    start: Coordinate | None = None  # the time code that plays at the shot's first frame
    scale: Annotated[float, Field(ge=1e-6, le=1e6)] | None = None  # in place of the scene's `set.scale`


def load_camera(given: str | PathLike[str], header: Header) -> Camera:
    text = fspath(given)
    if usd := USD.fullmatch(text):
        from crowdforge.exporters.camera_usd import read_camera

        return read_camera(Path(usd[1]), header, name=usd[2])
    if text.lower().endswith((".yaml", ".yml")):
        return _from_yaml(Path(text), header)
    return _aimed(_inline(text), header)


def _inline(text: str) -> Aim:
    parts = text.split(":")
    if len(parts) not in (2, 3) or "," not in parts[0]:
        raise CrowdforgeError(f'"{text}" is not a camera. {FORMS}')
    places = [[word.strip() for word in part.strip("[]() ").split(",")] for part in parts[:2]]
    try:
        return Aim.model_validate(dict(zip(Aim.model_fields, [*places, *parts[2:]], strict=False)))
    except ValidationError as error:
        keys, message = explain(error)
        raise CrowdforgeError(f'The camera "{text}": {keys[0]}: {message}') from None


def _from_yaml(path: Path, header: Header) -> Camera:
    source = load_yaml(path)
    keys = source.data if isinstance(source.data, dict) else {}
    if "file" in keys:
        from crowdforge.exporters.camera_usd import read_camera

        choice = source.parse(FromUsd)
        try:
            return read_camera(path.parent / choice.file, header, **choice.model_dump(exclude={"file"}))
        except CrowdforgeError as error:
            raise source.error(("file",), str(error)) from None
    if "keys" not in keys:
        return _aimed(source.parse(Aim), header)
    move = source.parse(Move).keys
    if len(move) == 1:
        return _aimed(move[0], header)
    # This curve is smooth through the keys and never overshoots one, so a hold stays still.
    curve = PchipInterpolator([key.frame for key in move], [[*k.position, *k.target, k.lens] for k in move])
    frames = header.start_frame + np.arange(header.frame_count)
    eye, target, lens = np.split(curve(frames.clip(move[0].frame, move[-1].frame)), [3, 6], axis=1)
    if (met := np.linalg.norm(eye - target, axis=1) < REACH_M[0]).any():
        raise source.error(("keys",), f"the position meets the target in frame {frames[met][0]}. Move one.")
    return Camera.aimed(eye - header.origin, target - header.origin, lens[:, 0])


def _aimed(aim: Aim, header: Header) -> Camera:
    eye, target = (
        np.tile(place, (header.frame_count, 1)) - header.origin for place in (aim.position, aim.target)
    )
    return Camera.aimed(eye, target, np.full(header.frame_count, aim.lens))
