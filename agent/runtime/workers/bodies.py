"""The forms that a request's body may take."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from agent.errors import AgentError
from agent.formats import Records
from agent.formats.documents.jsonreader import read_events
from agent.limits import Limits
from agent.pipeline import Pipeline
from agent.values import jsontext


class _Inline(msgspec.Struct, forbid_unknown_fields=True):
    pipeline: msgspec.Raw
    events: list[msgspec.Raw] = []


class Part(NamedTuple):
    key: str
    file_name: str | None
    data: bytes


def form_parts(body: bytes, content_type: str) -> list[Part] | None:
    """None if the body is not a multipart form."""
    kind, parameters = parse_options_header(content_type)
    if kind != b"multipart/form-data" or b"boundary" not in parameters:
        return None
    parts: list[tuple[bytearray, list[bytes]]] = []
    ended = []
    try:
        callbacks: Any = {
            "on_part_begin": lambda: parts.append((bytearray(), [])),
            "on_header_value": lambda data, start, end: parts[-1][0].extend(data[start:end] + b";"),
            "on_part_data": lambda data, start, end: parts[-1][1].append(data[start:end]),
            "on_end": lambda: ended.append(True),
        }
        MultipartParser(parameters[b"boundary"], callbacks).write(body)
    except (FormParserError, ValueError):
        ended.clear()
    if not ended:
        raise AgentError("The multipart form is malformed or cut short. Send it again, as curl -F does.")
    return [_part(bytes(headers), b"".join(data)) for headers, data in parts]


def _part(headers: bytes, data: bytes) -> Part:
    given = parse_options_header(headers)[1]
    file_name = given.get(b"filename", b"").decode(errors="replace")
    return Part(given.get(b"name", b"").decode("latin-1"), file_name or None, data)


def parts_called(parts: list[Part], key: str) -> list[Part]:
    if not (found := [part for part in parts if part.key == key]):
        raise AgentError(f"The form has no part {key!r}. Send it as in curl -F {key}=@FILE.")
    return found


def form_part(parts: list[Part], key: str) -> Part:
    part, *others = parts_called(parts, key)
    if others:
        raise AgentError(f"The form has two parts {key!r}. Send one in each request.")
    return part


def parts_in(body: bytes, content_type: str) -> list[Part]:
    """A form's parts; or the body itself, as the part `file`."""
    parts = form_parts(body, content_type)
    return [Part("file", None, body)] if parts is None else parts


def inline_request(body: bytes, limits: Limits) -> tuple[Any, Iterator[Records]]:
    """The pipeline and the events of a JSON request."""
    try:
        request = msgspec.json.decode(body.removeprefix(b"\xef\xbb\xbf"), type=_Inline)
        texts = [bytes(event).decode() for event in request.events]
        return jsontext.decode_whole(bytes(request.pipeline).decode()), read_events(texts, limits)
    except jsontext.DECODE_ERRORS as error:
        raise AgentError(
            f'The body must be JSON like {{"pipeline": ..., "events": [...]}}, '
            f"or a form with the parts pipeline and file: {error}."
        ) from None


def are_events(content_type: str, pipeline: Pipeline) -> bool:
    """Whether data for this pipeline is to be read as JSON events, and not by its source."""
    is_json = content_type.partition(";")[0].strip().lower().endswith(("json", "jsonl", "jsonlines"))
    return not pipeline.variants or (is_json and not any(each.source.typed for each in pipeline.variants))
