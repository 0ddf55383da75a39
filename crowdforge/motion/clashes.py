"""What edits have spoiled: agents who now pass through others, leave the floor, or sit on nothing."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crowdforge.motion.seats import Seats, sitting
from crowdforge.motion.treads import Treads
from crowdforge.trace import Frames, Header, Trace
from crowdforge.trace.edited import EditedTrace

# Two overlap when they are this share of their radii too close, and by this much more than in the trace.
OVERLAP_SHARE, WORSE_M = 0.25, 0.03
NEIGHBOURS = 8
GRID = 256  # cells each way, after which they repeat
FLOOR_GAP_M = 0.1


class Clash(NamedTuple):
    agent: int  # index along N
    first: int  # the index of the frame in which it begins
    text: str
    other: int | None = None  # whom it overlaps


def clashes(edited: EditedTrace) -> Iterator[Clash]:
    """At most three for each agent."""
    header, ids, shown = edited.header, edited.header.agents.id, changed_and_shown(edited)
    for agent, others in _overlaps(edited, shown).items():
        first, *rest = others
        more = f", and {len(rest)} more after that" if rest else ""
        text = (
            f"agent {ids[agent]} now overlaps agent {ids[first]} in {_frames(header, others[first])}{more}."
        )
        yield Clash(agent, others[first][0], text, first)
    changes = ((agent, edited.changes[agent]) for agent in shown.tolist())
    if moved := [agent for agent, change in changes if change.turn or any(change.offset) or change.bends]:
        floor, seats = Treads(header.set.floor), Seats(header)
        for agent in moved:
            before, after = edited.tracks(agent)
            usual = np.nan_to_num(np.abs(floor.gap(before.position))).max()
            if off := np.flatnonzero(
                after.active & ~(np.abs(floor.gap(after.position)) <= usual + FLOOR_GAP_M)
            ).tolist():
                yield Clash(agent, off[0], f"agent {ids[agent]} is off the floor in {_frames(header, off)}.")
            height = edited.unedited.header.agents.height[agent]
            off = _unseated(header, seats, after, height)
            if off and not _unseated(header, seats, before, height):
                yield Clash(agent, off[0], f"agent {ids[agent]} is off its seat in {_frames(header, off)}.")


def changed_and_shown(edited: EditedTrace) -> NDArray:
    return np.array([agent for agent, change in edited.changes.items() if not change.hidden], int)


def overlapping(edited: Trace, agents: NDArray, now: Frames, was: Frames) -> tuple[NDArray, NDArray]:
    """Those of `agents` who newly overlap another in one frame, and those others. `was` has no edits."""
    radius, was_radius = edited.header.agents.radius, edited.unedited.header.agents.radius
    present, own = np.flatnonzero(now.active), agents[now.active[agents]]
    if not len(own):
        return own, own
    present = present[_may_be_near(now.position.take(present, axis=0), now.position[own], 2 * radius.max())]
    tree = KDTree(now.position[present], balanced_tree=False, compact_nodes=False)
    distance, nearest = tree.query(now.position[own], range(1, min(NEIGHBOURS, len(present)) + 1))
    one, other = np.broadcast_arrays(own[:, None], present[nearest])
    reach = radius[one] + radius[other]
    apart = np.linalg.norm(was.position[one] - was.position[other], axis=-1)
    depth_before = (was_radius[one] + was_radius[other] - apart) * (was.active[one] & was.active[other])
    new = (one != other) & (reach - distance > np.maximum(OVERLAP_SHARE * reach, depth_before + WORSE_M))
    return one[new], other[new]


def _unseated(header: Header, seats: Seats, track: Frames, height: float) -> list[int]:
    """The indices of the frames in which it sits on nothing."""
    if not len(rows := np.flatnonzero(sitting(header, track))):
        return []
    return rows[~seats.bear(track.position[rows], track.heading[rows], height)].tolist()


def _may_be_near(points: NDArray, places: NDArray, reach: float) -> NDArray:
    """True for all points within reach of a place, and few others. A tree of everyone is far slower."""
    marked, around = np.zeros((GRID, GRID), bool), np.mgrid[-1:2, -1:2].reshape(2, 1, -1)
    cells, own = (np.floor(each[:, :2].T / (1.01 * reach)).astype(int) for each in (points, places))
    marked[tuple((own[..., None] + around) % GRID)] = True
    return marked[tuple(cells % GRID)]


def _overlaps(edited: EditedTrace, agents: NDArray) -> dict[int, dict[int, list[int]]]:
    """For each agent, the frames in which it overlaps each other one, from the first that it meets."""
    found: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    if not len(agents):
        return found
    for (first, now), (_, was) in zip(edited.blocks(), edited.unedited.blocks(), strict=True):
        for row in range(len(now.active)):
            one, other = overlapping(
                edited, agents, *(Frames(*(p[row] for p in each)) for each in (now, was))
            )
            for agent, met in zip(one.tolist(), other.tolist(), strict=True):
                found[agent][met].append(first + row)
    return found


def _frames(header: Header, indices: Sequence[int]) -> str:
    first, last = header.start_frame + indices[0], header.start_frame + indices[-1]
    return f"frame {first}" if first == last else f"frames {first}-{last}"
