"""A training run's state, saved as JSON so that it can go on exactly."""

import hashlib
import json
import shutil
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

from crowdforge.errors import CrowdforgeError
from crowdforge.files import PREVIOUS, drafting, finite, holds, write_text

FORMAT = "crowdforge-checkpoint"
VERSION = 2
SAVE_EVERY_S = 10.0


class Resumable(Protocol):
    def state(self) -> dict[str, Any]: ...

    def restore(self, state: dict[str, Any]) -> None: ...


def fingerprint(data: Any) -> str:
    return hashlib.sha256(json.dumps(data).encode()).hexdigest()


class Checkpoint:
    def __init__(self, path: Path) -> None:
        self.path, self._resumed = path, False

    @contextmanager
    def kept(
        self, seed: int, setting: str, learners: Mapping[str, Resumable]
    ) -> Iterator[Callable[[], bool]]:
        """Yield a function to call between generations. It saves now and then, and is false after Ctrl-C."""
        saved = time.monotonic()

        def go_on() -> bool:
            nonlocal saved
            if time.monotonic() - saved > SAVE_EVERY_S:
                self.save(seed, setting, learners)
                saved = time.monotonic()
            return not interrupted.is_set()

        if not self._resumed and self.path.is_file():
            # After a crash it is all that is left of the work, and --resume is easily forgotten.
            _copy(self.path, self.path.parent / PREVIOUS / self.path.name)
        # Before any work, to find out now if the folder cannot be written.
        self.save(seed, setting, learners)
        with _deferred_interrupt() as interrupted:
            yield go_on
            self.save(seed, setting, learners)

    def save(self, seed: int, setting: str, learners: Mapping[str, Resumable]) -> None:
        """`setting` is a fingerprint of all else that the run depends on."""
        states = {name: learner.state() for name, learner in learners.items()}
        data = {"format": FORMAT, "version": VERSION, "seed": seed, "setting": setting, "learners": states}
        write_text(self.path, json.dumps(data))

    def seed(self) -> int:
        return self._read()["seed"]

    def restore(self, seed: int, setting: str, learners: Mapping[str, Resumable]) -> None:
        data = self._read()
        if data["seed"] != seed:
            raise self._refusal(f"it was made with --seed {data['seed']}, not {seed}")
        if data["setting"] != setting:
            raise self._refusal(
                "the scene or a recipe has changed since it was made, or --algorithm or --layout has"
            )
        try:
            for name, learner in learners.items():
                learner.restore(data["learners"][name])
        except (LookupError, TypeError, ValueError):
            raise self._refusal("it is damaged") from None
        self._resumed = True

    def _read(self) -> dict[str, Any]:
        if not self.path.is_file():
            raise self._refusal("there is no such checkpoint")
        try:
            data = json.loads(self.path.read_bytes(), parse_float=finite, parse_constant=finite)
            if (data["format"], data["version"]) != (FORMAT, VERSION):
                raise self._refusal(
                    f"it has format version {data['version']}, and this crowdforge reads {VERSION}"
                )
            return data | {"seed": int(data["seed"]), "setting": str(data["setting"])}
        except OSError as error:
            raise self._refusal(f"it cannot be read ({error.strerror})") from None
        except (KeyError, TypeError, ValueError):
            raise self._refusal("it is damaged") from None

    def _refusal(self, reason: str) -> CrowdforgeError:
        return CrowdforgeError(f"{self.path}: cannot resume: {reason}. Leave out --resume to start afresh.")


def _copy(path: Path, copy: Path) -> None:
    """Checkpoints are large, so only the last is kept. Any other file of that name is kept for good."""
    foreign = copy.is_file() and not holds(FORMAT)(copy)
    with drafting() as draft:
        shutil.copyfile(path, draft(copy, keep_in=copy.parent if foreign else None))


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Let Ctrl-C wait until a generation has ended and the brains are written."""
    interrupted = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield interrupted
        return
    before = signal.signal(signal.SIGINT, lambda *_: interrupted.set())
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, before)
