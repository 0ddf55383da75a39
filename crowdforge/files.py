"""Reading users' text files, and writing outputs that appear whole or not at all."""

import math
import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from crowdforge.errors import CrowdforgeError

# From an output's path to the scratch file to write in its place.
Draft = Callable[[Path], Path]


def read_text(path: Path) -> str:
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


@contextmanager
def drafting() -> Iterator[Draft]:
    """For files that belong together: no draft replaces its output until the block has written them all.

    The first that was drafted goes last, so that whoever finds it finds the others.
    """
    drafts: dict[Path, Path] = {}
    current = Path()

    def draft(path: Path) -> Path:
        nonlocal current
        current = path
        if path.is_dir():
            raise CrowdforgeError(f"{path}: is a folder. Give the name of a file.")
        path.parent.mkdir(parents=True, exist_ok=True)
        # Not with the output's suffix, or a search for *.h5 would find what a killed run left.
        return drafts.setdefault(path, path.with_name(f".{path.name:.50}.{uuid.uuid4().hex[:8]}.partial"))

    try:
        yield draft
        for current in drafts:
            # Or a power cut could leave the new name on a file whose data never reached the disk.
            with drafts[current].open("r+b") as file:
                os.fsync(file)
        for current in reversed(drafts):
            drafts[current].replace(current)
    except OSError as error:
        raise CrowdforgeError(f"{current}: cannot be written: {error.strerror or error}.") from error
    finally:
        for scratch in drafts.values():
            with suppress(OSError):
                scratch.unlink()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside `path`, which becomes `path` if the block succeeds."""
    with drafting() as draft:
        yield draft(path)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")
