"""Open a trace as a shot: choose its frames, agents and heroes, and read its camera, clips and edits."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crowdforge.errors import CrowdforgeError, suggest
from crowdforge.exporters.camera import Camera
from crowdforge.exporters.hero_choice import Heroes, by_rising_id, choose_heroes
from crowdforge.exporters.shot import Shot
from crowdforge.exporters.space import Space
from crowdforge.files import current_inputs, note_input
from crowdforge.motion.calls import missed_cues
from crowdforge.motion.cast import deal
from crowdforge.motion.edits import Edits
from crowdforge.motion.edits import load as load_edits
from crowdforge.motion.performance import Direction
from crowdforge.motion.troupe import Troupe
from crowdforge.trace import Header, Trace, open_trace

log = logging.getLogger(__name__)


@contextmanager
def open_shot(
    trace: str | PathLike[str],
    *,
    frames: tuple[int, int] | None = None,
    ids: Sequence[int] | None = None,
    groups: Sequence[str] | None = None,
    camera: Camera | str | PathLike[str] | None = None,
    heroes: Heroes = None,
    hero_ids: Sequence[int] | None = None,
    clips: str | PathLike[str] | None = None,
    edits: str | PathLike[str] | None = None,
    up: str | None = None,
    units: str | None = None,
    start_frame: int | None = None,
    recentre: bool = False,
    events: bool = True,
) -> Iterator[Shot]:
    """`export` describes the options."""
    with open_trace(Path(trace)) as opened:
        header = opened.header
        indices = opened.indices(frames)
        first = indices.start + (header.start_frame if start_frame is None else start_frame - header.handles)
        viewer = camera if isinstance(camera, Camera | None) else open_camera(camera, header)
        troupe, clip_files = open_troupe(opened, clips)
        edited = _edits(opened, troupe, edits)
        unedited = edited.trace.unedited
        agents = _choose_agents(unedited, ids, groups, hero_ids)
        chosen, editable = choose_heroes(edited.trace, agents, heroes, hero_ids or (), viewer)
        named = np.flatnonzero(np.isin(agents, edited.heroes))
        sitters = [call.agent for call in edited.direction.calls if call.action == "sit"]
        cast = deal(edited.trace, agents, troupe, edited.recast, sitters)
        for message in missed_cues(edited.trace, agents, cast):
            log.warning("%s", message)
        yield Shot(
            trace=edited.trace,
            cast=cast,
            direction=edited.direction,
            space=Space.of(header, up=up, units=units, recentre=recentre),
            indices=indices,
            frames=range(first, first + len(indices)),
            agents=agents,
            heroes=by_rising_id(unedited, agents, np.union1d(chosen, named)),
            editable=by_rising_id(unedited, agents, np.union1d(editable, named)),
            promoted=(np.setdiff1d(named, chosen), np.setdiff1d(named, editable)),
            camera=viewer,
            events=events,
            skins_large=heroes is None and viewer is not None,
            edited=np.flatnonzero(np.isin(agents, edited.agents)),
            unedited_cast=None if edits is None else deal(unedited, agents, troupe),
            clip_files=clip_files,
        )


def open_picture_shot(trace: str | PathLike[str], **options: Any) -> AbstractContextManager[Shot]:
    """In the trace's own space, where pictures are drawn."""
    return open_shot(trace, up="z", units="m", recentre=True, **options)


def open_camera(camera: str | PathLike[str], header: Header) -> Camera:
    from crowdforge.exporters.camera_choice import load_camera

    loaded = load_camera(camera, header)
    if loaded.file:
        note_input(loaded.file, "the camera's file")
    return loaded


def open_troupe(trace: Trace, clips: str | PathLike[str] | None) -> tuple[Troupe, tuple[Path, ...]]:
    """With the files that it was read from. The readers are slow to import, so a plain crowd goes without."""
    if clips is None:
        return Troupe(), ()
    from crowdforge.motion import cast_list

    before = set(current_inputs().roles)
    troupe = cast_list.load(Path(clips), trace)
    return troupe, tuple(current_inputs().roles.keys() - before)


def _edits(trace: Trace, troupe: Troupe, edits: str | PathLike[str] | None) -> Edits:
    return Edits(trace, {}, Direction()) if edits is None else load_edits(Path(edits), trace, troupe)


def _choose_agents(
    trace: Trace, ids: Sequence[int] | None, groups: Sequence[str] | None, hero_ids: Sequence[int] | None
) -> NDArray:
    header = trace.header
    named = [*(ids or ()), *(hero_ids or ())]
    if unknown := sorted(set(named) - set(header.agents.id.tolist())):
        examples = ", ".join(map(str, np.sort(header.agents.id)[:3]))
        raise CrowdforgeError(
            f"{trace.path}: no agent has the id {', '.join(map(str, unknown[:10]))}. "
            f"Ids are not counted from 0: the lowest here are {examples}."
        )
    for group in groups or ():
        if group not in header.groups:
            raise CrowdforgeError(
                f'{trace.path}: no group is named "{group}". {suggest(group, header.groups)}'
            )
    chosen = np.full(len(header.agents.id), ids is None and groups is None)
    chosen |= np.isin(header.agents.id, named)
    chosen |= np.isin(header.agents.group, [header.groups.index(group) for group in groups or ()])
    if not chosen.any():
        raise CrowdforgeError(f"{trace.path}: that choice holds no agents. Choose other ids or groups.")
    return np.flatnonzero(chosen)
