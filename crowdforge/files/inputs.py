"""Read users' files, and remember which they were, so that no output replaces one."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from crowdforge.errors import CrowdforgeError
from crowdforge.files.references import REFERABLE, referenced_by

AN_INPUT = "an input of this command"
OF_THE_TAKE = "an input of the take"


@dataclass
class Inputs:
    roles: dict[Path, str] = field(default_factory=dict)  # by absolute path: what it is, for a message
    names: set[str] = field(default_factory=set)  # of a take's files, as its scene gives them
    traces: list[Path] = field(default_factory=list)
    _references: dict[Path, list[Path]] = field(default_factory=dict)

    def role_of(self, path: Path) -> str | None:
        """None for a file that is no input, under this name or any other."""
        if not path.is_file():
            return None
        roles = dict.fromkeys(self._named_near(path), OF_THE_TAKE) | self.roles
        for source, role in roles.items():
            if _is_same(source, path):
                return role
        # Opening a large set takes a while, so it is done only for what a set could refer to.
        if path.resolve().suffix.lower() in REFERABLE:
            for source in roles:
                if source not in self._references:
                    self._references[source] = referenced_by(source)
                if any(_is_same(each, path) for each in self._references[source]):
                    return f"a part of the input {source.name}"
        return None

    def _named_near(self, path: Path) -> Iterator[Path]:
        """The scene is looked for above `path`, above the trace and above the working folder."""
        if not self.names:
            return
        starts = (path.absolute(), path.resolve(), Path.cwd() / "scene.yaml", *self.traces)
        for folder in {folder for start in starts for folder in start.parents}:
            for name in self.names:
                if _is_file(folder / name) and (Path(name).is_absolute() or _has_scene_naming(folder, name)):
                    yield folder / name


_current: ContextVar[Inputs] = ContextVar("inputs")


def current_inputs() -> Inputs:
    return _current.get(Inputs())


@contextmanager
def tracking_inputs(inputs: Inputs | None = None) -> Iterator[None]:
    """Inside, no output can replace a file that has been read or noted. `inputs` are those from before."""
    token = _current.set(inputs or Inputs())
    try:
        yield
    finally:
        _current.reset(token)


def note_input(path: Path, role: str = AN_INPUT) -> None:
    """For a file that is not read by `read_text`. The files that it refers to count too."""
    roles = current_inputs().roles
    if role != AN_INPUT or path.absolute() not in roles:
        roles[path.absolute()] = role


def note_scene_files(settings: object, folder: Path) -> None:
    """Note each file that a scene in `folder` names, whether or not this command will read it."""
    for name in _file_names(settings):
        if _is_file(folder / name):
            note_input(folder / name)


def note_take(settings: object, trace: Path) -> None:
    """The same, for the scene in a trace. That may have been moved, so the scene's folder is not known."""
    current_inputs().names.update(_file_names(settings))
    current_inputs().traces.append(trace.resolve())


def read_text(path: Path) -> str:
    note_input(path)
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise CrowdforgeError(f"{path}:{line}: this is not UTF-8 text. Save the file as UTF-8.") from error
    except OSError as error:
        raise CrowdforgeError(f"{path}: cannot be read: {error.strerror}.") from error


def finite(text: str) -> float:
    """For `json.loads`, which would take NaN, Infinity and 1e999 for numbers."""
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text:.20} is not a finite number")
    return number


def _file_names(settings: object) -> Iterator[str]:
    """Any text that has a suffix, so that a new key or a plugin's needs no entry here."""
    if isinstance(settings, str) and Path(settings).suffix:
        yield settings
    elif isinstance(settings, dict):
        # A brain may refine the file that it is then written to.
        yield from _file_names([item for item in settings.items() if item[0] != "refine"])
    elif isinstance(settings, list | tuple):
        for each in settings:
            yield from _file_names(each)


def _is_same(source: Path, path: Path) -> bool:
    try:
        return source.samefile(path)
    except (OSError, ValueError):
        return False


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (Path.is_file raises for a name that is too long)


def _has_scene_naming(folder: Path, name: str) -> bool:
    for scene in folder.glob("*.[yY]*[mM][lL]"):
        with suppress(OSError):
            if scene.is_file() and os.fsencode(Path(name).name) in scene.read_bytes():
                return True
    return False
