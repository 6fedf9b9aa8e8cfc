"""A pipeline's events or failures as a file, with the same bytes that `agent enrich` would write."""

import io
from collections.abc import Callable
from contextlib import closing

from agent.connectors.files.writing.suffixes import FileKind
from agent.errors import AgentError, PipelineError
from agent.pipeline import Pipeline
from agent.pipeline.running.tally import Tally
from agent.runtime.views.files import outcomes_in
from agent.runtime.workers.bodies import Part
from agent.values import jsontext

MEDIA_TYPES = {
    "jsonl": "application/jsonl",
    "csv": "text/csv; charset=utf-8",
    "parquet": "application/vnd.apache.parquet",
    "errors": "application/jsonl",
}


def download(
    pipeline: Pipeline, files: list[Part], form: str, raw: bool, send: Callable[[bytes], None]
) -> dict[str, int]:
    """Send the file. Returns the counts of records, and of escaped cells."""
    if form not in MEDIA_TYPES:
        raise AgentError(
            f"There is no format {form!r} to download. The formats are {', '.join(MEDIA_TYPES)}."
        )
    pipeline.check_without_a_feed()
    tally = Tally()
    if (kind := FileKind.of(f"events.{form}")).table_writer:
        escaped = _as_table(pipeline, files, tally, kind, send)
        return tally.counts | {"escaped": escaped}
    for _, outcome in outcomes_in(pipeline, files, tally):
        shown = outcome.without_values() if pipeline.masks and not raw else outcome
        send(jsontext.encode_lines(shown.kept_errors if form == "errors" else shown.events))
    return tally.counts | {"escaped": 0}


def _as_table(
    pipeline: Pipeline, files: list[Part], tally: Tally, kind: FileKind, send: Callable[[bytes], None]
) -> int:
    """An event that the table refuses would be in neither download, so the whole download is refused."""
    assert kind.table_writer
    census, batches = kind.census_of(pipeline.schema), []
    for _, outcome in outcomes_in(pipeline, files, tally):
        for misfit in census.admit(outcome.events)[1].values():
            raise PipelineError(
                f"An event does not fit the table: {misfit}. Cast the field, or take JSON lines."
            )
        batches += [jsontext.encode(outcome.events)] if outcome.events else []
    with closing(kind.table_writer(file := io.BytesIO(), census)) as writer:
        for batch in batches:
            writer.write(jsontext.decode(batch))
    send(file.getvalue())
    return writer.escaped
