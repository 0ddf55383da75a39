"""Keep arrays that were slow to derive, under a hash of all that they were derived from.

The cache is only ever a short cut: an entry that cannot be read or written is done without.
"""

import hashlib
import os
import zipfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from io import BytesIO
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crowdforge.errors import CrowdforgeError
from crowdforge.files import cache_folder, replacing

# In each folder, the entries that were used longest ago go when there is more than this.
MAX_BYTES = 2 * 2**30
# The packages whose code makes what is kept.
DERIVING = ("ground", "sets", "staging")


class Entry:
    def __init__(self, kind: str, *sources: ArrayLike) -> None:
        digest = hashlib.sha256(_code())
        for source in map(np.asarray, sources):
            digest.update(f"{source.dtype}{source.shape}".encode() + source.tobytes())
        self._path = cache_folder() / kind / f"{digest.hexdigest()}.npz"

    def read(self) -> dict[str, NDArray] | None:
        try:
            with zipfile.ZipFile(self._path) as archive:
                # Reading each member whole makes the archive test its checksum.
                stored = {
                    Path(name).stem: np.load(BytesIO(archive.read(name))) for name in archive.namelist()
                }
        except (OSError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile):
            return None
        with suppress(OSError):
            os.utime(self._path)
        return stored

    def write(self, arrays: Mapping[str, NDArray]) -> None:
        with suppress(OSError, CrowdforgeError):
            with replacing(self._path) as scratch, scratch.open("wb") as file:
                np.savez(file, allow_pickle=False, **arrays)
            _prune(self._path.parent)

    def arrays(self, derive: Callable[[], Sequence[NDArray]]) -> list[NDArray]:
        """Those that are stored, or else those that are derived now."""
        if not (stored := self.read()):
            self.write(stored := {str(number): array for number, array in enumerate(derive())})
        return list(stored.values())


@cache
def _code() -> bytes:
    """With the code in the key, no release reads what another one made."""
    root = Path(__file__).parents[1]
    return b"".join(
        source.read_bytes() for name in DERIVING for source in sorted((root / name).rglob("*.py"))
    )


def _prune(folder: Path) -> None:
    """Only files that are named by a hash, since the folder may be one of the user's."""
    total = 0
    for entry in sorted(folder.glob("[0-9a-f]" * 64 + ".npz"), key=lambda entry: -entry.stat().st_mtime):
        if total > MAX_BYTES:
            entry.unlink()
        else:
            total += entry.stat().st_size
