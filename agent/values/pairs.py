"""key=value text, as logfmt and its relatives write it."""

import re
from typing import Any

_KEY = r"[A-Za-z_@][\w.@/-]{0,80}+"
_QUOTED = r""""(?>(?:[^"\\]++|\\.)*)"|'(?>(?:[^'\\]++|\\.)*)'"""
_FIRST = re.compile(rf"(?<![^\s,;|\[(])({_KEY})=")
_QUOTED_VALUE = re.compile(_QUOTED, re.DOTALL)
_SEPARATOR = re.compile(rf"(?:([,;|&]) ?|\s){_KEY}=")
_NEXT_KEY = {"": re.compile(rf"\s({_KEY})=")} | {mark: re.compile(rf"[{mark}] ?({_KEY})=") for mark in ",;|&"}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", '"': '"', "'": "'", "\\": "\\"}


def read_pairs(text: str) -> tuple[dict[str, Any], str]:
    """The pairs, and the text before the first of them.

    A value without quotes runs to the next key. A repeated key gives a list, an empty value None,
    and a bare word after a quoted value True.
    """
    key = _FIRST.search(text)
    if key is None:
        return {}, text
    lead = text[: key.start()].strip()
    next_key = _NEXT_KEY[_separator(text)]
    pairs: dict[str, Any] = {}
    while key:
        name, start = key[1], key.end()
        quoted = _QUOTED_VALUE.match(text, start)
        key = next_key.search(text, quoted.end() if quoted else start)
        end = key.start() if key else len(text)
        if quoted and (quoted.end() == end or text[quoted.end()] in " \t,;"):
            add_pair(pairs, name, _unescape(quoted[0][1:-1]))
            for flag in text[quoted.end() : end].strip(",;").split():
                add_pair(pairs, flag, True)
        else:
            add_pair(pairs, name, text[start:end].strip() or None)
    return pairs, lead


def add_pair(pairs: dict[str, Any], key: str, value: Any) -> None:
    """A key that comes again collects its values in a list."""
    if key not in pairs:
        pairs[key] = value
    elif isinstance(pairs[key], list):
        pairs[key].append(value)
    else:
        pairs[key] = [pairs[key], value]


def is_mostly_pairs(text: str) -> bool:
    """Two pairs or more, and not just a sentence that mentions them."""
    if text.count("=") < 2:
        return False
    pairs, _ = read_pairs(text)
    return len(pairs) >= 2 and len(_QUOTED_VALUE.sub("", text).split()) <= 2.5 * len(pairs)


def _separator(text: str) -> str:
    """Punctuation only if no pair follows a plain blank: `url=/a?b=1&c=2 ms=3` has two pairs."""
    marks = _SEPARATOR.findall(_QUOTED_VALUE.sub("", text))
    after_first = marks[1:] if marks and not _FIRST.match(text) else marks
    return "" if not after_first or "" in after_first else str(after_first[0])


def _unescape(text: str) -> str:
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[0]), text) if "\\" in text else text


def opens_with_pairs(text: str) -> bool:
    """Whether the text is mostly pairs, with nothing before the first."""
    return is_mostly_pairs(text) and not read_pairs(text)[1]
