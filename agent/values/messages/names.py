"""What to call each value of a message: by its key, by the word before it, or by its kind."""

import re
from collections import Counter
from collections.abc import Container, Sequence

from agent.values.messages.pieces import FILLERS, FUNCTION_WORDS, Piece
from agent.values.messages.tokens import OPENERS

NEUTRAL = {"name": "value", "bare": "value", "figure": "value", "digits": "value", "percent": "share"}
"""For the kinds that say nothing of what a value is."""

_BEFORE_A_VALUE = OPENERS | {"/", "#"}
_ADDRESSES = ("ipv4", "ipv6")
_PORT_MARKS = frozenset(":/#")
_UNFIT = re.compile(r"[{}:]")


def free_name(wanted: str, taken: Container[str]) -> str:
    if wanted not in taken:
        return wanted
    number = 2
    while (name := f"{wanted}_{number}") in taken:
        number += 1
    return name


def names_of(pieces: Sequence[Piece]) -> dict[int, str]:
    """By the place of each piece that is a value."""
    places = [at for at, piece in enumerate(pieces) if piece.kind]
    names: dict[int, str] = {}
    counts: Counter[str] = Counter()
    for at in sorted(places, key=lambda at: not _has_a_key(pieces, at)):
        kind = str(pieces[at].kind)
        wanted = _port(pieces, at, names) or label_of(pieces, at) or NEUTRAL.get(kind, kind)
        counts[wanted] += 1
        names[at] = wanted if counts[wanted] == 1 else free_name(f"{wanted}_{counts[wanted]}", counts)
        counts[names[at]] = counts[names[at]] or 1
    return {at: names[at] for at in places}


def _has_a_key(pieces: Sequence[Piece], at: int) -> bool:
    place = label_place(pieces, at)
    return place is not None and pieces[place + 1].text == "="


def label_of(pieces: Sequence[Piece], at: int) -> str | None:
    """The key or the word before a value."""
    place = label_place(pieces, at)
    if place is None:
        return None
    label = pieces[place].text
    return _UNFIT.sub("_", label if pieces[place + 1].text == "=" else label.lower())


def label_place(pieces: Sequence[Piece], at: int) -> int | None:
    start = at - (_constant(pieces, at - 1) in _BEFORE_A_VALUE and not pieces[at].spaced)
    mark = _constant(pieces, start - 1)
    if mark == "=":
        return start - 2 if _constant(pieces, start - 2)[:1].isalnum() else None
    if mark != ":" and _stands_apart(pieces, start, at):
        return None
    place = start - 1 - (mark == ":")
    while _constant(pieces, place) in FILLERS:
        place -= 1
    word = _constant(pieces, place)
    return place if word[:1].isalpha() and word.lower() not in FUNCTION_WORDS else None


def _constant(pieces: Sequence[Piece], at: int) -> str:
    return pieces[at].text if at >= 0 and pieces[at].kind is None else ""


def _stands_apart(pieces: Sequence[Piece], start: int, at: int) -> bool:
    """The word before is no name in `gate[192.0.2.1]`, nor in `closed (by peer)`."""
    if pieces[start].spaced:
        return pieces[start].text == "(" and pieces[at].kind == "text"
    return pieces[at].kind in _ADDRESSES


def _port(pieces: Sequence[Piece], at: int, names: dict[int, str]) -> str | None:
    """A number that clings to an address."""
    if at < 2 or pieces[at].kind != "number" or pieces[at].spaced or pieces[at - 1].text not in _PORT_MARKS:
        return None
    address = at - 2 - (pieces[at - 2].text == "]")
    if address < 0 or pieces[address].kind not in _ADDRESSES:
        return None
    return f"{names[address]}_port" if label_of(pieces, address) else "port"
