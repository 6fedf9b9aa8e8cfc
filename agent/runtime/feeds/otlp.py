"""OpenTelemetry's logs over HTTP: each log record as one flat object, and the replies that its exporters expect."""

import base64
import json
import math
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Annotated, Any

import msgspec
from msgspec import Struct, field

from agent.errors import AgentError, Misfit, UnsupportedError
from agent.extras import needing
from agent.formats import Records
from agent.formats.documents.jsonreader import read_events
from agent.limits import Limits
from agent.values import jsontext
from agent.values.jsontext import Event
from agent.values.text.pairs import add_pair

PROTOBUF, JSON = "application/x-protobuf", "application/json"
LINE_FIELD = "body"

_Nanoseconds = Annotated[int, msgspec.Meta(ge=0)]
_NO_RECORD = "the record is no OTLP log record"


class _Part(Struct, rename="camel"):
    """A part of a request, as OTLP's JSON has it. The specification has receivers pass over unknown names."""


class _Values(_Part):
    values: list["_Value"] = []


class _Pairs(_Part):
    values: list["_Pair"] = []


class _Value(_Part):
    string_value: str | None = None
    bool_value: bool | None = None
    int_value: int | None = None
    double_value: float | None = None
    bytes_value: str | None = None
    array_value: _Values | None = None
    kvlist_value: _Pairs | None = None

    def plain(self) -> Any:
        if self.array_value:
            return [each.plain() for each in self.array_value.values]
        if self.kvlist_value:
            return _object_of(self.kvlist_value.values)
        if self.double_value is not None and not math.isfinite(self.double_value):
            return jsontext.without_infinity(self.double_value)
        return next((each for each in msgspec.structs.astuple(self) if each is not None), None)


class _Pair(_Part):
    key: str = ""
    value: _Value | None = None


class _Origin(_Part):
    """A resource or a scope."""

    name: str = ""
    version: str = ""
    attributes: list[_Pair] = []


class _Record(_Part):
    time_unix_nano: _Nanoseconds = 0
    observed_time_unix_nano: _Nanoseconds = 0
    severity_number: int | str = 0
    severity_text: str = ""
    body: _Value | None = None
    attributes: list[_Pair] = []
    dropped_attributes_count: int = 0
    trace_id: str = ""
    span_id: str = ""
    flags: int = 0
    event_name: str = ""


class _ScopeLogs(_Part):
    scope: _Origin = field(default_factory=_Origin)
    log_records: list[Any] = []
    """Each record is converted alone, so that a bad one fails alone."""


class _ResourceLogs(_Part):
    resource: _Origin = field(default_factory=_Origin)
    scope_logs: list[_ScopeLogs] = []


class _Request(_Part):
    resource_logs: list[_ResourceLogs] = []


def media_type(content_type: str) -> str:
    if (kind := content_type.partition(";")[0].strip().lower()) not in (PROTOBUF, JSON):
        raise UnsupportedError(f"OTLP needs the Content-Type {PROTOBUF} or {JSON}.")
    return kind


def log_records(body: bytes, content_type: str, limits: Limits) -> Iterator[Records]:
    """Reads a request's log records. A record that cannot be read fails alone."""
    is_protobuf = media_type(content_type) == PROTOBUF
    try:
        given = _from_protobuf(body) if is_protobuf else _from_json(body)
        request = msgspec.convert(given, _Request, strict=False)
    except (ValueError, msgspec.MsgspecError, RecursionError) as error:
        raise AgentError(f"The body is no OTLP request for logs: {error}.") from None
    if given and "resourceLogs" not in given:
        raise AgentError("The body is no OTLP request for logs: it has no resourceLogs.")
    texts, faults, size = list[str](), {}, 0
    for event, fault in _events(request, _hex_of_base64 if is_protobuf else str.lower):
        if fault:
            faults[len(texts)] = fault
        texts.append(_text_of(event))
        size += len(texts[-1])
        limits.check("max_body", size, "The body, with the resource in each of its records,")
    return (_failing(records, faults) for records in read_events(texts, limits))


