"""The figures by which two crowds are compared. People and agents are measured by the same code."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

# Between samples. Distance is taken over two, which is about a stride, so that sway counts for little.
SAMPLE_S = 0.5
# Neighbours are sought in one sample in this many.
GAP_SAMPLES = 6
# Takes and samples are stacked this far apart, so that one search serves them all.
STACKED_M = 1000.0


@dataclass(frozen=True, eq=False)
class Tracks:
    """Some takes of one crowd, within a view. Each figure has a value for each take."""

    position: NDArray  # takes × people × samples × 2; NaN while absent or out of view
    due: NDArray  # people: when each should come into view, s
    view: NDArray  # its low corner and its high one
    # Of the order of leaving: only those between these shares of it are measured.
    part: tuple[float, float] = (0.0, 1.0)

    @staticmethod
    def within(position: NDArray, due: NDArray, view: NDArray) -> "Tracks":
        x, y = position[..., 0], position[..., 1]
        inside = (view[0, 0] <= x) & (x <= view[1, 0]) & (view[0, 1] <= y) & (y <= view[1, 1])
        return Tracks(np.where(inside[..., None], position, np.nan), due, view)

    @cached_property
    def seen(self) -> NDArray:
        return np.isfinite(self.position[..., 0])

    @cached_property
    def leaves(self) -> NDArray:
        """Takes × people, s. One who is never seen leaves at the end."""
        return (self.seen.shape[2] - 0.5 - self.seen[..., ::-1].argmax(axis=2)) * SAMPLE_S

    @cached_property
    def measured(self) -> NDArray:
        """Takes × people: whether each is in the `part`."""
        share = _ranks(self.leaves) / self.leaves.shape[1]
        return (self.part[0] <= share) & (share < self.part[1])

    def time(self) -> NDArray:
        """The mean, from being due to leaving."""
        return np.average(self.leaves - self.due, axis=1, weights=self.measured)

    def flow(self) -> NDArray:
        """People who leave a second, over the middle half of them."""
        times = np.sort(self._of_measured(self.leaves))
        middle = times[:, times.shape[1] // 4 : -(times.shape[1] // 4) or None]
        # A fitted line, since its two ends alone would move by a sample.
        rank = np.arange(middle.shape[1]) - (middle.shape[1] - 1) / 2
        interval = (middle * rank).sum(axis=1) / max((rank**2).sum(), 1e-9)
        flow = 1 / np.maximum(interval, SAMPLE_S / len(rank))
        # Those who are still there at the end have not left all at once.
        gone = middle < (self.seen.shape[2] - 1) * SAMPLE_S
        return np.minimum(flow, np.where(gone.all(axis=1), np.inf, gone.sum(axis=1) / middle[:, -1]))

    def speed(self) -> NDArray:
        take, _, speeds = self._strides
        return np.bincount(take, speeds, len(self.seen)) / np.bincount(take, None, len(self.seen)).clip(1)

    def density(self) -> NDArray:
        """People to the square metre of the view, while the middle half of them leave it."""
        times, clock = self._of_measured(self.leaves), np.arange(self.seen.shape[2]) * SAMPLE_S
        first, last = np.percentile(times, [25, 75], axis=1)[..., None]
        during = (first - SAMPLE_S <= clock) & (clock <= last)
        return np.average(self.seen.sum(axis=1), axis=1, weights=during) / np.prod(np.ptp(self.view, axis=0))

    def gap(self) -> NDArray:
        """The median distance to the nearest neighbour."""
        take, person, sample = np.nonzero(self.seen[..., ::GAP_SAMPLES])
        points = self.position[take, person, sample * GAP_SAMPLES]
        stacked = np.column_stack([points, (take * self.seen.shape[2] + sample) * STACKED_M])
        gaps = KDTree(stacked, balanced_tree=False).query(stacked, [2])[0][:, 0]
        kept = (gaps < STACKED_M) & self.measured[take, person]
        takes = np.split(gaps[kept], np.searchsorted(take[kept], range(1, len(self.seen))))
        return np.array([np.median(each) if len(each) else 0.0 for each in takes])

    def order(self, usual: NDArray) -> NDArray:
        """The rank correlation of the times of leaving with some `usual` ones."""
        ours, theirs = (_ranks(self._of_measured(each)) for each in (self.leaves, usual + 0 * self.leaves))
        count = ours.shape[1]
        return 1 - 6 * ((ours - theirs) ** 2).sum(axis=1) / max(count * (count**2 - 1), 1)

    def map(self, rows: int, columns: int) -> NDArray:
        """Takes × rows × columns: the share of all walking that is in each cell. The first row is the top."""
        take, middles, speeds = self._strides
        across, up = ((middles - self.view[0]) / (self.view[1] - self.view[0])).T
        row = ((1 - up) * rows).astype(int).clip(0, rows - 1)
        cell = (take * rows + row) * columns + (across * columns).astype(int).clip(0, columns - 1)
        walked = np.bincount(cell, speeds, len(self.seen) * rows * columns).reshape(-1, rows, columns)
        return walked / walked.sum(axis=(1, 2), keepdims=True).clip(1e-9)

    def where(self, usual: NDArray) -> NDArray:
        """The overlap with another map, from 0 to 1."""
        return np.minimum(self.map(*usual.shape), usual / usual.sum()).sum(axis=(1, 2))

    def _of_measured(self, values: NDArray) -> NDArray:
        return values[self.measured].reshape(len(values), -1)

    @cached_property
    def _strides(self) -> tuple[NDArray, NDArray, NDArray]:
        """The take, the middle and the speed of each."""
        seen = self.seen & self.measured[..., None]
        take, person, sample = np.nonzero(seen[..., :-2] & seen[..., 1:-1] & seen[..., 2:])
        before, middle, after = (self.position[take, person, sample + k] for k in range(3))
        return take, middle, np.hypot(*(after - before).T) / (2 * SAMPLE_S)


def _ranks(values: NDArray) -> NDArray:
    return values.argsort(axis=1, kind="stable").argsort(axis=1)
