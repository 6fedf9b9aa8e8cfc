"""Finding the way through JSON text without building its values, even where it is malformed."""

import json
import re
from contextlib import suppress
from typing import Any

import msgspec

from agent.errors import Misfit
from agent.values import jsontext

STRING = r'"(?>(?:[^"\\\n]++|\\.)*)"'
KEY = re.compile(rf"({STRING})\s*+:")
_SKIP = re.compile(r"[\s,]*+")
_STRUCTURE = re.compile(rf"{STRING}|([\[\]{{}},\n])|\"[^\n]*+")
# Inside brackets, all else is passed over; in stretches, as the matcher keeps a mark for each repeat.
_NEXT_BRACKET = re.compile(rf"(?!\Z)(?>(?:[^\"\[\]{{}}]++|{STRING}|\"[^\n]*+){{0,1000}})([\[\]{{}}])?")
CHARACTERS_TOGETHER = 1 << 16
_CUTS_TRIED = 30
_items_of = msgspec.json.Decoder(list[msgspec.Raw]).decode
_WINDOW = 4096
_scan = json.JSONDecoder(parse_float=len, parse_int=len).raw_decode  # only to find where a value ends


def skip(text: str, position: int) -> int:
    """The position after any blanks and commas."""
    match = _SKIP.match(text, position)
    return match.end() if match else position


def short_value_end(text: str, start: int) -> int | None:
    """The end of a sound object, list or text that is short. A window keeps an error from counting every line."""
    try:
        end: int = start + _scan(text[start : start + _WINDOW])[1]
    except (ValueError, RecursionError):
        return None
    return end if text[start] in '{["' else None


def value_end(text: str, start: int, final: bool) -> int | None:
    """Where the value ends; if it is malformed, where its brackets close. None if more must come."""
    if end := short_value_end(text, start):
        return end
    depth, position = 0, start
    while mark := (_NEXT_BRACKET.match if depth else _STRUCTURE.search)(text, position):
        sign, position = mark[1] or '"', mark.end()
        depth += (sign in "[{") - (sign in "]}")
        if depth == 0 and sign in "]}":
            return position
        if depth < 0 or (depth == 0 and sign in ",\n"):
            return max(mark.start(), start + 1)
    return len(text) if final else None


def items_together(text: str, start: int) -> tuple[list[str], int] | None:
    """The texts of many sound items of a list from `start` on, and where they end. None if no such run is found."""
    some = text[start : start + CHARACTERS_TOGETHER]
    before_a_comma = {"{": "},", "[": "],"}.get(some[0], ",")
    end = len(some)
    for _ in range(_CUTS_TRIED):  # a cut inside an item leaves malformed JSON
        if (end := some.rfind(before_a_comma, 0, end)) < 0:
            break
        with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
            items = _items_of(f"[{some[: end + len(before_a_comma) - 1]}]")
            return [str(item, "utf-8") for item in items], start + end + len(before_a_comma) - 1
    return None


def parsed(text: str) -> Any:
    """The JSON value in the text, or None if the text is malformed."""
    try:
        return jsontext.decode(text)
    except jsontext.DECODE_ERRORS:
        with suppress(Misfit):
            return jsontext.decode_record(text) if "NaN" in text or "Infinity" in text else None
    return None