def _failing(records: Records, faults: dict[int, str]) -> Records:
    if faults:
        places = records.places()
        records.fail_after_all(
            {
                at: Misfit(faults[records.first + at], _NO_RECORD)
                for at in places
                if records.first + at in faults
            }
        )
    return records


def _text_of(event: Event) -> str:
    """A string that is not Unicode gets escapes, on which the JSON reader fails."""
    try:
        return jsontext.encode(event).decode()
    except UnicodeError:
        return json.dumps(event)


def _from_json(body: bytes) -> Any:
    """In protobuf's JSON, a null is as if the field were left out."""
    text = body.decode(errors="surrogateescape") or "{}"
    return json.loads(
        text,
        strict=False,
        object_pairs_hook=lambda pairs: {name: each for name, each in pairs if each is not None},
    )


def _from_protobuf(body: bytes) -> Any:
    with needing("otlp", "OTLP as protobuf"):
        from agent.runtime.feeds.otlpwire import read_request
    return read_request(body)


def _hex_of_base64(text: str) -> str:
    return base64.b64decode(text).hex()


def _events(request: _Request, as_hex: Callable[[str], str]) -> Iterator[tuple[Event, str | None]]:
    """Gives each record's event, and any fault. A record that has a fault stays as it was given."""
    for of_resource in request.resource_logs:
        resource = _object_of(of_resource.resource.attributes)
        for of_scope in of_resource.scope_logs:
            scope = of_scope.scope
            described = _given(
                name=scope.name, version=scope.version, attributes=_object_of(scope.attributes)
            )
            for record in of_scope.log_records:
                try:
                    event, fault = _event(msgspec.convert(record, _Record, strict=False), as_hex), None
                except (ValueError, msgspec.MsgspecError, RecursionError) as error:
                    event, fault = {"record": record}, f"{_NO_RECORD}: {error}"
                yield event | _given(resource=resource, scope=described), fault


def _event(record: _Record, as_hex: Callable[[str], str]) -> Event:
    return _given(
        timestamp=_iso(record.time_unix_nano),
        observed_timestamp=_iso(record.observed_time_unix_nano),
        level=record.severity_text,
        severity_number=record.severity_number or None,
        body=record.body and record.body.plain(),
        attributes=_object_of(record.attributes),
        dropped_attributes=record.dropped_attributes_count or None,
        trace_id=as_hex(record.trace_id),
        span_id=as_hex(record.span_id),
        flags=record.flags or None,
        event_name=record.event_name,
    )


def _given(**fields: Any) -> Event:
    """Leaves out the empty fields, as protobuf cannot tell them from those that were not given."""
    return {name: value for name, value in fields.items() if value not in (None, "", {})}


def _object_of(pairs: list[_Pair]) -> Event:
    fields: Event = {}
    for pair in pairs:
        add_pair(fields, pair.key, pair.value and pair.value.plain())
    return fields


def _iso(nanoseconds: int) -> str | None:
    if nanoseconds >= 2**64:
        raise ValueError("a time has more than 64 bits")
    seconds, fraction = divmod(nanoseconds, 10**9)
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%S}.{fraction:09}Z" if nanoseconds else None


def success(kind: str, rejected: int, message: str) -> bytes:
    """Gives the reply's body, which is a partial success if records were rejected. Exporters do not resend those."""
    reply = (
        {"partialSuccess": {"rejectedLogRecords": str(rejected), "errorMessage": message}} if rejected else {}
    )
    if kind == JSON:
        return jsontext.encode(reply)
    from google.protobuf.json_format import ParseDict
    from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceResponse

    return bytes(ParseDict(reply, ExportLogsServiceResponse()).SerializeToString())


def failure(kind: str, message: str) -> bytes:
    """Gives an error's body, which is a `google.rpc.Status`."""
    if kind == JSON:
        return jsontext.encode({"message": message})
    with needing("otlp", "OTLP as protobuf"):
        from google.rpc.status_pb2 import Status
    return bytes(Status(message=message).SerializeToString())
