"""The frames of those who are redone: the locked take's own while they replay it, and else the new ones."""

import numpy as np
from numpy.typing import NDArray

from crowdforge.trace import Frames

# One who is locked again is a little off its old path, and closes up in this long, unless it has far to turn.
CLOSING_S, TURNING_RAD_S = 1.0, 0.8
CLOSED = 0.005  # m or rad


class Splice:
    def __init__(self, agents: int, fps: float) -> None:
        self._fps, self._replayed = fps, [np.ones((1, agents), bool)]
        # As it was locked again: its pose less the take's; and the seconds since.
        self._off, self._since = np.zeros((agents, 4), "f4"), np.full(agents, np.inf)
        # The whole turns by which its heading leads the take's, and the engine's; radians.
        self._turns, self._lead = np.zeros(agents), np.zeros(agents)

    def __call__(self, new: Frames, old: Frames, replays: NDArray) -> Frames:
        """All are frames × those agents, and follow the last ones given."""
        poses = [np.concatenate([each.position, each.heading[..., None]], axis=2) for each in (new, old)]
        closing = np.zeros(replays.shape, bool)
        shown, before = poses[1].copy(), self._replayed[-1][-1]
        for frame, now in enumerate(replays):
            live, taken = poses[0][frame], poses[1][frame]
            self._since = np.where(
                now & before, self._since + 1 / self._fps, np.where(now, 1 / self._fps, self._since)
            )
            left = np.clip(
                1 - self._since / np.maximum(CLOSING_S, abs(self._off[:, 3]) / TURNING_RAD_S), 0, 1
            )
            shown[frame] += (left**2 * (3 - 2 * left))[:, None] * self._off
            closing[frame] = now & (abs(shown[frame] - taken).max(axis=1) > CLOSED)
            shown[frame, :, 3] += self._turns
            self._lead = np.where(before & ~now, _whole_turns(shown[frame, :, 3] - live[:, 3]), self._lead)
            if not now.all():
                shown[frame, ~now] = live[~now]
                shown[frame, ~now, 3] += self._lead[~now]
                off = (shown[frame] - taken)[~now]
                self._turns[~now] = _whole_turns(off[:, 3])
                off[:, 3] -= self._turns[~now]
                self._off[~now] = off
            before = now
        self._replayed.append(replays)
        mixed = (
            np.where(replays.reshape(*replays.shape, *[1] * (a.ndim - 2)), b, a)
            for a, b in zip(new, old, strict=True)
        )
        frames = Frames(*mixed)
        # Nobody sits down or is served before getting there.
        return frames._replace(position=shown[..., :3], heading=shown[..., 3], state=frames.state * ~closing)

    def replayed(self, frames: NDArray, agents: NDArray) -> NDArray:
        """Whether each of those agents did, in that frame. All did before the first."""
        every = np.concatenate(self._replayed)
        return every[(frames + 1).clip(0, len(every) - 1), agents]


def _whole_turns(radians: NDArray) -> NDArray:
    return 2 * np.pi * np.round(radians / (2 * np.pi))
