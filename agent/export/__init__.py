"""Schemas for a pipeline's output."""

from agent.errors import AgentError, PipelineError
from agent.export.jsonschema import json_schema
from agent.export.sql import DIALECTS, create_table
from agent.pipeline import Pipeline, Run
from agent.schema import Schema

EXPORTS = ("jsonschema", *DIALECTS)


def export(pipeline: Pipeline, form: str, table: str = "events", sample: bytes | None = None) -> str:
    if form not in EXPORTS:
        raise AgentError(f"There is no export format {form!r}. The formats are {', '.join(EXPORTS)}.")
    schema = _output_schema(pipeline, sample)
    return json_schema(schema, table) if form == "jsonschema" else create_table(schema, table, form)


def _output_schema(pipeline: Pipeline, sample: bytes | None) -> Schema:
    schema = pipeline.schema
    if sample:
        source, batches = pipeline.read(sample)
        return schema.observing(
            event for outcome in Run(pipeline, source).over(batches) for event in outcome.events
        )
    if schema.unknown:
        raise PipelineError(
            f"The pipeline's fields show only when it runs, as {schema.unknown}. Give a sample too."
        )
    return schema
