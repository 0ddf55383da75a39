"""Write a battle as a trace or as text, by the file's suffix."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdforge.casting import FoundBrain, cast_of, hashes_of
from crowdforge.duel.acting import Performance, middle_of, perform
from crowdforge.duel.battles import Ring
from crowdforge.duel.replay import ending, replay
from crowdforge.engine.kit import STATES
from crowdforge.files import write_text
from crowdforge.recording import BLOCK_AGENT_FRAMES
from crowdforge.recording.header import set_geometry
from crowdforge.scene.duel import CLOSING_S, TILE_M
from crowdforge.scene.loading import Scene
from crowdforge.staging.site import load_site
from crowdforge.trace import Agents, Events, Frames, Header, PropFrames, Props, write_trace

TEXT_SUFFIX = ".txt"
# Stands among a trace's brains for those who have none.
SCRIPT = "(script)"
RADIUS_M, HEIGHT_M = 0.45, 1.8
# Every other tile is marked on the floor.
TILE_COLOUR, TILE_THICKNESS_M = (0.72, 0.7, 0.66), 0.01


class Recorded(NamedTuple):
    frames: int  # 0 for text
    ending: str


def record_battle(
    scene: Scene,
    ring: Ring,
    brains: Mapping[str, FoundBrain],
    number: int,
    path: Path,
    duration: float | None = None,
) -> Recorded:
    """A trace lasts as long as the battle, unless it is given a `duration`."""
    battle = ring.battle(cast_of(brains), number)
    if path.suffix.lower() == TEXT_SUFFIX:
        write_text(path, replay(ring, battle))
        return Recorded(0, ending(ring, battle))

    acted = perform(ring, battle)
    seconds = acted.seconds + CLOSING_S if duration is None else duration
    inside = range(1, ring.spec.duel.size - 1)
    tiles = [(x, y) for y in inside for x in inside if (x + y) % 2]
    header = _header(scene, ring, brains, tiles, seconds)
    marks = np.pad(middle_of(ring.spec.duel, tiles), [(0, 0), (0, 1)]) - header.origin
    played_by = np.array([list(header.brains).index(each.brain or SCRIPT) for each in ring.fighters])
    block = BLOCK_AGENT_FRAMES // (len(played_by) + len(tiles))
    with write_trace(path, header) as writer:
        for first in range(0, header.frame_count, block):
            times = np.arange(first, min(first + block, header.frame_count)) / scene.fps
            shown = np.ones((len(times), len(tiles)), bool)
            props = PropFrames(np.tile(marks, (len(times), 1, 1)), np.zeros(shown.shape), shown)
            writer.add_frames(_frames(acted, times, played_by, header), props)
        writer.add_events(Events(*(column[acted.events.time <= seconds] for column in acted.events)))
    return Recorded(header.frame_count, ending(ring, battle))


def _header(
    scene: Scene, ring: Ring, brains: Mapping[str, FoundBrain], tiles: list[tuple[int, int]], seconds: float
) -> Header:
    site, fighters = load_site(scene), ring.fighters
    hashes = hashes_of(brains)
    ids, groups = np.array([(fighter.id, fighter.group) for fighter in fighters]).T
    return Header(
        fps=scene.fps,
        frame_count=math.floor(seconds * scene.fps + 1e-6) + 1,
        agents=Agents(ids, groups, *(np.full(len(ids), each) for each in (RADIUS_M, HEIGHT_M, False))),
        groups=tuple(ring.spec.groups),
        bodies=("robot",) * len(ring.spec.groups),
        brains=hashes if all(fighter.brain for fighter in fighters) else hashes | {SCRIPT: ""},
        states=(*STATES, "dead"),
        set=set_geometry(site),
        props=Props(
            tuple(f"tile_{x}_{y}" for x, y in tiles),
            ("box",) * len(tiles),
            np.tile([TILE_M, TILE_M, TILE_THICKNESS_M], (len(tiles), 1)),
            np.tile(TILE_COLOUR, (len(tiles), 1)),
        ),
        origin=site.set.typing.origin,
        seed=scene.seed,
        scene=json.dumps(scene.resolved() | {"duration": seconds}, ensure_ascii=False),
    )


def _frames(acted: Performance, times: NDArray, brains: NDArray, header: Header) -> Frames:
    position, velocity = (
        np.pad(np.stack(column, axis=1), [(0, 0), (0, 0), (0, 1)])
        for column in zip(*(curve.at(times) for curve in acted.places), strict=True)
    )
    heading = np.hstack([curve.at(times)[0] for curve in acted.headings])
    state = np.where(velocity.any(axis=2), header.states.index("moving"), header.states.index("waiting"))
    state[times[:, None] >= acted.deaths] = header.states.index("dead")
    active = np.ones(state.shape, bool)
    return Frames(position - header.origin, velocity, heading, active, active * brains, state)
