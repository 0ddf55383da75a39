"""What edits have spoiled: agents who now pass through others, or leave the floor."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from crowdforge.motion.treads import Treads
from crowdforge.trace import Header
from crowdforge.trace.edited import EditedTrace

# Two overlap when they are this share of their radii too close, and by this much more than in the trace.
OVERLAP_SHARE, WORSE_M = 0.25, 0.03
NEIGHBOURS = 8
FLOOR_GAP_M = 0.1


def clashes(edited: EditedTrace) -> Iterator[tuple[int, str]]:
    """An index along N and a sentence, at most twice for each agent."""
    header, ids = edited.header, edited.header.agents.id
    shown = np.array([agent for agent, change in edited.changes.items() if not change.hidden], int)
    for agent, others in _overlaps(edited, shown).items():
        first, *rest = others
        more = f", and {len(rest)} more after that" if rest else ""
        yield (
            agent,
            f"agent {ids[agent]} now overlaps agent {ids[first]} in {_frames(header, others[first])}{more}.",
        )
    moved = [agent for agent in shown if edited.changes[agent].turn or any(edited.changes[agent].offset)]
    if moved:
        floor = Treads(header.set.floor)
        for agent in moved:
            before, after = edited.tracks(agent)
            usual = np.nan_to_num(np.abs(floor.gap(before.position))).max()
            off = after.active & ~(np.abs(floor.gap(after.position)) <= usual + FLOOR_GAP_M)
            if off.any():
                when = _frames(header, np.flatnonzero(off).tolist())
                yield agent, f"agent {ids[agent]} is off the floor in {when}."


def _overlaps(edited: EditedTrace, agents: NDArray) -> dict[int, dict[int, list[int]]]:
    """For each agent, the frames in which it overlaps each other one, from the first that it meets."""
    found: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    if not len(agents):
        return found
    radius, was_radius = edited.header.agents.radius, edited.unedited.header.agents.radius
    for (first, now), (_, was) in zip(edited.blocks(), edited.unedited.blocks(), strict=True):
        for row, (position, active) in enumerate(zip(now.position, now.active, strict=True)):
            present, own = np.flatnonzero(active), agents[active[agents]]
            if not len(own):
                continue
            tree = KDTree(position[present], balanced_tree=False, compact_nodes=False)
            distance, nearest = tree.query(position[own], range(1, min(NEIGHBOURS, len(present)) + 1))
            one, other = np.broadcast_arrays(own[:, None], present[nearest])
            reach = radius[one] + radius[other]
            apart = np.linalg.norm(was.position[row, one] - was.position[row, other], axis=-1)
            depth_before = (was_radius[one] + was_radius[other] - apart) * (
                was.active[row, one] & was.active[row, other]
            )
            new = (one != other) & (
                reach - distance > np.maximum(OVERLAP_SHARE * reach, depth_before + WORSE_M)
            )
            for agent, met in zip(one[new].tolist(), other[new].tolist(), strict=True):
                found[agent][met].append(first + row)
    return found


def _frames(header: Header, indices: Sequence[int]) -> str:
    first, last = header.start_frame + indices[0], header.start_frame + indices[-1]
    return f"frame {first}" if first == last else f"frames {first}-{last}"
