"""From a character's takes to all that it can play: its standing clips, its gaits and its actions."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle

import numpy as np

from crowdforge.characters.action import IN_A_FIGHT, Action
from crowdforge.characters.character import Character
from crowdforge.characters.clip import Clip
from crowdforge.characters.importing import acting, anatomy, captures, cycles, joint_names, looping, naming
from crowdforge.characters.importing.borrowing import borrow_actions
from crowdforge.characters.importing.captures import Capture, Kind
from crowdforge.characters.importing.joining import joined
from crowdforge.characters.keying import lying
from crowdforge.characters.skeleton import Pose, Skeleton
from crowdforge.errors import CrowdforgeError

log = logging.getLogger(__name__)


def sort_take(name: str, skeleton: Skeleton, poses: Pose, fps: float) -> tuple[Clip | None, Capture]:
    """The loop in a take that the artist has named, if it has one, and what the take does as a whole."""
    capture, said = captures.examine(name, skeleton, poses, fps), naming.stems(name)
    if said & naming.CHANGING and capture.kind in (Kind.STEADY, Kind.STANDS, Kind.GESTURES):
        capture = capture._replace(kind=Kind.CHANGES)
    try:
        clip = _loop(name, skeleton, capture.poses, fps)
    except CrowdforgeError:
        # One called just "walk" or "idle" must be that. A "walk_back" need only be a move.
        if capture.kind is not Kind.CHANGES or said <= naming.TRAVELLING | naming.STANDING:
            raise
        clip = None
    if clip is None and capture.kind is not Kind.CHANGES:
        log.warning(
            'Clip "%s" is left out: it has no gait cycle, and such takes %s.', name, capture.kind.value
        )
    return clip, capture


def _loop(name: str, skeleton: Skeleton, poses: Pose, fps: float) -> Clip | None:
    """The clip's name says whether it should stand or travel; where it does not, the feet do."""
    legs, said = skeleton.legs, naming.stems(name)
    points = skeleton.world(poses).translation
    must_travel = bool(said & (naming.TRAVELLING | naming.CHANGING))
    must_stand = bool(said & naming.STANDING) and not must_travel

    if not must_stand and (steps := cycles.find_cycle(points, legs, fps)):
        return looping.loop_gait(name, skeleton, poses, steps, fps)
    if said & naming.CHANGING or (must_travel and said & naming.STANDING):
        return None
    stays = np.ptp(anatomy.hips(points, legs)[:, :2], axis=0).max() < anatomy.leg_length(points, legs) / 2
    if (must_stand or (stays and not must_travel)) and (spell := cycles.find_standing(points, legs, fps)):
        return looping.loop_standing(name, skeleton, poses, spell, fps)
    if must_stand:
        raise CrowdforgeError(
            "it never stands on both feet for half a second. Give a clip that stands still."
        )
    raise CrowdforgeError(
        f"no gait cycle was found in its {len(points)} frames ({len(points) / fps:.2f} s). "
        "A gait needs two whole steps, left and right, that end as they began."
    )


def gait_choices(clips: list[Clip]) -> Iterator[tuple[Clip, ...]]:
    """Every standing clip, with the first of each gait's alternatives, then with the second, and so on."""
    gaits: dict[str, list[Clip]] = {}
    for clip in clips:
        if clip.speed:
            gaits.setdefault(clip.name, []).append(clip)
    standing = [clip for clip in clips if not clip.speed]
    names = joint_names.distinct([*gaits, *(clip.name for clip in standing)])[len(gaits) :]
    standing = [replace(clip, name=name) for clip, name in zip(standing, names, strict=True)]
    for choice in range(max(map(len, gaits.values()))):
        yield (*standing, *(takes[choice % len(takes)] for takes in gaits.values()))


def completed_actions(character: Character, own: list[Action]) -> tuple[Action, ...]:
    """With the built-in figure's for those that are missing. Its own falls end as its dead lie."""
    falls, dead = ([action for action in own if action.name == name] for name in ("fall", "dead"))
    named = {action.name for action in own}
    forms = {action.name for action in own if action.is_seated_form}
    actions = joined(character.skeleton, [*own, *borrow_actions(character, named)], forms)
    for name, usual in IN_A_FIGHT.items():
        actions += [replace(a, name=name) for a in own if a.name == usual and name not in named]
    if not (dead and falls):
        return (*actions, *map(lying, falls))
    ends = cycle(dead)
    return tuple(acting.settling(character, a, next(ends)) if a.name == "fall" else a for a in actions)
