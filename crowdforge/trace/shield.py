"""A file for HDF5 to write to. If HDF5 itself meets a full disk, it crashes the process as it closes."""

import io
from typing import Any


class ShieldedFile(io.FileIO):
    """Reports every write as done, and keeps the first failure, Ctrl-C included, for `raise_failure`."""

    _failure: BaseException | None = None

    def write(self, data: Any) -> int:
        rest = whole = memoryview(data).cast("B")
        try:
            while rest and not self._failure:
                rest = rest[super().write(rest) :]
        except BaseException as failure:
            self._failure = failure
        return len(whole)

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except BaseException as failure:
            self._failure = self._failure or failure
            return 0

    def raise_failure(self) -> None:
        if self._failure:
            raise self._failure
