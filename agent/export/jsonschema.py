"""A JSON Schema for one event."""

import json
from typing import Any

from agent.schema import Schema
from agent.values.text.syntax import ISO_CLOCK, ISO_DATE

_SCHEMAS: dict[str, dict[str, str]] = {
    "boolean": {"type": "boolean"},
    "integer": {"type": "integer"},
    "decimal": {"type": "number"},
    "text": {"type": "string"},
    "date": {"type": "string", "format": "date"},
    # JSON Schema's own time formats require an offset.
    "time": {"type": "string", "pattern": f"^{ISO_CLOCK}$"},
    "timestamp": {"type": "string", "pattern": f"^{ISO_DATE}T{ISO_CLOCK}$"},
    "instant": {"type": "string", "format": "date-time"},
    "object": {"type": "object"},
    "list": {"type": "array"},
}


def json_schema(events: Schema, title: str) -> str:
    """Any field may be null or absent, and others may appear: fields that the sample lacked pass through."""
    root: dict[str, Any] = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": title,
        "type": "object",
    }
    for path, kind in events.fields.items():
        schema = root
        for key in path:
            inner = schema.setdefault("properties", {}) if isinstance(key, str) else schema
            schema = inner.setdefault(key if isinstance(key, str) else "items", {})
        if known := _SCHEMAS.get(kind.name):
            schema |= known | {"type": [known["type"], "null"]}
    return json.dumps(root, indent=2, ensure_ascii=False) + "\n"
