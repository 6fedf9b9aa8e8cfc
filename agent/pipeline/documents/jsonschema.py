"""The JSON Schema of a pipeline's document, made from the models that check it."""

from functools import cache
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from agent.formats import FORMATS
from agent.formats.known import KINDS
from agent.pipeline.abilities import HasShorthand
from agent.pipeline.documents.document import VERSION
from agent.pipeline.documents.shape import FieldShape, ProvedOn
from agent.pipeline.step import Step
from agent.pipeline.steps import STEPS
from agent.pipeline.steps.branches import A_STEP

Json = dict[str, Any]


@cache
def pipeline_schema(formats: tuple[str, ...] = tuple(FORMATS)) -> Json:
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A pipeline of scrutinizer-agent",
        "$ref": "#/$defs/Pipeline",
        "$defs": definitions("#/$defs/{model}", formats),
    }


def definitions(place: str, formats: tuple[str, ...]) -> Json:
    """The definition of `Pipeline`, and all that it refers to. `place` is a reference, with `{model}` for the name."""

    def ref(name: str) -> Json:
        return {"$ref": place.format(model=name)}

    models: list[type[BaseModel]] = [FieldShape, ProvedOn, *KINDS, *STEPS.values()]
    made = models_json_schema([(model, "validation") for model in models], ref_template=place)[1]["$defs"]
    found: Json = _with_steps_as(ref("Step"), made)
    sources = [found.pop(kind.__name__)["properties"] for kind in KINDS]
    steps = {"type": "array", "items": ref("Step")}
    keys = {
        "version": {"const": VERSION},
        "description": {},
        "source": _or_null(ref("Source")),
        "steps": _or_null(steps),
        "shape": _or_null({"type": "object", "additionalProperties": _or_null(ref("FieldShape"))}),
        "proved_on": ref("ProvedOn"),
    }
    options = {kind: _options(step, ref(step.__name__), found[step.__name__]) for kind, step in STEPS.items()}
    return found | {
        "Source": _only(_keys_of_any(sources, formats)),
        "Step": _only(options) | {"minProperties": 1, "maxProperties": 1},
        "Pipeline": {"anyOf": [_only(keys) | {"minProperties": 1}, steps, ref("Step")]},
    }


def _only(properties: Json) -> Json:
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _or_null(schema: Json) -> Json:
    return {"anyOf": [schema, {"type": "null"}]}


def _options(step: type[Step], reference: Json, schema: Json) -> Json:
    if issubclass(step, HasShorthand) and step.listed_option:
        return {"anyOf": [reference, schema["properties"][step.listed_option]]}
    return reference if schema.get("required") else _or_null(reference)


def _keys_of_any(sources: list[Json], formats: tuple[str, ...]) -> Json:
    """A source need not name its format, so an editor is offered the keys of them all."""
    keys: dict[str, list[Json]] = {}
    for name, schema in (pair for properties in sources for pair in properties.items()):
        if schema not in keys.setdefault(name, []):
            keys[name].append(schema)
    keys["format"] = [keys["format"][0] | {"enum": list(formats)}]
    return {name: some[0] if len(some) == 1 else {"anyOf": some} for name, some in keys.items()}


def _with_steps_as(reference: Json, schema: Any) -> Any:
    if schema == A_STEP:
        return reference
    if isinstance(schema, dict):
        return {key: _with_steps_as(reference, value) for key, value in schema.items()}
    return [_with_steps_as(reference, item) for item in schema] if isinstance(schema, list) else schema
