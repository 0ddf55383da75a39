"""Reading Biovision Hierarchy files."""

import logging
import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from crowdforge.characters.importing.source import Rig, Source, Take, accumulate, check_size
from crowdforge.errors import CrowdforgeError
from crowdforge.files import read_text

CHANNELS = [f"{axis}{kind}" for kind in ("position", "rotation", "scale") for axis in "xyz"]
# A joint's name runs to the end of its line, since 3ds Max puts spaces in names.
STATEMENT = re.compile(
    r"[{}]|(?:ROOT|JOINT)\s[^{]*|(?:OFFSET|CHANNELS|End\s+Site).*?(?=[{}]|\b(?:CHANNELS|JOINT|End)\s|$)|\S+",
    re.IGNORECASE,
)
# Writers miscount by a frame or two. A file that lacks more than both of these was cut short.
MISCOUNT_FRAMES, MISCOUNT_SHARE = 2, 0.1

log = logging.getLogger(__name__)


@dataclass
class _Joint:
    name: str
    parent: int
    offset: NDArray = field(default_factory=lambda: np.zeros(3))
    channels: list[str] = field(default_factory=list)


def read_bvh(path: Path) -> Source:
    lines = [
        (f"{path}:{number}", text)
        for number, line in enumerate(read_text(path).split("\n"), 1)
        if (text := line.strip())
    ]
    if not lines or not lines[0][1].upper().startswith("HIERARCHY"):
        raise CrowdforgeError(f"{path}:1: this is not a BVH file: it does not begin with HIERARCHY.")
    split = next((i for i, (_, text) in enumerate(lines) if text.upper() == "MOTION"), None)
    if split is None:
        raise CrowdforgeError(f"{lines[-1][0]}: the file ends with no MOTION section. Export it again.")
    joints = _read_hierarchy(lines[1:split], lines[split][0])
    fps, values = _read_motion(lines[split:], sum(len(joint.channels) for joint in joints))
    check_size(str(path), len(values), len(joints))

    parents = np.array([joint.parent for joint in joints])
    columns = np.split(values, np.cumsum([len(joint.channels) for joint in joints])[:-1], axis=1)
    local = np.stack([_animate(*pair) for pair in zip(joints, columns, strict=True)], axis=1)
    rest = np.tile(np.eye(4), (len(joints), 1, 1))
    rest[:, :3, 3] = np.median(local[..., :3, 3], axis=0)
    rig = Rig(tuple(joint.name for joint in joints), parents, accumulate(rest, parents))
    return Source(path, rig, {path.stem: lambda: Take(accumulate(local, parents), fps)})


def _read_hierarchy(lines: list[tuple[str, str]], end: str) -> list[_Joint]:
    joints: list[_Joint] = []
    inside: list[int | None] = []  # the open braces: a joint's index, or None for an End Site
    opening: list[int | None] = []  # what the next brace opens
    for where, statement in ((where, s) for where, text in lines for s in STATEMENT.findall(text)):
        keyword, *words = statement.split()
        owner = next((index for index in reversed(inside) if index is not None), -1)
        in_site = bool(inside) and inside[-1] is None
        match keyword.upper():
            case "{" if opening:
                inside.append(opening.pop())
            case "}" if inside and not opening:
                inside.pop()
            case "ROOT" | "JOINT" as kind if not (opening or in_site) and bool(inside) == (kind == "JOINT"):
                opening.append(len(joints))
                joints.append(_Joint(" ".join(words), owner))
            case "END" if inside and not opening:
                opening.append(None)
            case "OFFSET" if inside and not opening:
                offset = _numbers(where, words, 3, "an OFFSET")
                if not in_site:
                    joints[owner].offset = offset
            case "CHANNELS" if inside and not opening and not in_site:
                joints[owner].channels = _channels(where, words)
            case _:
                raise CrowdforgeError(f'{where}: "{keyword[:40]}" is out of place. Check the braces above.')
    if inside or opening or not joints:
        raise CrowdforgeError(f"{end}: MOTION begins before the hierarchy is whole. Check the braces above.")
    return joints


def _channels(where: str, words: list[str]) -> list[str]:
    channels = [word.lower() for word in words[1:]]
    if words[:1] != [str(len(channels))] or len(set(channels) & set(CHANNELS)) != len(channels):
        raise CrowdforgeError(
            f"{where}: CHANNELS needs a count, then that many different names such as Xposition or Zrotation."
        )
    return channels


def _read_motion(lines: list[tuple[str, str]], width: int) -> tuple[float, NDArray]:
    count, interval = (_heading(lines, *each) for each in ((1, "Frames"), (2, "Frame Time")))
    if not 1e-4 <= interval <= 1:
        raise CrowdforgeError(
            f"{lines[2][0]}: Frame Time is {interval:g}. Give the seconds between frames, such as 0.033333."
        )
    rows = [_numbers(where, text.split(), width, "a frame") for where, text in lines[3:]]
    tally = f"the file promises {count:g} and holds {len(rows)}"
    if not rows or count - len(rows) > max(MISCOUNT_FRAMES, MISCOUNT_SHARE * count):
        raise CrowdforgeError(
            f"{lines[1][0]}: frames are missing: {tally}. Export it again, or correct this line."
        )
    if len(rows) != count:
        log.warning("%s: the frames are miscounted: %s. All %d are used.", lines[1][0], tally, len(rows))
    return 1 / interval, np.array(rows)


def _heading(lines: list[tuple[str, str]], index: int, name: str) -> float:
    where, text = lines[min(index, len(lines) - 1)]
    label, _, value = text.partition(":")
    if label.lower().split() != name.lower().split():
        raise CrowdforgeError(f'{where}: a line "{name}: ..." is missing after MOTION.')
    return float(_numbers(where, value.split(), 1, name)[0])


def _numbers(where: str, words: list[str], count: int, what: str) -> NDArray:
    try:
        values = np.array(words, float)
    except ValueError as error:
        comma = any(re.search(r"\d,\d", word) for word in words)
        mend = "Write decimals with a point, not a comma." if comma else "Export the file again."
        raise CrowdforgeError(f"{where}: {what} holds something that is not a number. {mend}") from error
    if len(values) != count:
        raise CrowdforgeError(
            f"{where}: {what} needs {count} numbers, not {len(values)}. "
            "Values are missing or the file is cut short: export it again."
        )
    if not (np.abs(values) < 1e9).all():
        raise CrowdforgeError(f"{where}: {what} holds NaN, infinity or a huge number. Mend the capture.")
    return values


def _animate(joint: _Joint, values: NDArray) -> NDArray:
    """A joint's local transforms, F × 4 × 4, from its columns of the motion table."""
    local = np.tile(np.eye(4), (len(values), 1, 1))
    local[:, :3, 3] = joint.offset
    moves = [i for i, channel in enumerate(joint.channels) if channel.endswith("position")]
    # Positions replace the OFFSET, but some writers pad every joint with three zeros.
    if values[:, moves].any():
        local[:, ["xyz".index(joint.channels[i][0]) for i in moves], 3] = values[:, moves]
    if turns := [i for i, channel in enumerate(joint.channels) if channel.endswith("rotation")]:
        order = "".join(joint.channels[i][0] for i in turns).upper()
        local[:, :3, :3] = Rotation.from_euler(order, values[:, turns], degrees=True).as_matrix()
    return local
