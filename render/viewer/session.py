"""All that the viewer knows and can do, with no browser. One thread calls it."""

import math
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crowdforge.errors import CrowdforgeError
from crowdforge.motion.edits import Warned
from crowdforge.motion.edits_schema import id_or_name
from crowdforge.render.viewer import scenery
from crowdforge.render.viewer.edits_file import EditsFile
from crowdforge.render.viewer.fixes import Fixes, Selected
from crowdforge.render.viewer.frames import FrameMaker
from crowdforge.render.viewer.take import EditedTake, Given, Take
from crowdforge.trace import Header
from crowdforge.trace.measures import measure


class Playhead:
    def __init__(self, header: Header) -> None:
        self.fps, self.count = header.fps, header.frame_count
        self.index, self.span = header.handles, (0, header.frame_count - 1)  # the span's ends are included
        self.playing, self.loops, self.rate = False, True, 1.0
        self._due = 0.0  # when the next frame is

    def go(self, index: float) -> None:
        self.index, self.playing = int(np.clip(round(index), 0, self.count - 1)), False

    def play(self, now: float) -> None:
        if not self.span[0] <= self.index < self.span[1]:
            self.index = self.span[0]
        self.playing, self._due = True, now + 1 / (self.fps * self.rate)

    def advance(self, now: float) -> None:
        """Frames that there was no time for are dropped, so that it keeps to the clock."""
        if not self.playing or now < self._due:
            return
        steps, (first, last) = 1 + int((now - self._due) * self.fps * self.rate), self.span
        self._due += steps / (self.fps * self.rate)
        self.index += steps
        if self.loops:
            self.index = first + (self.index - first) % (last - first + 1)
        elif self.index >= last:
            self.go(last)

    def wait(self, now: float) -> float:
        return max(0, self._due - now) if self.playing else math.inf


