"""The formats, by the name that a source gives them."""

from pkgutil import resolve_name

from agent.formats.abilities import Binary
from agent.formats.format import Format

_CLASSES = (
    "tables.delimited.format:Delimited",
    "tables.fixed.format:Fixed",
    "workbooks.workbook:Workbook",
    "workbooks.spreadsheetml:SpreadsheetMl",
    "workbooks.html:Html",
    "binary.parquet.format:Parquet",
    "binary.avro:Avro",
    "logs.containers:Cri",
    "logs.containers:Docker",
    "documents.json:Json",
    "documents.xml:Xml",
    "logs.keyvalue:KeyValue",
    "logs.ltsv:Ltsv",
    "logs.w3c:W3c",
    "logs.lines:Lines",
)
KINDS: list[type[Format]] = [resolve_name(f"agent.formats.{name}") for name in _CLASSES]
FORMATS = {name: kind for kind in KINDS for name in kind.names}
_BINARY = [kind for kind in KINDS if issubclass(kind, Binary)]

JSON_EVENTS = FORMATS["json"](format="json")
"""The source of events that are sent as such."""


def signed_format(data: bytes) -> type[Binary] | None:
    """The binary format whose signature the data starts with."""
    return next((kind for kind in _BINARY if data.startswith(kind.signatures)), None)
