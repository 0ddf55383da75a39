"""Write outputs under hidden names, and put those that belong together in place together."""

import errno
import filecmp
import os
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

from crowdforge.errors import CrowdforgeError
from crowdforge.files.inputs import current_inputs
from crowdforge.files.previous import hidden_name, keep
from crowdforge.files.side_files import SideFile

# A plain path is one that the user named.
Output = Path | SideFile


def check_output(output: Output, flag: str = "-o") -> None:
    """Raise now what writing it would raise after the work. Nothing is changed."""
    path = _path_of(output)
    try:
        _check_writable(path)
        if role := current_inputs().role_of(path):
            raise CrowdforgeError(f"{path}: is {role}. Write this one elsewhere, with {flag}.")
        if isinstance(output, SideFile):
            output.check()
    except OSError as error:
        raise _failure(path, error) from error


@dataclass(frozen=True)
class _Entry:
    output: Output
    target: Path  # where any links lead
    scratch: Path
    keep_in: Path | None


class Draft:
    """Made by `drafting`. Call it with an output, for the scratch file to write in its place."""

    def __init__(self) -> None:
        self.kept: list[Path] = []  # once the block has ended: the copies of what was replaced
        self._entries: dict[Path, _Entry] = {}
        self._stale: list[SideFile] = []

    def __call__(self, output: Output, *, keep_in: Path | None = None) -> Path:
        """With `keep_in`, a file that is replaced is copied to that folder, and so may be an input."""
        path = _path_of(output)
        if path not in self._entries:
            if keep_in:
                _check_writable(path)
            else:
                check_output(output)
            target = path.resolve()
            if any(target == entry.target for entry in self._entries.values()):
                raise CrowdforgeError(f"{path}: leads to the same file as another output. Remove the link.")
            for folder in (path.parent, target.parent):
                folder.mkdir(parents=True, exist_ok=True)
            self._entries[path] = _Entry(output, target, hidden_name(target), keep_in)
            self._entries[path].scratch.touch()
        return self._entries[path].scratch

    def retire(self, stale: SideFile) -> None:
        """Move a file of an earlier run to `previous/`, unless this run writes it again or reads it."""
        self._stale.append(stale)

    def commit(self) -> None:
        for entry in self._entries.values():
            # Or a power cut could leave the new name on a file whose data never reached the disk.
            with entry.scratch.open("r+b") as file:
                os.fsync(file)
        for entry in self._entries.values():
            if entry.target.is_file():
                self._prepare_to_replace(entry)
        stale = [each for each in self._stale if not self._is_in_use(each.path)]
        for each in stale:
            self.kept.append(keep(each.path, each.previous))
        with _holding_signals():
            self._swap([each.path for each in stale])
            for entry in self._entries.values():
                if isinstance(entry.output, SideFile):
                    entry.output.remember()
        for each in stale:
            with suppress(OSError):
                each.path.parent.rmdir()  # only if nothing else is in it

    def blamed_for(self, error: OSError) -> Path:
        """An error in writing names no file, and is then put down to the first."""
        for path, entry in self._entries.items():
            if str(error.filename) in map(str, (path, entry.target, entry.scratch)):
                return path
        return next(iter(self._entries), Path(error.filename or ""))

    def discard(self) -> None:
        for entry in self._entries.values():
            with suppress(OSError):
                entry.scratch.unlink()

    def _is_in_use(self, path: Path) -> bool:
        """Not by name, which a disk may take in either case."""
        targets = (entry.target for entry in self._entries.values() if entry.target.is_file())
        return any(map(path.samefile, targets)) or bool(current_inputs().role_of(path))

    def _prepare_to_replace(self, entry: _Entry) -> None:
        folder, output = entry.keep_in, entry.output
        if not folder and isinstance(output, SideFile) and not output.is_ours():
            folder = output.previous
        if folder and not filecmp.cmp(entry.target, entry.scratch, shallow=False):
            self.kept.append(keep(_path_of(output), folder))
        if os.name == "posix":
            old = entry.target.stat()
            with suppress(OSError):  # anyone may choose among their groups, and only root an owner
                os.chown(entry.scratch, -1, old.st_gid)
                os.chown(entry.scratch, old.st_uid, -1)
        shutil.copymode(entry.target, entry.scratch)

    def _swap(self, stale: list[Path]) -> None:
        """All old files but the first go before a new one comes, so even a hard kill leaves no mixture."""
        entries = list(self._entries.values())
        old = {entry.target: entry.target.stat().st_nlink for entry in entries if entry.target.is_file()}
        going = [*stale, *(entry.target for entry in entries[1:] if old.get(entry.target) == 1)]
        aside = {path: hidden_name(path) for path in going}
        # Windows refuses to move a file that another program has open. All are then put back.
        with ExitStack() as undo:
            for path, hidden in aside.items():
                undo.callback(path.rename(hidden).replace, path)
            for entry in entries:
                if old.get(entry.target, 1) > 1:
                    shutil.copyfile(entry.scratch, entry.target)  # a rename would break its hard links
                else:
                    entry.scratch.replace(entry.target)
            undo.pop_all()
        for hidden in aside.values():
            hidden.unlink()


@contextmanager
def drafting() -> Iterator[Draft]:
    """For files that belong together: no draft replaces its output until the block has written them all."""
    draft = Draft()
    try:
        yield draft
        draft.commit()
    except OSError as error:
        raise _failure(draft.blamed_for(error), error) from error
    finally:
        draft.discard()


@contextmanager
def replacing(output: Output) -> Iterator[Path]:
    """Yield a scratch path, which becomes the output if the block succeeds."""
    with drafting() as draft:
        yield draft(output)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def _path_of(output: Output) -> Path:
    return output.path if isinstance(output, SideFile) else output


def _check_writable(path: Path) -> None:
    with suppress(FileNotFoundError):
        path.stat()  # raises for a name that is too long, a loop of links, or a file in a folder's place
    if path.is_dir():
        raise CrowdforgeError(f"{path}: is a folder. Give the name of a file.")
    if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
        raise PermissionError(errno.EACCES, "it is read-only, or is not an ordinary file")
    target = path.resolve()
    folder = next(filter(Path.exists, target.parents))
    for name in target.relative_to(folder).parts:
        with suppress(FileNotFoundError):
            (folder / name).stat()
    TemporaryFile(prefix=".", dir=folder).close()


def _failure(path: Path, error: OSError) -> CrowdforgeError:
    return CrowdforgeError(f"{path}: cannot be written: {error.strerror or error}.")


@contextmanager
def _holding_signals() -> Iterator[None]:
    """Ctrl-C and a request to stop take effect when the block has ended."""
    caught: list[int] = []
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                before = signal.signal(number, lambda number, _: caught.append(number))
                stack.callback(signal.signal, number, signal.SIG_DFL if before is None else before)
        yield
    if caught:
        signal.raise_signal(caught[0])
