"""OTLP's protobuf, read with its strings as bytes. The library refuses a whole request for one that is not UTF-8."""

import base64
from functools import cache
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.descriptor import FieldDescriptor, FileDescriptor
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

_REQUEST = ExportLogsServiceRequest.DESCRIPTOR


def read_request(body: bytes) -> Any:
    """Gives the request in the form of OTLP's JSON, but with ids in base64. Raises `ValueError`."""
    try:
        return _plain(_lenient_request().FromString(body), _REQUEST)
    except DecodeError as error:
        raise ValueError(str(error)) from None


def _plain(message: Any, declared: Any) -> dict[str, Any]:
    found = {}
    for field, value in message.ListFields():
        own = declared.fields_by_number[field.number]
        is_repeated = not isinstance(value, bytes) and hasattr(value, "append")
        found[own.json_name] = [_value(each, own) for each in value] if is_repeated else _value(value, own)
    return found


def _value(value: Any, field: Any) -> Any:
    if field.type == FieldDescriptor.TYPE_MESSAGE:
        return _plain(value, field.message_type)
    if field.type == FieldDescriptor.TYPE_STRING:
        return value.decode(errors="surrogateescape")
    return base64.b64encode(value).decode() if field.type == FieldDescriptor.TYPE_BYTES else value


@cache
def _lenient_request() -> Any:
    pool = descriptor_pool.DescriptorPool()
    _add_file(_REQUEST.file, pool)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(_REQUEST.full_name))


def _add_file(file: FileDescriptor, pool: Any) -> None:
    for needed in file.dependencies:
        _add_file(needed, pool)
    written = descriptor_pb2.FileDescriptorProto.FromString(file.serialized_pb)
    for field in (each for message in written.message_type for each in message.field):
        if field.type == field.TYPE_STRING:
            field.type = field.TYPE_BYTES
    pool.Add(written)
