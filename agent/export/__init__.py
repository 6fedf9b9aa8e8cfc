"""Schemas for a pipeline's output."""

from collections.abc import Iterator

from agent.errors import AgentError, PipelineError
from agent.export.jsonschema import json_schema
from agent.export.sql import DIALECTS, create_table
from agent.formats import Format, Records
from agent.pipeline import Pipeline, Run
from agent.schema import Schema

EXPORTS = ("jsonschema", *DIALECTS)

Read = tuple[Format, Iterator[Records]]
"""A sample, as `Pipeline.read` gives it."""


def export(pipeline: Pipeline, form: str, table: str = "events", *samples: Read) -> str:
    if form not in EXPORTS:
        raise AgentError(f"There is no export format {form!r}. The formats are {', '.join(EXPORTS)}.")
    schema = _output_schema(pipeline, samples)
    return json_schema(schema, table) if form == "jsonschema" else create_table(schema, table, form)


def _output_schema(pipeline: Pipeline, samples: tuple[Read, ...]) -> Schema:
    schema = pipeline.schema
    for source, batches in samples:
        outcomes = Run(pipeline, source).over(batches)
        schema = schema.observing(event for outcome in outcomes for event in outcome.events)
    if schema.unknown and not samples:
        raise PipelineError(
            f"The pipeline's fields show only when it runs, as {schema.unknown}. Give a sample too."
        )
    return schema
