"""Tables of numbers in CSV files: starting points, and movers' keys."""

import csv
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.errors import CrowdforgeError
from crowdforge.files import read_text

DELIMITERS = ",;\t"
# Further faults are given by their lines alone.
FAULTS_SPELT_OUT = 10
TOTAL = re.compile(r"(?i)\s*((grand |sub-?)?totals?|sum)\b[\s:]*(\(.*)?")
# Either 1.25 or 1250.
AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
WITH_DECIMAL_MARK = {
    ".": re.compile(r"[-+]?(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?([eE][-+]?\d+)?"),
    ",": re.compile(r"[-+]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?([eE][-+]?\d+)?"),
}

Row = tuple[int, list[str]]  # its line, and its cells
Fault = tuple[int, str]  # its line, and what is wrong there


class Columns(NamedTuple):
    values: dict[str, NDArray]  # an optional column is NaN where it is empty, and absent if all of it is
    lines: list[int]  # of each row


def read_columns(path: Path, required: Sequence[str], optional: Sequence[str]) -> Columns:
    """The named columns of a table, under any title. Other columns may hold anything."""
    lines = ["" if line.startswith("# ") else line for line in read_text(path).split("\n")]
    start, delimiter = _find_names(path, lines, required)
    (line, header), *rows = _rows(path, lines[start:], start + 1, delimiter)
    names = _names(header)
    wanted = {name: names.index(name) for name in (*required, *optional) if name in names}
    if repeated := [name for name in wanted if names.count(name) > 1]:
        raise CrowdforgeError(f'{path}:{line}: two columns are named "{repeated[0]}". Keep one.')
    refuse(path, _open_quotes([(line, header), *rows], delimiter))
    # Sorting a sheet can move its row of names down.
    for above, row in _rows(path, [text.replace('"', "") for text in lines[:start]], 1, delimiter):
        if all(_is_number(_cell(row, wanted[name])) for name in required):
            raise CrowdforgeError(
                f"{path}:{above}: has numbers above the names in line {line}. Move those up."
            )
    if not (rows := [(line, row) for line, row in rows if _names(row) != names]):
        raise CrowdforgeError(f"{path}:{line}: needs a row of names, and rows of numbers under it.")

    cells = {name: [_cell(row, column) for _, row in rows] for name, column in wanted.items()}
    cells = {name: texts for name, texts in cells.items() if name in required or any(texts)}
    mark = _decimal_mark([text for texts in cells.values() for text in texts], delimiter)
    values = {name: np.array([_number(text, mark) for text in texts]) for name, texts in cells.items()}
    faults = {
        rows[number][0]: _not_a_number(name, cells[name][number])
        for name in reversed(cells)
        for number in np.flatnonzero(np.isnan(values[name]))
        if name in required or cells[name][number]
    }
    for line, row in rows:
        if TOTAL.fullmatch(next(cell for cell in row if cell.strip())):
            faults[line] = "is a row of totals. Delete it."
        elif "".join(row[len(names) :]).strip():
            faults[line] = (
                "has more values than there are names. With commas between values, write 2,5 as 2.5."
            )
    if not faults and _ends_in_totals([values[name] for name in required]):
        faults[rows[-1][0]] = "is the sum of the rows above it, as a row of totals is. Delete it."
    refuse(path, faults.items())
    return Columns(values, [line for line, _ in rows])


def refuse(path: Path, faults: Iterable[Fault]) -> None:
    """Raise any faults of a table all at once, so that one visit to the spreadsheet mends them."""
    found = sorted(faults)
    told = [f"{path}:{line}: {fault}" for line, fault in found[:FAULTS_SPELT_OUT]]
    if rest := [line for line, _ in found[FAULTS_SPELT_OUT:]]:
        runs = [[line for _, line in run] for _, run in groupby(enumerate(rest), lambda n: n[1] - n[0])]
        listed = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
        told.append(f"{path}: {len(rest):,} more to mend, at lines {listed}.")
    if told:
        raise CrowdforgeError("\n".join(told))


