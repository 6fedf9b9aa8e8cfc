"""A file of failed records, as an input."""

import base64
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice
from typing import Any, NamedTuple

from agent.connectors.files.reading import STANDARD_INPUT
from agent.errors import SourceError
from agent.formats import JSON_EVENTS, Format, Records
from agent.formats.containers.archives import with_first_source
from agent.formats.containers.compression import PiecesFile
from agent.formats.reader import FromFile, numbered
from agent.formats.resend import Kept, read_again
from agent.pipeline import Pipeline
from agent.pipeline.running.made import made_again
from agent.values import jsontext
from agent.values.jsontext import Event

_ERROR_KEYS = {"index", "step", "message", "input", "file"}
_REMARK = re.compile(rb"[^{].{0,1000}?, line \d+, set aside \(|[\d,]+ received, |warning: ")
_SAMPLE_RECORDS = 1000


class Resent(NamedTuple):
    origin: "Origin"
    record: Kept
    line: int | None


class Origin(NamedTuple):
    file: str
    variant: int | None
    metadata: Event | None
    made_by: str | None


def is_errors_file(head: bytes) -> bool:
    """Whether a file that starts so was written by `--errors`, or is a copy of standard error."""
    line = next((line for line in io.BytesIO(head) if not _REMARK.match(line)), b"")
    try:
        first = jsontext.decode(line) if line.startswith(b'{"index":') else None
    except jsontext.DECODE_ERRORS:
        return False
    return isinstance(first, dict) and first.keys() >= _ERROR_KEYS


def resent(pipeline: Pipeline, pieces: Iterable[bytes]) -> tuple[Format, Iterator[Records]]:
    """The source of the first records, and all the batches."""
    lines = (
        line for line in io.BufferedReader(PiecesFile(pieces)) if line.strip() and not _REMARK.match(line)
    )
    batches = numbered(_batches(pipeline, (_kept(line, pipeline) for line in lines)))
    return with_first_source(batches)


def _batches(pipeline: Pipeline, entries: Iterator[Resent]) -> Iterator[Records]:
    """Each file's records are read as that file was."""
    for origin, group in groupby(entries, key=lambda entry: entry.origin):
        if origin.made_by:
            yield _made_again([entry.record[1] for entry in group], origin.made_by)
            continue
        lines = _Lines()
        kept = map(lines.note, group)
        head = list(islice(kept, _SAMPLE_RECORDS))
        source = source_for(pipeline, head, origin)
        for records in read_again(chain(head, kept), source, pipeline.environment.limits):
            records.file = FromFile(None if origin.file == STANDARD_INPUT else origin.file, source)
            records.lines = list(map(lines.of, records.inputs))
            if origin.metadata:
                records.metadata = dict.fromkeys(range(len(records.inputs)), origin.metadata)
            yield records


def _made_again(events: list[Any], maker: str) -> Records:
    records = made_again(events, maker)
    records.file = FromFile(None, JSON_EVENTS)
    return records


class _Lines:
    """Where records stood in their file. They are known by their texts, as a mended source may cut them anew."""

    def __init__(self) -> None:
        self._by_text: dict[str, deque[int | None]] = {}

    def note(self, entry: Resent) -> Kept:
        self._by_text.setdefault(jsontext.as_text(entry.record[1]), deque()).append(entry.line)
        return entry.record

    def of(self, given: Any) -> int | None:
        lines = self._by_text.pop(text := jsontext.as_text(given), None)
        if lines and len(lines) > 1:
            self._by_text[text] = lines
        return lines.popleft() if lines else None


def source_for(pipeline: Pipeline, head: list[Kept], origin: Origin) -> Format:
    limits = pipeline.environment.limits
    if pipeline.variants:
        return pipeline.chooser.choose(
            pipeline.variants, lambda source: read_again(head, source, limits), origin.file, origin.variant
        )
    sample = "\n".join([*filter(None, [head[0][0]]), *(jsontext.as_text(given) for _, given in head)])
    return pipeline.source_for(sample.encode(errors="surrogateescape"))


def _event_in(entry: Event, pipeline: Pipeline) -> Any:
    """The event that stands in for a record which was not kept, because its pipeline masks."""
    if "event" in entry and (pipeline.variants or pipeline.steps):
        raise SourceError(
            'Some of these failures have an "event", and no input. Send those through the pipeline [].'
        )
    if "event" not in entry and not (pipeline.steps and all(each.source.typed for each in pipeline.variants)):
        raise SourceError(
            'Some of these failures have an "event_before_route", and no input. '
            "Send those through the pipeline of their route."
        )
    return entry["event"] if "event" in entry else entry["event_before_route"]


def resent_of(entry: Event, pipeline: Pipeline) -> Resent:
    keys, raw = pipeline.document.source_keys, entry.get("input_base64")
    encoding = keys.get("encoding", "utf-8")
    if entry.get("encoding") == encoding and keys.get("check_encoding", True):
        encoding = "utf-8"  # nothing has been mended, so bytes that are not UTF-8 fail again
    given = base64.b64decode(raw).decode(encoding, "surrogateescape") if raw else entry["input"]
    if given == "" and not entry.keys().isdisjoint({"event", "event_before_route"}):
        given = _event_in(entry, pipeline)
    file = str(entry.get("file", STANDARD_INPUT))
    origin = Origin(file, entry.get("variant"), entry.get("beside"), entry.get("made_by"))
    return Resent(origin, (entry.get("header"), given), entry.get("line"))


def _kept(line: bytes, pipeline: Pipeline) -> Resent:
    try:
        return resent_of(jsontext.decode(line), pipeline)
    except (*jsontext.DECODE_ERRORS, KeyError, AttributeError):
        raise SourceError(
            "A line in this file of failed records is not an error with its input. Mend or remove it."
        ) from None
