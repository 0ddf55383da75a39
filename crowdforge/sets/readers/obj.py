"""Wavefront OBJ. trimesh drops its lines, and cuts concave polygons as though they were convex."""

import re
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from crowdforge.characters.material import Material, linear
from crowdforge.errors import CrowdforgeError
from crowdforge.files import read_text
from crowdforge.sets.readers.contents import SetFile, SetObject, Shading, cut_polygons
from crowdforge.sets.readers.mtl import Libraries

EXAMPLES = {"v": "v 1.5 0 -2", "f": "f 1 2 3", "l": "l 1 2", "vt": "vt 0.5 1", "vn": "vn 0 1 0"}


class _Statements:
    """All of one kind. Their numbers are converted together, which is several times quicker."""

    def __init__(self, path: Path, kind: str) -> None:
        self.path, self.kind = path, kind
        self.words: list[str] = []
        self.rows: list[int] = []  # for each: its number of words, its line, its object, vertices so far

    def columns(self) -> NDArray:
        return np.array(self.rows, int).reshape(-1, 4).T

    def numbers(self, kind: type) -> NDArray:
        words = self.words if kind is float else re.sub(r"/\S*", "", " ".join(self.words)).split(" ")
        values = iter(words[: len(self.words)])
        try:
            return np.fromiter(map(kind, values), kind, len(self.words))
        except (ValueError, OverflowError):
            raise self.error(len(self.words) - len(list(values)) - 1) from None

    def indices(self, vertex_count: int) -> NDArray:
        counts, _, _, known = self.columns()
        given = self.numbers(int)
        indices = np.where(given < 0, given + np.repeat(known, counts), given - 1)
        for word in np.flatnonzero((indices < 0) | (indices >= vertex_count)):
            raise self.error(word, f"uses vertex {given[word]:,}, and the file has {vertex_count:,}")
        return indices

    def error(self, word: int | np.integer, problem: str = "") -> CrowdforgeError:
        counts, lines, _, _ = self.columns()
        line = lines[np.searchsorted(np.cumsum(counts), word, "right")]
        if problem:
            return CrowdforgeError(f"{self.path}:{line}: {problem}. Export it again.")
        return CrowdforgeError(
            f'{self.path}:{line}: cannot read the number "{self.words[word]:.40}". '
            f'The line should be like "{EXAMPLES[self.kind]}", with points for decimals.'
        )


class _Looks:
    """The statements that only an export needs. They are made sense of when one asks."""

    def __init__(self, path: Path, faces: _Statements) -> None:
        self.path, self.faces = path, faces
        self.said: dict[str, list[tuple[int, str]]] = {kind: [] for kind in ("vt", "vn", "usemtl", "mtllib")}
        self.colours = _Statements(path, "v")  # of those vertices that have one

    def shading(self, corners: NDArray, vertices: NDArray) -> Shading:
        """`corners` (T × 3) count the words of all the faces, and `vertices` holds each word's vertex."""
        counts, lines, _, _ = self.faces.columns()
        lines = np.repeat(lines, counts)
        libraries = Libraries(self.path, [text for _, text in self.said["mtllib"]])
        names = [text for _, text in self.said["usemtl"]]
        known = {name: found for name in dict.fromkeys(names) if (found := libraries.material(name))}
        numbers = {name: number for number, name in enumerate(known)}
        uses = np.searchsorted([line for line, _ in self.said["usemtl"]], lines[corners[:, 0]])
        material = np.array([-1, *(numbers.get(name, -1) for name in names)])[uses]
        uvs, normals = (self._by_corner(*each, lines)[corners] for each in (("vt", 1, 2), ("vn", 2, 3)))
        for number, (_, scale, offset) in enumerate(known.values()):
            uvs[material == number] = uvs[material == number] * scale + offset
        materials = [each.material for each in known.values()]
        colours = self._colours(vertices[corners])
        is_painted = ~np.isnan(colours).any(axis=(1, 2))
        for number in np.unique(material[is_painted]):
            look = materials[number] if number >= 0 else Material("painted")
            if look.texture:
                libraries.not_kept.add("vertex colours under textures")
            else:
                material[is_painted & (material == number)] = len(materials)
                materials.append(replace(look, vertex_colours=True))
        return Shading(materials, material, uvs, normals, np.nan_to_num(colours), libraries.not_kept)

    def _colours(self, triangles: NDArray) -> NDArray:
        """T × 3 × 3 in linear RGB, or NaN. Files have sRGB, up to 1 or to 255."""
        given, vertex = self.colours.numbers(float).reshape(-1, 3), self.colours.columns()[3]
        table = np.full((max(triangles.max(initial=0), vertex.max(initial=0)) + 1, 3), np.nan, "f4")
        table[vertex] = linear((given / (255 if (given > 2).any() else 1)).clip(0, 1))
        return table[triangles]

    def _by_corner(self, kind: str, field: int, width: int, lines: NDArray) -> NDArray:
        """Zeros for a corner that names none."""
        table = _Statements(self.path, kind)
        for line, text in self.said[kind]:
            table.words += [*text.split(), "0", "0"][:width]
            table.rows += width, line, 0, 0
        values = np.nan_to_num(table.numbers(float), posinf=0, neginf=0).reshape(-1, width)
        named = _Statements(self.path, "f")
        named.words, named.rows = (
            [f"{word}//".split("/")[field] or "0" for word in self.faces.words],
            self.faces.rows,
        )
        given = named.numbers(int)
        rows = np.where(given < 0, given + 1 + np.searchsorted(table.columns()[1], lines), given)
        for word in np.flatnonzero((rows > len(values)) | ((given < 0) & (rows < 1))):
            raise named.error(word, f"uses {kind} {given[word]:,}, and the file has {len(values):,}")
        return np.vstack([np.zeros(width), values]).astype("f4")[rows]


