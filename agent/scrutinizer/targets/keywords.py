"""JSON Schema's keywords for one value, as options of a rule of the `map` step."""

from typing import Any

from agent.validation import listed
from agent.values.jsontext import type_name

NOT_HELD = frozenset({
    "anyOf", "oneOf", "not", "if", "items", "prefixItems", "contains", "uniqueItems", "patternProperties",
    "propertyNames", "dependentRequired", "dependentSchemas", "dependencies", "minProperties", "maxProperties",
})  # fmt: skip
FORMAT_MEANINGS = {
    "email": ("email",),
    "idn-email": ("email",),
    "hostname": ("hostname",),
    "uri": ("url",),
    "uuid": ("uuid",),
    "ip": ("ipv4", "ipv6"),
    "ipv4": ("ipv4",),
    "ipv6": ("ipv6",),
}

_TYPES = {
    "string": "text",
    "integer": "integer",
    "number": "decimal",
    "boolean": "boolean",
    "array": "list",
    "object": "object",
}
_FORMATS: dict[str, dict[str, Any]] = {
    "date": {"type": "date"},
    "time": {"type": "time"},
    "date-time": {"type": "timestamp"},
    "ip": {"type": "ip"},
    "ipv4": {"type": "ip", "pattern": "^[^:]*$"},
    "ipv6": {"type": "ip", "pattern": ":"},
    "email": {"pattern": r"^\S.*@\S+$"},
    "uri": {"pattern": r"^[A-Za-z][A-Za-z0-9+.-]*:\S*$"},
    "uuid": {"pattern": "^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$"},
}
_OF_NUMBERS: dict[str, dict[str, Any]] = {
    "int32": {"min": -(2**31), "max": 2**31 - 1},
    "int64": {"min": -(2**63), "max": 2**63 - 1},
    "float": {},
    "double": {},
}
_OPTIONS = {
    "minimum": "min",
    "maximum": "max",
    "exclusiveMinimum": "above",
    "exclusiveMaximum": "below",
    "multipleOf": "multiple_of",
    "minLength": "min_length",
    "maxLength": "max_length",
    "minItems": "min_length",
    "maxItems": "max_length",
    "pattern": "pattern",
    "x-zoned": "zoned",
    "x-spellings": "spellings",
}


def demands_of(schema: dict[str, Any], is_required: bool) -> dict[str, Any]:
    """The rule's options for a field's schema. What is malformed is passed on as it is, for the rule to refuse."""
    values = [schema["const"]] if "const" in schema else schema.get("enum")
    types = _types_of(schema, values)
    is_json = schema.get("x-json") is True
    options: dict[str, Any] = {"type": "json"} if is_json else _type_among(types - {"null"})
    formats = _FORMATS if options.get("type", "text") == "text" else _OF_NUMBERS
    options |= formats.get(str(schema.get("format")), {})
    options |= {option: schema[keyword] for keyword, option in _OPTIONS.items() if keyword in schema}
    options = _with_bounds_of_draft_4(options)
    if isinstance(values, list):
        values = [each for each in values if each is not None]
    if values is not None:
        options["allowed"] = values
    if "const" in schema and is_required:
        options["value"] = schema["const"]
    return options | ({"nullable": True} if "null" in types or schema.get("nullable") is True else {})


def _with_bounds_of_draft_4(options: dict[str, Any]) -> dict[str, Any]:
    """In draft 4, `exclusiveMinimum: true` changes the meaning of `minimum`."""
    for flag, bound in (("above", "min"), ("below", "max")):
        if isinstance(options.get(flag), bool) and options.pop(flag) and bound in options:
            options[flag] = options.pop(bound)
    return options


def _types_of(schema: dict[str, Any], values: Any) -> set[str]:
    """The schema's types, as the `map` step names them. A schema that only lists its values has their types."""
    if "type" not in schema and isinstance(values, list):
        return {"null" if each is None else type_name(type(each)) for each in values}
    names = listed(schema.get("type", []))
    return {_TYPES.get(str(name), str(name)) for name in (names if isinstance(names, list) else [names])}


def _type_among(types: set[str]) -> dict[str, Any]:
    """A value of a field with several types stays as it is."""
    if types == {"integer", "decimal"}:
        return {"type": "decimal"}
    return {"type": types.pop()} if len(types) == 1 else {}


def not_held_in(schema: dict[str, Any]) -> list[str]:
    """Beside those of `NOT_HELD`, the keywords of a field's schema that its rule leaves out."""
    types = _types_of(schema, None) - {"null"}
    left_out = {
        "type": types and not _type_among(types),
        "format": "format" in schema and str(schema["format"]) not in (*_FORMATS, *_OF_NUMBERS),
        "properties": schema.get("properties"),
        "required": schema.get("required"),
        "additionalProperties": schema.get("additionalProperties") not in (None, True, {}),
    }
    return list(filter(left_out.get, left_out))
