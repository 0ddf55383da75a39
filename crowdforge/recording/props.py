"""What a trace shows besides agents: movers, then roads, then items."""

import numpy as np
from numpy.typing import NDArray

from crowdforge import chance
from crowdforge.staging.stage import Stage
from crowdforge.trace import PropFrames, Props

MOVER_COLOUR = (0.85, 0.55, 0.15)
CAR_COLOURS = ((0.75, 0.12, 0.1), (0.12, 0.25, 0.55), (0.9, 0.9, 0.88), (0.5, 0.52, 0.55), (0.9, 0.7, 0.15))
ROAD_COLOUR, ROAD_THICKNESS_M = (0.24, 0.25, 0.27), 0.02
# The floor shows between two lanes, as a painted line would.
LINE_M = 0.12
ITEM_COLOURS = ((0.2, 0.7, 0.2), (0.95, 0.75, 0.1), (0.7, 0.25, 0.8))
ITEM_SIZE_M = (0.7, 0.7, 0.5)


def props_of(stage: Stage) -> Props:
    spec, rows = stage.scene.spec, []
    for number, track in enumerate(stage.movers):
        paint = CAR_COLOURS[int(chance.uniform(stage.scene.seed, "paint", number)[0] * len(CAR_COLOURS))]
        rows.append(
            (track.name, track.shape, track.size, MOVER_COLOUR if number < len(spec.movers) else paint)
        )
    for lane in stage.lanes:
        rows.append((lane.name, "box", (lane.length, lane.width - LINE_M, ROAD_THICKNESS_M), ROAD_COLOUR))
    for kind, (name, item) in enumerate(spec.items.items()):
        colour = ITEM_COLOURS[kind % len(ITEM_COLOURS)]
        rows += [(f"{name}_{k + 1}", "cylinder", ITEM_SIZE_M, colour) for k in range(item.count)]
    if not rows:
        return Props()
    names, shapes, sizes, colours = zip(*rows, strict=True)
    return Props(names, shapes, np.array(sizes), np.array(colours))


def prop_frames(
    stage: Stage, times: NDArray, head_start: float, items: NDArray, items_shown: NDArray
) -> PropFrames | None:
    """`items` is F × I × 3."""
    poses, shown = [], []
    for track in stage.movers:
        own = times + head_start * track.repeats
        poses.append(track.at(own))
        # A mover is hidden as it jumps back to the start of its loop, or it would streak across the frame.
        shown.append(~track.jumps(own, 1 / stage.scene.fps))
    for lane in stage.lanes:
        middle = lane.start + np.append(lane.along * lane.length / 2, 0)
        poses.append(np.tile([*middle, np.arctan2(lane.along[1], lane.along[0])], (len(times), 1)))
        shown.append(np.ones(len(times), bool))
    poses += list(np.pad(items.swapaxes(0, 1), [(0, 0), (0, 0), (0, 1)]))
    shown += list(items_shown.T)
    if not poses:
        return None
    pose = np.stack(poses, axis=1)
    return PropFrames(pose[..., :3], pose[..., 3], np.stack(shown, axis=1))
