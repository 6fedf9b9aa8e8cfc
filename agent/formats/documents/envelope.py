"""Telling a document's records from what stands around them."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from agent.formats.documents.jsonscan import (
    KEY,
    items_together,
    parsed,
    short_value_end,
    skip,
    value_end,
)

ELSEWHERE = "If these are the records, change the source's record_path; if not, add them to its envelope"

_ENVELOPE_KEYS = (
    "data", "records", "results", "items", "rows", "events", "features", "hits", "value", "entries",
)  # fmt: skip
# How much of a document a list of objects must be, to be its records.
_SHARE, _SHARE_UNDER_USUAL_KEY = 0.5, 0.2
SHARE_TO_ASK_ABOUT = 0.15
_ENVELOPE_DEPTH = 3
_LONGEST_RECORD = 1 << 16
_LIST_OF_OBJECTS = re.compile(r"\[\s*\{")


def is_a_name_for_records(key: str) -> bool:
    return key.lower() in _ENVELOPE_KEYS


def note_envelope(shown: dict[str, Any], paths: Iterable[str]) -> None:
    """Add to the `envelope` in a reader's `shown`."""
    shown["envelope"] = sorted({*shown.get("envelope", ()), *paths})


def are_alike(fields: Iterable[str], of_a_record: set[str]) -> bool:
    """Whether these fields include most of a record's."""
    return 2 * len(of_a_record.intersection(fields)) > len(of_a_record)


def record_paths(text: str) -> list[list[str]]:
    """The path to the list of objects that is most of the document, then to others large enough to be records."""
    lists = _lists_of_objects(text, skip(text, 0), [], _ENVELOPE_DEPTH)
    shares = sorted(
        (((end - start) / len(text), path) for path, start, end in lists), key=lambda each: -each[0]
    )
    if not shares:
        return []
    share, path = shares[0]
    needed = _SHARE_UNDER_USUAL_KEY if is_a_name_for_records(path[-1]) else _SHARE
    if share <= needed or has_id(parsed(text) if len(text) < _LONGEST_RECORD else None):
        return []
    return [path for share, path in shares if share > SHARE_TO_ASK_ABOUT]


def lists_in(text: str) -> dict[str, list[str]]:
    """The text of each item of each list of objects in an object, by the list's path."""
    found = _lists_of_objects(text, skip(text, 0), [], _ENVELOPE_DEPTH)
    return {"/".join(path): [text[a:b].rstrip() for a, b in _items(text, start)] for path, start, _ in found}


def has_id(value: object) -> bool:
    """An object with an identity of its own, such as an order with its items, is a record."""
    return isinstance(value, dict) and any(
        re.fullmatch(r"(?i)(?!request)(.*_)?id|order.*", key) for key in value
    )


def _lists_of_objects(
    text: str, start: int, path: list[str], depth: int
) -> Iterator[tuple[list[str], int, int]]:
    """The path, start and end of each list of objects inside the object that starts at `start`."""
    position = start + 1
    while depth and text.startswith("{", start) and (key := KEY.match(text, skip(text, position))):
        inner, inside = skip(text, key.end()), [*path, parsed(key[1]) or ""]
        position = _span(text, inner)
        if _LIST_OF_OBJECTS.match(text, inner):
            yield inside, inner, position
        else:
            yield from _lists_of_objects(text, inner, inside, depth - 1)


def _span(text: str, start: int) -> int:
    """The end of a value. A list is passed some items at a time, so that it is never all in memory."""
    if not text.startswith("[", start):
        return value_end(text, start, True) or len(text)
    if end := short_value_end(text, start):
        return end
    position = start + 1
    while (position := skip(text, position)) < len(text) and (together := items_together(text, position)):
        position = together[1]
    return skip(text, max((end for _, end in _items(text, position - 1)), default=position)) + 1


def _items(text: str, start: int) -> Iterator[tuple[int, int]]:
    position = skip(text, start + 1)
    while position < len(text) and text[position] != "]":
        end = value_end(text, position, True) or len(text)
        yield position, end
        position = skip(text, end)
