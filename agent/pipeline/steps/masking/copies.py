"""Finding the copies of known values in text."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from string import ascii_letters, digits

from agent.pipeline.steps.masking.dates import ISO_DATE, in_figures, named_in
from agent.values.text.escapes import has_escapes, views
from agent.values.text.syntax import IPV4

Span = tuple[int, int]
Found = dict[str, list[Span]]
"""Each secret that has copies in a text, with their spans."""

SHORTEST = 4  # a shorter value turns up in other text by chance, and hiding it there would give it away

_SHORTEST_NUMBER = 7  # digits
GROUPING = " ()+./:_\xa0\u2010\u2011\u2012\u2013\u2014\u2015-"
_UNGROUP = str.maketrans("", "", GROUPING)
_HAS_A_LONG_NUMBER = re.compile(rf"(?!{IPV4}\Z)(?:\D*+\d){{{_SHORTEST_NUMBER}}}").match
SHORTEST_NATIONAL = 9  # digits
_NATIONAL_DIGITS = (10, SHORTEST_NATIONAL)  # what is left of a telephone number without its country
_DIALLED_FIRST = re.compile(r"(?:(?:\+|\b00)\d{1,3}[ .-]?(?:\(0\) ?)?|\b1[.-]?|\+)?\(?$")
_LONGEST_LEAD = 11
_INSIDE_A_WORD = {one + other for run in (ascii_letters, digits) for one in run for other in run}
_FEW = 16  # needles; more are not searched for one by one

could_be_a_number = re.compile(rf"(?=[\deE{GROUPING}]++\Z)(?!{IPV4}\Z)").match
"""Whether a number could be a copy of a secret."""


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
                    self._with_blanks = True

    def found_in(self, text: str) -> Found:
        if not (has_escapes(text) or (self._with_blanks and "+" in text)):
            return self._in_plain(text)
        found: Found = {}
        for view in views(text, self._with_blanks):
            for secret, spans in self._in_plain(view.text).items():
                written = [(view.places[start], view.places[end]) for start, end in spans]
                found.setdefault(secret, []).extend(written)
        return found

    def anywhere_in(self, text: str) -> list[Span]:
        """The copies of secrets of any length, also those inside a word."""
        return [
            found.span() for secret in self.secrets for found in re.finditer(f"(?i){re.escape(secret)}", text)
        ]

    @cached_property
    def _as_written(self) -> "_Needles":
        return _Needles({secret: [secret] for secret in self.secrets if len(secret) >= SHORTEST})

    def _in_plain(self, text: str) -> Found:
        lower, needles = text.lower(), self._folded
        if len(lower) != len(text):  # a place in one would not be the same in the other
            lower, needles = text, self._as_written
        candidates = needles.occurrences(lower)
        if self._numbers:
            candidates += self._regrouped(lower)
        found: Found = {}
        for start, end, secrets in candidates:
            if _stands_alone(lower, start, end):
                for secret in secrets:
                    found.setdefault(secret, []).append((start, end))
        if self._dates:
            for start, end, date in named_in(lower, self._dates):
                found.setdefault(date, []).append((start, end))
        return found

    def _regrouped(self, lower: str) -> Iterator[tuple[int, int, list[str]]]:
        """The long numbers in any grouping, each with what is dialled before it."""
        if found := self._numbers.occurrences(_ungrouped(lower)):
            places = [place for place, sign in enumerate(lower) if sign not in GROUPING]
            for at, last, secrets in found:
                start, end = places[at], places[last - 1] + 1
                lead = _DIALLED_FIRST.search(lower, max(0, start - _LONGEST_LEAD), start)
                yield lead.start() if lead else start, end, secrets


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


def _ungrouped(text: str) -> str:
    return text.translate(_UNGROUP)


def numbers_of(secret: str) -> Collection[str]:
    """The digits by which a long number is found however it is grouped. An IP address, regrouped, is another."""
    if not _HAS_A_LONG_NUMBER(secret):
        return ()
    if date := ISO_DATE.fullmatch(secret):
        return in_figures(*date.groups())
    bare = _ungrouped(secret).lower()
    national = [bare[-count:] for count in _NATIONAL_DIGITS if secret[0] == "+" and bare.isdigit()]
    if secret.lstrip("(").startswith("0") and len(bare) > SHORTEST_NATIONAL and bare.isdigit():
        national = [bare[1:]]
    return {bare, *national, *(f"0{each}" for each in national)}


def _stands_alone(text: str, start: int, end: int) -> bool:
    """Whether a span is not the start or the end of a longer word or number."""
    return text[start - 1 : start + 1] not in _INSIDE_A_WORD and text[end - 1 : end + 1] not in _INSIDE_A_WORD
