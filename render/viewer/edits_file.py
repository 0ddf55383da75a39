"""The edits file that is being worked on: its history, its unsaved copy, and saving it."""

import hashlib
import json
import os
import uuid
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from crowdforge.errors import CrowdforgeError
from crowdforge.files import PREVIOUS, cache_folder, drafting, read_text, write_text

MOST_STEPS = 500


class ChangedOnDisk(CrowdforgeError):
    pass


class Step(NamedTuple):
    label: str
    text: str  # from before it, or for one that was undone, after


class EditsFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.done: list[Step] = []
        self.undone: list[Step] = []
        self._stamp, self.saved = self._read()
        self.text, self._seen = self.saved, self._stamp
        key = _digest(os.fsencode(path.resolve()))
        # Each viewer has a copy of its own, so that two on one file never overwrite each other's.
        self._unsaved = cache_folder() / "unsaved-edits" / f"{key}-{uuid.uuid4().hex[:8]}.json"

    @property
    def is_unsaved(self) -> bool:
        return self.text != self.saved

    @property
    def changed_on_disk(self) -> bool:
        return self._stamp_on_disk() not in (None, self._stamp)

    def recover(self) -> bool:
        """Take up the latest edits that a viewer left unsaved. Undo goes back to the file."""
        copies = self._unsaved.parent.glob(f"{self._unsaved.name.partition('-')[0]}-*.json")
        for copy in sorted(copies, key=lambda each: -each.stat().st_mtime_ns):
            with suppress(OSError, ValueError, LookupError, TypeError):
                kept = json.loads(copy.read_bytes())
                text, stamp = str(kept["text"]), kept["stamp"]
                copy.replace(self._unsaved)
                self._stamp = self._stamp if text == self.saved else stamp
                self.change(text, "unsaved edits")
                if self.is_unsaved:
                    return True
        return False

    def change(self, text: str, label: str) -> None:
        if text != self.text:
            self.done, self.undone = [*self.done[-MOST_STEPS:], Step(label, self.text)], []
        self._become(text)

    def undo(self) -> str:
        return self._step(self.done, self.undone, "There is nothing to undo.")

    def redo(self) -> str:
        return self._step(self.undone, self.done, "There is nothing to redo.")

    def save(self, *, overwrite: bool = False) -> Path | None:
        """With `overwrite`, a file that has changed is first copied. This returns that copy."""
        if (changed := self.changed_on_disk) and not overwrite:
            raise ChangedOnDisk(f"{self.path} has changed on disk, so nothing was saved. Choose a version.")
        # Other commands refuse a file that has no keys.
        text = self.text if has_entries(self.text) else f"{self.text}hide: []\n"
        newline = "\r\n" if self.path.is_file() and b"\r\n" in self.path.read_bytes() else "\n"
        data = text.replace("\n", newline).encode()
        with drafting() as draft:
            draft(self.path, keep_in=self.path.parent / PREVIOUS if changed else None).write_bytes(data)
        self._seen = self._stamp = _digest(data)
        self.saved = text
        self._become(text)
        return next(iter(draft.kept), None)

    def load(self) -> Path | None:
        """Take what is on disk. Unsaved edits are first written to a file of their own, which is returned."""
        (stamp, text), kept = self._read(), None
        if self.is_unsaved:
            name = f"{self.path.stem:.56}-unsaved-{_digest(self.text.encode())[:8]}{self.path.suffix}"
            write_text(kept := self.path.parent / PREVIOUS / name, self.text)
        self._stamp, self.saved = stamp, text
        self.change(text, "loading the file")
        return kept

    def follow(self) -> bool:
        """Load what another program has written, unless there are unsaved edits. Whether it did."""
        if self.is_unsaved or (stamp := self._stamp_on_disk()) in (None, self._stamp):
            return False
        # An editor may be half way through writing it.
        settled, self._seen = stamp == self._seen, stamp
        if settled:
            self.load()
        return settled

    def close(self) -> None:
        """A second viewer may have taken up this one's copy."""
        self._become(self.text)

    def _step(self, source: list[Step], target: list[Step], refusal: str) -> str:
        if not source:
            raise CrowdforgeError(refusal)
        label, text = source.pop()
        target.append(Step(label, self.text))
        self._become(text)
        return label

    def _become(self, text: str) -> None:
        self.text = text
        if not self.is_unsaved:
            with suppress(OSError):
                self._unsaved.unlink()
            return
        try:
            write_text(
                self._unsaved, json.dumps({"file": str(self.path), "stamp": self._stamp, "text": text})
            )
        except CrowdforgeError as error:
            raise CrowdforgeError(f"Save soon, since unsaved edits cannot be backed up. {error}") from error

    def _read(self) -> tuple[str | None, str]:
        stamp = self._stamp_on_disk()
        return stamp, read_text(self.path) if os.path.lexists(self.path) else ""

    def _stamp_on_disk(self) -> str | None:
        try:
            return _digest(self.path.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError:
            return "unreadable"


def has_entries(text: str) -> bool:
    return any(line.partition("#")[0].strip() not in ("", "---", "...") for line in text.splitlines())


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]
