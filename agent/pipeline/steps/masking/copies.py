"""Finding the copies of known values in text."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from agent.pipeline.steps.masking.dates import ISO_DATE, in_figures, named_in
from agent.values.text.escapes import has_escapes, views
from agent.values.text.syntax import IPV4

Span = tuple[int, int]

SHORTEST = 4  # a shorter value turns up in other text by chance, and hiding it there would give it away

_SHORTEST_NUMBER = 7  # digits
_GROUPING = " ()+./:_\xa0\u2010\u2011\u2012\u2013\u2014\u2015-"
_UNGROUP = str.maketrans("", "", _GROUPING)
_HAS_A_LONG_NUMBER = re.compile(rf"(?!{IPV4}\Z)(?:\D*+\d){{{_SHORTEST_NUMBER}}}").match
_NATIONAL_DIGITS = (10, 9)  # what is left of a telephone number without its country
_DIALLED_FIRST = re.compile(r"(?:(?:\+|\b00)\d{1,3}[ .-]?(?:\(0\) ?)?|\b1[.-]?|\+)?\(?$")
_LONGEST_LEAD = 11
_FEW = 16  # needles; more are not searched for one by one


class Copies:
    """Finds some values in any letter case, however they are escaped, and long numbers however they are grouped."""

    def __init__(self, secrets: Iterable[str]) -> None:
        self.secrets = set(secrets)
        self._folded, self._numbers = _Needles(), _Needles()
        self._with_blanks = False
        self._dates = set(filter(ISO_DATE.fullmatch, self.secrets))
        for secret in self.secrets:
            if len(secret) >= SHORTEST:
                self._folded.setdefault(secret.lower(), []).append(secret)
                self._with_blanks |= " " in secret
                for number in numbers_of(secret):
                    self._numbers.setdefault(number, []).append(secret)

    def found_in(self, text: str) -> list[tuple[int, int, list[str]]]:
        """Each start and end, with the secrets that it is a copy of."""
        with_blanks = self._with_blanks or bool(self._numbers)
        if not (has_escapes(text) or (with_blanks and "+" in text)):
            return self._in_plain(text)
        return [
            (view.places[start], view.places[end], secrets)
            for view in views(text, with_blanks)
            for start, end, secrets in self._in_plain(view.text)
        ]

    def anywhere_in(self, text: str) -> list[Span]:
        """Of any length, and also inside a word."""
        return [
            found.span() for secret in self.secrets for found in re.finditer(f"(?i){re.escape(secret)}", text)
        ]

    @cached_property
    def _as_written(self) -> "_Needles":
        return _Needles({secret: [secret] for secret in self.secrets if len(secret) >= SHORTEST})

    def _in_plain(self, text: str) -> list[tuple[int, int, list[str]]]:
        lower, needles = text.lower(), self._folded
        if len(lower) != len(text):  # its places would be wrong
            lower, needles = text, self._as_written
        if found := needles.occurrences(lower):
            found = [each for each in found if _stands_alone(lower, each[0], each[1])]
        if self._dates:
            found += [(start, end, [date]) for start, end, date in named_in(lower, self._dates)]
        return [*found, *self._regrouped(lower)] if self._numbers else found

    def _regrouped(self, lower: str) -> Iterator[tuple[int, int, list[str]]]:
        if found := self._numbers.occurrences(ungrouped(lower)):
            places = [place for place, sign in enumerate(lower) if sign not in _GROUPING]
            for at, last, secrets in found:
                start, end = places[at], places[last - 1] + 1
                lead = _DIALLED_FIRST.search(lower, max(0, start - _LONGEST_LEAD), start)
                if _stands_alone(lower, first := lead.start() if lead else start, end):
                    yield first, end, secrets


class _Needles(dict[str, list[str]]):
    """Each text to search for, with the secrets that it stands for. None is added after the first search."""

    _lengths: dict[str, set[int]] | None = None

    def occurrences(self, haystack: str) -> list[tuple[int, int, list[str]]]:
        if len(self) > _FEW:
            return self._by_their_starts(haystack)
        found = []
        for needle, secrets in self.items():
            end = 0
            while (start := haystack.find(needle, end)) >= 0:
                found.append((start, end := start + len(needle), secrets))
        return found

    def _by_their_starts(self, haystack: str) -> list[tuple[int, int, list[str]]]:
        if self._lengths is None:
            self._lengths = {}
            for needle in self:
                self._lengths.setdefault(needle[:SHORTEST], set()).add(len(needle))
        return [
            (start, start + length, secrets)
            for start in range(len(haystack))
            for length in self._lengths.get(haystack[start : start + SHORTEST], ())
            if start + length <= len(haystack) and (secrets := self.get(haystack[start : start + length]))
        ]


def ungrouped(text: str) -> str:
    return text.translate(_UNGROUP)


def numbers_of(secret: str) -> Collection[str]:
    """The digits by which it is found in other groups. Those make another address of an IP address."""
    if not _HAS_A_LONG_NUMBER(secret):
        return ()
    if date := ISO_DATE.fullmatch(secret):
        return in_figures(*date.groups())
    bare = ungrouped(secret).lower()
    national = [bare[-count:] for count in _NATIONAL_DIGITS if secret[0] == "+" and bare.isdigit()]
    if secret.lstrip("(").startswith("0") and len(bare) > _NATIONAL_DIGITS[-1] and bare.isdigit():
        national = [bare[1:]]
    return {bare, *national, *(f"0{digits}" for digits in national)}


def _stands_alone(text: str, start: int, end: int) -> bool:
    """Whether it is not the start or end of a longer word or number."""
    return not (
        (start and _is_of_one_word(text[start - 1 : start + 1])) or _is_of_one_word(text[end - 1 : end + 1])
    )


def _is_of_one_word(pair: str) -> bool:
    return (pair.isalpha() or pair.isdigit()) and len(pair) == 2 and pair.isascii()
