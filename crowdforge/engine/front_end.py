"""Short cuts in Taichi's Python front end, which runs at every start, even when a kernel is in its cache.

They halve that time. They reach into Taichi 1.7, and the requirement is held to that release.
"""

import ast
import linecache
import sys
from functools import cache
from typing import Any

from taichi.lang import kernel_impl
from taichi.lang.ast.ast_transformer_utils import ASTTransformerContext


def _position(context: Any, node: ast.stmt) -> str:
    """Taichi's own underlines the source of every node that it meets, in case of an error there."""
    line, name = node.lineno + context.lineno_offset, context.func.func.__name__
    return f'File "{context.file}", line {line}, in {name}:\n{context.src[node.lineno - 1]}\n'


def _inside_class(level_of_class_stackframe: int) -> bool:
    """Taichi's own searches all loaded modules, for each function that is defined."""
    try:
        frame = sys._getframe(level_of_class_stackframe)
    except ValueError:  # a kernel at the top of the user's own script
        return False
    linecache.checkcache(frame.f_code.co_filename)
    statement = linecache.getline(frame.f_code.co_filename, frame.f_lineno, frame.f_globals).strip()
    return any(pattern.match(statement) for pattern in kernel_impl._KERNEL_CLASS_STACKFRAME_STMT_RES)


def take_short_cuts() -> None:
    ASTTransformerContext.get_pos_info = _position
    kernel_impl._inside_class = _inside_class
    # A function's source is otherwise found anew for each call of it.
    kernel_impl.getsourcefile = cache(kernel_impl.getsourcefile)
    kernel_impl.getsourcelines = cache(kernel_impl.getsourcelines)
