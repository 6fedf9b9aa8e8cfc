"""The OpenAPI document. The routes take raw bytes, so their bodies are described here, from the real models."""

from functools import cache
from importlib.metadata import version
from typing import Any

from pydantic import BaseModel, Field
from pydantic.json_schema import models_json_schema

from agent.export.sql import DIALECTS
from agent.formats import Source
from agent.library import scrutinize
from agent.pipeline.steps import STEPS
from agent.runtime.saved import NAME
from agent.scrutinizer.options import Answers, Settings
from agent.scrutinizer.report import Counts, Report, Result

Schema = dict[str, Any]


class Problem(BaseModel):
    title: str
    status: int
    detail: str = Field(description="Where, what, and what to do.")
    problems: list[str]
    request_id: str | None


class SavedPipeline(BaseModel):
    name: str
    running: bool
    steps: list[str]
    stateful: bool
    problems: list[str]
    counts: Counts
    resets: int


class Drift(BaseModel):
    drifted: bool
    received: int
    sampled: int
    source: list[Schema]
    new: list[Schema]
    missing: list[Schema]
    retyped: list[Schema]
    nulls: list[Schema]
    failures: list[Schema]
    pipeline: Schema = Field(description="The revised pipeline, ready to save.")
    pipeline_yaml: str


_SAMPLE = "item;price\nPump;1.480,50\n"
_PIPELINE = {
    "version": 1,
    "source": {"format": "delimited", "delimiter": ";"},
    "steps": [{"cast": {"field": "price", "type": "decimal", "decimal": ",", "group": "."}}],
}
_COUNTS = {"received": 1, "emitted": 1, "failed": 0, "dropped": 0}
_RESULT = {"events": [{"item": "Pump", "price": 1480.5}], "errors": [], "set_aside": [], "counts": _COUNTS}
_SAVED = {
    "name": "orders",
    "running": True,
    "steps": ["cast"],
    "stateful": False,
    "problems": [],
    "counts": _COUNTS,
    "resets": 0,
}
_DRIFT = {
    **{
        "drifted": True,
        "received": 1200,
        "sampled": 212,
        "source": [],
        "missing": [],
        "retyped": [],
        "nulls": [],
        "failures": [],
    },
    **{
        "new": [{"field": "coupon", "type": "text", "count": 12}],
        "pipeline": _PIPELINE,
        "pipeline_yaml": "version: 1\n...",
    },
}
_BYTES = {"type": "string", "format": "binary"}
_TEXT = {"type": "string"}
_OBJECT = {"type": "object"}
_NAME = {
    "name": "name",
    "in": "path",
    "required": True,
    "schema": {"type": "string", "pattern": f"^{NAME.pattern}$"},
    "example": "orders",
}


def _ref(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}


def _content(schema: Schema, example: Any, media_type: str = "application/json") -> Schema:
    return {media_type: {"schema": schema, "example": example}}


def _form(required: list[str], **parts: Schema) -> Schema:
    return {"multipart/form-data": {"schema": {"type": "object", "properties": parts, "required": required}}}


def _operation(
    summary: str,
    reply: Schema,
    body: Schema | None = None,
    parameters: list[Schema] | None = None,
    statuses: tuple[str, ...] = ("200",),
) -> Schema:
    refusal = {
        "description": "The request cannot run.",
        "content": {"application/problem+json": {"schema": _ref("Problem")}},
    }
    replies = {
        status: {"description": "Done."} | ({"content": reply} if reply else {}) for status in statuses
    }
    operation = {
        "summary": summary,
        "parameters": parameters or [],
        "responses": replies | {"4XX": refusal, "5XX": refusal},
    }
    return operation | ({"requestBody": {"required": True, "content": body}} if body else {})


def _query(model: type[BaseModel]) -> list[Schema]:
    parameters = []
    for name, schema in model.model_json_schema()["properties"].items():
        plain = {key: value for key, value in schema.get("anyOf", [schema])[0].items() if key != "default"}
        joined = model is Source and plain.get("type") == "array"
        parameters.append(
            {
                "name": name,
                "in": "query",
                "description": schema["description"],
                "schema": _TEXT if joined else plain,
            }
        )
    return parameters


