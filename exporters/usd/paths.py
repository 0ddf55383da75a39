"""A curve for each agent, along the way that it goes while it is on stage."""

import numpy as np
from numpy.typing import NDArray
from pxr import Sdf

from crowdforge.exporters.shot import Shot
from crowdforge.exporters.usd.layer import Types, attribute, define, points, primvar
from crowdforge.motion.performance import Block

PATH_WIDTH_M = 0.01
# Paths are one array, so they cannot be streamed. A larger shot has its paths sampled every few frames.
PATH_VERTICES = 3_200_000


class Paths:
    def __init__(self, shot: Shot, agents: NDArray) -> None:
        self._shot, self._agents = shot, agents
        first, stop = shot.presence.within(shot.indices)
        # n: each one's first frame as numbered in the export, and how many more it has
        self._first, self._more = first + shot.frames.start - shot.indices.start, stop - first - 1
        self._every = -(-(stop - first)[agents].sum() // PATH_VERTICES)
        # A curve needs two vertices, so a single frame comes twice.
        self._counts = np.maximum(-(-self._more[agents] // self._every), 1) + 1
        self._starts = np.zeros(len(shot.agents), int)  # n, into the vertices
        self._starts[agents] = self._counts.cumsum() - self._counts
        self._vertices = np.empty((self._counts.sum(), 3), np.float32)

    def add(self, block: Block, position: NDArray) -> None:
        age, more = np.array(block.numbers)[:, None] - self._first[block.agents], self._more[block.agents]
        rows, columns = np.nonzero((age == more) | (age >= 0) & (age < more) & (age % self._every == 0))
        places = self._starts[block.agents[columns]] - (-age[rows, columns] // self._every)
        self._vertices[places] = position[rows, columns]

    def write(self, root: Sdf.PrimSpec) -> None:
        starts, vertices = self._starts[self._agents], self._vertices
        single = starts[self._more[self._agents] == 0]
        vertices[single + 1] = vertices[single]
        moved = np.append(True, (vertices[1:] != vertices[:-1]).any(axis=1))
        moved[starts] = True
        moved[starts + self._counts - 1] |= np.add.reduceat(moved, starts, dtype="i4") == 1
        width = PATH_WIDTH_M * self._shot.space.units_per_metre
        prim = define(root, "Paths", "BasisCurves")
        attribute(prim, "purpose", Types.Token, "guide", uniform=True)  # which renderers leave out
        attribute(prim, "type", Types.Token, "linear", uniform=True)
        attribute(prim, "curveVertexCounts", Types.IntArray, np.add.reduceat(moved, starts, dtype="i4"))
        points(prim, vertices[moved], width / 2)
        attribute(prim, "widths", Types.FloatArray, [width]).SetInfo("interpolation", "constant")
        primvar(prim, "id", Types.IntArray, "uniform", self._shot.ids[self._agents])
        primvar(prim, "displayColor", Types.Color3fArray, "uniform", self._shot.colours["top"][self._agents])
