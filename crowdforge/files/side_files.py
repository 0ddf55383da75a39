"""Files whose names the user did not give, and how to tell that one is crowdforge's own.

The hash of each is recorded in the cache, so that nothing extra lies in an artist's folders. Without its
record a file is never lost: it is kept, or left alone.
"""

import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from crowdforge.errors import CrowdforgeError
from crowdforge.files.previous import PREVIOUS, sha256_of

# A format says what made it within this many bytes of its start.
HEAD_BYTES = 65_536


def cache_folder() -> Path:
    return Path(os.environ.get("CROWDFORGE_CACHE") or platformdirs.user_cache_dir("crowdforge"))


def holds(mark: str) -> Callable[[Path], bool]:
    """A test of whether a file has that text near its start."""

    def test(path: Path) -> bool:
        with path.open("rb") as file:
            return mark.encode() in file.read(HEAD_BYTES)

    return test


@dataclass(frozen=True)
class SideFile:
    path: Path
    # Whether a file that has no record looks like one from an earlier run, say on another machine.
    resembles: Callable[[Path], bool]
    owner: Path | None = None  # the output that it is written with, in its folder or one above
    take: str = ""  # what it shows, where files of several runs may lie side by side

    @property
    def previous(self) -> Path:
        """The folder to keep it in."""
        home = (self.owner or self.path).parent
        return home / PREVIOUS / self.path.parent.relative_to(home)

    def is_ours(self) -> bool:
        """Whether it is just as crowdforge wrote it."""
        return bool(record := self._record()) and record.get("sha256") == sha256_of(self.path)

    def is_of_another_take(self) -> bool:
        return self._record().get("take", self.take) != self.take and self.is_ours()

    def is_edited(self) -> bool:
        """If its owner has changed too, a run on another machine may have written both."""
        time = self._owner_time()
        return time is not None and time == self._record().get("owner_time") and not self.is_ours()

    def check(self) -> None:
        if not self.path.is_file() or self.is_ours():
            return
        if self.is_edited():
            reason = "it has been changed since crowdforge wrote it"
        elif not self.resembles(self.path):
            reason = "a file of yours has that name"
        else:
            return
        raise CrowdforgeError(f"{self.path}: cannot be written: {reason}. Move it, or write somewhere else.")

    def remember(self) -> None:
        with suppress(OSError):
            record = {"sha256": sha256_of(self.path), "owner_time": self._owner_time(), "take": self.take}
            self._record_path().parent.mkdir(parents=True, exist_ok=True)
            self._record_path().write_bytes(json.dumps(record).encode())

    def _owner_time(self) -> int | None:
        return self.owner.stat().st_mtime_ns if self.owner and self.owner.is_file() else None

    def _record(self) -> dict[str, object]:
        try:
            return dict(json.loads(self._record_path().read_bytes()))
        except (OSError, ValueError, TypeError):
            return {}

    def _record_path(self) -> Path:
        return cache_folder() / "written" / hashlib.sha256(bytes(self.path.resolve())).hexdigest()
