"""From a recipe to the optimiser that it asks for."""

import zlib
from typing import Any

from pydantic import BaseModel

from crowdforge.engine.wiring import Wiring
from crowdforge.errors import suggest
from crowdforge.evolve import Optimiser
from crowdforge.evolve.cma_optimiser import Cma, CmaSettings
from crowdforge.evolve.esp import Esp
from crowdforge.evolve.esp_settings import EspSettings
from crowdforge.evolve.layers import Layers
from crowdforge.evolve.neat_optimiser import Neat
from crowdforge.evolve.neat_settings import NeatSettings
from crowdforge.evolve.refining import Nudges, Refining
from crowdforge.scene.recipes import Recipe
from crowdforge.training.parents import Parent
from crowdforge.training.reinforcement.ppo import Ppo, PpoSettings

# CMA-ES keeps several square matrices of this side: 200 MB each.
MAX_CMA_WEIGHTS = 5000
# Each optimiser, with its settings.
ALGORITHMS: dict[str, tuple[Any, type[BaseModel]]] = {
    "neat": (Neat, NeatSettings),
    "esp": (Esp, EspSettings),
    "cma": (Cma, CmaSettings),
    "ppo": (Ppo, PpoSettings),
}


def settings_of(recipe: Recipe) -> dict[str, Any]:
    """The settings of every algorithm, checked."""
    settings = {}
    for name, (_, schema) in ALGORITHMS.items():
        typed = getattr(recipe.spec.training, name)
        for key in typed.keys() - schema.model_fields.keys():
            raise recipe.error(("training", name, key), f"unknown key. {suggest(key, schema.model_fields)}")
        choices = {key: value.lower() for key, value in typed.items() if isinstance(value, str)}
        settings[name] = recipe.parse(schema, ("training", name), typed | choices)
    return settings


def optimiser_for(
    recipe: Recipe, wiring: Wiring, seed: int, parent: Parent | None = None, restarts: int = 0
) -> Optimiser:
    training = recipe.spec.training
    settings, size = settings_of(recipe)[training.algorithm], training.population
    own_seed = seed << 32 | zlib.crc32(recipe.name.encode(), restarts)
    if training.algorithm == "ppo":
        return Ppo(recipe.name, wiring, training.symmetric, settings, own_seed)
    if training.algorithm == "esp":
        # A population is the networks tried in a generation, whichever algorithm makes them.
        size = max(4, size // settings.trials)
        if (settings.parents or 0) > size:
            message = f"{settings.parents} parents need a population of {settings.parents * settings.trials}."
            raise recipe.error(("training", "esp", "parents"), f"{message} Raise it, or use fewer.")
    if training.algorithm == "cma":
        shape = Nudges(parent.network) if parent else Layers(wiring.inputs, wiring.outputs, settings)
        if shape.size > MAX_CMA_WEIGHTS:
            keys = ("refine",) if parent else ("cma", "hidden")
            message = f"CMA-ES can search {MAX_CMA_WEIGHTS:,} weights, not {shape.size:,}."
            raise recipe.error(("training", *keys), f"{message} Use fewer nodes or senses.")
        if parent:
            return Refining(parent.network, size, settings, own_seed)
    return ALGORITHMS[training.algorithm][0](wiring.inputs, wiring.outputs, size, settings, own_seed)
