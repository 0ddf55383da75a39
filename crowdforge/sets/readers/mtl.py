"""An OBJ's material libraries."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np

from crowdforge.characters.importing.maps import normal_map, with_opacity
from crowdforge.characters.material import Map, Material, Texture
from crowdforge.errors import CrowdforgeError
from crowdforge.files import note_input

IMAGES = (".png", ".jpg", ".jpeg", ".tga", ".tif", ".tiff", ".bmp", ".exr")
OPTION = re.compile(r"-(\w+)\s+((?:[-+]?[\d.]+(?:[eE][-+]?\d+)?\s+)+|\S+\s+)")
NO_MATERIAL = ("", "(null)", "None")  # as Blender writes it
SHARPEST = 1000  # the largest specular exponent, Ns


class Placed(NamedTuple):
    """A material, with the scale and offset of its maps' coordinates."""

    material: Material
    scale: tuple[float, ...] = (1.0, 1.0)
    offset: tuple[float, ...] = (0.0, 0.0)


class _Statement(NamedTuple):
    path: Path
    line: int
    text: str

    def numbers(self, text: str | None = None) -> list[float]:
        try:
            values = [float(word) for word in (text or self.text).split()]
        except ValueError:
            values = []
        if not values or not np.isfinite(values).all():
            raise CrowdforgeError(f'{self.path}:{self.line}: cannot read the numbers "{self.text:.40}".')
        return values

    def parts(self) -> tuple[dict[str, str], str]:
        """A map's options, and its file's name, which may have spaces."""
        options, rest = {}, self.text
        while found := OPTION.match(rest):
            options[found[1]], rest = found[2].strip(), rest[found.end() :]
        return options, rest.strip('"')


class Libraries:
    """`lines` are what follows each `mtllib`: one name with spaces in it, or several names."""

    def __init__(self, obj: Path, lines: list[str]) -> None:
        self.not_kept: set[str] = set()
        self._entries: dict[str, dict[str, _Statement]] = {}
        self._is_missing = False
        self._image = cache(self._read_image)
        for line in lines:
            for name in [line] if _find(obj.parent, line) else re.split(r"(?i)(?<=\.mtl)\s+", line):
                if path := _find(obj.parent, name):
                    self._read(path)
                else:
                    self._is_missing = True
                    self.not_kept.add(f'missing library "{name}"')

    def material(self, name: str) -> Placed | None:
        if (entry := self._entries.get(name)) is None:
            if name not in NO_MATERIAL and not self._is_missing:
                self.not_kept.add("materials that are in no library")
            return None

        def number(key: str, default: float, most: float = 1.0) -> float:
            return float(np.clip(entry[key].numbers()[0] / most, 0, 1)) if key in entry else default

        def image(*keys: str) -> Texture | None:
            found = next((entry[key] for key in keys if key in entry), None)
            return found and self._image(found.path.parent, found.parts()[1])

        def grey(*keys: str) -> Map | None:
            return Map(found, "r") if (found := image(*keys)) else None

        if "map_ke" in entry or ("ke" in entry and any(entry["ke"].numbers())):
            self.not_kept.add("emission")
        # Maya writes a black Kd beside a texture, so the two are not multiplied.
        texture, normals, opacity = image("map_kd"), image("norm", "map_bump", "bump"), image("map_d")
        red, green, blue = (entry["kd"].numbers() * 3)[:3] if "kd" in entry else (0.8, 0.8, 0.8)
        first = next((entry[key] for key in ("map_kd", "norm", "map_bump", "map_d") if key in entry), None)
        options = first.parts()[0] if first else {}
        material = Material(
            name,
            (1.0, 1.0, 1.0) if texture else (red, green, blue),
            texture,
            number("pr", 1 - number("ns", (1 - Material.roughness) ** 2, SHARPEST) ** 0.5),  # as Blender does
            number("pm", 0.0),
            normal_map=normals and normal_map(normals),
            roughness_map=grey("map_pr", "map_ns"),
            metallic_map=grey("map_pm"),
        )
        if options.get("clamp") == "on":
            material = replace(material, wrap=("clamp", "clamp"))
        cut = opacity and Map(opacity, "a" if opacity.has_alpha else "r")
        material = with_opacity(material, cut or number("d", 1 - number("tr", 0.0)))
        if not first:
            return Placed(material)
        scale, offset = first.numbers(options.get("s", "1")), first.numbers(options.get("o", "0"))
        return Placed(material, (*scale, 1.0)[:2], (*offset, 0.0)[:2])

    def _read(self, path: Path) -> None:
        note_input(path)
        entry: dict[str, _Statement] = {}
        for line, text in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
            key, rest = [*re.sub(r"#(?<!\S#).*", "", text).strip().split(None, 1), "", ""][:2]
            if key == "newmtl":
                entry = self._entries[" ".join(rest.split())] = {}
            elif rest:
                entry[key.lower()] = _Statement(path, line, rest)

    def _read_image(self, folder: Path, name: str) -> Texture | None:
        if (path := _find(folder, name)) and path.suffix.lower() in IMAGES:
            note_input(path)
            return Texture(path.read_bytes(), path.suffix.lower())
        self.not_kept.add(f'{"unknown kind of" if path else "missing"} image "{name}"')
        return None


def _find(folder: Path, name: str) -> Path | None:
    """Names are often whole paths on another machine, so the file is also looked for in `folder` itself."""
    paths = (folder / name.replace("\\", "/"), folder / PureWindowsPath(name).name)
    return next((path for path in paths if path.is_file()), None)
