"""A scene file's JSON Schema, with the built-in parts, from which editors complete and check its keys."""

import json
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from crowdforge.duel.parts import FACTS, PARTS
from crowdforge.engine.catalogue import Catalogue, catalogue
from crowdforge.engine.facts import BASIC_FACTS
from crowdforge.engine.objectives.measured import Measured, Recording
from crowdforge.engine.parts import Action, Body, Objective, Rule, Sense
from crowdforge.engine.wiring import USE, Ending
from crowdforge.scene.duel import DuelSpec
from crowdforge.scene.json_schema import NULL, AsTyped, Schema, either
from crowdforge.scene.recipes import PRESETS, RecipeSpec, Training, bundled_recipes
from crowdforge.scene.schema import SceneSpec
from crowdforge.training.optimisers import ALGORITHMS

SCHEMA_NAME = "scene.schema.json"
TITLE = "crowdforge scene"
# A scene's first line.
POINTER = f"# yaml-language-server: $schema=./{SCHEMA_NAME}\n"

REMOVED: Schema = {"const": False}


@cache
def scene_schema() -> str:
    crowd = catalogue()
    parts = [part for known in (crowd, PARTS) for named in known.values() for part in named.values()]
    parts.append(Ending)
    optimisers = {name: settings for name, (_, settings) in ALGORITHMS.items()}
    models = _Models([SceneSpec, DuelSpec, RecipeSpec, Training, Recording, *optimisers.values(), *parts])

    # The scene's own models leave these to the engine and the optimisers.
    for part in parts:
        models.body(part).pop("required", None)
        models.keys(part)[USE] = {"type": "string", "description": "the part, if this is a copy of one"}
    for part in crowd[Objective].values():
        models.keys(part)["weight"] = models.keys(Ending)["weight"]
    models.keys(Measured).update(models.keys(Recording))
    models.keys(Training)["preset"] = {"enum": [*PRESETS], "description": "a paper's settings"}
    models.keys(Training).update({name: either(models.ref(each), NULL) for name, each in optimisers.items()})
    models.keys(SceneSpec)["rules"] = _section(models, crowd[Rule])
    models.keys(SceneSpec)["brains"] = _recipes(models, crowd, BASIC_FACTS)
    models.keys(DuelSpec)["brains"] = _recipes(models, PARTS, FACTS)

    schema = {
        "$schema": AsTyped.schema_dialect,
        "title": TITLE,
        "if": {"required": ["duel"]},
        "then": models.ref(DuelSpec),
        "else": models.ref(SceneSpec),
        "$defs": models.definitions,
    }
    return json.dumps(schema, indent=1) + "\n"


class _Models:
    def __init__(self, models: Iterable[type[BaseModel]]) -> None:
        wanted: Any = [(model, "validation") for model in models]
        refs, whole = models_json_schema(wanted, schema_generator=AsTyped)
        self._refs, self.definitions = {model: ref for (model, _), ref in refs.items()}, whole["$defs"]

    def ref(self, model: type[BaseModel]) -> Schema:
        return self._refs[model]

    def body(self, model: type[BaseModel]) -> Schema:
        return self.definitions[self.ref(model)["$ref"].removeprefix("#/$defs/")]

    def keys(self, model: type[BaseModel]) -> dict[str, Schema]:
        return self.body(model)["properties"]


def _section(models: _Models, parts: Mapping[str, Any], *short: Schema) -> Schema:
    """Other names pass, since they may be a plugin's parts, or copies."""
    named = {
        name: either(models.ref(part), NULL, *short)
        | {"description": models.body(part).get("description", "")}
        for name, part in parts.items()
    }
    return {"type": ["object", "null"], "properties": named}


def _recipes(models: _Models, known: Catalogue, facts: Iterable[str]) -> Schema:
    """No key is required, since any may come from the recipe that this one is like."""
    objectives = {**known.get(Objective, {}), **dict.fromkeys(facts, Ending)}
    keys = models.keys(RecipeSpec) | {
        "like": _suggested(bundled_recipes()) | {"description": "the recipe that this one changes"},
        "body": either(_suggested(known[Body]), _section(models, known[Body])),
        "senses": _section(models, known[Sense], REMOVED),
        "actions": _section(models, known[Action], REMOVED),
        "objectives": _section(models, objectives, REMOVED, models.keys(Ending)["weight"]),
        "training": either(models.ref(Training), NULL),
    }
    recipe = {"type": "object", "properties": keys, "additionalProperties": False}
    return {"type": ["object", "null"], "additionalProperties": recipe, "description": "recipes, by name"}


def _suggested(names: Iterable[str]) -> Schema:
    return either({"enum": [*names]}, {"type": "string"})
