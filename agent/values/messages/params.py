"""The values of a message, typed and by name."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from agent.values.messages.names import NEUTRAL, free_name, names_of
from agent.values.messages.pieces import pieces_of
from agent.values.messages.tokens import SHAPES, without_digits

Params = dict[str, Any]

_PLAIN_NUMBER = re.compile(r"(?:-(?!0$))?(?:0|[1-9][0-9]{0,14})(\.[0-9]{1,15})?")
_MOST_DIGITS = 15  # that any reader of JSON keeps
_AMOUNT = re.compile(r"(\S*\d) ?(\D+)")
_VERSION = re.compile(r"(?i)(?:.*[_.-])?(?:v|ver|version|release|rev|revision)(?:_\d+)?")
_NUMBERED = re.compile(r"_\d+$")
_QUANTITIES, _COMPOUNDS = ("duration", "size", "percent"), ("text", "bare")
_KINDS = frozenset([*SHAPES, *NEUTRAL.values(), "text", "port"])
_DEEPEST = 2  # text inside text inside a message
_LONGEST_SEARCHED = 300  # longer text inside a message is a dump of something, and stays one value
_UUID = re.compile(SHAPES["uuid"])
_ANY_UUID = "a1111111-1111-1111-1111-111111111111"


class _Place(NamedTuple):
    """Where a value stands in some text."""

    name: str
    start: int
    end: int
    is_number: bool


def as_number(text: str) -> Any:
    """A number only if it is written back just the same: `007` and `1e5` stay text, and `1.10` keeps its zero."""
    if text.isdigit() and text.isascii() and text[0] != "0" and len(text) <= _MOST_DIGITS:
        return int(text)
    if not (match := _PLAIN_NUMBER.fullmatch(text)):
        return text
    if not match[1]:
        return int(text)
    return near if repr(near := float(text)) == text else Decimal(text)


class Slots:
    """The names and kinds of the values in the messages of one template."""

    def __init__(self, names: Sequence[str], kinds: Sequence[str]) -> None:
        self._names = names
        slots = list(zip(names, kinds, strict=True))
        self._numbers = [name for name, kind in slots if _is_a_number(name, kind)]
        self._parted = [(name, kind) for name, kind in slots if kind in (*_QUANTITIES, *_COMPOUNDS)]

    def filled(self, texts: Sequence[str]) -> Params:
        params: Params = dict(zip(self._names, texts))  # noqa: B905
        for name in self._numbers:
            params[name] = as_number(params[name])
        for name, kind in self._parted:
            if text := params[name].strip():
                params[name] = text
                _add(params, text, _places_inside(_outline(text), name, kind, 1))
            else:
                del params[name]
        return params


def values_in(line: str) -> Params:
    """Those that can be seen with no template."""
    pieces = pieces_of(line)
    names = names_of(pieces)
    slots = Slots(list(names.values()), [str(pieces[at].kind) for at in names])
    return slots.filled([pieces[at].text for at in names])


def add_param(params: Params, name: str, value: Any) -> None:
    """Beside those from another part of the message."""
    params[free_name(_NUMBERED.sub("", name) if _is_a_kind(name) else name, params)] = value


def _add(params: Params, text: str, places: Sequence[_Place]) -> None:
    for name, start, end, is_number in places:
        value = text[start:end]
        params[free_name(name, params) if name in params else name] = as_number(value) if is_number else value


def _outline(text: str) -> bytes:
    """The text without what changes most, so that its places need seldom be worked out."""
    if len(text) > _LONGEST_SEARCHED:
        return b""
    return without_digits(_UUID.sub(_ANY_UUID, text) if text.count("-") > 3 else text)


@lru_cache(maxsize=8192)
def _places_inside(outline: bytes, name: str, kind: str, depth: int) -> tuple[_Place, ...]:
    text = outline.decode(errors="surrogatepass")
    if kind in _QUANTITIES:
        return _amount(text, name)
    stem = "" if _is_a_kind(name) else f"{name}_"
    found = _places_in(text, depth) if depth <= _DEEPEST else ()
    return tuple(
        place._replace(name=stem + _NUMBERED.sub("", place.name)) if _is_a_kind(place.name) else place
        for place in found
        if place.end - place.start < len(text)
    )


def _places_in(text: str, depth: int) -> Iterator[_Place]:
    pieces, end = pieces_of(text), 0
    names = names_of(pieces)
    for at, piece in enumerate(pieces):
        inside = piece.text.strip()
        start = text.index(inside, end)
        end = start + len(inside)
        if piece.kind and inside:
            yield _Place(names[at], start, end, _is_a_number(names[at], piece.kind))
        if piece.kind in (*_QUANTITIES, *_COMPOUNDS):
            for place in _places_inside(_outline(inside), names[at], piece.kind, depth + 1):
                yield place._replace(start=start + place.start, end=start + place.end)


def _amount(text: str, name: str) -> tuple[_Place, ...]:
    """The unit goes into the name, as 12ms may be 1.5s next. With a comma, the figure could be read two ways."""
    if not (match := _AMOUNT.fullmatch(text)) or "," in text:
        return ()
    unit = "percent" if match[2] == "%" else match[2]
    return (_Place(f"{name}_{unit}", *match.span(1), is_number=True),)


def _is_a_number(name: str, kind: str) -> bool:
    return kind == "number" and not _VERSION.fullmatch(name)


def _is_a_kind(name: str) -> bool:
    return _NUMBERED.sub("", name) in _KINDS
