"""Tables of records as kernels see them, as in `tables.agents[i].heading`.

Taichi has no arrays of records, so these objects stand in for them while a kernel is compiled. This is the
only file that uses Taichi's private classes, and the reason that its requirement is held to one release.

The engine assigns a vector whole (`me.velocity = v`). A user's part gets a `PluginAgent`, and need not.
"""

import ast
import math
import operator
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from textwrap import dedent
from types import SimpleNamespace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import taichi as ti
from taichi.lang import impl, kernel_impl, ops
from taichi.lang.ast.ast_transformer_utils import ASTTransformerContext
from taichi.lang.expr import Expr
from taichi.lang.matrix import make_matrix

Layout = Mapping[str, np.dtype]
WORDS: Any = ti.types.ndarray(ti.i32, ndim=1)
Template: Any = ti.template()
MAX_WORDS = 2**30
# A blocked table keeps each field of this many records side by side, where one vector instruction takes it.
BLOCK = 16

OPERATORS = {
    "Mult": operator.mul,
    "Div": operator.truediv,
    "BitAnd": operator.and_,
    "BitOr": operator.or_,
    "BitXor": operator.xor,
}


def blocked(fields: list[tuple]) -> np.dtype:
    return np.dtype(fields, metadata={"blocked": True})


def while_compiling(function: Any) -> Any:
    """Silence Taichi's warning about plain Python in a kernel: this runs as the kernel is built."""
    function.__module__ = "taichi.lang"
    return function


class Static:
    """Lets a kernel hold the object in a variable, or take it as a template."""

    _data_oriented = True


class Tables(Static):
    """`lanes` is how many records of a blocked table a thread takes at once: a block's, or one."""

    def __init__(self, lanes: int, *memories: tuple[Layout, Any]) -> None:
        self.memories = [words for _, words in memories]
        for layout, words in memories:
            for number, (name, dtype) in enumerate(layout.items()):
                setattr(self, name, _Table(words, number, dtype, lanes))


def opener(*layouts: Layout, lanes: int = 1) -> Any:
    """A function from a kernel's memories to their tables. Call it inside the loop that uses them."""

    @while_compiling
    def open_tables(*memories: Any) -> Tables:
        return Tables(lanes, *zip(layouts, memories, strict=True))

    return open_tables


@while_compiling
def renamed(tables: Tables, names: Mapping[str, str]) -> Tables:
    """The same tables, but that each key of `names` leads to the table that its value names."""
    other = Tables(1)
    vars(other).update(vars(tables), **{name: getattr(tables, meant) for name, meant in names.items()})
    return other


class _Table(Static):
    """Takes a row, or a start and a small step from it: in a blocked table, a task and its lane.

    The masks change nothing, but show LLVM that adding the step cannot overflow. It then reads a field in one
    instruction, not three, and vectorises a loop over the steps.
    """

    def __init__(self, words: Any, number: int, dtype: np.dtype, lanes: int) -> None:
        assert "index" not in (dtype.names or ()), "a record's index is its row"
        self._words, self._dtype, self._lanes = words, dtype, lanes
        self._offset = impl.expr_init(impl.subscript(None, words, number))

    def __getitem__(self, key: Any) -> Any:
        row, step = key if isinstance(key, tuple) else (key, None)
        size, is_blocked = self._dtype.itemsize // 4, bool(self._dtype.metadata)
        if not self._dtype.names:
            start = self._offset + row if step is None else ((self._offset + row) & (MAX_WORDS - 1)) + step
            return _Field(self._words, impl.expr_init(start), self._dtype)
        row = impl.expr_init(row)
        if not is_blocked:
            start = (self._offset + row * size) & (MAX_WORDS - 1)
        elif step is None or self._lanes == 1:
            start = ((self._offset + (row & -BLOCK) * size) & (MAX_WORDS - 1)) + (row & (BLOCK - 1))
        else:
            start, row = ((self._offset + row * (BLOCK * size)) & (MAX_WORDS - 1)) + step, row * BLOCK + step
        return _Record(self._words, impl.expr_init(start), self._dtype, row, BLOCK if is_blocked else 1)


