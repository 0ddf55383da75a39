"""The parts that can be picked by name: the built-in ones, and those in the user's plugins."""

import __future__

import ast
import hashlib
import importlib.util
import inspect
import re
import sys
import textwrap
import traceback
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from crowdforge.engine.actions import ACTIONS
from crowdforge.engine.bodies import BODIES
from crowdforge.engine.objectives import OBJECTIVES
from crowdforge.engine.parts import Action, Body, Objective, Part, Rule, Sense
from crowdforge.engine.rules.chosen import RULES
from crowdforge.engine.senses import SENSES
from crowdforge.errors import CrowdforgeError
from crowdforge.files import read_text

# By the kind of part, then by name.
Catalogue = dict[type[Part], dict[str, type[Any]]]

# What a class of each kind must define.
DUTIES: dict[type[Part], tuple[str, ...]] = {
    Sense: ("inputs", "read"),
    Body: ("outputs", "drive"),
    Action: ("outputs", "act"),
    Rule: ("apply",),
    Objective: ("cost",),
}


# Those of an agent's fields that the manual names.
PUBLIC_FIELDS = ("position", "velocity", "facing", "way", "id", "radius", "pace", "to_go", "elevation")


def catalogue(plugins: Sequence[Path] = ()) -> Catalogue:
    known: Catalogue = {
        Sense: dict(SENSES),
        Body: dict(BODIES),
        Action: dict(ACTIONS),
        Rule: dict(RULES),
        Objective: dict(OBJECTIVES),
    }
    for path in plugins:
        for kind, part in _parts_in(path.resolve(), read_text(path)):
            name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", part.__name__).lower()
            if known[kind].setdefault(name, part) is not part:
                raise CrowdforgeError(f'{path}: the name "{name}" is taken. Rename the class.')
    return known


@cache
def _parts_in(path: Path, text: str) -> list[tuple[type[Part], type[Part]]]:
    """Cached, so that the same plugin gives the same classes, and its kernels are compiled once."""
    name = "crowdforge_plugin_" + hashlib.sha256(f"{path}{text}".encode()).hexdigest()[:16]
    if not (spec := importlib.util.spec_from_file_location(name, path)):
        raise CrowdforgeError(f"{path}: a plugin should be a Python file, ending in .py.")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        exec(compile(text, path, "exec"), vars(module))
    except Exception as error:
        if type(error) is SyntaxError or isinstance(error, IndentationError):
            raise CrowdforgeError(f"{path}:{error.lineno}: not valid Python: {error.msg}.") from None
        if isinstance(vars(module).get("annotations"), type(__future__.annotations)):
            raise CrowdforgeError(
                f"{path}:1: Taichi needs annotations. Remove the __future__ import."
            ) from None
        line = [at.lineno for at in traceback.extract_tb(error.__traceback__) if at.filename == str(path)][-1]
        raise CrowdforgeError(f"{path}:{line}: {type(error).__name__}: {error}") from None

    own = [value for value in vars(module).values() if isinstance(value, type) and value.__module__ == name]
    parts = [(kind, part) for part in own for kind in DUTIES if issubclass(part, kind)]
    if not parts:
        raise CrowdforgeError(f"{path}:1: defines no part. Derive a class from Sense, Rule or Objective.")
    for kind, part in parts:
        _check(path, kind, part)
    return parts


def _check(path: Path, kind: type[Part], part: type[Part]) -> None:
    pooling = ("reach", "pool") if part.pooled else ()
    for duty in (*DUTIES[kind], *pooling):
        if not (hasattr(part, duty) or duty in part.model_fields):
            raise CrowdforgeError(f'{path}: {part.__name__} needs "{duty}". See the manual on plugins.')
        if inspect.isfunction(method := getattr(part, duty, None)) and not hasattr(
            method, "_is_taichi_function"
        ):
            raise CrowdforgeError(f"{path}:{method.__code__.co_firstlineno}: put @ti.func above {duty}.")
    for names in (part.keeps, part.events, part.shows, getattr(part, "inputs", ())):
        if isinstance(names, str):
            raise CrowdforgeError(
                f'{path}: {part.__name__}: a tuple of one needs a comma, as in ("{names}",).'
            )
    if part.pooled:
        _check_pool(path, part)
    for taken in {*part.keeps, *part.events, *part.shows} & set(PUBLIC_FIELDS):
        raise CrowdforgeError(f'{path}: {part.__name__}: every agent already has a "{taken}". Rename it.')


def _check_pool(path: Path, part: type[Any]) -> None:
    """It also runs for slots that hold no neighbour, so a write there could mean nothing."""
    lines, first = inspect.getsourcelines(part.pool)
    [function] = ast.parse(textwrap.dedent("".join(lines))).body
    assert isinstance(function, ast.FunctionDef)
    me = [argument.arg for argument in function.args.args[1:2]]
    for node in ast.walk(function):
        if isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store):
            if re.split(r"\W", ast.unparse(node))[0] in me:
                raise CrowdforgeError(
                    f"{path}:{first + node.lineno - 1}: pool cannot change the agent. Return a number."
                )


def blame_plugin(plugins: Sequence[Path], error: Exception) -> Exception:
    """Taichi lists every call on the way down to a fault. The last that is in a plugin is the user's."""
    if not plugins:
        return error
    calls = re.findall(r'File "(.*)", line (\d+)', str(error))
    own = [f"{file}:{line}" for file, line in calls if Path(file) in map(Path.resolve, plugins)]
    reason = str(error).strip().splitlines()[-1]
    if "atomic" in reason:
        reason = "a part changes only its own agent, so it needs no atomic. Use = or +=."
    return CrowdforgeError(f"{own[-1] if own else plugins[0]}: this cannot be compiled: {reason}")
