"""When each region is in force, as far as that is known before the shot runs."""

import math

import numpy as np
from numpy.typing import NDArray

from crowdforge.scene.crowd import Region
from crowdforge.scene.schema import SceneSpec
from crowdforge.staging.movers import Track
from crowdforge.staging.site import Site

# A mover is slower than this once it has arrived.
STOPPED_M_S = 0.05


def region_spans(site: Site, movers: list[Track]) -> NDArray:
    """Regions × 2: the start and the end. One that waits for something starts at infinity."""
    spec, spans = site.scene.spec, []
    for region in spec.regions:
        fired = math.inf if region.when else -math.inf
        if region.when and region.when.mover:
            fired = _arrival(site, region, movers[list(spec.movers).index(region.when.mover)])
        spans.append(span_from(spec, region, fired))
    return np.reshape(spans, (-1, 2))


def window_of(spec: SceneSpec, region: Region) -> tuple[float, float]:
    return spec.time(region.start) if region.start else -math.inf, spec.time(
        region.end
    ) if region.end else math.inf


def span_from(spec: SceneSpec, region: Region, fired: float) -> tuple[float, float]:
    """Of a region whose condition came to hold at that time."""
    start, end = window_of(spec, region)
    if region.when:
        start = fired + region.when.after
        end = min(end, start + (region.when.lasts or math.inf))
    return start, end


def _arrival(site: Site, region: Region, track: Track) -> float:
    """In the condition's area; or with none, at the first stop after setting off."""
    assert region.when
    spec = site.scene.spec
    times = np.arange(-spec.preroll, site.scene.duration + spec.step, spec.step)
    if region.when.area:
        there = site.areas[region.when.area].contains(track.at(times)[:, :3])
    else:
        moving = np.linalg.norm(track.velocity(times), axis=1) >= STOPPED_M_S
        there = ~moving & np.maximum.accumulate(moving)
    return float(min(times[there & (times >= window_of(spec, region)[0])], default=math.inf))
