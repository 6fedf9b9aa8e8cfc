"""The kinds of personal data that stand anywhere in a column's text, however seldom."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from agent.errors import Misfit
from agent.pipeline.steps.masking.personal import Finder
from agent.sdk import Recognizer
from agent.values.columns import are_texts

# The kinds that show in running text, each with what is quick to search for.
_CLUES = {
    "ipv4": re.compile(r"\.\d{1,3}\.\d{1,3}\.\d"),
    "ipv6": re.compile(r":(?::[0-9a-fA-F]{1,4}\b|\w{1,4}:\w{1,4}:\w{1,4}:\w{1,4}:\w{1,4}:\w)"),
    "email": re.compile(r"@[\w-]++\.\w"),
    "mac_address": re.compile(r"[:-]\w\w[:-]\w\w[:-]\w\w[:-]\w\w[:-]\w\w\b"),
}
_VERSION = re.compile(r"[A-Za-z]/[\d.]*$")  # of a product, as in Chrome/120.0.0.0
_AROUND = 70  # characters
_MOST_TRIED, _CELLS_TOGETHER = 300, 20_000


def mentioned_in(cells: Sequence[Any], recognizers: Iterable[Recognizer]) -> set[str]:
    """The short names of the recognizers whose data stand somewhere in the cells."""
    wanted = {each.short_name: Finder([each]) for each in recognizers if each.short_name in _CLUES}
    found, remaining = set[str](), iter(cells)
    while wanted and (some := list(islice(remaining, _CELLS_TOGETHER))):
        text = "\n".join(some if are_texts(some) else map(str, some))
        for name in list(wanted):
            with suppress(Misfit):  # the report has a warning for a recognizer that fails
                if any(wanted[name].spans(word, True) for word in islice(_words(name, text), _MOST_TRIED)):
                    found.add(name)
                    del wanted[name]
    return found


def _words(name: str, text: str) -> Iterator[str]:
    """The distinct words of the text that have this recognizer's clue."""
    seen = set()
    for clue in _CLUES[name].finditer(text):
        before = text[max(0, clue.start() - _AROUND) : clue.start()]
        word = re.split(r"\s", before)[-1] + text[clue.start() : clue.end() + _AROUND].split(None, 1)[0]
        if word not in seen and not _VERSION.search(before):
            seen.add(word)
            yield word
