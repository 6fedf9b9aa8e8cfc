"""Ruling out the events that cannot hold a copy of their secrets, as most do not.

A sieve hides nothing. It only spares `Copies` a search, so in any doubt it lets an event through.
"""

from collections.abc import Sequence
from itertools import compress, count, islice, zip_longest
from operator import contains

from agent.pipeline.steps.masking.cells import Cells
from agent.pipeline.steps.masking.copies import GROUPING, SHORTEST, SHORTEST_NATIONAL
from agent.pipeline.steps.masking.dates import ISO_DATE
from agent.values.text.escapes import in_all_layers

_MOST_SECRETS = 16  # an event with more is let through, as one search takes less time than so many looks
_IN_NO_TEXT = " "  # as no skeleton has a blank
_BETWEEN_TEXTS = "\1"
_GROUPING_BYTES = GROUPING.encode()


class Sieve:
    def __init__(self, secrets: list[list[str]]) -> None:
        """`secrets` has those of each event."""
        self._every_event = range(len(secrets))
        self._layers = list(map(_needles, islice(zip_longest(*secrets, fillvalue=""), _MOST_SECRETS)))
        """Each layer has one needle for each event: that of its first secret, of its second, and so on."""
        has_more = len(self._layers) == _MOST_SECRETS
        self._crowded = [at for at, own in enumerate(secrets) if len(own) > _MOST_SECRETS] if has_more else []

    def passing(self, columns: list[Cells]) -> set[int]:
        """The places of the events that may have a copy in these columns of text."""
        if not (self._layers and columns):
            return set()
        events, rows = set(self._crowded), _skeletons(list(map(in_all_layers, self._rows(columns))))
        for needles in self._layers:
            events.update(compress(count(), map(contains, rows, needles)))
        return events

    def _rows(self, columns: list[Cells]) -> list[str]:
        """All the texts of each event, joined."""
        full = [cells.values for cells in columns if cells.events == self._every_event]
        if sparse := [cells for cells in columns if cells.events != self._every_event]:
            others: list[list[str]] = [[] for _ in self._every_event]
            for cells in sparse:
                for event, text in zip(cells.events, cells.values, strict=True):
                    others[event].append(text)
            full.append(list(map("\0".join, others)))
        return list(map("\0".join, zip(*full, strict=True)))


def _skeletons(texts: Sequence[str]) -> list[str]:
    """Each text without what may differ in a copy: its letter case, and the signs that group digits."""
    data = _BETWEEN_TEXTS.join(texts).casefold().encode(errors="ignore")  # bytes are far quicker to translate
    skeletons = data.translate(None, _GROUPING_BYTES).decode("latin-1").split(_BETWEEN_TEXTS)
    if len(skeletons) > len(texts):
        return _skeletons([text.replace(_BETWEEN_TEXTS, "") for text in texts])
    return skeletons


def _needles(secrets: Sequence[str]) -> list[str]:
    return list(map(_needle, secrets, _skeletons(secrets)))


def _needle(secret: str, skeleton: str) -> str:
    """The part of a secret's skeleton that is in the skeleton of every copy."""
    if len(secret) < SHORTEST:
        return _IN_NO_TEXT
    if secret[-3] == "-" and ISO_DATE.fullmatch(secret):
        return skeleton[: len("2024")]
    may_be_a_phone = secret[0] in "+(0"
    return skeleton[-SHORTEST_NATIONAL:] if may_be_a_phone else skeleton
