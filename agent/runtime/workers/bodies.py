"""The forms that a request's body may take."""

import codecs
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from agent.errors import AgentError, UnsupportedError, shown
from agent.formats import Records
from agent.formats.documents.jsonreader import read_events
from agent.formats.known import signed_format
from agent.formats.text import is_text_encoding
from agent.limits import Limits
from agent.pipeline import Pipeline
from agent.scrutinizer.series.query import Query, distinct_names, for_files
from agent.values import jsontext

_READ_AS = {"ascii": "utf-8", "iso8859-1": "cp1252"}

_parsed_header = lru_cache(maxsize=64)(parse_options_header)


class _Inline(msgspec.Struct, forbid_unknown_fields=True):
    pipeline: msgspec.Raw
    events: list[msgspec.Raw] = []


class Part(NamedTuple):
    key: str
    file_name: str | None
    data: bytes
    content_type: str

    @property
    def charset(self) -> str | None:
        """The encoding that the sender declares. As in a browser, Latin-1 is cp1252; and ASCII is UTF-8."""
        name = _parsed_header(self.content_type)[1].get(b"charset", b"binary").decode("latin-1").lower()
        if name == "binary" or signed_format(self.data):
            return None
        if not is_text_encoding(name):
            raise UnsupportedError(
                f"The charset {shown(name)} is unknown. Declare another, such as utf-8, or none."
            )
        codec = codecs.lookup(name).name
        return _READ_AS.get(codec, codec)

    @property
    def in_utf8(self) -> bytes:
        """The data as UTF-8. This is for a pipeline or a JSON request; a file is decoded by its reader."""
        if (charset := self.charset) is None or charset == "utf-8":
            return self.data
        try:
            return self.data.decode(charset).encode()
        except UnicodeError:
            raise AgentError(f"The text is not {charset}, which its Content-Type declares.") from None


def form_parts(body: bytes, content_type: str) -> list[Part] | None:
    """The parts of a multipart form, or None if the body is no form."""
    kind, parameters = _parsed_header(content_type)
    if kind != b"multipart/form-data" or b"boundary" not in parameters:
        return None
    parts: list[tuple[bytearray, list[bytes]]] = []  # each part's header lines, and the pieces of its data
    ended = []
    callbacks: Any = {
        "on_part_begin": lambda: parts.append((bytearray(), [])),
        "on_header_field": lambda data, start, end: parts[-1][0].extend(b"\n%s:" % data[start:end].lower()),
        "on_header_value": lambda data, start, end: parts[-1][0].extend(data[start:end]),
        "on_part_data": lambda data, start, end: parts[-1][1].append(data[start:end]),
        "on_end": lambda: ended.append(True),
    }
    with suppress(FormParserError, ValueError):
        MultipartParser(parameters[b"boundary"], callbacks).write(body)
        if ended:
            return [_part(bytes(head), b"".join(pieces)) for head, pieces in parts]
    raise AgentError("The multipart form is malformed or cut short. Send it again, as curl -F does.")


def _part(head: bytes, data: bytes) -> Part:
    headers = dict(line.partition(b":")[::2] for line in head.split(b"\n"))
    given = parse_options_header(headers.get(b"content-disposition"))[1]
    file_name = given.get(b"filename", b"").decode(errors="replace")
    content_type = headers.get(b"content-type", b"").decode("latin-1")
    return Part(given.get(b"name", b"").decode("latin-1"), file_name or None, data, content_type)


def whole_body(body: bytes, content_type: str) -> Part:
    return Part("file", None, body, content_type)


def with_charsets(query: Query, files: list[Part]) -> Query:
    """The query, with the encoding that each file declares, unless the query gives one."""
    given = {key for key, _ in query}
    names = distinct_names([file.file_name for file in files])
    keys = for_files("encoding", names) if len(files) > 1 else ["encoding"]
    undecided = [
        (key, file) for key, file in zip(keys, files, strict=True) if given.isdisjoint(("encoding", key))
    ]
    return [*((key, file.charset) for key, file in undecided if file.charset), *query]


def parts_called(parts: list[Part], key: str) -> list[Part]:
    if not (found := [part for part in parts if part.key == key]):
        raise AgentError(f"The form has no part {key!r}. Send it as in curl -F {key}=@FILE.")
    return found


def form_part(parts: list[Part], key: str) -> Part:
    part, *others = parts_called(parts, key)
    if others:
        raise AgentError(f"The form has two parts {key!r}. Send one in each request.")
    return part


def parts_in(body: bytes, content_type: str, key: str = "file") -> list[Part]:
    """A form's parts; or the body itself, as the part `key`."""
    parts = form_parts(body, content_type)
    return [Part(key, None, body, content_type)] if parts is None else parts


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