class _Record(Static):
    def __init__(self, words: Any, start: Expr, dtype: np.dtype, index: Expr, stride: int) -> None:
        self._words, self._start, self._stride, self.index = words, start, stride, index
        self._fields: Any = dtype.fields

    def __getattr__(self, name: str) -> Any:
        if name not in self._fields:
            raise AttributeError(f"no field named {name}")
        dtype, offset = self._fields[name][:2]
        return _Field(self._words, self._start, dtype, offset // 4, self._stride)


class _Field(Expr):
    """A number or vector in a table, which can be read as an expression or assigned to."""

    def __init__(self, words: Any, start: Expr, dtype: np.dtype, first: int = 0, stride: int = 1) -> None:
        places = ((first + k) * stride for k in range(math.prod(dtype.shape)))
        self._cells = [impl.subscript(None, words, start + place if place else start) for place in places]
        self._is_float = dtype.base.kind == "f"
        self._is_vector = bool(dtype.shape)
        values = [ti.bit_cast(cell, ti.f32 if self._is_float else ti.i32) for cell in self._cells]
        super().__init__(make_matrix(values) if self._is_vector else values[0])

    def _assign(self, value: Any) -> None:
        value = impl.expr_init(ti.cast(value, ti.f32 if self._is_float else ti.i32))
        for k, cell in enumerate(self._cells):
            part = impl.subscript(None, value, k) if self._is_vector else value
            ops.assign(cell, ti.bit_cast(part, ti.i32) if self._is_float else part)

    def _augassign(self, value: Any, name: str) -> None:
        self._assign((OPERATORS.get(name) or getattr(operator, name.lower()))(self, value))


@while_compiling
def field_of(record: _Record, name: str) -> _Field:
    return getattr(record, name)


@while_compiling
def span_of(record: _Record, name: str, start: int, stop: int) -> _Field:
    """A part of a vector."""
    dtype, offset = record._fields[name][:2]
    part = np.dtype((dtype.base, (stop - start,)))
    return _Field(record._words, record._start, part, offset // 4 + start, record._stride)


@while_compiling
def assign(field: _Field, value: Any) -> None:
    field._assign(value)


@while_compiling
def increment(field: _Field, amount: Any = 1) -> Expr:
    """Add to a whole number that several threads count in, and give the number before."""
    return impl.expr_init(ops.atomic_add(field._cells[0], amount))


@while_compiling
def raise_to(field: _Field, value: Any) -> None:
    """Keep the greatest of the whole numbers that several threads offer."""
    impl.expr_init(ops.atomic_max(field._cells[0], value))


@while_compiling
def vector_at(table: _Table, start: Any, length: int) -> _Field:
    """Consecutive rows of a table of numbers."""
    first = impl.expr_init((table._offset + start) & (MAX_WORDS - 1))
    return _Field(table._words, first, np.dtype((table._dtype, (length,))))


@while_compiling
def as_floats(bits: Any) -> Any:
    """A vector of whole numbers, read as floats. Taichi's own `bit_cast` takes one at a time."""
    count = bits.get_shape()[0]
    return make_matrix([ti.bit_cast(impl.subscript(None, bits, k), ti.f32) for k in range(count)])


class _ReadOnly(Expr):
    def __init__(self, value: Expr, reason: str) -> None:
        super().__init__(value)
        self._reason = reason

    def _assign(self, *_: Any) -> None:
        raise ti.TaichiSyntaxError(self._reason)

    _augassign = _assign


class PluginAgent(Static):
    """An agent's record as a user's part sees it. Its vectors are copies, which the caller writes back.

    `fields` gives the field for each number that parts keep, and `refused` the reason not to write a field.
    """

    def __init__(self, record: _Record, fields: Mapping[str, str], refused: Mapping[str, str]) -> None:
        self._record, self._names, self._refused = record, fields, refused
        for name in ("position", "velocity", "facing", "way"):
            if name not in fields:
                setattr(self, name, impl.expr_init(getattr(record, name)))

    def __getattr__(self, name: str) -> Any:
        if name in self._names:
            return getattr(self._record, self._names[name])
        field = getattr(self._record, name)
        if isinstance(field, _Field) and field._is_vector:
            raise ti.TaichiSyntaxError(f"me.{name} is the engine's own.")
        return _ReadOnly(field, self._refused[name]) if name in self._refused else field


@while_compiling
def run_stage(stage: Any, step: Any, tables: Tables, *arguments: Any) -> None:
    """Call `stage(step, tables, task, used, seconds)`, a `@ti.func`.

    After every store, a kernel looks up again where its arrays are, which also stops LLVM from vectorising.
    A real function has its own copy of that, which no store can reach.
    """
    if not step.digest:
        stage(step, tables, *arguments)
        return
    runtime, config = impl.get_runtime(), impl.current_cfg()
    # Taichi keeps a real function past a restart, and then crashes on it.
    if runtime not in _real_stages:
        _real_stages[runtime] = ti.real_func(_real_stage)
    # It also hashes a kernel's real functions in the order of their addresses, so its cache would never find
    # the kernel again. They are kept out of that hash, and the step's digest goes in.
    impl.expr_init(step.digest)
    caches, config.offline_cache = config.offline_cache, False
    try:
        _real_stages[runtime](stage, step, *tables.memories, *arguments)
    finally:
        config.offline_cache = caches


_real_stages: WeakKeyDictionary = WeakKeyDictionary()


def _real_stage(  # type: ignore[no-untyped-def]
    stage: Template,
    step: Template,
    fixed: WORDS,
    state: WORDS,
    task: int,
    used: int,
    seconds: float,
):
    _inline(stage, step, step.tables(fixed, state), task, used, seconds)


@while_compiling
def _inline(function: Any, *arguments: Any) -> None:
    """Taichi would build a `@ti.func` into the kernel, and not into the real function that calls it."""
    runtime = impl.get_runtime()
    kernel, runtime.current_kernel = runtime.current_kernel, runtime.compiling_callable
    try:
        function(*arguments)
    finally:
        runtime.current_kernel = kernel


def _position(context: Any, node: ast.stmt) -> str:
    """Taichi's own underlines the source of every node that it meets, in case of an error there."""
    line, name = node.lineno + context.lineno_offset, context.func.func.__name__
    return f'File "{context.file}", line {line}, in {name}:\n{context.src[node.lineno - 1]}\n'


SHORT_CUTS = (
    (ASTTransformerContext, "get_pos_info", _position),
    # A function's source is otherwise found anew for each call of it.
    (kernel_impl, "getsourcefile", cache(kernel_impl.getsourcefile)),
    (kernel_impl, "getsourcelines", cache(kernel_impl.getsourcelines)),
    # And each of its lines is wrapped to a width that none reaches.
    (
        kernel_impl,
        "textwrap",
        SimpleNamespace(fill=lambda line, **_: line.expandtabs(4).rstrip(), dedent=dedent),
    ),
)


@contextmanager
def short_cuts() -> Iterator[None]:
    """They halve the time of Taichi's Python front end, which runs at every start, cached kernels or not."""
    usual = [(owner, name, getattr(owner, name)) for owner, name, _ in SHORT_CUTS]
    for short_cut in SHORT_CUTS:
        setattr(*short_cut)
    try:
        yield
    finally:
        for each in usual:
            setattr(*each)


def is_supported(arch: Any) -> bool:
    return ti.lang.misc.is_arch_supported(arch)


def usual_kernel_folder() -> str:
    return impl.default_cfg().offline_cache_file_path