def _find_names(path: Path, lines: list[str], required: Sequence[str]) -> tuple[int, str]:
    """The index of the row of names, and the delimiter that it shows. Excel may state one, as `sep=|`."""
    delimiters = DELIMITERS + "".join(re.findall(r'^"?sep=(.)', lines[0], re.IGNORECASE))
    nearest: tuple[int, int, list[str]] = (-1, 0, [])
    for index, line in enumerate(lines):
        for delimiter in delimiters:
            names = [name for _, row in _rows(path, [line], index + 1, delimiter) for name in _names(row)]
            if (found := len(set(required) & set(names))) == len(required):
                return index, delimiter
            if found > nearest[0] and line.strip():
                nearest = found, index, names
    _, index, names = nearest
    missing = next(name for name in required if name not in names)
    raise CrowdforgeError(
        f'{path}:{index + 1}: no column named "{missing}" in {lines[index]!r:.80}. '
        f"A row above the numbers should name the columns, with commas between: {','.join(required)}."
    )


def _rows(path: Path, lines: list[str], first: int, delimiter: str) -> Iterator[Row]:
    """`first` is the number of the first of `lines`."""
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    line = first
    try:
        for row in reader:
            # A spreadsheet's `#N/A`, or a name such as `#12`, starts a row of data and not a comment.
            if "".join(row).strip() and not (row[0].startswith("#") and len(row) == 1):
                yield line, row
            line = first + reader.line_num
    except csv.Error as error:
        raise CrowdforgeError(f"{path}:{line}: not valid CSV: {error}. Is a quote left open?") from None


def _open_quotes(rows: list[Row], delimiter: str) -> Iterator[Fault]:
    """A cell in quotes may have several lines, unless those are rows that a stray quote has swallowed."""
    for number, (line, row) in enumerate(rows):
        if any("\n" in cell for cell in row):
            inner = [text.split(delimiter) for text in delimiter.join(row).split("\n")]
            if sum(sum(map(_is_number, cells)) >= 2 for cells in inner) > min(number, 1):
                yield line, 'has a quote (") that is not closed on this line. Close it, or remove it.'


def _is_number(text: str) -> bool:
    return bool(re.fullmatch(r"[-+.,]*\d[-+.,\deE]*", text.strip('" ')))


def _names(row: list[str]) -> list[str]:
    return [cell.strip().lower() for cell in row]


def _cell(row: list[str], column: int) -> str:
    text = row[column].strip().replace("\N{MINUS SIGN}", "-") if column < len(row) else ""
    return re.sub(r"(?<=\d)[\xa0\u202f](?=\d{3})", "", text)  # spaces that mark thousands


def _decimal_mark(texts: list[str], delimiter: str) -> str | None:
    """That of the cells that have only one reading, else the delimiter's usual one. None if they differ."""
    readings = ([mark for mark, form in WITH_DECIMAL_MARK.items() if form.fullmatch(text)] for text in texts)
    if marks := {marks[0] for marks in readings if len(marks) == 1}:
        return marks.pop() if len(marks) == 1 else None
    return "," if delimiter == ";" else "."


def _number(text: str, mark: str | None) -> float:
    """NaN for what is no number, or could be either of two."""
    if ambiguous := AMBIGUOUS.fullmatch(text):
        return float(text.replace(",", ".")) if ambiguous[1] == mark else math.nan
    for own, form in WITH_DECIMAL_MARK.items():
        if form.fullmatch(text) and _is_number(text):
            value = float(text.replace("," if own == "." else ".", "").replace(",", "."))
            return value if abs(value) <= 1e12 else math.nan
    return math.nan


def _not_a_number(name: str, text: str) -> str:
    if AMBIGUOUS.fullmatch(text):
        whole, decimal = re.sub("[.,]", "", text), float(text.replace(",", "."))
        return f'"{text}" could be {whole} or {decimal:g}. Write thousands with no mark, or add a decimal 0.'
    return f'{name} should be a number such as 12.5, not "{text:.40}".'


def _ends_in_totals(columns: list[NDArray]) -> bool:
    """Among a few small numbers, a sum may be chance."""
    above, last = np.array(columns)[:, :-1], np.array(columns)[:, -1]
    is_sum = np.allclose(above.sum(axis=1), last, rtol=0, atol=0.011)
    return is_sum and bool(((above > 0).sum(axis=1) >= 3).any() and (last > above.max(axis=1)).any())
