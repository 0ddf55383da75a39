"""YAML that people type: read as YAML 1.2, checked by pydantic, with mistakes given as FILE:LINE."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError, model_validator
from ruamel.yaml import YAML
from ruamel.yaml.constructor import DuplicateKeyError
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from crowdforge.errors import CrowdforgeError, suggest
from crowdforge.files import read_text
from crowdforge.scene.typos import COMMA, Constructor, Thousands, typos

T = TypeVar("T")
Keys = tuple[str | int, ...]

# Values after aliases are expanded. A polygon of 100,000 corners is still well below.
MAX_VALUES = 1_000_000
MAX_DEPTH = 32

BACKSLASH = "between double quotes, a backslash starts a special character. Write the path with / instead."


class Mistake(ValueError):
    """Raised by a validator, to blame a key below the value that it checks."""

    def __init__(self, message: str, *keys: str | int) -> None:
        super().__init__(message)
        self.keys = keys


class Settings(BaseModel):
    """A mapping of known keys. An unknown one is refused, with the nearest known one.

    Editors show a subclass's docstring, and the comment at the end of a field's line.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)
    # Keys whose value may stand for the whole mapping. With several, `expand` must choose.
    short_keys: ClassVar[tuple[str, ...]] = ()

    # Keys that are often typed here, and where each belongs.
    misplaced: ClassVar[Mapping[str, str]] = {}

    @classmethod
    def expand(cls, value: Any) -> Any:
        """Turn a short form, such as a bare number, into the full mapping."""
        return {cls.short_keys[0]: value} if cls.short_keys and not isinstance(value, dict | cls) else value

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, value: Any) -> Any:
        value = cls.expand(value)
        if isinstance(value, dict):
            for key, item in value.items():
                if key in cls.misplaced:
                    raise Mistake(f"belongs {cls.misplaced[key]}.", key)
                if key not in cls.model_fields:
                    raise Mistake(_unknown_key(key, cls), key)
                kind = cls.model_fields[key].annotation
                if isinstance(item, bool) and kind in (int, float, int | None, float | None):
                    raise Mistake(f"should be a number, not {str(item).lower()}.", key)
                if isinstance(item, Thousands) and kind in (int, int | None):
                    raise Mistake(f"{item:.3f} could be {item:g} or {item:g}000. Write one of those.", key)
        return value


@dataclass(frozen=True)
class Source:
    """A YAML file's data, which remembers the line of each value."""

    path: Path
    data: Any
    root: Node

    def parse(self, schema: type[T], keys: Keys = (), value: Any = ...) -> T:
        """Check the whole file against `schema`, or else `value`, which stands for what is at `keys`."""
        try:
            return TypeAdapter(schema).validate_python(self.data if value is ... else value)
        except ValidationError as error:
            below, message = explain(error)
            raise self.error((*keys, *below), message) from None

    def error(self, keys: Keys, message: str) -> CrowdforgeError:
        where = f"{dotted(keys)}: " if keys else ""
        return CrowdforgeError(f"{self.path}:{self.line(keys)}: {where}{message}")

    def line(self, keys: Keys) -> int:
        """The line of the last of `keys` that the file really has."""
        node, line = self.root, self.root.start_mark.line
        for key in keys:
            if isinstance(node, MappingNode):
                found = [(name, child) for name, child in node.value if name.value == str(key)]
                if not found:
                    break
                line, node = found[0][0].start_mark.line, found[0][1]
            elif isinstance(node, SequenceNode) and isinstance(key, int) and key < len(node.value):
                node = node.value[key]
                line = node.start_mark.line
        return line + 1


def load_yaml(path: Path) -> Source:
    return parse_yaml(path, read_text(path))


def parse_yaml(path: Path, text: str) -> Source:
    # Text that is pasted from a web page has no-break spaces, which YAML takes for letters.
    text = text.replace("\N{NO-BREAK SPACE}", " ")
    try:
        root = _yaml().compose(text)
        if root is None:
            raise CrowdforgeError(f"{path}:1: the file is empty.")
        for node in _nodes(path, root):
            for at, message in typos(node):
                raise CrowdforgeError(f"{path}:{at.start_mark.line + 1}: {message}")
        return Source(path, _yaml().load(text), root)
    except MarkedYAMLError as error:
        raise CrowdforgeError(f"{path}:{_syntax_mistake(error, text)}") from None
    except RecursionError:
        raise CrowdforgeError(f"{path}:1: nested more than {MAX_DEPTH} deep.") from None
    except (YAMLError, ValueError, TypeError) as error:
        raise CrowdforgeError(f"{path}:1: not valid YAML: {error}") from None