def read_obj(path: Path) -> SetFile:
    statements = {kind: _Statements(path, kind) for kind in "vfl"}
    names, current, owner = {"": 0}, 0, ""
    points, looks = statements["v"], _Looks(path, statements["f"])
    for line, text in enumerate(_lines(read_text(path)), 1):
        kind, *words = text.split() or [""]
        if kind in statements:
            if kind == "v" and len(words) != 3:
                if len(words) >= 6:
                    looks.colours.words += words[3:6]
                    looks.colours.rows += 3, line, current, len(points.words) // 3
                words = [*words, "", "", ""][:3]
            statements[kind].words += words
            statements[kind].rows += len(words), line, current, len(points.words) // 3
        elif kind in looks.said:
            looks.said[kind].append((line, " ".join(words)))
        elif kind == "o":
            owner = " ".join(words)
            current = names.setdefault(owner, len(names))
        elif kind == "g":
            # Maya lists an object first, and then its groups from the inside out.
            name = "/".join(dict.fromkeys(filter(None, [owner, *reversed(words)])))
            current = names.setdefault(name, len(names))

    vertices = points.numbers(float).reshape(-1, 3)
    for word in np.flatnonzero(~np.isfinite(vertices)):
        raise points.error(word, "a vertex lies at NaN or infinity")
    counts, _, owners, _ = statements["f"].columns()
    indices = statements["f"].indices(len(vertices))
    corners, source = cut_polygons(vertices[indices], counts, np.arange(len(indices)))
    order = np.lexsort((source, owners[source]))
    shares = np.split(
        indices[corners[order]], np.searchsorted(owners[source[order]], np.arange(1, len(names)))
    )
    parts = [_part(name, vertices, own) for name, own in zip(names, shares, strict=True) if len(own)]

    counts, _, owners, _ = statements["l"].columns()
    strokes: dict[int, list[list[int]]] = defaultdict(list)
    for number, stroke in zip(
        owners, np.split(statements["l"].indices(len(vertices)), np.cumsum(counts)), strict=False
    ):
        strokes[number] += [stroke.tolist()] if len(stroke) > 1 else []
    curves = [(name, vertices[chain]) for name, number in names.items() for chain in _chains(strokes[number])]
    has_looks = bool((looks.said["mtllib"] and looks.said["usemtl"]) or looks.colours.words)
    return SetFile(
        parts,
        "y",
        curves=curves,
        has_looks=has_looks,
        shading=partial(looks.shading, corners[order], indices),
    )


def _lines(text: str) -> list[str]:
    """Without comments. A line that ends in a backslash moves onto the next, so that numbering holds."""
    lines = re.sub(r"#(?<!\S#).*", "", text).split("\n")
    for number in range(len(lines) - 1) if "\\" in text else ():
        if (line := lines[number].rstrip()).endswith("\\"):
            lines[number : number + 2] = "", f"{line[:-1]} {lines[number + 1]}"
    return lines


def _part(name: str, vertices: NDArray, faces: NDArray) -> SetObject:
    used, faces = np.unique(faces, return_inverse=True)
    return SetObject(name, vertices[used], faces.reshape(-1, 3))


def _chains(strokes: list[list[int]]) -> list[list[int]]:
    """Join lines end to end. Blender writes a curve as its edges, in any order and either way round."""
    ending_at = defaultdict(list)
    for number, stroke in enumerate(strokes):
        ending_at[stroke[0]].append(number)
        ending_at[stroke[-1]].append(number)
    unused, chains = set(range(len(strokes))), []
    tips = sorted(vertex for vertex, numbers in ending_at.items() if len(numbers) == 1)
    heads = [stroke[0] for stroke in strokes]
    for start in (*(head for head in heads if len(ending_at[head]) == 1), *tips, *heads):
        chain = [start]
        while free := [number for number in ending_at[chain[-1]] if number in unused]:
            unused.remove(free[0])
            stroke = strokes[free[0]]
            chain += stroke[1:] if stroke[0] == chain[-1] else stroke[-2::-1]
        if len(chain) > 1:
            chains.append(chain)
    return chains
