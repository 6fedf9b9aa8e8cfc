"""Bringing a pipeline that 0.1.0 suggested to today's form. It is known by a `shape` with no `proved_on`."""

import copy
from typing import Any

from agent.formats import FORMATS
from agent.formats.keys import every_key, source_of
from agent.schema import Field


def migrated(written: dict[str, Any]) -> dict[str, Any]:
    """Anything malformed is left for the check to report."""
    match written:
        case {"proved_on": _}:
            return written
        case {"source": {"format": str(name)}, "shape": dict(), "steps": list()} if name in FORMATS:
            document = copy.deepcopy(written)
            _drop_unused_keys(document["source"])
            _note_tokenizers(document)
            return document
    return written


def _drop_unused_keys(source: dict[str, Any]) -> None:
    """0.1.0 wrote down every key that it was given, and ignored those of other formats."""
    for key in source.keys() & every_key().keys() - FORMATS[source["format"]].model_fields.keys():
        del source[key]


def _note_tokenizers(document: dict[str, Any]) -> None:
    """Its shape did not say where parts came from, but listed them straight after their field."""
    shape, source = document["shape"], source_of(document["source"])
    names = source.field_names if source else None
    following = dict(zip(shape, list(shape)[1:], strict=False))
    for entry in document["steps"]:
        match entry:
            case {"tokenizer enricher": {"tokenizers": dict(tokenizers)} as options}:
                prefix = str(options.get("prefix", ""))
                for address in tokenizers.keys() & following.keys():
                    first_part = str(Field(str(following[address])).keys[0])
                    is_part = first_part.startswith(prefix) and not (
                        isinstance(names, list) and first_part in names
                    )
                    if is_part and isinstance(shape[address], dict):
                        shape[address] = {"tokenizer": tokenizers[address], "prefix": prefix} | shape[address]