def _yaml() -> YAML:
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = Constructor
    yaml.composer.warn_double_anchors = False  # YAML allows them, and copying a block makes them
    return yaml


def dotted(keys: Keys) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys).lstrip(".")


def explain(error: ValidationError) -> tuple[Keys, str]:
    """The keys and the wording of the first thing that pydantic found wrong."""
    first = error.errors()[0]
    keys = tuple(key for key in first["loc"] if key != "[key]")
    cause = first.get("ctx", {}).get("error")
    if cause is not None:
        return (*keys, *getattr(cause, "keys", ())), str(cause)
    return keys, _wording(first)


def _wording(error: Mapping[str, Any]) -> str:
    kind, value = error["type"], error["input"]
    if kind == "missing":
        return "is missing. Add it."
    if isinstance(value, str) and re.fullmatch(r"-?\d+(,\d+)+", value):
        return f'"{value}" {COMMA}'
    if isinstance(value, str) and re.fullmatch(r"-?[\d.]+ ?[a-zA-Z/]{1,7}", value) and "parsing" in kind:
        return f'"{value}" should be a bare number. Times are seconds, and lengths are metres.'
    if kind == "string_type":
        return f"should be one name, not {_shown(value)}."
    if kind in ("too_long", "too_short"):
        return f"{error['msg'].replace('Tuple', 'the list').replace(' after validation', '')}."
    if kind in ("model_type", "dict_type"):
        return f"should be keys with values, as in {{key: value}}, not {_shown(value)}."
    wanted = error["msg"].removeprefix("Input ").split(", unable")[0].split(", got")[0]
    wanted = wanted.replace("valid tuple", "list").replace("valid integer", "whole number")
    return f"{wanted.replace('valid ', '')}, not {_shown(value)}."


def _shown(value: Any) -> str:
    if value is None:
        return "empty"
    return f'"{value}"' if isinstance(value, str) else f"{value!r:.60}"


def _unknown_key(key: Any, schema: type[BaseModel]) -> str:
    if ":" in str(key):
        return "unknown key. Put a space after the colon."
    if not schema.model_fields:
        return "unknown key. This takes no settings."
    return f"unknown key. {suggest(str(key), schema.model_fields)}"


def _syntax_mistake(error: MarkedYAMLError, text: str) -> str:
    line = (error.problem_mark or error.context_mark).line
    if isinstance(error, DuplicateKeyError):
        key = str(error.problem).removeprefix("found duplicate key ").split(" with value")[0]
        return f"{line + 1}: the key {key} is repeated. Keep one of them."
    if "\t" in "".join(text.splitlines()[line : line + 1]):
        return f"{line + 1}: this line has a tab. YAML takes only spaces."
    if "escape" in str(error.problem):
        return f"{line + 1}: {BACKSLASH}"
    opened = error.context_mark
    since = f" ({error.context} that starts on line {opened.line + 1})" if opened else ""
    return f"{line + 1}: not valid YAML: {error.problem}{since}."


def _nodes(path: Path, root: Node) -> Iterable[Node]:
    """Each once, in the file's order. Refuses a file that is too large with its aliases expanded."""
    pending, seen = [(root, 0)], set[Node]()
    for _ in range(MAX_VALUES):
        if not pending:
            return sorted(seen, key=lambda node: node.start_mark.index)
        node, depth = pending.pop()
        seen.add(node)
        if depth > MAX_DEPTH:
            raise CrowdforgeError(f"{path}:{node.start_mark.line + 1}: nested more than {MAX_DEPTH} deep.")
        if isinstance(node, MappingNode):
            pending += [(child, depth + 1) for _, child in node.value]
        elif isinstance(node, SequenceNode):
            pending += [(child, depth + 1) for child in node.value]
    raise CrowdforgeError(f"{path}:1: holds more than {MAX_VALUES:,} values, counting each use of an alias.")
