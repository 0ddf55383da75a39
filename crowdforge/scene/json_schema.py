"""Pydantic's JSON Schema, widened to the short forms that people type."""

import inspect
import re
from functools import cache
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from crowdforge.scene.plans import Plan
from crowdforge.scene.source import Settings
from crowdforge.scene.task import Bounds
from crowdforge.scene.values import AnyCase, Circle, OneOrMore, OrNoItems, OrNoKeys, Spread

Schema = dict[str, Any]

NULL: Schema = {"type": "null"}
# To an editor's YAML, 5_000 is text.
GROUPED_DIGITS = r"^-?\d+(_\d+)+(\.\d*)?$"


def either(*choices: Schema) -> Schema:
    return {"anyOf": [each for one in choices for each in (one["anyOf"] if [*one] == ["anyOf"] else [one])]}


class AsTyped(GenerateJsonSchema):
    # The newest that editors all read.
    schema_dialect = "http://json-schema.org/draft-07/schema#"

    def model_schema(self, schema: Any) -> Schema:
        full, model = super().model_schema(schema), schema["cls"]
        keys, full["additionalProperties"] = full["properties"], False
        for base in reversed(model.__mro__):
            for key, comment in _comments(base):
                keys[key]["description"] = comment
        short = [_bare(keys[key]) for key in model.short_keys] if issubclass(model, Settings) else []
        if issubclass(model, Spread):
            del full["required"]
        elif model is Circle:
            keys["center"], full["required"] = keys["centre"], ["radius"]
        elif model is Bounds:
            short = [{"type": ["number", "boolean"]}, {"type": "array", "items": keys["min"], "maxItems": 2}]
        elif model is Plan:
            short = [{"const": "wander"}]
        if not short:
            return full
        return {key: full.pop(key) for key in ("title", "description") if key in full} | either(full, *short)

    def function_before_schema(self, schema: Any) -> Schema:
        full, function = super().function_before_schema(schema), schema["function"]["function"]
        if function is OneOrMore.func:
            return either(full, full["items"])
        if function in (OrNoKeys.func, OrNoItems.func):
            return either(full, NULL)
        if function is AnyCase.func and (words := "|".join(schema["schema"].get("expected", ()))):
            spelt = re.sub("[a-z]", lambda letter: f"[{letter[0]}{letter[0].upper()}]", words)
            return either(full, {"type": "string", "pattern": f"^({spelt})$"})
        return full

    def default_schema(self, schema: Any) -> Schema:
        """Editors type a default in, which helps only if it is short."""
        full = super().default_schema(schema)
        return full if isinstance(schema.get("default"), str | int | float) else _bare(full)

    def str_schema(self, schema: Any) -> Schema:
        return {"type": ["string", "number"]}

    def int_schema(self, schema: Any) -> Schema:
        return super().int_schema(schema) | {"type": ["integer", "string"], "pattern": GROUPED_DIGITS}

    def float_schema(self, schema: Any) -> Schema:
        return super().float_schema(schema) | {"type": ["number", "string"], "pattern": GROUPED_DIGITS}

    def tuple_schema(self, schema: Any) -> Schema:
        full = super().tuple_schema(schema)
        return {"items" if key == "prefixItems" else key: value for key, value in full.items()}

    def dict_schema(self, schema: Any) -> Schema:
        return {"type": "object", "additionalProperties": self.generate_inner(schema["values_schema"])}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _bare(schema: Schema) -> Schema:
    return {key: value for key, value in schema.items() if key not in ("default", "description")}


@cache
def _comments(model: type) -> list[tuple[str, str]]:
    """Those at the ends of the lines of its own fields."""
    if not (fields := inspect.get_annotations(model).keys() & getattr(model, "model_fields", ())):
        return []
    lines = re.findall(r"^    (\w+): .*?  # (.+)", inspect.getsource(model), re.MULTILINE)
    return [(key, comment) for key, comment in lines if key in fields]
