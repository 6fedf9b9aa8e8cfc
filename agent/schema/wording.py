"""How alike two headers are."""

import re
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import permutations
from typing import NamedTuple

from agent.schema.names import MISSPELT, name_key, symbols_agree
from agent.schema.synonyms import are_synonyms, in_english
from agent.values.names.compounds import header_words
from agent.values.names.vocabulary import WORDS
from agent.values.names.words import words_of
from agent.values.times.calendars import month_names

SAME_WORDS, LIKE_WORDS, MORE_WORDS, _SOME_WORDS = 1.0, 0.85, 0.7, 0.6

_JOINING_WORDS = frozenset({"of", "the", "or", "and", "on", "at", "de", "du", "des", "la", "van", "der"})
_SHORTEST_STEM, _SHORTEST_MISSPELT = 2, 5
_MOST_SHORTENED = 8  # words
_LETTERS_CUT = 3  # count is no short form of country
_CONTRASTS = [words.split() for words in (
    "min max minimum maximum average mean median", "high low", "start end", "from to", "first last", "in out",
    "open close", "net gross", "debit credit", "import export", "male female", "billing shipping", "incl excl",
    "latitude longitude", "payer payee", "employer employee", "origin destination", "buyer seller",
    "sender recipient", "kg lb lbs g oz", "km mi miles m ft", "eur usd gbp",
)]  # fmt: skip
_NEGATIONS = ("un", "in", "non")
_SCALES = frozenset({"000", "000s", "thousands", "millions"})


class Wording(NamedTuple):
    likeness: float
    """From 0 to 1."""
    has_a_clash: bool = False
    """Whether the headers share words but each has one of its own, or differ in a figure or a symbol."""
    are_opposed: bool = False
    """Whether the headers name two sides of one thing, as `min` and `max` do."""


def wording(old: str, new: str) -> Wording:
    """Compare two headers. Their translations never count as more than alike, as a word may have several."""
    as_written, translated = _compared(old, new), (_translated(old), _translated(new))
    if as_written.are_opposed or as_written.likeness >= LIKE_WORDS or translated == (old, new):
        return as_written
    found = _compared(*translated)
    found = found._replace(likeness=LIKE_WORDS * found.likeness)
    return found if found.are_opposed or found.likeness > as_written.likeness else as_written


def share_said(header: str, sentence: str) -> float:
    """How many of the header's words the sentence has, from 0 to 1."""
    own, said = _words(_translated(header)), set(_words(_translated(sentence)))
    found = [
        max((_as_one_word(word, other) for other in said if len(other) > _SHORTEST_STEM), default=0)
        for word in own
    ]
    return sum(found) / max(1, len(own))


def is_readable(header: str) -> bool:
    """Whether the header has a known word, as `d1` and `column_7` have not."""
    return any(word in WORDS or in_english(word) != (word,) for word in header_words(header))


@lru_cache(maxsize=4096)
def _translated(header: str) -> str:
    words = words_of(header)
    english = tuple(each for word in words for each in in_english(word))
    return header if english == words else " ".join(english)


def _compared(old: str, new: str) -> Wording:
    fewer, more = sorted((_words(old), _words(new)), key=len)
    if _are_opposed(set(fewer) - set(more), set(more) - set(fewer)):
        return Wording(0, True, True)
    has_other_marks = _figures(fewer) != _figures(more) or not symbols_agree(old, new)
    matches = [best for word in fewer if (best := max(_as_one_word(word, other) for other in more))]
    if fewer and len(matches) == len(more):
        return Wording(min(matches), has_other_marks)
    if _is_shortened(old, new):
        return Wording(LIKE_WORDS, has_other_marks)
    if fewer and len(matches) == len(fewer):
        return Wording(MORE_WORDS * min(matches), has_other_marks)
    return Wording(_SOME_WORDS * sum(matches) / max(1, len(more)), has_other_marks or bool(matches))


@lru_cache(maxsize=4096)
def _words(header: str) -> list[str]:
    return [word for word in header_words(header) if word not in _JOINING_WORDS]


def _figures(words: list[str]) -> list[str]:
    return [word for word in words if word.isdigit()]


def _are_opposed(own: set[str], others: set[str]) -> bool:
    """`own` and `others` are the words that each header has and the other lacks."""
    if not _contrasts_of(own).isdisjoint(_contrasts_of(others)):
        return True
    is_negated = any(
        no + word in other for one, other in permutations((own, others)) for word in one for no in _NEGATIONS
    )
    return is_negated or not _SCALES.isdisjoint(own | others)


def _contrasts_of(words: set[str]) -> set[int]:
    return {group for word in words for group in _contrasts_with(word)}


@lru_cache(maxsize=4096)
def _contrasts_with(word: str) -> list[int]:
    return [place for place, words in enumerate([*_CONTRASTS, list(month_names("en"))]) if word in words]


@lru_cache(maxsize=1 << 16)
def _as_one_word(one: str, other: str) -> float:
    """How alike two words are. Only a usual word is surely meant by a short form or a slip: Johnson is not Johnston."""
    short, long = sorted((one, other), key=len)
    if one == other or (short, long) == ("no", "number"):
        return SAME_WORDS
    if short.isdigit() or long.isdigit():
        return 0
    if as_short_form := _as_short_form(short, long):
        return as_short_form
    if _are_spelt_alike(short, long):
        return SAME_WORDS if _is_a_slip(short, long) else LIKE_WORDS
    return LIKE_WORDS * are_synonyms(one, other)


def _as_short_form(short: str, long: str) -> float:
    if len(short) >= _SHORTEST_STEM and long.startswith(short):
        return SAME_WORDS if long in WORDS and len(long) - len(short) >= _LETTERS_CUT else LIKE_WORDS
    if len(short) > _SHORTEST_STEM and long in WORDS and short == _without_vowels(long):
        return LIKE_WORDS if short in WORDS else SAME_WORDS
    return 0


def _are_spelt_alike(short: str, long: str) -> bool:
    if len(short) < _SHORTEST_MISSPELT or short[0] != long[0]:
        return False
    return SequenceMatcher(None, short, long).ratio() >= MISSPELT


def _is_a_slip(short: str, long: str) -> bool:
    """Whether just one of the two is a usual word, and the other drops, adds or swaps letters."""
    return (short in WORDS) != (long in WORDS) and (len(short) < len(long) or sorted(short) == sorted(long))


def _is_shortened(old: str, new: str) -> bool:
    """Whether one header is the other without its vowels, or the starts of its words, as `caporrev` and `dob` are."""
    return name_key(old)[:1] == name_key(new)[:1] and any(
        len(key := name_key(short)) > _SHORTEST_STEM
        and (key == _without_vowels(name_key(long)) or _is_made_of_starts(key, header_words(long)))
        for short, long in permutations((old, new))
    )


def _is_made_of_starts(key: str, words: tuple[str, ...]) -> bool:
    """Whether the key is made of each word's initial, or of at least two first letters of each word."""
    if not 1 < len(words) <= _MOST_SHORTENED:
        return False
    starts = ["|".join(word[:end] for end in range(_SHORTEST_STEM, len(word) + 1)) or word for word in words]
    return key == "".join(word[0] for word in words) or bool(re.fullmatch(f"(?:{')(?:'.join(starts)})", key))


def _without_vowels(key: str) -> str:
    return key[:1] + "".join(letter for letter in key[1:] if letter not in "aeiou")
