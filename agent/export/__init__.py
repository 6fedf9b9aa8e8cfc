"""Schemas for a pipeline's output."""

from agent.errors import AgentError
from agent.export.jsonschema import json_schema
from agent.export.output import output_fields
from agent.export.sql import DIALECTS, create_table
from agent.pipeline import Pipeline


def export(pipeline: Pipeline, form: str, table: str = "events", sample: bytes | None = None) -> str:
    if form not in ("jsonschema", *DIALECTS):
        raise AgentError(
            f"There is no export format {form!r}. The formats are jsonschema, {', '.join(DIALECTS)}."
        )
    fields = output_fields(pipeline, sample)
    return json_schema(fields, table) if form == "jsonschema" else create_table(fields, table, form)
