"""Tables of numbers in CSV files: starting points, and movers' keys."""

import csv
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.errors import CrowdforgeError
from crowdforge.files import read_text
from crowdforge.scene.typos import COMMA


class Columns(NamedTuple):
    values: dict[str, NDArray]
    lines: list[int]  # of each row


def read_columns(path: Path, required: Sequence[str], optional: Sequence[str]) -> Columns:
    """The named columns of a file whose first row names them. Other columns may hold anything."""
    lines = read_text(path).splitlines()
    # Spreadsheets put semicolons or tabs between values too. The row of names shows which.
    first = next((line for line in lines if line.strip() and not line.startswith("#")), "")
    reader = csv.reader(lines, delimiter=max(",;\t", key=first.count), skipinitialspace=True)
    try:
        rows = [(reader.line_num, row) for row in reader if "".join(row).strip() and not _is_comment(row)]
    except csv.Error as error:
        raise CrowdforgeError(f"{path}:{reader.line_num}: not valid CSV: {error}.") from None
    if len(rows) < 2:
        raise CrowdforgeError(
            f"{path}:1: needs a row of names, such as {','.join(required)}, and rows of numbers."
        )
    (line, header), *rows = rows
    names = [name.strip().lower() for name in header]
    if missing := [name for name in required if name not in names]:
        raise CrowdforgeError(
            f'{path}:{line}: no column named "{missing[0]}" in {",".join(header)!r:.80}. '
            f"The first row should name the columns, with commas between: {','.join(required)}."
        )
    wanted = [name for name in (*required, *optional) if name in names]
    if repeated := [name for name in wanted if names.count(name) > 1]:
        raise CrowdforgeError(f'{path}:{line}: two columns are named "{repeated[0]}". Keep one.')

    def number(line: int, row: list[str], name: str) -> float:
        if "".join(row[len(names) :]).strip():
            raise CrowdforgeError(
                f"{path}:{line}: has more values than there are names. Decimals take a point."
            )
        text = "".join(row[names.index(name) :][:1])
        try:
            if math.isfinite(value := float(text)) and abs(value) <= 1e12:
                return value
        except ValueError:
            pass
        if "," in text:
            raise CrowdforgeError(f'{path}:{line}: {name}: "{text}" {COMMA}')
        raise CrowdforgeError(f'{path}:{line}: {name} should be a number such as 12.5, not "{text}".')

    values = {name: np.array([number(line, row, name) for line, row in rows]) for name in wanted}
    if reader.dialect.delimiter == ";":
        _check_points(path, [(line, row[names.index(name)]) for line, row in rows for name in wanted])
    return Columns(values, [line for line, _ in rows])


def _check_points(path: Path, cells: list[tuple[int, str]]) -> None:
    """Where spreadsheets write semicolons, a point usually marks thousands."""
    pointed = [(line, text.strip()) for line, text in cells if "." in text]
    if pointed and all(re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text) for _, text in pointed):
        line, text = pointed[0]
        raise CrowdforgeError(
            f'{path}:{line}: "{text}" could be {text.replace(".", "")}. '
            "Write thousands with no separator, or if it is a decimal, put commas between values."
        )


def _is_comment(row: list[str]) -> bool:
    """A spreadsheet's `#N/A`, or a name such as `#12`, starts a row of data."""
    return row[0].startswith("# ") or (row[0].startswith("#") and len(row) == 1)
