"""Ruling out the events that cannot hold a copy of their secrets, as most do not.

A sieve hides nothing. It only spares `Copies` a search, so in any doubt it lets an event through.
"""

from collections.abc import Sequence
from itertools import compress, count, islice, zip_longest
from operator import contains

from agent.pipeline.steps.masking.copies import GROUPING, SHORTEST, SHORTEST_NATIONAL
from agent.pipeline.steps.masking.dates import ISO_DATE
from agent.values.text.escapes import has_escapes, in_all_layers

_MOST_SECRETS = 16  # an event with more is let through, as one search takes less time than so many looks
_IN_NO_TEXT = " "  # as no skeleton has a blank
_BETWEEN_TEXTS = "\1"
_GROUPING_BYTES = GROUPING.encode()


class Sieve:
    def __init__(self, secrets: list[list[str]]) -> None:
        """`secrets` has those of each event."""
        self._layers = list(map(_needles, islice(zip_longest(*secrets, fillvalue=""), _MOST_SECRETS)))
        """Each layer has one needle for each event: that of its first secret, of its second, and so on."""
        has_more = len(self._layers) == _MOST_SECRETS
        self._crowded = [at for at, own in enumerate(secrets) if len(own) > _MOST_SECRETS] if has_more else []

    def passing(self, rows: list[str]) -> set[int]:
        """The places of the events that may have a copy. `rows` has the text of each event."""
        if not self._layers:
            return set()
        if has_escapes("".join(rows)):
            rows = list(map(in_all_layers, rows))
        events, skeletons = set(self._crowded), _skeletons(rows)
        for needles in self._layers:
            events.update(compress(count(), map(contains, skeletons, needles)))
        return events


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
