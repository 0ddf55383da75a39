"""What a scene is allowed to say, but probably does not mean."""

from collections.abc import Iterator

from crowdforge.ground.areas import Area
from crowdforge.ground.surface import Spots
from crowdforge.scene.crowd import Group
from crowdforge.scene.source import dotted
from crowdforge.staging.stage import Stage
from crowdforge.staging.starts import FASTEST, Starts


def warnings(stage: Stage, starts: Starts) -> Iterator[str]:
    yield from stage.set.notes
    yield from _about_places(stage)
    yield from _about_times(stage)
    yield from _about_arrivals(stage, starts)
    yield from (
        f'--agents leaves nobody in "{name}".' for name, home in stage.homes.items() if not home.count
    )


def _about_places(stage: Stage) -> Iterator[str]:
    ground = stage.ground
    for name, home in stage.homes.items():
        middles = Spots(ground.corners[home.patches].mean(axis=1), home.patches)
        if (lost := ground.patch_areas[home.patches[~stage.orders.can_start(name, middles)]].sum()) > 1:
            yield f'{lost:,.0f} m² where "{name}" starts are cut off from its goal, and stay empty.'
    for region in stage.scene.spec.regions:
        if region.area and not len(ground.patches_in(stage.areas[region.area])):
            yield f'The region "{region.area}" holds no walkable floor.'
    for name in stage.scene.spec.roads:
        lanes = [Area(lane.outline) for lane in stage.lanes if lane.name.rpartition("_")[0] == name]
        if not any(len(ground.patches_in(lane)) for lane in lanes):
            yield f'The road "{name}" does not cross the floor.'
    people = sum(home.count for home in stage.homes.values())
    for name, item in stage.scene.spec.items.items():
        if item.needs > people:
            yield f'"{name}" needs {item.needs} agents at once, and there are {people}.'


def _about_times(stage: Stage) -> Iterator[str]:
    spec = stage.scene.spec
    for keys, order in spec.orders():
        window = order.emit if isinstance(order, Group) else order
        times = {"start": spec.time(window.start)} if window and window.start else {}
        if isinstance(order, Group):
            times |= {"delay": order.delay[0]} if order.delay else {}
            times |= {"arrive": spec.time(order.arrive)} if order.arrive else {}
        for key, time in times.items():
            if time > spec.seconds:
                hint = "" if key == "delay" else f" For a frame, write {{frame: {time:g}}}."
                yield f"{dotted(keys)}: {key} is at {time:,g} s, after the shot has ended.{hint}"


def _about_arrivals(stage: Stage, starts: Starts) -> Iterator[str]:
    spec = stage.scene.spec
    for number, (name, group) in enumerate(spec.groups.items()):
        if group.arrive and (members := starts.group == number).any():
            metres, waits = stage.orders.journey(name, starts.spots.take(members))
            earliest = metres.max() / (FASTEST * group.speed.mean) + waits - spec.preroll
            if earliest > spec.time(group.arrive):
                yield f'Not all of "{name}" can arrive on time. They need until {earliest:.0f} s.'
