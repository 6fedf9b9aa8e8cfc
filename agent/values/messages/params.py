"""The values of a message, typed and by name."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from agent.values.messages.naming import LIST, Naming
from agent.values.messages.pieces import QUANTITIES

Params = dict[str, Any]

_PLAIN_NUMBER = re.compile(r"(?:-(?!0$))?(?:0|[1-9][0-9]{0,14})(\.[0-9]{1,15})?")
_MOST_DIGITS = 15  # that any reader of JSON keeps
_AMOUNT = re.compile(r"(\S*\d) ?(\D+)")
_MAPPED = "::ffff:"  # opens an IPv4 address that is written as IPv6
_DEEPEST = 2  # text inside text inside a message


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

    def __init__(self, names: Sequence[str], kinds: Sequence[str], naming: Naming) -> None:
        self.names, self._naming = names, naming
        slots = list(enumerate(zip(names, kinds, strict=True)))
        numbers = {at for at, (name, kind) in slots if naming.is_a_number(name, kind)}
        # A list's value waits under its place, which no name can be.
        self._keys: list[Any] = [at if name.endswith(LIST) else name for at, name in enumerate(names)]
        self._numbers = [self._keys[at] for at in numbers]
        self._listed = [(at, name.removesuffix(LIST)) for at, name in enumerate(names) if name.endswith(LIST)]
        self._parted = [(self._keys[at], name, kind) for at, (name, kind) in slots if kind in naming.parted]

    def filled(self, texts: Sequence[str]) -> Params:
        params, naming = dict(zip(self._keys, texts)), self._naming  # noqa: B905
        for key in self._numbers:
            params[key] = as_number(params[key])
        for key, name, kind in self._parted:
            params[key] = text = params[key].strip()
            if not text:
                del params[key]
            for inner, start, end, is_number in _places_inside(naming.outline(text), name, kind, 1, naming):
                value = as_number(text[start:end]) if is_number else text[start:end]
                if inner in params or inner[-1] == "]":
                    _add(params, inner, value, naming)
                else:
                    params[inner] = value
        for at, name in self._listed:
            if at in params:
                _append(params, name, params.pop(at))
        return params


def values_in(line: str, naming: Naming) -> Params:
    """The values that can be seen in a line with no template."""
    pieces = naming.pieces(line)
    names = naming.names(pieces)
    slots = Slots(list(names.values()), [str(pieces[at].kind) for at in names], naming)
    return slots.filled([pieces[at].text for at in names])


def add_line(params: Params, further: Params, naming: Naming) -> None:
    """Adds the values of a further line of the same message."""
    for name, value in further.items():
        if isinstance(value, list):
            for item in value:
                _append(params, name, item)
        else:
            _add(params, naming.on_a_later_line(name), value, naming)


def _add(params: Params, name: str, value: Any, naming: Naming) -> None:
    if name in params:
        name = naming.further(name, params)
    if name.endswith(LIST):
        _append(params, name.removesuffix(LIST), value)
    else:
        params[name] = value


def _append(params: Params, name: str, value: Any) -> None:
    """A key of the message may be called as the list is. Its value then comes first."""
    if name not in params:
        params[name] = [value]
    elif type(params[name]) is list:
        params[name].append(value)
    else:
        params[name] = [params[name], value]


@lru_cache(maxsize=8192)
def _places_inside(outline: bytes, name: str, kind: str, depth: int, naming: Naming) -> tuple[_Place, ...]:
    text = outline.decode(errors="surrogatepass")
    if kind in QUANTITIES:
        return _amount(text, name)
    if kind == "ipv6":
        is_mapped = text.lower().startswith(_MAPPED) and "." in text
        return (_Place(_with_ending(name, "ipv4"), len(_MAPPED), len(text), False),) if is_mapped else ()
    found = _places_in(text, depth, naming) if depth <= _DEEPEST else ()
    return tuple(
        place._replace(name=naming.inside(name, place.name))
        for place in found
        if place.end - place.start < len(text)
    )


def _places_in(text: str, depth: int, naming: Naming) -> Iterator[_Place]:
    pieces, end = naming.pieces(text), 0
    names = naming.names(pieces)
    for at, piece in enumerate(pieces):
        inside = piece.text.strip()
        start = text.index(inside, end)
        end = start + len(inside)
        if piece.kind and inside:
            yield _Place(names[at], start, end, naming.is_a_number(names[at], piece.kind))
        if piece.kind in naming.parted:
            for place in _places_inside(naming.outline(inside), names[at], piece.kind, depth + 1, naming):
                yield place._replace(start=start + place.start, end=start + place.end)


def _amount(text: str, name: str) -> tuple[_Place, ...]:
    """The unit goes into the name, as 12ms may be 1.5s next. With a comma, the figure could be read two ways."""
    if not (match := _AMOUNT.fullmatch(text)) or "," in text:
        return ()
    unit = "percent" if match[2] == "%" else match[2]
    return (_Place(_with_ending(name, unit), *match.span(1), is_number=True),)


def _with_ending(name: str, ending: str) -> str:
    """A part of a list's value goes into a list too."""
    stem = name.removesuffix(LIST)
    return f"{stem}_{ending}{name.removeprefix(stem)}"
