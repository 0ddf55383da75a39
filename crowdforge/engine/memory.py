"""Tables of records on the device, which the host reads and writes a table or a field at a time.

A kernel that uses Taichi's fields is compiled anew for every size, and each array argument slows a launch.
So tables are laid end to end in one array of 32-bit words, which begins with their offsets.
"""

import hashlib
import math
from typing import Any

import numpy as np
import taichi as ti
from numpy.typing import ArrayLike, NDArray

from crowdforge.engine.device import Device
from crowdforge.engine.proxies import BLOCK, MAX_WORDS, WORDS, Layout
from crowdforge.errors import CrowdforgeError

# Tables start on a line of the processor's cache.
LINE_WORDS = 16
# Fields that are reordered at once, which sets the size of the room that it takes.
SHUFFLED_WORDS = 8
# Up to this many words, NumPy copies a field out of a CPU's records sooner than a kernel can be launched.
FEW_WORDS = 32_768
EVERYONE = np.zeros(1, "i4")


def records(dtype: np.dtype, count: int, **fields: Any) -> NDArray:
    table = np.zeros(count, dtype)
    for name, values in fields.items():
        table[name] = values
    return table


class Memory:
    """Each table is given as its rows, or as a number of rows of zeros."""

    def __init__(self, layout: Layout, device: Device, **tables: NDArray | int) -> None:
        self._layout, self._device = layout, device
        self.rows = {name: len(rows) if np.ndim(rows := tables[name]) else int(rows) for name in layout}  # type: ignore[arg-type]
        sizes = [len(layout), *(self.rows[name] * dtype.itemsize // 4 for name, dtype in layout.items())]
        *offsets, size = np.cumsum([math.ceil(each / LINE_WORDS) * LINE_WORDS for each in sizes]).tolist()
        if size >= MAX_WORDS:
            raise CrowdforgeError("the scene needs more than 4 GB in one piece. Use fewer agents or goals.")
        self._offsets = dict(zip(layout, offsets, strict=True))
        if device.is_cpu:
            spacious = np.zeros(size + LINE_WORDS, "i4")
            self.argument: Any = spacious[-spacious.ctypes.data // 4 % LINE_WORDS :][:size]
        else:
            self.argument = ti.ndarray(ti.i32, size)
        self._write(0, np.array(offsets, "i4"))
        for name, rows in tables.items():
            if np.ndim(rows):
                self.write(name, rows)

    def read(self, table: str, first: int = 0, count: int | None = None) -> NDArray:
        """A copy of some rows, or of all."""
        dtype = self._layout[table]
        start = self._offsets[table] + first * dtype.itemsize // 4
        size = (self.rows[table] if count is None else count) * dtype.itemsize // 4
        if self._device.is_cpu:
            return self.argument[start : start + size].copy().view(dtype)
        if size := len(words := np.empty(size, "i4")):
            _copy(self.argument, start, words, 0, size)
        return words.view(dtype)

    def write(self, table: str, rows: ArrayLike, first: int = 0) -> None:
        dtype = self._layout[table]
        given = np.ascontiguousarray(rows, dtype).ravel()
        assert first + len(given) <= self.rows[table]
        self._write(self._offsets[table] + first * dtype.itemsize // 4, given.view("i4"))

    def digest(self) -> bytes:
        """The same for memories that hold the same."""
        words = self.argument if self._device.is_cpu else self.argument.to_numpy()
        return hashlib.sha256(words.tobytes()).digest()

    def clear(self, table: str) -> None:
        start, size = self._offsets[table], self.rows[table] * self._layout[table].itemsize // 4
        if self._device.is_cpu:
            self.argument[start : start + size] = 0
        elif size:
            _clear(self.argument, start, size)

    def _write(self, start: int, words: NDArray) -> None:
        if self._device.is_cpu:
            self.argument[start : start + len(words)] = words
        elif len(words):
            _copy(words, 0, self.argument, start, len(words))

    def read_blocked(
        self, table: str, width: int, words: range, row_of: str, chosen: NDArray | int
    ) -> NDArray:
        """Some words of each chosen record, in a table with `width` words to a record.

        The table `row_of` leads from each number in `chosen`, or each below it, to a row.
        """
        values = np.empty((chosen if isinstance(chosen, int) else len(chosen), len(words)), "i4")
        self._exchange(table, width, words, row_of, chosen, values, writing=False)
        return values

    def write_blocked(
        self, table: str, width: int, words: range, row_of: str, chosen: NDArray | int, values: NDArray
    ) -> None:
        self._exchange(table, width, words, row_of, chosen, np.array(values, order="C"), writing=True)

    def _exchange(
        self,
        table: str,
        width: int,
        words: range,
        row_of: str,
        chosen: NDArray | int,
        values: NDArray,
        writing: bool,
    ) -> None:
        listed = not isinstance(chosen, int)
        numbers = np.array(chosen, "i4") if listed else EVERYONE
        if self._device.is_cpu and values.size <= FEW_WORDS:
            rows = self.argument[self._offsets[row_of] :][numbers if listed else slice(chosen)]
            firsts = self._offsets[table] + (rows & -BLOCK) * width + (rows & (BLOCK - 1))
            index = firsts[:, None] + np.arange(words.start, words.stop) * BLOCK
            if writing:
                self.argument[index] = values.reshape(index.shape)
            else:
                values[:] = self.argument[index]
        elif values.size:
            places = self._offsets[table] + words.start * BLOCK, width, len(words), self._offsets[row_of]
            _exchange(self.argument, *places, numbers, listed, values.reshape(-1), writing)

    def reorder(self, table: str, width: int, order: str, spare: str) -> None:
        """Give row k of a blocked table what row `order[k]` had. `spare` has SHUFFLED_WORDS for each row."""
        rows = self.rows[spare] // SHUFFLED_WORDS
        for word in range(0, width, SHUFFLED_WORDS):
            start, count = self._offsets[table] + word * BLOCK, min(SHUFFLED_WORDS, width - word)
            _reorder(self.argument, start, width, count, self._offsets[order], self._offsets[spare], rows)


@ti.kernel
def _copy(source: WORDS, start: int, target: WORDS, first: int, size: int):  # type: ignore[no-untyped-def]
    for k in range(size):
        target[first + k] = source[start + k]


@ti.kernel
def _clear(memory: WORDS, start: int, size: int):  # type: ignore[no-untyped-def]
    for k in range(size):
        memory[start + k] = 0


@ti.func
def _place(row: int, width: int) -> int:
    return (row & -BLOCK) * width + (row & (BLOCK - 1))


@ti.kernel
def _exchange(  # type: ignore[no-untyped-def]
    memory: WORDS,
    start: int,
    width: int,
    count: int,
    row_of: int,
    numbers: WORDS,
    listed: int,
    values: WORDS,
    writing: int,
):
    ti.loop_config(block_dim=256)
    for k in range(values.shape[0] // count):
        first = start + _place(memory[row_of + ti.select(listed, numbers[k * listed], k)], width)
        for word in range(count):
            if writing:
                memory[first + word * BLOCK] = values[k * count + word]
            else:
                values[k * count + word] = memory[first + word * BLOCK]


@ti.kernel
def _reorder(memory: WORDS, start: int, width: int, count: int, order: int, spare: int, rows: int):  # type: ignore[no-untyped-def]
    ti.loop_config(block_dim=256)
    for row in range(rows):
        first = start + _place(memory[order + row], width)
        for word in range(count):
            memory[spare + _place(row, SHUFFLED_WORDS) + word * BLOCK] = memory[first + word * BLOCK]
    ti.loop_config(block_dim=256)
    for row in range(rows):
        first = start + _place(row, width)
        for word in range(count):
            memory[first + word * BLOCK] = memory[spare + _place(row, SHUFFLED_WORDS) + word * BLOCK]
