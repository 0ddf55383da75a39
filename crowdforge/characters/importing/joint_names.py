"""What a joint's name tells: its side, and which part of the body it moves."""

import re
from collections.abc import Sequence
from functools import cache

SIDES = ("left", "right")
LEG, ARM = ("thigh", "shin", "foot"), ("upper_arm", "forearm", "hand")
# The keys of `joints:`, which are the built-in figure's names.
ROLES = ("pelvis", "chest", "head", *(f"{side}_{part}" for side in SIDES for part in (*LEG, "toe", *ARM)))

# How each part's name may end. A later row counts only if the rig has none from an earlier one:
# a "shoulder" is a collarbone where there is also an "arm", and a "foot" is a toe below an "ankle".
ENDINGS = {
    "thigh": ("thigh upleg upperleg legupper femur", "hip", "leg"),
    "shin": ("shin calf lowerleg lowleg loleg leglower foreleg tibia", "knee", "leg"),
    "foot": ("ankle", "foot"),
    "toe": ("toe toes ball",),
    "collar": ("clavicle collar", "shoulder"),
    "upper_arm": ("upperarm uparm armupper humerus shldr", "arm", "shoulder"),
    "forearm": ("forearm lowerarm lowarm loarm armlower radius", "elbow"),
    "hand": ("hand wrist", "palm fist"),
    "pelvis": ("hips pelvis hip",),
    "spine": ("spine chest torso abdomen",),
    "neck": ("neck",),
    "head": ("head",),
}
KNOWN = {ending for rows in ENDINGS.values() for row in rows for ending in row.split()}
CONTROLS = {"ik", "control", "ctrl", "pole", "target", "mch"}
FILLERS = {"base", "bend", "bind", "bn", "bnd", "bone", "def", "fk", "jnt", "joint", "jt", "m", "x"}
FINGERS = {"thumb": 0, "index": 1, "middle": 2, "mid": 2, "ring": 3, "pinky": 4, "little": 4}


def words(name: str) -> list[str]:
    """The words of "mixamorig:LeftToeBase" are left, toe and base."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name.rpartition(":")[2])]


def is_control(name: str) -> bool:
    return not CONTROLS.isdisjoint(words(name))


def side(name: str) -> str | None:
    return _parsed(name)[0]


def ending(name: str) -> str:
    """The longest known ending, so that a "forearm" is not an "arm". Empty if there is none."""
    return _parsed(name)[1]


def is_part(name: str, part: str) -> bool:
    return any(ending(name) in row.split() for row in ENDINGS[part])


def finger(name: str) -> int | None:
    """From 0 for a joint of the thumb to 4 for the little finger."""
    said = words(name)
    if {"metacarpal", "palm", "in"} & set(said):
        return None
    return next((FINGERS[word] for word in said if word in FINGERS), None)


def keys(names: Sequence[str]) -> tuple[str, ...]:
    """Names without their namespaces, or the punctuation that only some formats allow."""
    bare = (re.sub(r"^mixamorig\d*", "", name.rpartition(":")[2].casefold()) for name in names)
    return distinct(["".join(filter(str.isalnum, name)) for name in bare])


def distinct(names: Sequence[str]) -> tuple[str, ...]:
    taken: dict[str, None] = {}
    for name in names:
        while name in taken:
            name += "_"
        taken[name] = None
    return tuple(taken)


@cache
def _parsed(name: str) -> tuple[str | None, str]:
    found, rest = None, ""
    for word in words(name):
        for each in SIDES:
            # "L", "Left", "leftfoot" or "lfoot", but not "lowerback".
            if word.startswith(each) or (word[0] == each[0] and word[1:] in {"", *KNOWN}):
                found, word = each, word.removeprefix(each if word.startswith(each) else each[0])
                break
        rest += "" if word in FILLERS | CONTROLS else word
    return found, max((known for known in KNOWN if rest.endswith(known)), key=len, default="")
