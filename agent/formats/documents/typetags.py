"""The type tags that MongoDB and DynamoDB put around their values."""

import re
from collections.abc import Callable, Iterator
from typing import Any, Literal

from agent.errors import Misfit
from agent.formats.reader import Reader, Records
from agent.values.numeric.numbers import Notation
from agent.values.times.epochs import ANY_YEAR, CountFormat

Tags = Literal["mongodb", "dynamodb"]

_NUMBER = Notation()
_MILLISECONDS = CountFormat("epoch_ms", ANY_YEAR)
_NOT_NUMBERS = {"NaN": None, "Infinity": "Infinity", "-Infinity": "-Infinity"}
_SIGNS: dict[Tags, re.Pattern[str]] = {
    "mongodb": re.compile(r'\{\s*"\$(?:oid|date|number(?:Int|Long|Double|Decimal))"\s*:'),
    "dynamodb": re.compile(r':\s*\{\s*"S"\s*:\s*"'),
}


def tags_in(text: str, events: list[Any]) -> Tags | None:
    """The database whose tags the text's first events have, if any. DynamoDB's must be on every event."""
    changed = {
        tags: [_is_changed(event, tags) for event in events]
        for tags, sign in _SIGNS.items()
        if sign.search(text)
    }
    if any(changed.get("mongodb", ())):
        return "mongodb"
    return "dynamodb" if changed.get("dynamodb") and all(changed["dynamodb"]) else None


def _is_changed(event: Any, tags: Tags) -> bool:
    try:
        return bool(without_tags(event, tags) != event)
    except Misfit:
        return False


def without_tags(value: Any, tags: Tags) -> Any:
    if isinstance(value, list):
        return [without_tags(item, tags) for item in value]
    if not isinstance(value, dict):
        return value
    if tags == "mongodb" and _is_tagged(value, _MONGO):
        return _inside(value, _MONGO)
    # DynamoDB's tags are ordinary keys too, so they count only where every member of an object has one.
    if tags == "dynamodb" and value and all(_is_tagged(member, _DYNAMO) for member in value.values()):
        return _dynamo_map(value)
    return {name: without_tags(member, tags) for name, member in value.items()}


def untagged(out: Records, tags: Tags) -> Records:
    events = []
    for place, event in zip(out.places(), out.events, strict=True):
        try:
            bare = without_tags(event, tags)
            events.append(bare if isinstance(bare, dict) else event)
        except Misfit as misfit:
            out.note_fault(place, Misfit(str(misfit), "a value does not fit its type tag"))
    out.held = events
    return out


def _is_tagged(value: Any, readers: dict[str, Any]) -> bool:
    return isinstance(value, dict) and len(value) == 1 and next(iter(value)) in readers


def _inside(tagged: Any, readers: dict[str, tuple[Any, Callable[[Any], Any]]]) -> Any:
    if _is_tagged(tagged, readers):
        [(tag, value)] = tagged.items()
        kinds, read = readers[tag]
        if isinstance(value, kinds):
            return read(value)
    raise Misfit.of_value(tagged, "is not a value with its type tag")


def _number(text: Any) -> Any:
    if not isinstance(text, str):
        raise Misfit.of_value(text, "is not the text of a number")
    return _NOT_NUMBERS[text] if text in _NOT_NUMBERS else _NUMBER.read(text)


def _mongo_date(value: Any) -> str:
    if isinstance(value, str):
        return value
    if iso := _MILLISECONDS.read(str(_inside(value, _MONGO) if isinstance(value, dict) else value)):
        return iso
    raise Misfit.of_value(value, "is not a date")


def _dynamo_map(members: dict[str, Any]) -> dict[str, Any]:
    return {name: _inside(member, _DYNAMO) for name, member in members.items()}


_MONGO: dict[str, tuple[Any, Callable[[Any], Any]]] = {
    "$oid": (str, str),
    "$uuid": (str, str),
    "$date": (str | int | dict, _mongo_date),
    **dict.fromkeys(("$numberInt", "$numberLong", "$numberDouble", "$numberDecimal"), (str, _number)),
}
_DYNAMO: dict[str, tuple[Any, Callable[[Any], Any]]] = {
    "S": (str, str),
    "B": (str, str),
    "N": (str, _number),
    "BOOL": (bool, bool),
    "NULL": (bool, lambda _: None),
    "SS": (list, list),
    "BS": (list, list),
    "NS": (list, lambda texts: list(map(_number, texts))),
    "L": (list, lambda items: [_inside(item, _DYNAMO) for item in items]),
    "M": (dict, _dynamo_map),
}


class UntaggingReader(Reader):
    def __init__(self, inner: Reader, tags: Tags) -> None:
        super().__init__(inner.limits)
        self._inner, self._tags = inner, tags

    def batches(self, data: bytes, final: bool) -> Iterator[Records]:
        for out in self._inner.feed(data, final):
            self.shown = self._inner.shown
            yield untagged(out, self._tags)

    def flush(self) -> Records:
        return self._finished(untagged(self._inner.flush(), self._tags))
