"""Traces of falls and fights, as the engine writes them."""

import runpy
from pathlib import Path

import numpy as np
from scripted import scripted_trace

from crowdforge.trace import Events

measured = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "fight_measures.py"))["measured"]

FPS = 24
STATES = ("moving", "fighting", "dead", "down", "getting_up")
SLIDE_S, RISING_S = 0.45, 2.5


def felled(
    path, places, falls, *, seconds=5, heading=0.0, usually="moving", events=(), ground=None, **options
):
    """Agents stand at `places`. Each of `falls` is an agent, a time, a push, and when it gets up or None."""
    time = np.arange(seconds * FPS) / FPS
    position = np.tile(np.array(places, float), (len(time), 1, 1))
    state = np.full(position.shape[:2], STATES.index(usually))
    for agent, at, push, up in falls:
        position[:, agent] += np.outer(SLIDE_S * (1 - np.exp(-(time - at).clip(0, 2) / SLIDE_S)), push)
        state[time >= at, agent] = STATES.index("dead" if up is None else "down")
        if up is not None:
            state[time >= up, agent] = STATES.index("getting_up")
            state[time >= up + RISING_S, agent] = STATES.index(usually)
    if ground:
        position = np.dstack([position, ground(*position.T).T])
    listed = Events(*zip(*events, strict=True)) if events else None
    return scripted_trace(
        path, position, heading=heading, states=STATES, state=state, events=listed, **options
    )


def exchange(time, striker, target, answer):
    return [(time, striker, "blow", target), (time, target, answer, striker)]
