"""The built-in people. Each kind has its own body, wardrobe and gaits, and shares the figure's moves."""

from dataclasses import replace
from functools import cache
from typing import TypeVar

from crowdforge.characters.action import Action
from crowdforge.characters.character import Actor
from crowdforge.characters.clip import Clip
from crowdforge.characters.mannequin import SCORES, mannequin
from crowdforge.characters.mannequin.bones import SKELETON
from crowdforge.characters.mannequin.gaits import GAITS, Gait, gait_clip
from crowdforge.characters.mannequin.physiques import PHYSIQUES
from crowdforge.characters.mannequin.scores import performed
from crowdforge.characters.mannequin.street import BY_AGE, wardrobe
from crowdforge.characters.outfits import assembled
from crowdforge.characters.skeleton import Pose

T = TypeVar("T", Clip, Action)

# Factors on the measures of the figure's gaits. A shorter `cycle` is shorter steps at the same speed.
_OLD = {"cycle": 0.9, "track": 1.2, "strike": 0.6, "push": 0.75, "lift": 0.75, "bob": 0.6, "arm": 0.45}
MANNERS: dict[str, dict[str, float]] = {
    "woman": {"cycle": 0.96, "track": 0.85, "twist": 1.4, "sway": 0.9, "lean": 0.6, "arm": 0.9},
    "man": {},
    "child": {"track": 1.1, "lift": 1.25, "bob": 1.3, "arm": 1.35},
    "old_woman": _OLD | {"twist": 0.6, "sway": 1.5, "lean": 1.3, "elbow": 1.2},
    "old_man": _OLD | {"twist": 0.5, "sway": 1.2, "lean": 1.6, "elbow": 1.15},
}


@cache
def person(kind: str) -> Actor:
    figure, physique = mannequin(), PHYSIQUES[kind]
    clothes = wardrobe(kind, physique)
    character = assembled(clothes.worn(clothes.likeliest))
    longer = physique.skeleton.rest.translation - SKELETON.rest.translation

    def own(played: T) -> T:
        return replace(played, poses=Pose(played.poses.translation + longer, played.poses.rotation))

    clips = [figure.clips[0], *(gait_clip(name, _gait(gait, MANNERS[kind])) for name, gait in GAITS.items())]
    scored = {score.name for score in SCORES}
    keyed = [own(each) for each in figure.actions if each.name not in scored]
    actions = (*keyed, *performed(physique.skeleton, SCORES))
    return Actor(character, tuple(map(own, clips)), actions, BY_AGE.get(kind, {}), (), clothes, figure)


def _gait(gait: Gait, manner: dict[str, float]) -> Gait:
    factors = manner | {"ahead": manner.get("cycle", 1)}
    return replace(gait, **{measure: getattr(gait, measure) * factor for measure, factor in factors.items()})
