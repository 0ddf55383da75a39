"""A fighter's body and senses, and the wiring of recipes and brains to them."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from crowdforge.brain.file import Brain
from crowdforge.casting import FoundBrain, brain_names, find_brain, given_folder
from crowdforge.duel.board import ACTIONS
from crowdforge.duel.tables import (
    AMMUNITION_AT,
    COMPASS_AT,
    FOES_AT,
    HEALTH_AT,
    POSITION_AT,
    VIEW_AT,
    WALLS_AT,
)
from crowdforge.engine.catalogue import Catalogue
from crowdforge.engine.parts import Action, Body, Part, Sense
from crowdforge.engine.wiring import USE, Blame, Ending, Wiring, wire
from crowdforge.errors import suggest
from crowdforge.scene.loading import Scene
from crowdforge.scene.recipes import Recipe, RecipeSpec
from crowdforge.scene.source import Keys

# What is known of each fighter when a battle is over. Objectives name these.
FACTS = ("fitness", "health", "hits", "tiles", "alive", "won", "misses", "bumps", "rounds")


class Grid(Body):
    turning: str

    @property
    def outputs(self) -> tuple[str, ...]:  # type: ignore[override]
        return ACTIONS[self.turning]


class BoardSense(Sense):
    """The kernel reads every sense, and a network is linked to those that it has."""

    first_place: ClassVar[int]  # in a fighter's row of values


class View(BoardSense):
    first_place = VIEW_AT
    view: int

    @property
    def inputs(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(f"tile_{k + 1}" for k in range(self.view))


class Walls(View):
    """With `Foes`, the same tiles as two numbers each. One weight cannot tell a foe from a row of walls."""

    first_place = WALLS_AT


class Foes(View):
    first_place = FOES_AT


class Health(BoardSense):
    first_place, inputs = HEALTH_AT, ("share",)


class Ammunition(BoardSense):
    first_place, inputs = AMMUNITION_AT, ("share",)


class Compass(BoardSense):
    first_place, inputs = COMPASS_AT, ("up", "right")


class Position(BoardSense):
    first_place, inputs = POSITION_AT, ("up", "right")


# A part's settings are rules of the duel. A brain's file holds them, to show which duels it fits.
PARTS: Catalogue = {
    Body: {"grid": Grid},
    Sense: {
        "view": View,
        "walls": Walls,
        "foes": Foes,
        "health": Health,
        "ammunition": Ammunition,
        "compass": Compass,
        "position": Position,
    },
    Action: {},
}


def input_places(wiring: Wiring) -> list[int]:
    senses = [sense for _, sense in wiring.senses if isinstance(sense, BoardSense)]
    return [sense.first_place + k for sense in senses for k in range(len(sense.inputs))]


def find_fighter(scene: Scene, name: str, folder: Path) -> FoundBrain:
    return find_brain(scene, name, folder, _wiring)


def find_fighters(scene: Scene, folder: str | Path | None) -> dict[str, FoundBrain]:
    return {name: find_fighter(scene, name, given_folder(scene, folder)) for name in brain_names(scene)}


def fighter_wiring(scene: Scene, recipe: Recipe) -> Wiring:
    """With the recipe's objectives."""
    wiring = _wiring(scene, recipe.spec, recipe.error)
    _refuse_crowd_settings(recipe)
    endings = []
    for name, settings in recipe.spec.objectives.items():
        endings.append(recipe.parse(Ending, ("objectives", name), {USE: name, **settings}))
        if (fact := endings[-1].use) not in FACTS:
            raise recipe.error(("objectives", name), f'a duel has no "{fact}". {suggest(fact, FACTS)}')
    return replace(wiring, endings=tuple(endings))


def _wiring(scene: Scene, parts: Brain | RecipeSpec, blame: Blame) -> Wiring:
    assert scene.duel
    rules = scene.duel.duel

    def ruled(kind: type, keys: Keys, settings: Mapping[str, Any]) -> dict[str, Any]:
        if (name := str(keys[-1])) not in PARTS[kind]:
            raise blame(keys, f'a duel has no "{name}". {suggest(name, PARTS[kind])}')
        part: type[Part] = PARTS[kind][name]
        needed = {key: getattr(rules, key) for key in part.model_fields}
        for key, value in settings.items():
            if key not in needed:
                raise blame((*keys, key), "unknown key. The rules under `duel` set a fighter's parts.")
            if value != needed[key]:
                message = f"is {value}, and this duel's is {needed[key]}. Train a brain for these rules."
                raise blame((*keys, key), message)
        return needed

    body, senses, actions = (
        {name: ruled(kind, (section, name), settings) for name, settings in getattr(parts, section).items()}
        for section, kind in (("body", Body), ("senses", Sense), ("actions", Action))
    )
    return wire(PARTS, blame, body=body, senses=senses, actions=actions, period=parts.period)


def _refuse_crowd_settings(recipe: Recipe) -> None:
    spec, training = recipe.spec, recipe.spec.training
    changed: dict[Keys, bool] = {
        ("period",): spec.period != RecipeSpec.model_fields["period"].default,
        ("training", "symmetric"): training.symmetric,
        ("training", "scene"): training.scene is not None,
    }
    for key in training.practice.model_dump(exclude_defaults=True, exclude={"layouts"}):
        changed["training", "practice", key] = True
    for keys in filter(changed.get, changed):
        raise recipe.error(keys, "is for crowds, and this scene is a duel. Remove it.")
