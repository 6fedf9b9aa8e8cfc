"""Finding the way through JSON text without building its values, even where it is malformed."""

import json
import re
from contextlib import suppress
from typing import Any

from agent.errors import Misfit
from agent.values import jsontext

STRING = r'"(?>(?:[^"\\\n]++|\\.)*)"'
KEY = re.compile(rf"({STRING})\s*+:")
_SKIP = re.compile(r"[\s,]*+")
_STRUCTURE = re.compile(rf"{STRING}|[\[\]{{}},\n]|\"[^\n]*+")
_WINDOW = 4096
_scan = json.JSONDecoder(parse_float=len, parse_int=len).raw_decode  # only to find where a value ends


def key_text(written: str) -> str | None:
    try:
        return str(json.loads(written))
    except ValueError:
        return None


def skip(text: str, position: int) -> int:
    match = _SKIP.match(text, position)
    return match.end() if match else position


def value_end(text: str, start: int, final: bool) -> int | None:
    """Where the value ends; if it is malformed, where its brackets close. None if more must come."""
    try:
        # In a window, because the error for a malformed value counts the lines before it.
        end: int = start + _scan(text[start : start + _WINDOW])[1]
        if text[start] in '{["':
            return end
    except (ValueError, RecursionError):
        pass
    depth = 0
    for mark in _STRUCTURE.finditer(text, start):
        depth += (mark[0] in "[{") - (mark[0] in "]}")
        if depth == 0 and mark[0] in "]}":
            return mark.end()
        if depth < 0 or (depth == 0 and mark[0] in ",\n"):
            return max(mark.start(), start + 1)
    return len(text) if final else None


def parsed(text: str) -> Any:
    try:
        return jsontext.decode(text)
    except jsontext.DECODE_ERRORS:
        with suppress(Misfit):
            return jsontext.decode_record(text) if "NaN" in text or "Infinity" in text else None
    return None
