"""Headers whose words are run together or shortened: `billingcity`, `custfirstname`, `fiscalyr`."""

import re
from functools import lru_cache

from agent.values.names.vocabulary import SHORT_FORMS, SUBJECTS, WORDS
from agent.values.names.words import words_of

Words = tuple[str, ...]

_SHORTEST, _LONGEST = 3, 40
_LONG_ENOUGH_TO_LEAD = 6  # letters of known words, before one that is unknown
_SHORT_ENDINGS = ("id", "no", "ip", "at", "cd", "dt", "nm", "yr")
_SUFFIX = re.compile(
    r"e?s|e?d|ing|e?rs?|l?ly|a?ll?y?|ments?|ness|less|ship|wide|a?t?ions?|i?ty|ive|able|[ae]n(?:ce|t)"
)


def parted(words: Words) -> Words:
    return tuple(part for word in words for part in _parts(word))


def spelt_out(words: Words) -> Words:
    return tuple(SHORT_FORMS.get(word, word) for word in words)


@lru_cache(maxsize=4096)
def _parts(word: str) -> Words:
    """The known words that make up a compound; or else the known words at one end of it, and the rest."""
    if len(word) > _LONGEST:
        return (word,)
    return _known(word) or _with_unknown_start(word) or _with_unknown_end(word) or (word,)


@lru_cache(maxsize=4096)
def _known(text: str) -> Words:
    """The fewest known words that make up the text, or none."""
    if text in WORDS:
        return (text,)
    ways = [
        (text[:cut], *rest)
        for cut in range(len(text) - 2, _SHORTEST - 1, -1)
        if text[:cut] in WORDS and (rest := _ending(text[cut:]))
    ]
    return min(ways, key=len, default=())


def _ending(text: str) -> Words:
    if text.startswith("of") and text not in WORDS and (rest := _known(text[2:])):
        return ("of", *rest)
    return (text,) if text in _SHORT_ENDINGS else _known(text) if len(text) >= _SHORTEST else ()


def _with_unknown_start(word: str) -> Words:
    """A short word may end a longer one by chance, so the known part needs one of the usual subjects."""
    for cut in range(1, len(word)):
        rest = _known(word[cut:])
        is_chance = rest == ("city",) and word[cut - 1] in "aio"  # as in tenacity
        if not SUBJECTS.isdisjoint(rest) and not is_chance:
            return (word[:cut], *rest)
    return ()


def _with_unknown_end(word: str) -> Words:
    for cut in range(len(word) - 2, _SHORTEST, -1):
        start, rest = _known(word[:cut]), word[cut:]
        if start and (cut >= _LONG_ENOUGH_TO_LEAD or start[-1] in SUBJECTS) and len(rest) >= _SHORTEST:
            return () if _SUFFIX.fullmatch(rest) else (*start, rest)
    return ()


@lru_cache(maxsize=4096)
def header_words(header: str) -> tuple[str, ...]:
    """A header's words in small letters, parted and spelt out: `CUSTCITY` gives customer and city."""
    return spelt_out(parted(words_of(header)))
