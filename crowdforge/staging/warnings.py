"""What a scene is allowed to say, but probably does not mean."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from crowdforge.ground.areas import Area
from crowdforge.ground.surface import Locations
from crowdforge.scene.crowd import Group
from crowdforge.scene.source import dotted
from crowdforge.staging.spot_warnings import spot_warnings
from crowdforge.staging.stage import Stage
from crowdforge.staging.starts import FASTEST, Starts

# A time this little outside the shot is a rounded length, such as 10 s for 240 frames.
SLACK_S = 0.1
# Of a mover's keys. Frame numbers typed as seconds leave about a 24th of them in the shot.
LEAST_SEEN = 0.1
NEAR_FLOOR_M = 10.0


def warnings(stage: Stage, starts: Starts) -> Iterator[str]:
    yield from stage.set.notes
    yield from _about_places(stage)
    yield from _about_overlaps(stage, starts)
    yield from spot_warnings(stage, starts)
    yield from _about_times(stage)
    yield from _about_lengths(stage)
    yield from _about_movers(stage)
    yield from _about_arrivals(stage, starts)
    yield from (
        f'--agents leaves nobody in "{name}".' for name, home in stage.homes.items() if not home.count
    )


def _about_places(stage: Stage) -> Iterator[str]:
    ground = stage.ground
    for name, home in stage.homes.items():
        middles = Locations(ground.corners[home.patches].mean(axis=1), home.patches)
        if (lost := ground.patch_areas[home.patches[~stage.orders.can_start(name, middles)]].sum()) > 1:
            yield f'{lost:,.0f} m² where "{name}" starts are cut off from its goal, and stay empty.'
        if home.shut_m2 > 1:
            yield (
                f'{home.shut_m2:,.0f} m² where "{name}" starts are walled in with no way in, and stay empty. '
                "To fill them, add a group whose area covers only them."
            )
    for region in stage.scene.spec.regions:
        if region.area and not len(ground.patches_in(stage.areas[region.area])):
            yield f'The region "{region.area}" holds no walkable floor.'
    for name, settings in stage.scene.spec.rules.items():
        if (area := stage.areas.get(str(settings.get("area")))) and not len(ground.patches_in(area)):
            yield f'The rule "{name}" never applies, since "{settings["area"]}" holds no walkable floor.'
    for name in stage.scene.spec.roads:
        lanes = [Area(lane.outline) for lane in stage.lanes if lane.name.rpartition("_")[0] == name]
        if not any(len(ground.patches_in(lane)) for lane in lanes):
            yield f'The road "{name}" does not cross the floor.'
    people = sum(home.count for home in stage.homes.values())
    for name, item in stage.scene.spec.items.items():
        if item.needs > people:
            yield f'"{name}" needs {item.needs} agents at once, and there are {people}.'


def _about_overlaps(stage: Stage, starts: Starts) -> Iterator[str]:
    """Only those whose points are given can stand in one another."""
    groups = stage.scene.spec.groups
    given = np.array([bool(group.points and not group.emit) for group in groups.values()])[starts.group]
    points, group = starts.locations.position[given], starts.group[given]
    apart = KDTree(points).query(points, [2])[0]
    if len(close := np.flatnonzero(apart < stage.ground.clearance)):
        names = " and ".join(f'"{list(groups)[number]}"' for number in np.unique(group[close]))
        x, y, _ = points[close[0]] + stage.set.typing.origin
        yield f"{len(close):,} of {names} start inside one another, as at [{x:.2f}, {y:.2f}]. Move them."


def _about_times(stage: Stage) -> Iterator[str]:
    spec, (first, last) = stage.scene.spec, _run_seconds(stage)
    for keys, order in spec.orders():
        window = order.emit if isinstance(order, Group) else order
        times = {"start": window.start, "end": window.end} if window else {}
        times |= {"arrive": order.arrive} if isinstance(order, Group) else {}
        for key, time in times.items():
            if time and not first - SLACK_S <= (seconds := spec.time(time)) <= last + SLACK_S:
                when = "after the shot has ended" if seconds > last else "before the shot begins"
                if time.frame is not None:
                    yield f"{dotted(keys)}: {key} is at frame {time.frame:g}, {when}. {_frames(stage)}"
                else:
                    hint = f" For a frame, write {{frame: {seconds:g}}}." if seconds > last else ""
                    yield f"{dotted(keys)}: {key} is at {seconds:,g} s, {when}.{hint}"
                break


def _about_lengths(stage: Stage) -> Iterator[str]:
    first, last = _run_seconds(stage)
    for name, group in stage.scene.spec.groups.items():
        if group.delay and (late := [delay for delay in group.delay if delay > last]):
            yield f"groups.{name}: delay is at {late[0]:,g} s, after the shot has ended."
        waits = [stop.wait for stop in group.route if stop.wait] + (
            [group.wander.wait] if group.wander else []
        )
        if (wait := max(waits, default=(0, 0))[0]) > last - first:
            yield f"groups.{name}: a wait of {wait:,g} s is longer than the shot. Waits are in seconds."
        home = stage.homes[name]
        if group.emit and not group.emit.end and home.start <= last:
            after = home.count - math.floor((last - home.start) * home.rate) - 1
            if after > 0:
                yield f'{after:,} of "{name}" are due after the shot has ended. Raise the emitter\'s rate.'


def _about_movers(stage: Stage) -> Iterator[str]:
    spec, (first, last) = stage.scene.spec, _run_seconds(stage)
    low, high = stage.ground.vertices[:, :2].min(axis=0), stage.ground.vertices[:, :2].max(axis=0)
    for name, track in zip(spec.movers, stage.movers, strict=False):
        begins, ends = track.time[[0, -1]]
        frames = " to ".join(f"{spec.first_frame + time * spec.fps:.0f}" for time in (begins, ends))
        keyed = f"movers.{name}: its keys are at frames {frames}"
        seen = min(ends, last) - max(begins, first)
        if not track.repeats and last > first and seen <= 0:
            yield f"{keyed}, so it stands still. {_frames(stage)}"
        elif not track.repeats and 0 < seen < LEAST_SEEN * (ends - begins):
            yield f"{keyed}, mostly outside the shot. {_frames(stage)} A bare time is in seconds."
        plan, reach = track.pose[:, :2], max(track.size[:2]) + NEAR_FLOOR_M
        if (plan.min(axis=0) > high + reach).any() or (plan.max(axis=0) < low - reach).any():
            yield f"movers.{name}: never comes near the floor. Check the units of its keys."


def _run_seconds(stage: Stage) -> tuple[float, float]:
    """When the run begins and ends. A take that --duration cuts short is judged by the whole shot."""
    spec = stage.scene.spec
    handles = spec.handles / spec.fps
    return -max(spec.preroll, handles), max(spec.seconds, stage.scene.duration) + handles


def _frames(stage: Stage) -> str:
    spec = stage.scene.spec
    last = spec.first_frame + max(spec.seconds, stage.scene.duration) * spec.fps
    return f"The shot is frames {spec.first_frame} to {last:.0f}."


def _about_arrivals(stage: Stage, starts: Starts) -> Iterator[str]:
    spec = stage.scene.spec
    for number, (name, group) in enumerate(spec.groups.items()):
        if group.arrive and (members := starts.group == number).any():
            metres, waits = stage.orders.journey(name, starts.locations.take(members))
            earliest = metres.max() / (FASTEST * group.speed.mean) + waits - spec.preroll
            if earliest > spec.time(group.arrive):
                yield f'Not all of "{name}" can arrive on time. They need until {earliest:.0f} s.'
