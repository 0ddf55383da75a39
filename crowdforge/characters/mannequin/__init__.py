"""The built-in figure with its gaits, moves and actions, generated from a few tables of measurements."""

from functools import cache

from crowdforge.characters.character import Actor
from crowdforge.characters.mannequin.actions import actions
from crowdforge.characters.mannequin.body import body
from crowdforge.characters.mannequin.fights import FIGHTING
from crowdforge.characters.mannequin.gaits import GAITS, gait_clip, idle_clip
from crowdforge.characters.mannequin.gestures import STANDING
from crowdforge.characters.mannequin.moves import moves
from crowdforge.characters.mannequin.scores import performed
from crowdforge.characters.mannequin.sitting import SITTING

SCORES = (*STANDING, *SITTING, *FIGHTING)


@cache
def mannequin() -> Actor:
    figure, clips = body(), (idle_clip(), *(gait_clip(name, gait) for name, gait in GAITS.items()))
    return Actor(figure, clips, (*actions(figure), *performed(figure.skeleton, SCORES)), moves=moves(clips))
