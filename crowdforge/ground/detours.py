"""Tell a real detour from an attempt to jump a queue.

A route that counts jams as slow ground also leads those at the back of a queue round to its thinnest side.
They all go at once, and the crowd swirls about its door. So the jammed route is taken only where it leads
another way: over a watershed of the usual one, to another door or round the other side of something.
"""

import numpy as np

from crowdforge.ground.routes import Route
from crowdforge.ground.surface import Ground, unit

# Shortest paths draw apart only at a watershed. This is by about 15°.
PARTING = 0.25


def real_detours(ground: Ground, usual: Route, jammed: Route) -> Route:
    """The jammed route where it leads another way, and elsewhere the usual one."""
    here = np.concatenate([ground.patches.ravel()] * 2)
    there = np.concatenate([np.roll(ground.patches, k, axis=1).ravel() for k in (1, 2)])
    along = unit(ground.vertices[there, :2] - ground.vertices[here, :2])
    downhill = jammed.distance[there] < jammed.distance[here]
    fit = np.where(downhill, (along * jammed.shortest[here]).sum(axis=1), -np.inf)
    best = np.full(len(ground.vertices), -2.0)
    np.maximum.at(best, here, fit)
    taken = fit == best[here]
    here, there, along = here[taken], there[taken], along[taken]

    onward, differs = np.arange(len(best)), np.zeros(len(best), bool)
    onward[here] = there
    differs[here] = ((usual.shortest[there] - usual.shortest[here]) * along).sum(axis=1) > PARTING
    # Each pass looks twice as far along the paths.
    for _ in range(len(best).bit_length()):
        differs, onward = differs | differs[onward], onward[onward]
    return Route(jammed.distance, np.where(differs[:, None], jammed.way, usual.way), jammed.shortest)
