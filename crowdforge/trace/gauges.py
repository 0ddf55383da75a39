"""Gauges that take in a trace a block of frames at a time. A block holds only `agents`, along N.

Shapes use G for groups, B for brains and S for sampled frames, beside the letters in `records`.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d, minimum_filter1d
from scipy.spatial import KDTree

from crowdforge.trace.records import PEDESTRIAN, Frames, Header
from crowdforge.trace.timeline import Timeline

# Distance to the nearest neighbour over the sum of the two radii.
TOUCHING, SUNK = 1.02, 0.75

SAMPLED_FRAMES = 200

DENSITY_RADIUS_M = 1.0

MAP_SQUARE_M, MAP_SQUARES = 1.0, 160  # the smallest square, and the most along a side

# The smoothing that takes the sway of each step out of measured people's paths.
SMOOTHING_S = 0.5

SMOOTHED_PER_GROUP = 1000

WALKING_SPEED = 0.5  # m/s; below it a path has no direction to speak of

SIDEWAYS = math.radians(45)
STUCK_WITHIN_M = 0.5
STALL_CHECK_S = 0.2
LISTED = 10  # of the worst contacts, and of the stuck

Part = tuple[int | slice, int | slice]  # of a G × B table

EVERYONE: Part = (slice(None), slice(None))


class Histogram:
    """Values by group and brain, in memory that does not grow with their number."""

    def __init__(self, header: Header, step: float, top: float) -> None:
        self.step = step
        self._counts = np.zeros((len(header.groups), max(1, len(header.brains)), round(top / step) + 1), int)
        self._sums = np.zeros(self._counts.shape[:2])

    def add(self, group: NDArray, brain: NDArray, values: NDArray) -> None:
        _, brains, bins = self._counts.shape
        cell = group * brains + brain
        np.add.at(
            self._counts.reshape(-1),
            cell * bins + np.minimum(values / self.step + 0.5, bins - 1).astype(int),
            1,
        )
        self._sums += np.bincount(cell, values, self._sums.size).reshape(self._sums.shape)

    def counts(self, part: Part) -> NDArray:
        """How many values lie nearest to each multiple of `step`."""
        return self._counts[part].reshape(-1, self._counts.shape[2]).sum(0)

    def mean(self, part: Part) -> float:
        return self._sums[part].sum() / (self.counts(part).sum() or math.nan)

    def percentile(self, part: Part, percent: float) -> float:
        running = self.counts(part).cumsum()
        return (
            float(np.searchsorted(running, running[-1] * percent / 100)) * self.step
            if running[-1]
            else math.nan
        )


class Spacing:
    """Contacts, density and speed, on frames spread evenly through the trace."""

    def __init__(self, header: Header) -> None:
        self._header = header
        self.indices = np.unique(np.linspace(0, header.frame_count - 1, SAMPLED_FRAMES).astype(int))
        self.touching, self.sunk = Histogram(header, 1, 1), Histogram(header, 1, 1)
        self.speed = Histogram(header, 0.01, 60)
        self.density = Histogram(header, 1 / (math.pi * DENSITY_RADIUS_M**2), 20)
        # Of walkers who are on their way, and not sitting or standing in a queue.
        self.walkers_by_density, self.speed_sum_by_density = np.zeros((2, len(self.density.counts(EVERYONE))))
        self.speed_by_time = np.full((len(self.indices), len(header.groups)), np.nan)  # S × G
        self.contact_by_time = np.full((len(self.indices), 2), np.nan)  # S × (touching, sunk)
        self.deepest: dict[tuple[int, int], tuple[float, int, NDArray]] = {}  # pair → overlap, index, place

        plan = header.set.floor.vertices[:, :2]
        self._square = max(MAP_SQUARE_M, float(np.ptp(plan, axis=0).max()) / MAP_SQUARES)
        self.map_edges = [np.arange(axis.min(), axis.max() + self._square, self._square) for axis in plan.T]
        self.density_map = np.zeros([len(edges) - 1 for edges in self.map_edges])  # mean, per m²

    def add(self, first: int, agents: NDArray, block: Frames) -> None:
        for sample in np.flatnonzero((self.indices >= first) & (self.indices < first + len(block.active))):
            frame = Frames(*(values[self.indices[sample] - first] for values in block))
            if frame.active.any():
                present = Frames(*(values[frame.active] for values in frame))
                self._add_frame(int(sample), agents[frame.active], present)

    def _add_frame(self, sample: int, agents: NDArray, frame: Frames) -> None:
        points, labels = frame.position, (self._header.agents.group[agents], frame.brain)
        tree = KDTree(points)
        speed = np.hypot(*frame.velocity[:, :2].T)
        crowd = tree.query_ball_point(points, DENSITY_RADIUS_M, return_length=True)
        self.speed.add(*labels, speed)
        # Heads within a metre is a measure of people: a boat is wider than that.
        walks = (np.array(self._header.bodies) == PEDESTRIAN)[labels[0]]
        self.density.add(labels[0][walks], labels[1][walks], crowd[walks] * self.density.step)
        on_foot = walks & (frame.state == 0)
        bins = np.minimum(crowd[on_foot], len(self.walkers_by_density) - 1)
        np.add.at(self.walkers_by_density, bins, 1)
        np.add.at(self.speed_sum_by_density, bins, speed[on_foot])
        present = np.bincount(labels[0], minlength=len(self._header.groups))
        total = np.bincount(labels[0], speed, len(present))
        np.divide(total, present, out=self.speed_by_time[sample], where=present > 0)
        heads, _ = np.histogramdd(points[:, :2], self.map_edges)
        self.density_map += heads / (self._square**2 * len(self.indices))
        # A sitter's place is that of its feet, which others edge past.
        up = np.array(self._header.states)[frame.state] != "sitting"
        self._add_contacts(sample, agents[up], points[up], (labels[0][up], labels[1][up]))

    def _add_contacts(
        self, sample: int, agents: NDArray, points: NDArray, labels: tuple[NDArray, NDArray]
    ) -> None:
        if len(agents) < 2:
            return
        distance, nearest = KDTree(points).query(points, 2)
        # Of two agents on one point, either may come first.
        other = agents[np.where(nearest[:, 1] == np.arange(len(agents)), nearest[:, 0], nearest[:, 1])]
        reach = self._header.agents.radius[agents] + self._header.agents.radius[other]
        ratio, overlap = distance[:, 1] / reach, reach - distance[:, 1]
        self.touching.add(*labels, ratio < TOUCHING)
        self.sunk.add(*labels, ratio < SUNK)
        self.contact_by_time[sample] = (ratio < TOUCHING).mean(), (ratio < SUNK).mean()
        for row in np.argsort(-overlap)[: 2 * LISTED]:
            pair = min(agents[row], other[row]), max(agents[row], other[row])
            if overlap[row] > self.deepest.get(pair, (0.0,))[0]:
                self.deepest[pair] = overlap[row], self.indices[sample], points[row].copy()


class Smoothness:
    """Acceleration, turn rate and sidestepping along smoothed paths, away from their two ends."""

    def __init__(self, header: Header) -> None:
        self._header = header
        members = (np.flatnonzero(header.agents.group == group) for group in range(len(header.groups)))
        self._sampled = np.concatenate([m[:: len(m) // (SMOOTHED_PER_GROUP + 1) + 1] for m in members])
        self._sigma = SMOOTHING_S * header.fps
        self._trim = math.ceil(3 * self._sigma)
        self.reach = math.ceil(4 * self._sigma) + 2  # of the filter and two differences, in frames
        self._kept: Frames | None = None
        self._agents = np.zeros(0, int)  # of the kept frames
        self._measured = 0  # how many of the kept frames are done with
        self.acceleration, self.turn = Histogram(header, 0.002, 100), Histogram(header, 0.1, 1000)
        self.sideways = Histogram(header, 1, 1)

    def add(self, first: int, agents: NDArray, block: Frames) -> None:
        """`agents` must include all who are present within `reach` frames of the block."""
        is_last = first + len(block.active) == self._header.frame_count
        columns = np.flatnonzero(np.isin(agents, self._sampled))
        run = Frames(*(values.take(columns, 1) for values in block))
        if self._kept is not None:
            _, were, are = np.intersect1d(self._agents, agents[columns], return_indices=True)
            # Newcomers were absent from the kept frames, as they are from the block's first.
            past = [np.repeat(values[:1], len(self._kept.active), axis=0) for values in run]
            for values, kept in zip(past, self._kept, strict=True):
                values[:, are] = kept[:, were]
            run = Frames(*map(np.concatenate, zip(past, run, strict=True)))
        self._agents = agents[columns]
        stop = max(self._measured, len(run.active) - (0 if is_last else self.reach))
        if len(run.active) > 2 * self._trim:
            self._measure(run, slice(self._measured, stop))
        dropped = max(0, stop - self.reach)
        self._kept, self._measured = Frames(*(values[dropped:] for values in run)), stop - dropped

    def _measure(self, run: Frames, rows: slice) -> None:
        inner = minimum_filter1d(run.active, 2 * self._trim + 1, axis=0, mode="constant")[rows]
        path = gaussian_filter1d(np.moveaxis(run.position, 2, 0)[:2], self._sigma, axis=1, output=float)
        velocity = np.gradient(path, axis=1) * self._header.fps
        acceleration = np.gradient(velocity, axis=1) * self._header.fps
        vx, vy, ax, ay = (values[rows][inner] for values in (*velocity, *acceleration))
        group = np.broadcast_to(self._header.agents.group[self._agents], inner.shape)[inner]
        brain, heading = run.brain[rows][inner], run.heading[rows][inner]
        self.acceleration.add(group, brain, np.sqrt(ax * ax + ay * ay))

        speed = np.sqrt(vx * vx + vy * vy)
        walking = speed > WALKING_SPEED
        labels, speed = (group[walking], brain[walking]), speed[walking]
        self.turn.add(*labels, np.degrees(abs(vx * ay - vy * ax)[walking] / speed**2))
        forward = (vx * np.cos(heading) + vy * np.sin(heading))[walking]
        self.sideways.add(*labels, forward < speed * math.cos(SIDEWAYS))


class Journeys:
    """For each agent: when it arrived, the brains it carried, and its longest stall on the way."""

    def __init__(self, header: Header, events: Timeline) -> None:
        self._header = header
        count = len(header.agents.id)
        self.arrival = np.full(count, np.inf)  # seconds
        arrivals = np.array([kind == "arrive" for kind in events.kinds], bool)[events.kind]
        np.minimum.at(self.arrival, events.agent[arrivals], events.time[arrivals])
        # A region may have given a goal to one who had none.
        self.had_goal = header.agents.has_goal | np.isfinite(self.arrival)
        self.carried = np.zeros((count, max(1, len(header.brains))), bool)
        self.top_speed = np.zeros((len(header.groups), self.carried.shape[1]))  # G × B
        self.stall = np.zeros(count)  # seconds
        self.stall_start, self.stall_brain = np.zeros(count, int), np.zeros(count, int)
        self.stall_place = np.zeros((count, 3))
        self._location, self._since = np.full((count, 3), np.inf), np.zeros(count, int)
        self._last_place, self._last_active = np.zeros((count, 2), "f4"), np.zeros(count, bool)

    def add(self, first: int, agents: NDArray, block: Frames) -> None:
        for brain in np.unique(block.brain):
            self.carried[agents, brain] |= (block.active & (block.brain == brain)).any(0)
        self._add_steps(agents, block)
        stride = max(1, round(STALL_CHECK_S * self._header.fps))
        for row in range(-first % stride, len(block.active), stride):
            self._watch_stalls(first + row, agents, Frames(*(values[row] for values in block)))

    def _add_steps(self, agents: NDArray, block: Frames) -> None:
        before = self._last_place[None, agents]
        dx, dy = (np.diff(block.position[..., i], axis=0, prepend=before[..., i]) for i in (0, 1))
        stepping = block.active & np.concatenate([self._last_active[None, agents], block.active[:-1]])
        speed = np.sqrt(dx * dx + dy * dy) * stepping * self._header.fps
        for brain in np.flatnonzero(self.carried.any(0)):
            fastest = (speed * (block.brain == brain)).max(0)
            np.maximum.at(self.top_speed[:, brain], self._header.agents.group[agents], fastest)
        self._last_place[agents], self._last_active[agents] = block.position[-1, :, :2], block.active[-1]

    def _watch_stalls(self, index: int, agents: NDArray, frame: Frames) -> None:
        header = self._header
        seconds = (index - header.handles) / header.fps
        on_the_way = header.agents.has_goal[agents] & (seconds < self.arrival[agents])
        trying = on_the_way & frame.active & (frame.state == 0)
        moved = ~trying | (np.linalg.norm(frame.position - self._location[agents], axis=1) > STUCK_WITHIN_M)
        self._location[agents[moved]], self._since[agents[moved]] = frame.position[moved], index
        waited = (index - self._since[agents]) / header.fps
        longer = waited > self.stall[agents]
        stalled = agents[longer]
        self.stall[stalled], self.stall_start[stalled] = waited[longer], self._since[stalled]
        self.stall_place[stalled], self.stall_brain[stalled] = frame.position[longer], frame.brain[longer]
