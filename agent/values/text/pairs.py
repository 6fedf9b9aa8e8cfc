"""key=value text, as logfmt and its relatives write it."""

import json
import re
from collections.abc import Sequence
from typing import Any

from agent.values.levels import LEVEL
from agent.values.names.words import words_of
from agent.values.text.lazy import compile_lazily
from agent.values.text.syntax import MEASURE

# A colon may be part of a key, but not that of a link, a clock or `INFO:root:`.
_KEY = rf"(?:(?!(?:{LEVEL}):)[A-Za-z_@](?>(?:[\w.@/#-]++|:(?=\w)){{0,8}})|\d[\w.#-]{{0,80}}+)"
_QUOTED = r""""(?>(?:[^"\\]++|\\.)*)"|'(?>(?:[^'\\]++|\\.)*)'"""
_FIRST = re.compile(rf"(?<![^\s,;|\[(])({_KEY})=")
_QUOTED_VALUE = re.compile(rf"(?<!\\)(?:{_QUOTED})", re.DOTALL)
_SEPARATOR = re.compile(rf"(?:([,;|&]) ?|\s){_KEY}=")
_REMARK = re.compile(r"(?<=\w) \([^()=\s]++ [^()]*+\)")  # as in `status=sent (250 OK id=7)`
_NEXT_KEY = {"": re.compile(rf"\s({_KEY})=")} | {
    mark: compile_lazily(rf"[{mark}] ?({_KEY})=") for mark in ",;|&"
}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", '"': '"', "'": "'", "\\": "\\"}
_ESCAPE = re.compile(
    r"\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|\\u(?!d[89a-f])[0-9a-f]{4}|\\.", re.IGNORECASE
)
_VALUE_IN_QUOTES = re.compile(f"=(?:{_QUOTED})")
_QUOTED_BLANK, _FIGURE_OR_QUOTED = re.compile(r'="[^" ]*+ '), re.compile(r"[\d\0]")
_STRAY_BACKSLASH = re.compile(r"""(?>(?:[^\\]++|\\(?:u[0-9a-fA-F]{4}|[ntrbf"'/\\]))*)\\""")
_FLAG = re.compile(r"[a-z][\w.#-]*|[A-Z][A-Z0-9_]+")
_UNIT = re.compile(rf"{MEASURE}|[AP]M|UTC|GMT|(?:second|minute|hour|day|byte)s?")
_LEADS_ON = "at|by|for|from|in|into|of|on|to|via|with"  # no value ends so, as `4 Main street` does not
_FIGURE_AND_WORDS = re.compile(
    rf"([-+]?\d[\d.:]*+) (?!(?:{_UNIT.pattern}) )([A-Za-z]++(?: [a-z]++){{0,6}}? (?:{_LEADS_ON}))"
)
_FIGURES_PER_PHRASE = 3
SENTENCE_KEYS = frozenset(words_of("cause command err error message msg reason"))


def read_pairs(text: str, bare_keys: bool = False) -> tuple[dict[str, Any], str]:
    """The pairs, and the text before the first of them.

    A value without quotes runs to the next key. A repeated key gives a list, an empty value None,
    and a bare word after a quoted value True. With `bare_keys`, as in logfmt, every bare word is True.
    """
    key = _FIRST.search(text)
    if key is None:
        return {}, text
    lead = text[: key.start()].strip()
    separator = _separator(text)
    text = text.rstrip().removesuffix(separator) if separator else text  # it may end the last pair too
    next_key, bare_keys = _NEXT_KEY[separator], bare_keys and not separator
    pairs: dict[str, Any] = {}
    if bare_keys and all(map(_FLAG.fullmatch, lead.split())):
        pairs, lead = dict.fromkeys(lead.split(), True), ""
    while key:
        name, start = key[1], key.end()
        quoted = _QUOTED_VALUE.match(text, start)
        key = next_key.search(text, quoted.end() if quoted else start)
        end = key.start() if key else len(text)
        if quoted and (quoted.end() == end or text[quoted.end()] in " \t,;"):
            value, flags = _unescape(quoted[0][1:-1]), text[quoted.end() : end].strip(",;").split()
        else:
            value, flags = _unquoted(text[start:end], bare_keys)
        add_pair(pairs, name, value)
        for flag in flags:
            add_pair(pairs, flag, True)
    return pairs, lead


