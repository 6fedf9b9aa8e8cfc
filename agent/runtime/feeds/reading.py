"""From messages, or a request's body, to a pipeline's records."""

from collections.abc import Iterator
from itertools import chain

from msgspec import Struct

from agent.connectors.contract import Messages
from agent.engine.inputs import Delivery
from agent.errors import AgentError, PipelineError, PluginError
from agent.formats import FORMATS, JSON_EVENTS, Format, Records, expand
from agent.formats.abilities import Envelope
from agent.formats.messages import MessageReader
from agent.formats.reader import numbered
from agent.pipeline import Pipeline
from agent.runtime.feeds import otlp
from agent.runtime.feeds.envelopes import lines_among, lines_in
from agent.runtime.workers.bodies import are_events, form_part, parts_in

_LINES = FORMATS["lines"](format="lines")
_SAMPLED = 200  # messages, by which a variant is chosen


class Posted(Struct, tag=True):
    """Describes a request's body, which travels beside this message."""

    content_type: str
    is_otlp: bool = False


def is_senders_fault(error: Exception) -> bool:
    """Whether the request itself cannot be taken, so that it is of no use to send it again."""
    is_of_the_body = isinstance(error, AgentError) and error.status in (400, 413, 415, 422, 501)
    return is_of_the_body and not isinstance(error, PipelineError | PluginError)


class ArrivalReader:
    def __init__(self, field: str | None) -> None:
        self._field = field
        self._reader: MessageReader | None = None

    def messages(self, messages: Messages, pipeline: Pipeline) -> Delivery:
        if self._field:
            return self._lines(
                iter([lines_among(messages, self._field, pipeline.environment.limits)]), pipeline
            )
        source = _source_for(messages, pipeline)
        return Delivery(source, [self._records(messages, source, pipeline)])

    def posted(self, posted: Posted, body: bytes, pipeline: Pipeline) -> Delivery:
        limits, field = pipeline.environment.limits, self._field
        if posted.is_otlp:
            envelopes = otlp.log_records(expand(body, limits), posted.content_type, limits)
            if not field and all(variant.source.typed for variant in pipeline.variants):
                return Delivery(JSON_EVENTS, envelopes)
            return self._lines((lines_in(each, otlp.LINE_FIELD) for each in envelopes), pipeline)
        file = form_part(parts_in(body, posted.content_type), "file")
        if field:
            envelopes = JSON_EVENTS.in_charset(file.charset).read(expand(file.data, limits), limits)
            return self._lines((lines_in(each, field) for each in envelopes if each.inputs), pipeline)
        given = JSON_EVENTS if are_events(posted.content_type, pipeline) else None
        source, batches = pipeline.read(file.data, given, file.file_name, file.charset)
        if isinstance(source, Envelope):  # its first line may be the end of one in the last request
            return Delivery(
                source, [self._records(Messages([file.data]), source, pipeline)], file=file.file_name
            )
        return Delivery(source, batches, file=file.file_name)

    def _lines(self, batches: Iterator[Messages], pipeline: Pipeline) -> Delivery:
        """Reads lines that a shipper has decoded, so they are UTF-8 whatever their file was."""
        first = next(batches, Messages())
        source = _source_for(first, pipeline).in_charset("utf-8")
        return Delivery(
            source, numbered(self._records(each, source, pipeline) for each in chain([first], batches))
        )

    def _records(self, messages: Messages, source: Format, pipeline: Pipeline) -> Records:
        if not messages.payloads:
            return Records()
        if not (
            self._reader and (self._reader.source, self._reader.are_records) == (source, messages.are_records)
        ):
            self._reader = MessageReader(source, pipeline.environment.limits, messages.are_records)
        return self._reader.read(messages.payloads, messages.faults, messages.metadata, messages.are_syslog)


def _source_for(messages: Messages, pipeline: Pipeline) -> Format:
    """A pipeline with no source takes JSON events, but lines from syslog and from a shipper's field."""
    if not pipeline.variants:
        return _LINES if messages.are_records else JSON_EVENTS
    return pipeline.source_for(b"\n".join(messages.payloads[:_SAMPLED]))
