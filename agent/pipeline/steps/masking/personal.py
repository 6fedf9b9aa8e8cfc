"""Finding personal values in text: copies of known ones, and whatever some recognizers accept."""

import re
from collections.abc import Iterable, Iterator, Sequence

from agent.errors import Misfit
from agent.plugins.blame import FAULTS, blame
from agent.sdk import Recognizer
from agent.values.escapes import views
from agent.values.syntax import IPV4

Span = tuple[int, int]

SHORTEST = 4  # a shorter value turns up in other text by chance, and hiding it there would give it away

_SHORTEST_NUMBER, _LONGEST_VALUE = 7, 120
_GROUPING = re.compile(r"[ ()+./:_\xa0\u2010-\u2015-]")
_NATIONAL_DIGITS = (10, 9)  # what is left of a telephone number without its country
_DIALLED_FIRST = re.compile(r"(?:(?:\+|\b00)\d{1,3}[ .-]?(?:\(0\) ?)?|\b1[.-]?|\+)?\(?$")
_LONGEST_LEAD = 11
_NAME = r"[^\W\d_a-zß-ÿ][^\W\d_]*+(?:['-][^\W\d_]++)?\.?"
# Where in a text a personal value may stand. Each is bounded, so the search takes linear time.
_CANDIDATES = [
    re.compile(pattern)
    for pattern in (
        r"\w[\w.@%+-]{2,250}\w",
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
_GOES_ON_BEFORE, _GOES_ON_AFTER = re.compile(r"\d[.:/-]|[0-9a-f]-"), re.compile(r"[.:/]\d|-[0-9a-f]|[^\W_]")


class Copies:
    """Finds some values in any letter case, however they are escaped, and long numbers however they are grouped."""

    def __init__(self, secrets: Iterable[str]) -> None:
        self._secrets = [secret for secret in secrets if len(secret) >= SHORTEST]
        self._numbers = {number for secret in self._secrets for number in _ungrouped(secret)}

    def spans(self, text: str) -> list[Span]:
        return [
            (view.places[start], view.places[end])
            for view in (views(text) if self._secrets else ())
            for start, end in self._in_plain(view.text)
        ]

    def _in_plain(self, text: str) -> Iterator[Span]:
        lower = text.lower() if len(text.lower()) == len(text) else text
        for secret in self._secrets:
            needle = secret.lower() if lower == text.lower() else secret
            yield from (span for span in _occurrences(needle, lower) if _stands_alone(lower, *span))
        if self._numbers:
            yield from self._regrouped(lower)

    def _regrouped(self, lower: str) -> Iterator[Span]:
        bare = _GROUPING.sub("", lower)
        if found := [span for number in self._numbers for span in _occurrences(number, bare)]:
            places = [place for place, sign in enumerate(lower) if not _GROUPING.match(sign)]
            for start, end in ((places[at], places[last - 1] + 1) for at, last in found):
                lead = _DIALLED_FIRST.search(lower, max(0, start - _LONGEST_LEAD), start)
                if _stands_alone(lower, first := lead.start() if lead else start, end):
                    yield first, end


def recognised(text: str, recognizers: Sequence[Recognizer], only_unmistakable: bool) -> list[Span]:
    return [
        (view.places[start], view.places[end])
        for view in (views(text) if recognizers else ())
        for start, end in _recognised(view.text, recognizers, only_unmistakable)
    ]


def _recognised(text: str, recognizers: Sequence[Recognizer], only_unmistakable: bool) -> Iterator[Span]:
    for shorter_and_shorter in _candidates(text):
        for start, end in shorter_and_shorter:
            word = text[start:end]
            accepting = [each for each in recognizers if len(word) >= SHORTEST and accepts(each, word)]
            is_likely = accepting and not only_unmistakable and _is_a_value_of_its_own(text, start, end)
            if is_likely or any(accepts(each, word, unmistakably=True) for each in accepting):
                yield start, end
                break


def _candidates(text: str) -> Iterator[list[Span]]:
    whole = text.strip()
    if len(whole) <= _LONGEST_VALUE and (whole.count(" ") < 2 or any(map(str.isdigit, whole))):
        yield [(text.index(whole), text.index(whole) + len(whole))]
    for pattern in _CANDIDATES:
        yield from ([match.span(pattern.groups)] for match in pattern.finditer(text))
    for pattern in _OPEN_ENDED:
        for start, end in (match.span(1) for match in pattern.finditer(text)):
            yield [(start, cut) for cut in range(end, start, -1) if cut == end or text[cut] == " "]


def _is_a_value_of_its_own(text: str, start: int, end: int) -> bool:
    """Not an everyday word in a sentence, nor digits out of a time, a decimal or an id."""
    if text[start:end].islower():
        return text[start:end] == text.strip()
    is_torn = _GOES_ON_BEFORE.fullmatch(text[max(0, start - 2) : start]) or _GOES_ON_AFTER.match(text, end)
    return not (is_torn and text[end - 1].isdigit())


def accepts(recognizer: Recognizer, word: str, unmistakably: bool = False) -> bool:
    try:
        return recognizer.is_unmistakable(word) if unmistakably else recognizer.test(word)
    except FAULTS as error:
        raise Misfit(f"{recognizer.short_name}: {blame(error, type(recognizer).__module__)}") from None


def _ungrouped(secret: str) -> list[str]:
    """Other groups make another address of an IP address."""
    bare = _GROUPING.sub("", secret).lower()
    if sum(map(str.isdigit, bare)) < _SHORTEST_NUMBER or re.fullmatch(IPV4, secret):
        return []
    national = [bare[-count:] for count in _NATIONAL_DIGITS if secret[0] == "+" and bare.isdigit()]
    if secret.lstrip("(").startswith("0") and len(bare) > _NATIONAL_DIGITS[-1] and bare.isdigit():
        national = [bare[1:]]
    return [bare, *national, *(f"0{digits}" for digits in national)]


def _occurrences(needle: str, haystack: str) -> Iterator[Span]:
    start = haystack.find(needle)
    while start >= 0:
        yield start, start + len(needle)
        start = haystack.find(needle, start + len(needle))


def _stands_alone(text: str, start: int, end: int) -> bool:
    """Whether it is not the start or end of a longer word or number."""
    pairs = (text[start - 1 : start + 1] if start else "", text[end - 1 : end + 1])
    return not any(len(pair) == 2 and pair.isascii() and (pair.isalpha() or pair.isdigit()) for pair in pairs)
