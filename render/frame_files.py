"""The numbered files of a rendered sequence, which a farm may fill in several runs."""

import hashlib
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from crowdforge.exporters.shot import Shot
from crowdforge.files import SideFile, drafting, holds

NUMBER_MARK = re.compile(r"#+|%0?(\d?)d")
# Blender puts this among the notes of each picture that it renders.
is_rendered = holds("RenderTime")


class FrameFiles:
    def __init__(self, output: Path, shot: Shot) -> None:
        """The last `####` or `%04d` in the name takes the frame's number. A name with neither gains one."""
        self._is_named = bool(NUMBER_MARK.search(output.stem))
        self._output = output if self._is_named else output.with_stem(f"{output.stem}.####")
        *_, mark = NUMBER_MARK.finditer(stem := self._output.stem)
        self._digits = len(mark[0]) if mark[1] is None else int(mark[1] or 1)
        self._before, self._after = stem[: mark.start()], stem[mark.end() :] + output.suffix
        trace, self._numbers = shot.trace.unedited, shot.frames
        # Edits are left out, since a few frames are often rendered again after one.
        ending = trace.positions(trace.header.frame_count - 1).tobytes()
        self._take = hashlib.sha256(trace.header.scene.encode() + ending).hexdigest()

    def path(self, number: int) -> Path:
        return self._output.with_name(f"{self._before}{number:0{self._digits}d}{self._after}")

    def side_file(self, path: Path) -> SideFile:
        return SideFile(path, lambda path: self._is_named or is_rendered(path), take=self._take)

    def write(self, paths: Sequence[Path], pictures: Iterable[Path]) -> None:
        """Each frame appears as it is finished. With the first, those of other takes go."""
        for path, picture in zip(paths, pictures, strict=True):
            with drafting() as draft:
                shutil.copyfile(picture, draft(self.side_file(path)))
                if path == paths[0]:
                    for stale in self._stale(set(paths)):
                        draft.retire(stale)

    def _stale(self, coming: set[Path]) -> Iterator[SideFile]:
        pattern = re.compile(rf"{re.escape(self._before)}(-?\d+){re.escape(self._after)}")
        for path in sorted(set(self._output.parent.iterdir()) - coming):
            match = pattern.fullmatch(path.name)
            if match and path == self.path(int(match[1])) and path.is_file():
                frame, is_outside = self.side_file(path), int(match[1]) not in self._numbers
                if frame.is_of_another_take() or (is_outside and is_rendered(path)):
                    yield frame
