"""Finding in text whatever some recognizers accept."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import cast

from agent.pipeline.steps.masking.copies import SHORTEST, Span
from agent.plugins.blame import FAULTS, as_misfit, is_built_in
from agent.sdk import Recognizer
from agent.values.text.escapes import has_escapes, in_all_layers, views
from agent.values.text.syntax import IPV4

ADDRESSES = ("ipv4", "ipv6")

_LONGEST_VALUE = 120
_LONGEST_REMEMBERED = 400
BETWEEN_WORDS = '=,;"<>()[]{}|\0'
_REST_OF_A_WORD = re.compile(rf"[^\s{re.escape(BETWEEN_WORDS)}]*+")
_NAME = r"[^\W\d_a-zß-ÿ][^\W\d_]*+(?:['-][^\W\d_]++)?\.?"
_PLAIN_WORD = re.compile(r"\w[\w.@%+-]{2,250}\w")
# Where in a text a personal value may stand. Each is bounded, so the search takes linear time.
_CANDIDATES = [
    re.compile(pattern)
    for pattern in (
        _PLAIN_WORD.pattern,
        r"[\w.+-]{1,64}+@[\w.-]{1,180}\w",
        rf"(?<!\d)(?=({IPV4}))",
        r"(?i)(?<![0-9a-z])(?=((?:[0-9a-f]{0,4}:){2,7}[0-9a-f]{0,4}))",
        r"(?<!\d)(?=(\d{4}(?:[ -]\d{4}){3}))",
        r"\b[A-Z]{2}\d\d(?: [A-Z0-9]{4}){2,7}(?: [A-Z0-9]{1,3}\b)?",
    )
]
# These may run on into what follows, so they are also tried without their last words.
_OPEN_ENDED = [
    re.compile(pattern)
    for pattern in (
        r"(?<![^\W_])(?<![(+])(?=(\+?\(?\d{1,6}(?:\)?[ .-]?\(?\d{1,6}+){1,6}))",
        rf"\b(?=((?:\d{{1,6}}\w? |{_NAME},? )(?:{_NAME} ){{0,2}}{_NAME}))",
    )
]
_GOES_ON_BEFORE = re.compile(r"\d[.:/-]|[0-9a-f]-")
_GOES_ON_AFTER = re.compile(r"[.:/]\d|-[0-9a-f]|[^\W_]")


def with_both_ip_versions(some: list[Recognizer], every: Mapping[str, Recognizer]) -> list[Recognizer]:
    """Add the other version of IP address, as whoever hides addresses of one version means both."""
    has_an_address = any(each.short_name in ADDRESSES for each in some)
    kin = (every[name] for name in ADDRESSES if has_an_address and name in every)
    return list(dict.fromkeys([*some, *kin]))


class Finder:
    """Finds what some recognizers accept. If they all have clues, it looks only where a clue is."""

    def __init__(self, recognizers: Sequence[Recognizer]) -> None:
        self.recognizers = recognizers
        # A user's class may have inherited a clue that its own values lack.
        clues = [each.clue if is_built_in(type(each)) else "" for each in recognizers]
        self._clues = list(map(re.compile, clues))  # joined into one pattern, they take twice as long
        self.finds_words = all(clues) and all(each.is_one_word for each in recognizers)
        self._remembered = lru_cache(maxsize=8192)(self._in_stretch)

    def passing(self, texts: Sequence[str]) -> list[int]:
        """The places of the texts in which `spans` may find anything."""
        if not self.may_find("\0".join(texts)):
            return []
        with_a_clue = set(filter(self.may_find, set(texts)))
        return [place for place, text in enumerate(texts) if text in with_a_clue]

    def may_find(self, text: str) -> bool:
        layers = in_all_layers(text) if self.recognizers else ""
        return self._has_a_clue(layers if self.finds_words else layers.replace("+", " "))

    def _has_a_clue(self, text: str) -> bool:
        return any(clue.search(text) for clue in self._clues)

    def spans(self, text: str, only_unmistakable: bool) -> list[Span]:
        if not has_escapes(text) and (self.finds_words or "+" not in text):
            return self._in_one_view(text, only_unmistakable)
        return [
            (view.places[start], view.places[end])
            for view in views(text, with_blanks=not self.finds_words)
            for start, end in self._in_one_view(view.text, only_unmistakable)
        ]

    def _in_one_view(self, text: str, only_unmistakable: bool) -> list[Span]:
        found, length = [], len(text.strip())
        for start, end in self._stretches(text):
            find = self._remembered if end - start <= _LONGEST_REMEMBERED else self._in_stretch
            word = text[start:end]
            spans = find(word, len(word) >= length, only_unmistakable)
            if self.finds_words and "+" in word:
                spans = spans + self._in_one_view(word.replace("+", " "), only_unmistakable)
            found += [(start + first, start + last) for first, last in spans]
        return found

    def _stretches(self, text: str) -> list[Span]:
        """The words with a clue; or, if a value may have blanks, all of a text that has one."""
        if not self.finds_words:
            return [(0, len(text))] if self._has_a_clue(text) else []
        words = []
        for clue in self._clues:
            end = 0
            while found := clue.search(text, end):
                start = found.start()
                while start > end and not (text[start - 1] in BETWEEN_WORDS or text[start - 1].isspace()):
                    start -= 1
                end = cast(re.Match[str], _REST_OF_A_WORD.match(text, found.end())).end()
                words.append((start, end))
        return words

    def _in_stretch(self, text: str, is_whole: bool, only_unmistakable: bool) -> list[Span]:
        is_one_word = self.finds_words and _PLAIN_WORD.fullmatch(text)
        if is_one_word and any(accepts(each, text) for each in self.recognizers):
            return [(0, len(text))]
        return list(_recognised(text, is_whole, self.recognizers, only_unmistakable))


def _recognised(
    text: str, is_whole: bool, recognizers: Sequence[Recognizer], only_unmistakable: bool
) -> Iterator[Span]:
    for shorter_and_shorter in _candidates(text, is_whole):
        for start, end in shorter_and_shorter:
            word = text[start:end]
            accepting = [each for each in recognizers if len(word) >= SHORTEST and accepts(each, word)]
            is_likely = accepting and not only_unmistakable and _is_a_value_of_its_own(text, start, end)
            if is_likely or any(accepts(each, word, unmistakably=True) for each in accepting):
                yield start, end
                break


def _candidates(text: str, is_whole: bool) -> Iterator[list[Span]]:
    whole = text.strip()
    if is_whole and len(whole) <= _LONGEST_VALUE and (whole.count(" ") < 2 or any(map(str.isdigit, whole))):
        yield [(text.index(whole), text.index(whole) + len(whole))]
    for pattern in _CANDIDATES:
        yield from ([match.span(pattern.groups)] for match in pattern.finditer(text))
    for pattern in _OPEN_ENDED:
        for start, end in (match.span(1) for match in pattern.finditer(text)):
            yield [(start, cut) for cut in range(end, start, -1) if cut == end or text[cut] == " "]


def _is_a_value_of_its_own(text: str, start: int, end: int) -> bool:
    """Whether a span is neither an everyday word in a sentence, nor digits out of a time, a decimal or an id."""
    if text[start:end].islower():
        return text[start:end] == text.strip()
    is_torn = _GOES_ON_BEFORE.fullmatch(text[max(0, start - 2) : start]) or _GOES_ON_AFTER.match(text, end)
    return not (is_torn and text[end - 1].isdigit())


def accepts(recognizer: Recognizer, word: str, unmistakably: bool = False) -> bool:
    try:
        return recognizer.is_unmistakable(word) if unmistakably else recognizer.test(word)
    except FAULTS as error:
        raise as_misfit(error, type(recognizer).__module__).after(f"{recognizer.short_name}: ") from None
