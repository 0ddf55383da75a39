"""Notice a brain whose recipe has changed since it was trained."""

import filecmp
import hashlib
import json
from collections.abc import Mapping

from crowdforge.casting import FoundBrain, is_file_name
from crowdforge.scene.loading import Scene
from crowdforge.scene.recipes import BUNDLED_BRAINS, Recipe, bundled_recipes, resolve_recipe


def recipe_hash(recipe: Recipe) -> str:
    """Of all but how long, where and from what it trains: a run may be prolonged, and a brain move on.

    Brains store this, so a new key of a recipe must be left out of it while it has its default.
    """
    passing = {"generations", "warm_up", "restarts", "patience", "stall_below", "refine"}
    settings = recipe.spec.model_dump(mode="json", exclude={"training": passing})
    settings["training"]["scene"] = None
    if not recipe.spec.training.ppo:
        del settings["training"]["ppo"]
    return hashlib.sha256(json.dumps(settings).encode()).hexdigest()


def outdated(scene: Scene, brains: Mapping[str, FoundBrain]) -> list[str]:
    """A note for each such brain."""
    return [
        f'{found.path} was trained from another recipe than this scene has for "{name}". '
        "Run `crowdforge train` for the recipe to take effect."
        for name, found in brains.items()
        if _is_outdated(scene, name, found)
    ]


def _is_outdated(scene: Scene, name: str, found: FoundBrain) -> bool:
    stored = found.brain.training.get("recipe_sha256")
    if not stored or is_file_name(name) or not (recipe := scene.recipe(name)):
        return False
    fitting = [stored]
    # A bundled brain stands for its bundled recipe, whatever the scene that trained it made of that.
    bundled = BUNDLED_BRAINS / f"{name}.json"
    if name in bundled_recipes() and bundled.is_file() and filecmp.cmp(found.path, bundled, shallow=False):
        fitting.append(recipe_hash(resolve_recipe(name, {}, scene.source)))
    return recipe_hash(recipe) not in fitting
