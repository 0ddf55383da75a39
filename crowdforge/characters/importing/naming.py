"""What a clip's name tells: whether it should stand or travel, and which of a file's animations it means."""

import logging
import re
from collections.abc import Collection

from crowdforge.characters.importing.joint_names import words
from crowdforge.errors import CrowdforgeError, suggest

STANDING = {"idl", "stand", "sway", "wait"}
TRAVELLING = {"walk", "run", "jog", "sprint", "march", "strol"}
CHANGING = {"start", "stop", "turn"}

log = logging.getLogger(__name__)


def stems(name: str) -> set[str]:
    """Words without their endings, so that "Running_A" and "run" meet. Exporters put the rig before a bar."""
    return {
        re.sub(r"(.)\1$", r"\1", re.sub(r"(?<=...)(ing|e|s)$", "", word))
        for word in words(name.rpartition("|")[2])
    }


def choose_animation(clip: str, wanted: str | None, names: Collection[str]) -> str:
    """`wanted` is the artist's `animation:`, if given."""
    if not names:
        raise CrowdforgeError("has no animation. Export it with one.")
    for form in (str, str.casefold, lambda name: name.rpartition("|")[2].casefold()):
        if exact := [name for name in names if form(name) == form(wanted or clip)]:
            return exact[0]
    if wanted is not None:
        raise CrowdforgeError(f'has no animation named "{wanted}". {suggest(wanted, names)}')
    if len(names) == 1:
        return next(iter(names))

    alike = [name for name in names if stems(clip) and stems(clip) <= stems(name)]
    # Walking_A and Walking_B are each just a walk, which Walking_Backwards is not.
    plain = [name for name in alike if all(len(stem) == 1 for stem in stems(name) - stems(clip))]
    if len(plain) > 1:
        log.warning('Clip "%s" plays "%s". Choose another with `animation:`.', clip, plain[0])
    if plain or len(alike) == 1:
        return (plain or alike)[0]
    raise CrowdforgeError(
        f'has {len(names)} animations, and it is not clear which is "{clip}". '
        f"Add `animation: NAME`. Choose from: {', '.join(alike or names)}."
    )
