"""The built-in figure: a man in a sweater. Clips are made on him, and he clothes a bare skeleton."""

from dataclasses import replace
from functools import cache

from crowdforge.characters.character import Character
from crowdforge.characters.mannequin.bottoms import BOTTOMS, SHOES
from crowdforge.characters.mannequin.heads import HAIR, head
from crowdforge.characters.mannequin.physiques import FIGURE
from crowdforge.characters.mannequin.street import part
from crowdforge.characters.mannequin.tops import TOPS
from crowdforge.characters.outfits import assembled


@cache
def body() -> Character:
    worn = (head, TOPS["sweater"], BOTTOMS["trousers"], SHOES["shoes"], HAIR["short"])
    figure = assembled([part(FIGURE, "body", make) for make in worn])
    return replace(figure, meshes=(figure.merged(),))