class Session:
    def __init__(self, trace: Path, edits: Path, clips: Given = None, camera: Given = None) -> None:
        self.path, self._inputs = trace, (clips, camera)
        self._opened = self._seen = self._signature()
        self.take = Take(trace, clips, camera)
        self._posing, self._checking = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self.selected, self.message, self.is_mistake = Selected(), "", False
        self.misfit = ""  # why the edits cannot be applied to this take
        self.lost = ""  # why the take cannot be read
        self.warnings = Future[list[Warned]]()
        self.report: Future[dict[str, Any]] | None = None
        self.playhead = Playhead(self.take.trace.header)
        try:
            self.file = EditsFile(edits)
            self._show(self.take.edited(edits, self.file.text), None)
            if self.file.recover():
                self._apply_file()
                self.say("These edits were left unsaved last time. Undo goes back to the file.")
        except BaseException:
            self._stop()
            raise

    @property
    def header(self) -> Header:
        return self.edited.header

    def say(self, message: str, *, is_mistake: bool = False) -> None:
        self.message, self.is_mistake = message, is_mistake

    def select(self, ids: Iterable[int], name: str | None = None, rule: dict[str, Any] | None = None) -> None:
        self.selected = Selected(
            tuple(each for each in dict.fromkeys(ids) if each in self.edited.places), name, rule
        )
        self.agents: NDArray = self.edited.agents(self.selected.ids)
        self.tracks = scenery.tracks(self.edited.shot, self.agents)
        self.paths = scenery.paths(self.edited.shot, self.agents, self.tracks)

    def select_by(self, rule: dict[str, Any]) -> None:
        """`rule` has the keys of a selection in an edits file."""
        if list(rule) == ["groups"] and isinstance(id_or_name(rule["groups"]), str):
            return self.select(self.edited.members(rule["groups"]), rule["groups"])
        taken = {*self.edited.selector.named, *self.header.groups}
        name = next(each for n in range(1, len(taken) + 2) if (each := f"selection_{n}") not in taken)
        self.select(self.edited.meeting(name, rule), name, rule)

    def fix(self, label: str, change: Callable[[Fixes], str]) -> None:
        """An edit that the file's reader refuses changes nothing."""
        if self.misfit:
            raise CrowdforgeError("Mend the edits file first, or undo.")
        text = change(Fixes(self.edited, self.selected, self.playhead.index))
        if text == self.file.text:
            return self.say("That changes nothing.")
        who = self.selected.ids[0] if len(self.agents) == 1 else f"{len(self.agents):,} people"
        self._show(self.take.edited(self.file.path, text, self.edited), self.frames)
        self.say(f"{label}: {who}.")
        self.file.change(text, f"{label.lower()} ({who})")

    def copy(self, by: NDArray) -> None:
        """The copies become the selection."""
        made: list[int] = []

        def change(fixes: Fixes) -> str:
            text, made[:] = fixes.copy(by)
            return text

        self.fix("Copy", change)
        self.select(made)

    def undo(self) -> None:
        self._through_file(lambda: f"Undid {self.file.undo()}.")

    def redo(self) -> None:
        self._through_file(lambda: f"Redid {self.file.redo()}.")

    def save(self, *, overwrite: bool = False) -> None:
        def save() -> str:
            kept = self.file.save(overwrite=overwrite)
            return f"Saved {self.file.path}." + (f" The other version is kept as {kept}." if kept else "")

        self._through_file(save)

    def load(self) -> None:
        def load() -> str:
            kept = self.file.load()
            return f"Loaded {self.file.path}." + (f" Your version is kept as {kept}." if kept else "")

        self._through_file(load)

    def check_take(self) -> None:
        trace = self.take.trace
        self.report = self.report or self._checking.submit(lambda: measure(trace).summary())

    def follow_files(self) -> None:
        """Call it now and then. A file is read once it has stayed the same from one call to the next."""
        settled, self._seen = (signature := self._signature()) == self._seen, signature
        if settled and signature != self._opened:
            self._reopen(signature)
        if not self.lost and self.file.follow():
            self._through_file(lambda: f"{self.file.path} has changed, and was loaded again.")

    def close(self) -> None:
        self._stop()
        self.file.close()

    def _stop(self) -> None:
        self.take.close()  # which ends any work at its next read
        for worker in (self._posing, self._checking):
            worker.shutdown(cancel_futures=True)

    def _through_file(self, act: Callable[[], str]) -> None:
        try:
            self.say(act())
        finally:
            if not self.lost and (self.misfit or self.file.text != self.edited.text):
                self._apply_file()

    def _apply_file(self, *, fresh: bool = False) -> None:
        """Edits that do not fit are kept as they are, and the take shows without them."""
        before = None if fresh else self.edited
        try:
            edited, misfit = self.take.edited(self.file.path, self.file.text, before), ""
        except CrowdforgeError as error:
            edited, misfit = self.take.edited(self.file.path, "", before), str(error)
        self._show(edited, None if fresh else self.frames)
        self.misfit = misfit

    def _show(self, edited: EditedTake, before: FrameMaker | None) -> None:
        self.frames: FrameMaker = FrameMaker(edited.shot, self._posing, before)
        self.edited = edited
        self.warnings.cancel()
        self.warnings = self._checking.submit(edited.edits.warnings)
        ids, name, rule = self.selected
        # A name may now hold others, or be gone.
        if name and name in (*edited.selector.named, *edited.header.groups):
            members = tuple(edited.members(name))
            if members == ids or not before:
                return self.select(members, name, rule)
        elif name and rule:
            with suppress(CrowdforgeError):
                return self.select(ids if before else edited.meeting(name, rule), name, rule)
        self.select(ids)

    def _reopen(self, signature: tuple) -> None:
        # HDF5 would hand back what it holds of a file that was overwritten in place.
        self._opened = signature
        self.take.close()
        frame, old = self.header.start_frame + self.playhead.index, self.playhead
        try:
            self.take, self.report = Take(self.path, *self._inputs), None
            self._apply_file(fresh=True)
        except CrowdforgeError as error:
            self.lost, old.playing = str(error), False
            return
        self.lost, self.playhead = "", Playhead(self.header)
        self.playhead.go(frame - self.header.start_frame)
        self.playhead.loops, self.playhead.rate = old.loops, old.rate
        if old.playing:
            self.playhead.play(time.monotonic())
        self.say("The take has changed, and was opened again.")

    def _signature(self) -> tuple:
        """Of the trace, the clip list and the camera's file."""
        found = []
        for path in (self.path, *filter(None, self._inputs)):
            try:
                stat = Path(path).stat()
                found.append((stat.st_ino, stat.st_size, stat.st_mtime_ns))
            except OSError:
                found.append((0, 0, 0))
        return tuple(found)
