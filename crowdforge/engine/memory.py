"""Tables of records that NumPy and kernels share.

Taichi has no arrays of records, a kernel that uses fields is compiled anew for every size, and each array
argument slows a launch. So tables are laid end to end in one array of 32-bit words, which begins with
their offsets. On the host a table is a structured array, `memory["agents"]["heading"]`. In a kernel it
reads `tables.agents[i].heading`.

A kernel assigns a whole field (`me.velocity = v`), never a part of one or with `+=`.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import taichi as ti
from numpy.typing import NDArray
from taichi.lang import impl, ops
from taichi.lang.expr import Expr
from taichi.lang.matrix import make_matrix

from crowdforge.engine.device import Device
from crowdforge.errors import CrowdforgeError

Layout = Mapping[str, np.dtype]
WORDS: Any = ti.types.ndarray(ti.i32, ndim=1)
MAX_WORDS = 2**30


class Memory:
    """The host's side. Each table is given as its rows, or as a number of rows of zeros."""

    def __init__(self, layout: Layout, device: Device, **tables: NDArray | int) -> None:
        rows = [table if isinstance(table := tables[name], int) else len(table) for name in layout]
        sizes = [count * dtype.itemsize // 4 for count, dtype in zip(rows, layout.values(), strict=True)]
        offsets = np.cumsum([len(layout), *sizes])
        if offsets[-1] >= MAX_WORDS:
            raise CrowdforgeError("the scene needs more than 4 GB in one piece. Use fewer agents or goals.")
        self._words = np.zeros(offsets[-1], np.int32)
        self._words[: len(layout)] = offsets[:-1]
        self._tables = {}
        for (name, dtype), start, end in zip(layout.items(), offsets, offsets[1:], strict=False):
            self._tables[name] = self._words[start:end].view(dtype)
            if not isinstance(tables[name], int):
                self._words[start:end] = np.ascontiguousarray(tables[name], dtype).view(np.int32)
        self._device = device
        self.argument = device.upload(self._words)

    def __getitem__(self, table: str) -> NDArray:
        return self._tables[table]

    def push(self) -> None:
        """Bring the device up to date after the host has changed a table."""
        self.argument = self._device.upload(self._words)

    def fetch(self) -> None:
        """Bring the host's tables up to date after a kernel."""
        self._device.download(self.argument, self._words)


def records(dtype: np.dtype, count: int, **fields: Any) -> NDArray:
    table = np.zeros(count, dtype)
    for name, values in fields.items():
        table[name] = values
    return table


def _while_compiling(function: Any) -> Any:
    """Silence Taichi's warning about plain Python in a kernel: this runs as the kernel is built."""
    function.__module__ = "taichi.lang"
    return function


def opener(*layouts: Layout) -> Any:
    """A function from a kernel's memories to their tables. Call it inside the loop that uses them."""

    @_while_compiling
    def open_tables(*memories: Any) -> _Tables:
        return _Tables(*zip(layouts, memories, strict=True))

    return open_tables


class _Static:
    """Lets a kernel hold the object in a variable; it exists only while the kernel is compiled."""

    _data_oriented = True


class _Tables(_Static):
    def __init__(self, *memories: tuple[Layout, Any]) -> None:
        for layout, words in memories:
            for number, (name, dtype) in enumerate(layout.items()):
                setattr(self, name, _Table(words, number, dtype))


class _Table(_Static):
    def __init__(self, words: Any, number: int, dtype: np.dtype) -> None:
        self._words, self._dtype = words, dtype
        self._offset = impl.expr_init(impl.subscript(None, words, number))

    def __getitem__(self, row: Any) -> Any:
        start = self._offset + row * (self._dtype.itemsize // 4)
        if not self._dtype.names:
            return _Field(self._words, impl.expr_init(start), self._dtype)
        # The mask changes nothing, but shows LLVM that adding a field's offset cannot overflow. It then
        # reads a field in one instruction, not three.
        return _Record(self._words, impl.expr_init(start & (MAX_WORDS - 1)), self._dtype, impl.expr_init(row))


class _Record(_Static):
    def __init__(self, words: Any, start: Expr, dtype: np.dtype, index: Expr) -> None:
        self._words, self._start, self.index = words, start, index
        self._fields: Any = dtype.fields

    def __getattr__(self, name: str) -> Any:
        if name not in self._fields:
            raise AttributeError(f"no field named {name}")
        dtype, offset = self._fields[name][:2]
        return _Field(self._words, self._start + offset // 4, dtype)


class _Field(Expr):
    """A number or vector in a table, which can be read as an expression or assigned to."""

    def __init__(self, words: Any, start: Expr, dtype: np.dtype) -> None:
        self._cells = [impl.subscript(None, words, start + k) for k in range(math.prod(dtype.shape))]
        self._is_float = dtype.base.kind == "f"
        self._is_vector = bool(dtype.shape)
        values = [ti.bit_cast(cell, ti.f32) if self._is_float else cell + 0 for cell in self._cells]
        super().__init__(make_matrix(values) if self._is_vector else values[0])

    def _assign(self, value: Any) -> None:
        value = impl.expr_init(ti.cast(value, ti.f32 if self._is_float else ti.i32))
        for k, cell in enumerate(self._cells):
            part = impl.subscript(None, value, k) if self._is_vector else value
            ops.assign(cell, ti.bit_cast(part, ti.i32) if self._is_float else part)


@_while_compiling
def field_of(record: _Record, name: str) -> _Field:
    return getattr(record, name)


@_while_compiling
def increment(field: _Field, amount: Any = 1) -> Expr:
    """Add to a whole number that several threads count in, and give the number before."""
    return impl.expr_init(ops.atomic_add(field._cells[0], amount))
