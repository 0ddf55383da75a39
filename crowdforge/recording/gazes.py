"""A scene's `look_at` orders, as the trace keeps them."""

from collections.abc import Iterator

import numpy as np
import shapely
from numpy.typing import NDArray

from crowdforge.scene.direction import Place
from crowdforge.scene.gaze import LookAt
from crowdforge.staging.site import Site
from crowdforge.trace import Gaze


def gazes_of(site: Site, spans: NDArray) -> Iterator[Gaze]:
    """Groups' and then regions', since a later one wins. `spans` are the regions' starts and ends."""
    spec, fps, origin = site.scene.spec, site.scene.fps, np.array(site.set.typing.origin)
    for name, group in spec.groups.items():
        if group.look_at:
            yield _toward(site, group.look_at)._replace(groups=(name,))
    for region, span in zip(spec.regions, spans, strict=True):
        if not region.look_at or np.isposinf(span[0]):
            continue
        gaze = _toward(site, region.look_at)._replace(
            groups=region.groups or tuple(spec.groups), latch=region.latch
        )
        start, end = np.clip(spec.first_frame + span * fps, gaze.start, gaze.end).tolist()
        gaze = gaze._replace(start=start, end=end)
        if region.area:
            area = site.areas[region.area]
            outline = shapely.to_wkt(shapely.transform(area.outline, lambda points: points + origin[:2]), 3)
            low, high = np.clip(np.add([area.low, area.high], origin[2]), *gaze.heights).tolist()
            gaze = gaze._replace(area=outline, heights=(low, high))
        if stagger := region.stagger:
            gaze = gaze._replace(reaction=stagger.reaction * fps)
            if stagger.source:
                x, y = (site.middle(stagger.source) + origin[:2]).tolist()
                gaze = gaze._replace(source=(x, y), ripple=fps / stagger.speed)
            if stagger.around:
                gaze = gaze._replace(around=tuple((site.middle(stagger.around) + origin[:2]).tolist()))
        yield gaze


def _toward(site: Site, look_at: LookAt) -> Gaze:
    target, point = look_at.among(site.scene.spec.sights), np.zeros(0)
    if target.area or target.point:
        point = site.points([target.point])[0] if target.point else site.middle(Place(area=target.area))
        point = (point + site.set.typing.origin[: len(point)])[np.isfinite(point)]
    return Gaze(point=tuple(point.tolist()), mover=target.mover, group=target.group, person=target.id)
