"""The key or the word that says what a value is, before it or after it."""

import re
from collections.abc import Container, Sequence

from agent.values.messages.pieces import (
    ADDRESSES,
    FILLERS,
    FUNCTION_WORDS,
    MEASURED,
    PREPOSITIONS,
    Piece,
    constant_at,
)
from agent.values.messages.tokens import OPENERS
from agent.values.names.words import words_of

NEUTRAL = {"name": "value", "bare": "value", "figure": "value", "digits": "value", "percent": "share"}
"""The name of a value whose kind says nothing of what the value is."""
MORE = "_more"
"""Ends the name of the list for a name's further values."""
SYNONYMS = {"User": "user", "username": "user", "Username": "user", "proto": "protocol", "PROTO": "protocol"}
DIRECTIONS = {
    word: name
    for name, words in {
        "from": "from by rhost",
        "to": "to",
        "src": "src source",
        "dst": "dst dest destination",
        "client": "client",
    }.items()
    for word in words_of(words)
}
"""The name of an address after each of these words."""

_BEFORE_A_VALUE = OPENERS | {"/", "#"}
_PARTICIPLE = re.compile(r"[a-z]{2,}ed|sent|read|written|lost|free|left|total|remaining|available")
_PLURAL = re.compile(r"[a-z]+[^isu]s")
_PLURAL_ENDING = re.compile(r"(?:(?<=ss)|(?<=[cs]h)|(?<=x))es$|(?<!s)s$")
_NO_NOUNS = FUNCTION_WORDS | PREPOSITIONS | {"ok"}
_WORDS_TO_A_NOUN = 3  # as in `4 more login failures`
_UNFIT = re.compile(r"[{}:]")


def free_name(wanted: str, taken: Container[str]) -> str:
    if wanted not in taken:
        return wanted
    number = 2
    while (name := f"{wanted}_{number}") in taken:
        number += 1
    return name


def usual_name(key: str) -> str:
    """What a message's value may be called that has this key."""
    return SYNONYMS.get(key) or DIRECTIONS.get(key.lower(), key)


def singular(word: str) -> str:
    """The singular of an English noun, so that `1 retry` and `2 retries` give one name."""
    return word[:-3] + "y" if word.endswith("ies") else _PLURAL_ENDING.sub("", word)


def has_a_key(pieces: Sequence[Piece], at: int) -> bool:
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
    start = at - (constant_at(pieces, at - 1) in _BEFORE_A_VALUE and not pieces[at].spaced)
    mark = constant_at(pieces, start - 1)
    if mark == "=":
        return start - 2 if constant_at(pieces, start - 2)[:1].isalnum() else None
    if mark != ":" and _stands_apart(pieces, start, at):
        return None
    place = start - 1 - (mark == ":")
    while constant_at(pieces, place) in FILLERS:
        place -= 1
    word = constant_at(pieces, place)
    return place if word[:1].isalpha() and word.lower() not in FUNCTION_WORDS else None


def _stands_apart(pieces: Sequence[Piece], start: int, at: int) -> bool:
    """The word before is no name in `gate[192.0.2.1]`, nor in `closed (by peer)`."""
    if pieces[start].spaced:
        return pieces[start].text == "(" and pieces[at].kind == "text"
    return pieces[at].kind in ADDRESSES


def place_of_word_after(pieces: Sequence[Piece], at: int) -> int | None:
    """The word that names an amount better than any before it: `700 bytes received`, `with 3 workers`."""
    if at >= len(pieces) or pieces[at].kind not in MEASURED:
        return None
    if at and not pieces[at].spaced and pieces[at - 1].text != "(":
        return None
    is_restated = constant_at(pieces, at + 1) == "(" and constant_at(pieces, at + 3) == ")"
    after = at + 1 + 3 * is_restated
    label = label_of(pieces, at)
    has_a_label = label is not None and (label in ("at", "port") or label not in PREPOSITIONS)
    if pieces[at].kind == "number":
        return None if has_a_label else _place_of_noun(pieces, after, opens_a_clause=label is None)
    is_keyed = constant_at(pieces, at - 1) in (":", "=")
    return None if is_keyed else _place_of_participle(pieces, after, label if has_a_label else None)


def _place_of_participle(pieces: Sequence[Piece], at: int, label: str | None) -> int | None:
    """The participle that names the amount before it. `limit 5s exceeded` and `sent 1 KB received 2 KB` have none."""
    if not _PARTICIPLE.fullmatch(constant_at(pieces, at)):
        return None
    is_best = _ends_a_clause(pieces, at) and (label is None or _PARTICIPLE.fullmatch(label))
    return at if is_best or place_of_word_after(pieces, at + 1) else None


def _place_of_noun(pieces: Sequence[Piece], start: int, opens_a_clause: bool) -> int | None:
    """The place of the noun that says what a number counts."""
    for at in range(start, start + _WORDS_TO_A_NOUN):
        word = constant_at(pieces, at)
        if not (word.isalpha() and word.islower()) or word in _NO_NOUNS:
            return None
        if _PLURAL.fullmatch(word) or (at == start and opens_a_clause and _ends_a_clause(pieces, at)):
            return None if constant_at(pieces, at + 1) in ("=", ":") else at
    return None


def _ends_a_clause(pieces: Sequence[Piece], at: int) -> bool:
    return at + 1 == len(pieces) or constant_at(pieces, at + 1) in (",", ";", ".", ")", "and", "in")
