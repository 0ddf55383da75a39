"""What a trace's values must be, so that nothing downstream has to doubt them. Faults are ValueErrors."""

from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike

from crowdforge.trace.records import MAX_FRAMES, Events, Frames, Gaze, Header, PropFrames

# Beyond any set, even in millimetres, and small enough to square in float32.
LARGEST = 1e15


def check_header(header: Header) -> None:
    agents, props, ground = header.agents, header.props, header.set
    if not (1 <= header.frame_count <= MAX_FRAMES and len(agents.id)):
        raise ValueError(f"it has {header.frame_count:,} frames of {len(agents.id):,} agents")
    _numbers("origin", header.origin, (3,))
    _indices("handles", header.handles, (), header.frame_count)
    _indices("seed", header.seed, (), 2**63)
    for name, value in (("fps", header.fps), ("set's unit", ground.metres_per_unit), ("scale", ground.scale)):
        _numbers(name, value, (), low=1 / LARGEST)
    if ground.up not in ("y", "z"):
        raise ValueError("the set's up is neither y nor z")

    each = (len(agents.id),)
    _indices("agents/id", agents.id, each, 2**31)
    _indices("agents/group", agents.group, each, len(header.groups))
    _numbers("agents/radius", agents.radius, each, low=1 / LARGEST)
    _numbers("agents/height", agents.height, each, low=1 / LARGEST)
    check_layout("agents/has_goal", agents.has_goal, each, "b")
    _indices("agents/seed", agents.seed, each, 2**63)
    _indices("agents/team", agents.team, each, 2**31)
    _indices("agents/party", agents.party, each, 2**31)
    _indices("agents/locked", agents.locked, each, 2**31)
    _indices("agents/person", agents.person, each, 2**31, low=-1)
    before, after, locked = header.trimmed
    _indices("trimmed", (before, after), (2,), MAX_FRAMES)
    _indices("trimmed", locked, (), len(agents.id) + 1, low=int(before + after > 0))
    first, end = header.start_frame - before, header.start_frame + header.frame_count + after
    _indices("agents/first_frame", agents.first_frame, each, end, low=first)
    for name, (vertices, faces) in (("floor", ground.floor), ("scenery", ground.scenery)):
        _numbers(f"set/{name}/vertices", vertices, (len(vertices), 3))
        _indices(f"set/{name}/faces", faces, (len(faces), 3), len(vertices))
    if ground.source:
        check_layout("set/source/shown", ground.source.shown, (len(ground.source.shown),), "b")
        _indices("set/source/shown", ground.source.shown.sum(), (), len(ground.scenery.faces) + 1)

    check_layout("props/shape", np.array(props.shape, str), (len(props.name),), "U")
    _numbers("props/size", props.size, (len(props.name), 3), low=0)
    _numbers("props/colour", props.colour, (len(props.colour) and len(props.name), 3), low=0, high=1)
    spots = header.spots
    check_layout("spots/kind", np.array(spots.kind, str), (len(spots.name),), "U")
    _indices("spots/of", spots.of, (len(spots.of),), len(spots.name))
    _numbers("spots/position", spots.position, (len(spots.of), 3))
    _numbers("spots/heading", spots.heading, (len(spots.of),))
    with np.errstate(all="ignore"):
        outlines = shapely.from_wkt(np.array(list(header.areas.values()), object), on_invalid="ignore")
    if shapely.is_missing(outlines).any() or not np.isfinite(shapely.get_coordinates(outlines)).all():
        raise ValueError("areas/outline is not finite WKT")


def check_frames(frames: Frames, header: Header) -> None:
    for name in ("position", "velocity", "heading"):
        _numbers(f"frames/{name}", getattr(frames, name))
    _indices("frames/brain", frames.brain, frames.active.shape, len(header.brains))
    _indices("frames/state", frames.state, frames.active.shape, len(header.states))


def check_positions(positions: ArrayLike) -> None:
    _numbers("frames/position", positions)


def check_props(frames: PropFrames) -> None:
    _numbers("props/position", frames.position)
    _numbers("props/heading", frames.heading)


def check_events(events: Events, header: Header) -> None:
    each = (len(events.kind),)
    _numbers("events/time", events.time, each)
    for name in ("agent", "target"):
        _indices(f"events/{name}", getattr(events, name), each, len(header.agents.id), low=-1)


def check_layout(name: str, values: Any, shape: tuple[int, ...], kinds: str) -> None:
    """Of an array, or of a dataset, which is not read."""
    if values.shape != shape:
        raise ValueError(f"{name} has shape {values.shape}, not {shape}")
    if values.dtype.kind not in kinds:
        raise ValueError(f"{name} cannot be of type {values.dtype}")


def _numbers(
    name: str,
    values: ArrayLike,
    shape: tuple[int, ...] | None = None,
    low: float = -LARGEST,
    high: float = LARGEST,
) -> None:
    values = np.asarray(values)
    check_layout(name, values, values.shape if shape is None else shape, "f")
    if values.size and not low <= values.min() <= values.max() <= high:
        fault = "a number that is out of range" if np.isfinite(values).all() else "NaN or infinity"
        raise ValueError(f"{name} holds {fault}")


def _indices(name: str, values: ArrayLike, shape: tuple[int, ...], count: int, low: int = 0) -> None:
    values = np.asarray(values)
    check_layout(name, values, shape, "iu")
    if values.size and not low <= int(values.min()) <= int(values.max()) < count:
        raise ValueError(f"{name} is not from {low} to {count - 1}")


def gazes_in(text: str) -> tuple[Gaze, ...]:
    # Slow to import, and few traces have any.
    import shapely
    from pydantic import ConfigDict, TypeAdapter

    gazes = TypeAdapter(tuple[Gaze, ...], config=ConfigDict(allow_inf_nan=False)).validate_json(text)
    for gaze in gazes:
        if (
            len(gaze.point) not in (0, 2, 3)
            or len(gaze.around) not in (0, 2)
            or (gaze.area and not shapely.from_wkt(gaze.area, on_invalid="ignore"))
        ):
            raise ValueError("gazes has a bad point or area")
    return gazes
