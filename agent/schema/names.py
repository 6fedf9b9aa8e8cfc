"""Telling that two names are the same one, however each is spelt."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import lru_cache

from agent.values.names.words import fold, without_accents, words_of

MISSPELT = 0.8  # as alike as `emial` and `email`; `name` and `game` are less so
_BETWEEN_DIGITS = re.compile(r"(?<=\d)[\W_]+(?=\d)")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z]|[A-Z]{2})|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[a-z]{2})(?=[A-Z])")
_SPELT_OUT = str.maketrans({"%": " percent ", "#": " no ", "£": " gbp ", "€": " eur ", "'": None, "’": None})
_SIGNS = re.compile(r"[^\w\0]|_")


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """`Paid Date`, `paid_date` and `paidDate` have one key. `q1.2` and `q12` do not."""
    return _SIGNS.sub("", _BETWEEN_DIGITS.sub("\0", fold(name))) or name.strip()


def _blanks_folded(name: str) -> str:
    return " ".join(fold(name).split())


@lru_cache(maxsize=4096)
def _symbols(name: str, category: str) -> set[str]:
    return {sign for sign in name if unicodedata.category(sign) == category and sign not in "|~"}


def symbols_agree(one: str, other: str) -> bool:
    """`Price £` may be `price`, but is not `Price $`. `Votes %` is not `Votes`, nor `65+` `65`."""
    first, second = _symbols(one, "Sc"), _symbols(other, "Sc")
    are_signs_equal = _symbols(one, "Sm") == _symbols(other, "Sm") and ("%" in one) == ("%" in other)
    return are_signs_equal and (not first or not second or first == second)


class Names:
    """The names that a pipeline knows among some fields that stand side by side, each with its aliases."""

    def __init__(self, known: Iterable[str], aliases: Mapping[str, Sequence[str]] | None = None) -> None:
        self.known = list(known)
        self._spellings = [
            (spelling, name) for name in self.known for spelling in (name, *(aliases or {}).get(name, ()))
        ]
        self.keys = {name_key(spelling) for spelling, _ in self._spellings}

    def match(self, found: Iterable[str]) -> dict[str, str]:
        """For each of these names that is a known one, that name. The closest spelling wins, and a tie is no match."""
        left, known = list(found), set(self.known)
        matched = {name: name for name in left if name in known}
        for key in (str, _blanks_folded, name_key):
            left = [name for name in left if name not in matched]
            matched |= self._pairs(left, set(matched.values()), key) if left else {}
        return matched

    def _pairs(self, found: list[str], taken: set[str], key: Callable[[str], str]) -> dict[str, str]:
        free: dict[str, list[tuple[str, str]]] = {}
        for spelling, name in self._spellings:
            if name not in taken:
                free.setdefault(key(spelling), []).append((spelling, name))
        claims: dict[str, list[str]] = {}
        for text in found:
            names = {name for spelling, name in free.get(key(text), ()) if symbols_agree(text, spelling)}
            if len(names) == 1:
                claims.setdefault(names.pop(), []).append(text)
        return {texts[0]: name for name, texts in claims.items() if len(texts) == 1}


def snake_case(name: str) -> str:
    """`Paid Date` is `paid_date`, `CO2 (%)` is `co2_percent`, and `orderID` is `order_id`."""
    spaced = _HUMP.sub(" ", without_accents(name)).translate(_SPELT_OUT)
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", spaced).lower())) or "column"


def closest(name: str, others: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The name that is most like this one, if any is like it."""
    by_key = {name_key(other): other for other in others}
    return next((by_key[key] for key in get_close_matches(name_key(name), by_key, 1, cutoff)), None)


def are_alike(one: str, other: str) -> bool:
    """Whether one name could be the other misspelt, or with more words."""
    fewer, more = sorted((set(words_of(one)), set(words_of(other))), key=len)
    return bool(fewer and fewer <= more) or closest(one, [other], MISSPELT) is not None