def _unquoted(text: str, bare_keys: bool) -> tuple[Any, list[str]]:
    """Words that could be no keys are left in the value, as in `at=2024-03-17 09:00`."""
    value, _, rest = text.partition(" ")
    if bare_keys and rest and _are_flags(rest.split()):
        return value or None, rest.split()
    return text.strip() or None, []


def _are_flags(words: list[str]) -> bool:
    return all(_FLAG.fullmatch(word) and not _UNIT.fullmatch(word) for word in words)


def has_bare_keys(texts: Sequence[str]) -> tuple[bool, bool]:
    """Whether words after an unquoted value are keys of their own, and whether the texts leave no doubt of it.

    Such a key follows any value, where the second word of a value follows its first.
    """
    runs = [run for text in texts for run in _values_before_flags(text)]
    if not runs or any(key.lower() in SENTENCE_KEYS for key, _ in runs):
        return False, True
    values_before: dict[str, set[str]] = {}
    for _, words in runs:
        values_before.setdefault(words[1], set()).add(words[0])
    are_keys = all(
        word.isupper() or len(values) > 1 or _FIGURE_OR_QUOTED.search("".join(values))
        for word, values in values_before.items()
    )
    return are_keys, are_keys and any(_QUOTED_BLANK.search(text) for text in texts)


def _values_before_flags(text: str) -> list[tuple[str, list[str]]]:
    """Each unquoted value whose further words could be keys: its own key, and its words."""
    pairs = {} if _separator(text) else read_pairs(_VALUE_IN_QUOTES.sub("=\0", text))[0]
    runs = [(key, value.split()) for key, value in pairs.items() if isinstance(value, str) and " " in value]
    return [(key, words) for key, words in runs if _are_flags(words[1:])]


def has_loose_words(texts: Sequence[str]) -> bool:
    """Whether words stand between pairs, as in `slot=4 Opened from peer=a`. The same then follow many figures."""
    found = {match.groups() for text in texts for match in _figures_with_words(read_pairs(text)[0]).values()}
    return len(found) >= _FIGURES_PER_PHRASE * len({words for _, words in found}) > 0


def with_words_apart(pairs: dict[str, Any], field: str) -> dict[str, Any]:
    """The pairs, with the words that follow any figure moved to `field`."""
    if not (found := _figures_with_words(pairs)):
        return pairs
    pairs = pairs | {key: match[1] for key, match in found.items()}
    add_pair(pairs, field, " ".join(match[2] for match in found.values()))
    return pairs


def _figures_with_words(pairs: dict[str, Any]) -> dict[str, re.Match[str]]:
    texts = ((key, value) for key, value in pairs.items() if isinstance(value, str) and " " in value)
    return {
        key: match
        for key, value in texts
        if (match := _FIGURE_AND_WORDS.fullmatch(value)) and key.lower() not in SENTENCE_KEYS
    }


def add_pair(pairs: dict[str, Any], key: str, value: Any) -> None:
    """A key that comes again collects its values in a list."""
    if key not in pairs:
        pairs[key] = value
    elif isinstance(pairs[key], list):
        pairs[key].append(value)
    else:
        pairs[key] = [pairs[key], value]


def is_mostly_pairs(text: str) -> bool:
    """Whether the text has two pairs or more, and is not just a sentence that mentions them."""
    if text.count("=") < 2:
        return False
    pairs, _ = read_pairs(text)
    return len(pairs) >= 2 and len(_QUOTED_VALUE.sub("", text).split()) <= 2.5 * len(pairs)


def _separator(text: str) -> str:
    """The sign between pairs. It is empty if any pair follows a plain blank: `url=/a?b=1&c=2 ms=3` has two pairs."""
    marks = _SEPARATOR.findall(_REMARK.sub("", _QUOTED_VALUE.sub("", text)))
    after_first = marks[1:] if marks and not _FIRST.match(text) else marks
    return "" if not after_first or "" in after_first else str(after_first[0])


def _unescape(text: str) -> str:
    """A writer that leaves some backslash bare, as in a Windows path, has written no codes either."""
    if "\\" not in text:
        return text
    if _STRAY_BACKSLASH.match(text):
        return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[0]), text)
    return _ESCAPE.sub(_character, text)


def _character(escape: re.Match[str]) -> str:
    is_a_code = len(escape[0]) > 2 and "U" not in escape[0]
    return str(json.loads(f'"{escape[0]}"')) if is_a_code else _ESCAPES.get(escape[0][1:], escape[0])


def opens_with_pairs(text: str) -> bool:
    """Whether the text is mostly pairs, with nothing before the first."""
    return is_mostly_pairs(text) and not read_pairs(text)[1]
