"""Converting many times at once. Where all are laid out as the first is, their digits only have to be moved."""

import re
from datetime import date, datetime, time

import msgspec

_PLACES = {"Y": 0, "m": 5, "d": 8, "H": 11, "M": 14, "S": 17, "f": 20}  # in the ISO text of a timestamp
_WIDTHS = {"Y": 4, "m": 2, "d": 2, "H": 2, "M": 2, "S": 2}
_CHECKS = {
    name: msgspec.json.Decoder(list[kind])  # type: ignore[valid-type]
    for name, kind in (("date", date), ("time", time), ("timestamp", datetime))
}
_TEXTS = msgspec.json.Decoder(list[str])

PARTS = frozenset([*_PLACES, "z"])
"""The parts that a format may have if its times are to be read together. All must be in the same zone."""


def read_alike(texts: list[str], first: re.Match[str], iso: str, kind: str) -> list[str] | None:
    """The ISO texts, or None unless all are real and laid out as the first, whose match and ISO text are given."""
    moves, width = _moves(first, iso, kind), len(first.string) + 1
    given = "\n".join([*texts, ""]).encode(errors="replace")
    if not moves or len(given) != width * len(texts):
        return None
    item = f'"{iso}",'.encode()
    made = bytearray(item * len(texts))
    for place, sign in enumerate(given[:width]):
        signs = given[place::width]
        if not (signs.isdigit() if place in moves else signs.count(sign) == len(texts)):
            return None
        if place in moves:
            made[moves[place] + 1 :: len(item)] = signs
    array = b"[%s]" % made[:-1]
    try:
        _CHECKS[kind].decode(array)
    except msgspec.ValidationError:
        return None
    return texts if iso == first.string else _TEXTS.decode(array)


def _moves(first: re.Match[str], iso: str, kind: str) -> dict[int, int] | None:
    """For each digit that varies, its place in the ISO text. None unless each part has all its digits."""
    if not (first.string.isascii() and first.string.isprintable()):
        return None
    moves: dict[int, int] = {}
    for part, digits in first.groupdict().items():
        if part in _PLACES and digits:
            start = _PLACES[part] - (_PLACES["H"] if kind == "time" else 0)
            if len(digits) != _WIDTHS.get(part, len(digits)) or not iso.startswith(digits, start):
                return None
            moves |= {first.start(part) + step: start + step for step in range(len(digits))}
    return moves
