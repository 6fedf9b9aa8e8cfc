"""Bringing a pipeline that 0.1.0 suggested to today's form. It has a `shape` and no `proved_on`."""

import copy
from itertools import takewhile
from typing import Any

from agent.formats import FORMATS
from agent.formats.keys import Keys, every_key, source_of
from agent.schema import Field
from agent.validation import listed
from agent.values.times.epochs import BARE_COUNTS, USUAL_YEARS

Shape = dict[str, dict[str, Any]]

# 0.1.0 did not say what stood below its sample's table. These kinds of row cannot be records.
_FOOTER = {"note": 30, "summary": 30}
_OF_A_TABLE = {"quote", "escape", "skip_rows", "header_rows", "columns"}
_OF_A_FIELD = {"type", "nulls", "long"}


def migrated(written: dict[str, Any]) -> dict[str, Any]:
    """Give a document in today's form. Anything malformed is left for the check to report."""
    shape = written.get("shape")
    if "proved_on" in written or not isinstance(shape, dict):
        return written
    if not all(isinstance(known, dict) for known in shape.values()):
        return written
    document = copy.deepcopy(written)
    steps = document["steps"] if isinstance(document.get("steps"), list) else []
    _bound_counts(steps)
    match document:
        case {"source": {"format": str(name)} as keys} if name in FORMATS:
            _drop_unused_keys(keys)
            if _was_suggested(keys, shape):
                _allow_for_its_sample(keys, document["shape"], steps)
    return document


def _was_suggested(keys: Keys, shape: Shape) -> bool:
    """Whether a document has all that 0.1.0 always wrote. One that was written by hand must not be loosened."""
    name = keys["format"]
    always = set() if name == "xlsx" else {"encoding"}
    if "header_rows" in FORMATS[name].model_fields:
        always |= _OF_A_TABLE & FORMATS[name].model_fields.keys()
    return (
        always <= keys.keys()
        and "footer" not in keys
        and all(known.keys() <= _OF_A_FIELD for known in shape.values())
    )


def _allow_for_its_sample(keys: Keys, shape: Shape, steps: list[Any]) -> None:
    if "footer" in FORMATS[keys["format"]].model_fields:
        keys["footer"] = dict(_FOOTER)
    source = source_of(keys, None)
    columns = source.field_names if source and isinstance(source.field_names, list) else None
    _note_parts(shape, steps, columns)
    _note_optional(shape, columns)


def _drop_unused_keys(source: dict[str, Any]) -> None:
    """0.1.0 wrote down every key that it was given, and ignored those of other formats."""
    for key in source.keys() & every_key().keys() - FORMATS[source["format"]].model_fields.keys():
        del source[key]


def _bound_counts(steps: list[Any]) -> None:
    """0.1.0 took an epoch or a serial day only in the usual years, without saying so."""
    for entry in steps:
        match entry:
            case {"timestamp": {"format": str() | list() as written} as options}:
                if any(form in BARE_COUNTS for form in listed(written)):
                    options.setdefault("years", list(USUAL_YEARS))


def _note_optional(shape: Shape, columns: list[str] | None) -> None:
    """0.1.0 did not tell a field that was absent from one that was null. A table's own columns never are absent."""
    for address, known in shape.items():
        if known.get("nulls") and _top(address) not in (columns or ()):
            known.setdefault("optional", True)


def _note_parts(shape: Shape, steps: list[Any], columns: list[str] | None) -> None:
    """The shape of 0.1.0 did not say where parts came from, but listed them straight after their field."""
    if any("from" in known for known in shape.values()):
        return
    # Without columns, only a field that a step reads before anything is unpacked is surely no part.
    sure = set(columns or ())
    unpacked: set[str] = set()
    for entry in steps:
        match entry:
            case {"tokenizer enricher": {"tokenizers": dict(tokenizers)} as options}:
                prefix = str(options.get("prefix", ""))
                for address in tokenizers.keys() & shape.keys():
                    parts = _following(address, shape, sure, prefix)
                    if parts:
                        shape[address] = {"tokenizer": tokenizers[address], "prefix": prefix} | shape[address]
                    _mark(parts, shape, address if _top(address) in (columns or ()) else None)
                    unpacked.add(address)
            case {"parse": {"field": str(address)}} | {"split": {"field": str(address)}} if address in shape:
                _mark(_following(address, shape, sure, ""), shape, None)
                unpacked.add(address)
            case {"timestamp": {"field": str(address)}} if not unpacked:
                sure.add(_top(address))


def _following(address: str, shape: Shape, sure: set[str], prefix: str) -> list[str]:
    """The entries after a field that may be its parts."""
    after = list(shape)[list(shape).index(address) + 1 :]
    return list(takewhile(lambda other: _top(other) not in sure and _top(other).startswith(prefix), after))


def _mark(parts: list[str], shape: Shape, parent: str | None) -> None:
    """Only a part whose parent is certain can be expected of it."""
    for address in parts:
        if parent and "from" not in shape[address] and "optional" not in shape[address]:
            shape[address]["from"] = parent
        else:
            shape[address].setdefault("optional", True)


def _top(address: object) -> str:
    return str(Field(str(address)).keys[0])
