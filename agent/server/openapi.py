"""What FastAPI cannot see for the OpenAPI document: the bodies that go to a worker as raw bytes."""

from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel

from agent.formats.keys import every_key, is_list
from agent.formats.known import KINDS
from agent.pipeline import to_yaml
from agent.pipeline.documents.jsonschema import definitions
from agent.scrutinizer.options import Settings
from agent.server.replies import ProblemReply

Json = dict[str, Any]


def _ref(name: str) -> Json:
    return {"$ref": f"#/components/schemas/{name}"}


def content(media_type: str, schema: Json, example: Any = None) -> Json:
    return {media_type: {"schema": schema} | ({"example": example} if example else {})}


def form(*required: str, optional: tuple[str, ...] = ()) -> Json:
    parts = {name: _BYTES if name == "file" else TEXT for name in (*required, *optional)}
    return content("multipart/form-data", {"type": "object", "properties": parts, "required": list(required)})


def body(*contents: Json) -> Json:
    by_media_type = {kind: each[kind] for each in contents for kind in each}
    return {"requestBody": {"required": True, "content": by_media_type}}


TEXT, _BYTES = {"type": "string"}, {"type": "string", "format": "binary"}
_EVENTS = {"type": "array", "items": {"type": "object"}}
_SOME_EVENTS = [{"item": "Pump", "price": "1.480,50"}]
_A_PIPELINE = {
    "source": {"format": "delimited", "delimiter": ";"},
    "steps": [{"cast": {"field": "price", "type": "decimal", "decimal": ",", "group": "."}}],
    "shape": {"item": {"type": "text"}, "price": {"type": "text"}},
}
_NAMED = {"anyOf": [_ref("Pipeline"), TEXT], "description": "A document, YAML or DFS text, or a saved name."}

DATA = content("application/octet-stream", _BYTES, "item;price\nPump;1.480,50\n")
EVENTS = content("application/json", _EVENTS, _SOME_EVENTS)
OTLP = content("application/json", {"type": "object"}) | content("application/x-protobuf", _BYTES)
PIPELINE = content("application/json", _ref("Pipeline"), _A_PIPELINE) | content(
    "text/plain", TEXT, to_yaml(_A_PIPELINE)
)
PIPELINE_AND_EVENTS = content(
    "application/json",
    {
        "type": "object",
        "required": ["pipeline", "events"],
        "properties": {"pipeline": _NAMED, "events": _EVENTS},
    },
    {"pipeline": _A_PIPELINE, "events": _SOME_EVENTS},
)
REFUSALS: dict[int | str, Json] = {
    statuses: {
        "description": "The request cannot run.",
        "content": content("application/problem+json", _ref("ProblemReply")),
    }
    for statuses in ("4XX", "5XX")
}


def _scrutinize_parameters(formats: tuple[str, ...]) -> list[Json]:
    """A key of the source that holds a list is written as text in a query."""
    models: list[type[BaseModel]] = [*KINDS, Settings]
    schemas = {
        name: schema for model in models for name, schema in model.model_json_schema()["properties"].items()
    }
    schemas["format"]["enum"] = list(formats)
    return [
        {
            "name": name,
            "in": "query",
            "description": schema["description"],
            "schema": TEXT if name in every_key() and is_list(name) else schema.get("anyOf", [schema])[0],
        }
        for name, schema in schemas.items()
    ]


def document(app: FastAPI, formats: tuple[str, ...]) -> Json:
    found = app.openapi()
    found["components"]["schemas"] |= definitions(_ref("{model}")["$ref"], formats)
    found["components"]["schemas"]["ProblemReply"] = ProblemReply.model_json_schema()
    found["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    found["paths"]["/scrutinize"]["post"]["parameters"] = _scrutinize_parameters(formats)
    return found | {"security": [{}, {"token": []}]}
