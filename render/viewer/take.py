"""A trace that stays open while its edits change."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crowdforge.exporters.opening import open_camera, open_troupe
from crowdforge.exporters.shot import Shot
from crowdforge.exporters.space import Space
from crowdforge.motion.cast import Cast, deal
from crowdforge.motion.edits import Edits, resolve
from crowdforge.motion.edits_schema import Selection
from crowdforge.motion.edits_selection import Selector
from crowdforge.render.viewer.document import dumped
from crowdforge.render.viewer.edits_file import has_entries
from crowdforge.scene.source import parse_yaml
from crowdforge.trace import Header, open_trace

Given = str | PathLike[str] | None


class Take:
    def __init__(self, path: Path, clips: Given, camera: Given) -> None:
        with ExitStack() as stack:
            self.trace = stack.enter_context(open_trace(path))
            self.troupe, _ = open_troupe(self.trace, clips)
            self.camera = None if camera is None else open_camera(camera, self.trace.header)
            self.close = stack.pop_all().close

    def edited(self, path: Path, text: str, before: "EditedTake | None" = None) -> "EditedTake":
        """With that text as its edits file. `before` is this take with other edits."""
        edits = resolve(parse_yaml(path, text if has_entries(text) else "{}"), self.trace, self.troupe)
        header = edits.trace.header
        everyone, frames = np.arange(len(header.agents.id)), range(header.frame_count)
        cast = before.cast_for(edits) if before else None
        heroes = np.array(sorted(edits.heroes, key=header.agents.id.__getitem__), int)
        shot = Shot(
            trace=edits.trace,
            cast=cast or deal(edits.trace, everyone, self.troupe, edits.recast),
            space=Space.of(header, up="z", units="m", recentre=True),
            indices=frames,
            frames=frames,
            agents=everyone,
            heroes=heroes,
            editable=heroes,
            camera=self.camera,
            direction=edits.direction,
            edited=np.unique(np.array(edits.agents, int)),
        )
        return EditedTake(self, path, text, edits, shot)


@dataclass(frozen=True, eq=False)
class EditedTake:
    take: Take
    path: Path  # of the edits file
    text: str
    edits: Edits
    shot: Shot  # of everyone, with frames numbered by their indices

    @property
    def header(self) -> Header:
        return self.shot.header

    @cached_property
    def places(self) -> dict[int, int]:
        """By id, the index along N."""
        return {agent_id: place for place, agent_id in enumerate(self.shot.ids.tolist())}

    @property
    def selector(self) -> Selector:
        assert self.edits.selector
        return self.edits.selector

    def agents(self, ids: Iterable[int]) -> NDArray:
        return np.array([self.places[each] for each in ids if each in self.places], int)

    def members(self, name: str) -> list[int]:
        return self.shot.ids[self.selector.agents((), name)].tolist()

    def meeting(self, name: str, rule: dict[str, Any]) -> list[int]:
        """The ids that this rule would select, under that name."""
        yaml = parse_yaml(Path("Select"), dumped(rule))
        selector = Selector(yaml, self.edits.trace.unedited, {name: yaml.parse(Selection)})
        return self.shot.ids[selector.named[name]].tolist()

    def cast_for(self, edits: Edits) -> Cast | None:
        """Its own, if other edits would be dealt the same. Dealing a large crowd is slow."""
        pairs = zip(self.header.agents, edits.trace.header.agents, strict=True)
        same = edits.recast == self.edits.recast and all(np.array_equal(*pair) for pair in pairs)
        return self.shot.cast if same else None
