"""Collect a run's events."""

import math

import numpy as np
from numpy.typing import NDArray

from crowdforge.engine.run import Run
from crowdforge.engine.tables import NONE
from crowdforge.staging.starts import Starts
from crowdforge.trace import Events


class Chronicle:
    """A planner that only watches: after each step, it sees whose counts have gone up."""

    def __init__(self, run: Run, starts: Starts) -> None:
        self._starts = starts
        self._counts = {kind: run.read(kind) for kind in run.model.kit.events}
        self._aimed = {kind for part in run.model.kit.parts for kind in part.aimed}
        self._found: list[tuple[NDArray, NDArray, str, NDArray]] = []  # steps, agents, their kind, targets

    def plan(self, run: Run) -> float:
        for kind, before in self._counts.items():
            self._counts[kind] = now = run.read(kind)
            if len(who := np.flatnonzero(now > before)):
                targets = run.linked("aim")[who] if kind in self._aimed else np.full(len(who), NONE)
                self._found.append((np.full(len(who), run.steps_taken), who, kind, targets))
        return run.steps_taken + 1 if self._counts else math.inf

    def events(self, run: Run) -> Events:
        scene, found = run.model.stage.scene, list(self._found)
        emitted = np.isfinite(self._starts.enters)
        for kind, field, applies in (("enter", "entered", emitted), ("arrive", "arrived", True)):
            ticks = run.read(field)[: len(emitted)]
            who = np.flatnonzero(applies & (ticks != NONE))
            found.append((ticks[who] - run.first_tick, who, kind, np.full(len(who), NONE)))
        rows = [(steps, who, np.full(len(who), kind, object), target) for steps, who, kind, target in found]
        steps, *rest = map(np.concatenate, zip(*rows, strict=True))
        time = steps * scene.spec.step - scene.spec.preroll
        in_shot = time <= scene.duration + scene.spec.handles / scene.fps + 1e-9
        return Events(*(column[in_shot] for column in (time, *rest)))
