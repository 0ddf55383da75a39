"""An edits file's text, changed without losing the user's comments or layout.

Only the top-level keys that are touched are written again.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from io import StringIO
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.nodes import MappingNode
from ruamel.yaml.tokens import AliasToken, ScalarToken

from crowdforge.motion.edits_schema import id_or_name, listed

Who = int | str
Members = Callable[[str], list[int]]  # from the name of a selection or a group to its ids


@dataclass
class _Section:
    text: str
    keys: tuple[str, ...] = ()
    data: CommentedMap | None = None  # once it is touched


class Document:
    def __init__(self, text: str) -> None:
        text = text.replace("\N{NO-BREAK SPACE}", " ")
        self._sections = _split(text if text.endswith("\n") or not text else text + "\n")

    def text(self) -> str:
        return "".join(each.text if each.data is None else _rewritten(each) for each in self._sections)

    def names(self, key: str) -> list[Who]:
        """The keys of a mapping such as `offset`."""
        return list(map(id_or_name, self._peek(key) or ()))

    def get(self, key: str, who: Who) -> Any:
        return next((v for k, v in (self._peek(key) or {}).items() if id_or_name(k) == who), None)

    def put(self, key: str, values: dict[Who, Any]) -> None:
        """Into a mapping. None takes an entry out."""
        root = self._root(key)
        if not root.get(key):
            root[key] = CommentedMap()
        entries = _unshared(root, key)
        typed = {id_or_name(each): each for each in entries}
        for who, value in values.items():
            if value is not None:
                entries[typed.get(who, who)] = in_line(value)
            elif who in typed:
                del entries[typed[who]]
        if not entries:
            del root[key]

    def add(self, key: str, people: Iterable[Who]) -> None:
        """To a list such as `hide`."""
        entries = _as_list(self._root(key), key)
        known = set(map(id_or_name, entries))
        entries.extend([who for who in people if who not in known])

    def append(self, key: str, entry: CommentedMap) -> None:
        """To a list such as `play`."""
        root = self._root(key)
        if not root.get(key):
            root[key] = CommentedSeq()
        _unshared(root, key).append(entry)

    def unlist(self, key: str, ids: set[int], members: Members) -> None:
        """From a list such as `hide`. A name that holds some of them gives way to the rest of its ids."""
        if self._peek(key) and not _without(root := self._root(key), key, ids, members):
            del root[key]

    def unmap(self, key: str, ids: set[int], members: Members) -> None:
        """The same, for a mapping."""
        typed = self.names(key)
        names = [who for who in typed if isinstance(who, str)]
        changes: dict[Who, Any] = {who: None for who in typed if who in ids}
        if any(ids.intersection(members(name)) for name in names):
            own = {*ids, *typed}
            for name in names:
                changes |= dict.fromkeys(
                    (each for each in members(name) if each not in own), self.get(key, name)
                )
                changes[name] = None
        if changes:
            self.put(key, changes)

    def unspell(self, key: str, ids: set[int], members: Members) -> None:
        """The same, for each entry of a list such as `play`."""
        if not self._peek(key):
            return
        entries = _unshared(root := self._root(key), key)
        for number in reversed(range(len(entries))):
            entry = _unshared(entries, number)
            field = "id" if "id" in entry else "ids"
            if field in entry and not _without(entry, field, ids, members) and not entry.get("groups"):
                del entries[number]
        if not entries:
            del root[key]

    def _peek(self, key: str) -> Any:
        return self._root(key).get(key) if any(key in each.keys for each in self._sections) else None

    def _root(self, key: str) -> CommentedMap:
        section = next((each for each in self._sections if key in each.keys or "*" in each.keys), None)
        if not section:
            # After all else, unless the text marks its own end.
            ended = bool(self._sections) and re.search(r"^\.\.\.", self._sections[-1].text, re.MULTILINE)
            self._sections.insert(len(self._sections) - bool(ended), section := _Section("", (key,)))
        if section.data is None:
            section.data = _yaml(section.text).load(section.text) or CommentedMap()
        section.keys = tuple({*section.keys, key})
        return section.data


def in_line(value: Any) -> Any:
    """To be written between brackets."""
    if isinstance(value, dict):
        value = CommentedMap({key: in_line(item) for key, item in value.items()})
    elif isinstance(value, list | tuple):
        value = CommentedSeq(map(in_line, value))
    else:
        return (int(value) if value.is_integer() else value) if type(value) is float else value
    value.fa.set_flow_style()
    return value


def dumped(data: Any, like: str = "") -> str:
    _yaml(like).dump(data, out := StringIO())
    return out.getvalue()


def _yaml(like: str) -> YAML:
    """With the indents of that text."""
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 1 << 20
    dash, key = re.search(r"^( *)- ", like, re.MULTILINE), re.search(r"^( +)[^\s#-]", like, re.MULTILINE)
    offset = len(dash[1]) if dash else 2
    yaml.indent(mapping=len(key[1]) if key and not dash else 2, sequence=offset + 2, offset=offset)
    return yaml


def _split(text: str) -> list[_Section]:
    """Comments at the margin, and blank lines, are sections of their own between those with keys."""
    root = YAML(typ="safe", pure=True).compose(text)
    if not isinstance(root, MappingNode):
        return [_Section(text)]
    keys = [key for key, _ in root.value]
    has_alias = "*" in text and any(isinstance(token, AliasToken) for token in YAML().scan(text))
    if root.flow_style or has_alias or keys[0].start_mark.column:
        return [_Section(text, ("*", *(str(key.value) for key in keys)))]
    starts = [key.start_mark.index for key in keys]
    sections = [_Section(text[: starts[0]])]
    for key, start, stop in zip(keys, starts, [*starts[1:], len(text)], strict=True):
        lines = text[start:stop].removesuffix("\n").split("\n")
        end = len(lines)
        while not lines[end - 1].strip() or lines[end - 1].startswith(("#", "...")):
            end -= 1
        body, rest = ("".join(f"{line}\n" for line in part) for part in (lines[:end], lines[end:]))
        sections += [_Section(body, (key.value,)), _Section(rest)]
    return sections


def _rewritten(section: _Section) -> str:
    """The library drops the comments of an entry that is taken out, so those are put back at the end."""
    if section.data == _yaml(section.text).load(section.text):
        return section.text
    text = dumped(section.data, section.text) if section.data else ""
    lost = Counter(_comments(section.text)) - Counter(_comments(text))
    return text + "".join(f"{comment}\n" for comment in lost.elements())


def _comments(text: str) -> list[str]:
    if "#" not in text:
        return []
    masked = list(text)
    for token in YAML(typ="safe", pure=True).scan(text):
        if isinstance(token, ScalarToken):
            span = slice(token.start_mark.index, token.end_mark.index)
            masked[span] = text[span].replace("#", " ")
    return [comment.rstrip() for comment in re.findall(r"#.*", "".join(masked))]


def _unshared(parent: Any, key: Any) -> Any:
    """What an alias shares is copied before it is changed."""
    if parent[key].yaml_anchor() is not None and parent[key].anchor.value:
        parent[key] = in_line(parent[key])
    return parent[key]


def _as_list(parent: CommentedMap, key: str) -> CommentedSeq:
    if not isinstance(parent.get(key), list):
        parent[key] = in_line([id_or_name(who) for who in listed(parent.get(key))])
    return _unshared(parent, key)


def _without(parent: CommentedMap, key: str, ids: set[int], members: Members) -> bool:
    """Whether anyone is left."""

    def held(who: Who) -> Sequence[int]:
        return [who] if isinstance(who, int) else members(who)

    people = [held(id_or_name(who)) for who in listed(parent[key])]
    if not any(map(ids.intersection, people)):
        return bool(people)
    entries = _as_list(parent, key)
    for number in reversed(range(len(people))):
        if ids.intersection(people[number]):
            del entries[number]
            entries.extend([each for each in people[number] if each not in ids])
    return bool(entries)