def _paths() -> Schema:

    sample = _content(_BYTES, _SAMPLE, "application/octet-stream")
    pipeline = _content(_ref("Pipeline"), _PIPELINE) | _content(
        _TEXT, "|cast('price').type('decimal')", "text/plain"
    )
    inline = {
        "type": "object",
        "required": ["pipeline", "events"],
        "properties": {
            "pipeline": {
                "anyOf": [_ref("Pipeline"), _TEXT],
                "description": "A document, YAML or DFS text, or a saved name.",
            },
            "events": {"type": "array", "items": _OBJECT},
        },
    }
    events = [{"item": "Pump", "price": "1.480,50"}]
    result, saved = _content(_ref("Result"), _RESULT), _content(_ref("SavedPipeline"), _SAVED)
    answers = (
        f"Answers about a column are OPTION.COLUMN, with an option of {', '.join(Answers.model_fields)}."
    )
    export = [
        {"name": "format", "in": "query", "schema": {"enum": ["jsonschema", *DIALECTS]}},
        {"name": "table", "in": "query", "schema": _TEXT},
    ]
    schemas = _content(_OBJECT, {"type": "object"}, "application/schema+json") | _content(
        _TEXT, 'CREATE TABLE "events" (...);', "text/plain"
    )
    listing = {
        "type": "object",
        "properties": {"pipelines": {"type": "array", "items": _ref("SavedPipeline")}},
    }
    plugin = {
        "name": "csv",
        "class": "agent.splitcounters.Comma",
        "named_in": "splitcounters.properties, line 2",
    }
    return {
        "/scrutinize": {
            "post": _operation(
                "Say what a sample is",
                _content(_ref("Report"), scrutinize(_SAMPLE)),
                sample | _form(["file"], file=_BYTES),
                _query(Source) + _query(Settings),
            )
            | {"description": answers}
        },
        "/enrich": {
            "post": _operation(
                "Run a pipeline on events or a file",
                result,
                _content(inline, {"pipeline": _PIPELINE, "events": events})
                | _form(["pipeline", "file"], pipeline=_TEXT, file=_BYTES),
            )
        },
        "/enrich/{name}": {
            "post": _operation(
                "Run a saved pipeline",
                result,
                sample | _content({"type": "array", "items": _OBJECT}, events),
                [_NAME],
            )
        },
        "/export": {
            "post": _operation(
                "A schema for a pipeline's output",
                schemas,
                pipeline | _form(["pipeline"], pipeline=_TEXT, file=_BYTES),
                export,
            )
        },
        "/pipelines": {
            "get": _operation("List the saved pipelines", _content(listing, {"pipelines": [_SAVED]}))
        },
        "/pipelines/{name}": {
            "get": _operation(
                "A saved pipeline; as it was written, with Accept: text/plain", pipeline, None, [_NAME]
            ),
            "put": _operation("Check a pipeline and save it", saved, pipeline, [_NAME], ("200", "201")),
            "delete": _operation("Delete a saved pipeline", {}, None, [_NAME], ("204",)),
        },
        "/pipelines/{name}/drift": {
            "get": _operation("How the feed has changed", _content(_ref("Drift"), _DRIFT), None, [_NAME])
        },
        "/plugins": {
            "get": _operation(
                "What is loaded, and from where", _content(_OBJECT, {"split_counters": [plugin]})
            )
        },
        "/health": {"get": _operation("Whether the agent answers", _content(_OBJECT, {"status": "ok"}))},
        "/status": {
            "get": _operation(
                "Workers, pipelines and limits",
                _content(_OBJECT, {"uptime_seconds": 60, "pipelines": ["orders"]}),
            )
        },
        "/metrics": {
            "get": _operation(
                "Prometheus metrics",
                _content(_TEXT, 'agent_records_received_total{pipeline="orders"} 1.0', "text/plain"),
            )
        },
    }


@cache
def document() -> Schema:
    models: list[type[BaseModel]] = [Report, Result, Problem, SavedPipeline, Drift, Source, *STEPS.values()]
    _, found = models_json_schema(
        [(model, "validation") for model in models], ref_template="#/components/schemas/{model}"
    )
    steps = [
        {
            "type": "object",
            "properties": {kind: _ref(step.__name__)},
            "required": [kind],
            "additionalProperties": False,
        }
        for kind, step in STEPS.items()
    ]
    keys = {
        "version": {"const": 1},
        "source": _ref("Source"),
        "steps": {"type": "array", "items": {"anyOf": steps}},
        "shape": _OBJECT,
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "scrutinizer-agent", "version": version("scrutinizer-agent")},
        "paths": _paths(),
        "security": [{}, {"token": []}],
        "components": {
            "schemas": found["$defs"] | {"Pipeline": {"type": "object", "properties": keys}},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
