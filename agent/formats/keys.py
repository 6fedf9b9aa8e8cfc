"""The keys of a source as a user gives them: checked against the formats, and written in a query."""

import hashlib
from functools import cache
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from agent.errors import Misfit, did_you_mean, shown
from agent.formats.documents.jsonscan import parsed
from agent.formats.format import Format
from agent.formats.known import FORMATS, KINDS, format_named, formats_in
from agent.plugins import Registry
from agent.validation import validated
from agent.values import jsontext

Keys = dict[str, Any]

_SPELT_OUT = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}


@cache
def every_key() -> dict[str, FieldInfo]:
    return {key: info for kind in KINDS for key, info in kind.model_fields.items()}


def formats_with(key: str) -> list[str]:
    return [name for name, kind in FORMATS.items() if key in kind.model_fields]


def checked_keys(given: Any, registry: Registry, problems: list[str]) -> Keys:
    """The given keys, validated. With no `format`, there must be one format that has them all."""
    if not isinstance(given, dict):
        problems.append("source: it must be a map of options, such as {format: ...}.")
        return {}
    named, formats = given.get("format"), formats_in(registry)
    if named not in (None, *formats):
        listed = f" The formats are: {', '.join(formats)}. A plug-in's format needs its --path."
        problems.append(
            f"source: there is no format {shown(named)}.{did_you_mean(str(named), formats) or listed}"
        )
        return {}
    name = named or max(FORMATS, key=lambda each: len(given.keys() & FORMATS[each].model_fields))
    kind = format_named(name, registry)
    own = {key: value for key, value in given.items() if key in kind.model_fields}
    problems += [_unknown_key_problem(str(key), name, kind, bool(named)) for key in given if key not in own]
    source = validated(kind, own | {"format": name}, "source", problems)
    return {key: value for key, value in source.keys.items() if key != "format" or named} if source else {}


def source_of(keys: Keys, registry: Registry | None) -> Format | None:
    """The source that checked keys make, if they name a format. A user's format needs the registry to read."""
    return format_named(keys["format"], registry).model_construct(**keys) if "format" in keys else None


def _unknown_key_problem(key: str, name: str, kind: type[Format], was_named: bool) -> str:
    if key not in every_key():
        hint = did_you_mean(key, every_key()) or f" It takes: {', '.join(kind.model_fields)}."
        return f"source: there is no option {key!r}.{hint}"
    subject = f"the format {name}" if was_named else f"the other keys are for the format {name}, which"
    return f"source: {subject} has no key {key!r}. Remove it; it is for {', '.join(formats_with(key))}."


def choices_of(key: str) -> list[str]:
    """The values that a query may give the key, if there are only a few."""
    kind = every_key()[key].annotation
    return ["false", "true"] if kind is bool else list(get_args(kind)) if get_origin(kind) is Literal else []


def is_list(key: str) -> bool:
    annotation = every_key()[key].annotation
    return any(get_origin(kind) is list for kind in (annotation, *get_args(annotation)))


def from_query(key: str, text: str) -> Any:
    annotation = every_key()[key].annotation
    if type(None) in get_args(annotation) and text.lower() in ("", "null", "none"):
        return None
    if get_origin(annotation) is dict:
        return parsed(text) or text
    if not is_list(key):
        return _SPELT_OUT.get(text, text) if key == "delimiter" else text
    if not text.startswith("["):
        return text.split("/" if key.endswith("_path") else ",")
    try:
        return jsontext.decode_whole(text)
    except Misfit:
        return text.split(",")


def to_query(value: Any) -> str:
    text = "" if value is None else jsontext.as_text(value)
    return {"\t": "tab", " ": "space"}.get(text, text)


def source_digest(source: Format) -> str:
    return hashlib.sha256(jsontext.encode(source.keys)).hexdigest()[:16]
