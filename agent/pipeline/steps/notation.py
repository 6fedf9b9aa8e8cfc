"""Noticing that a feed has changed its notation, although some values can be read either way."""

from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from agent.errors import Misfit, attempt
from agent.pipeline.batch import Batch
from agent.schema import Field

Read = Callable[[str], Any]


class Readings(NamedTuple):
    """How to read a text in a step's own notation, and in the opposite one. Neither function keeps state."""

    own: Read
    opposite: Read
    name: str
    """The name of the step's own notation, such as its formats."""
    difference: str


def convert_unless_turned(batch: Batch, target: Field, convert: Read, readings: Readings) -> None:
    """Convert a field, but fail the values that fit both notations if the feed seems to have changed to the other.

    It seems so if at least as many values fit only the opposite notation as fit only the step's own.
    """
    given, ledger = batch.column(target), batch.ledger
    failed, note = len(ledger.failures), f"{target.text} may not be in {readings.name}"
    was_turned = ledger.is_replay and note in ledger.notes
    batch.convert(target, convert)
    if len(ledger.failures) == failed and not was_turned:
        return
    texts = [
        [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)]
        for value in given
    ]
    doubtful = _doubtful(Counter(text for some in texts for text in some), readings, was_turned)
    message = f"other values here have {readings.difference}, so this one may too"
    for origin, some in zip(batch.origins, texts, strict=True):
        if not doubtful.isdisjoint(some):
            ledger.notes[note] = True
            ledger.fail(origin, Misfit.without_values(message), target.text)


def _doubtful(counts: Counter[str], readings: Readings, was_turned: bool) -> set[str]:
    both_ways = {text: [attempt(readings.own, text), attempt(readings.opposite, text)] for text in counts}
    only_own, only_opposite = (
        sum(
            counts[text]
            for text, values in both_ways.items()
            if values[side] is not Misfit and values[1 - side] is Misfit
        )
        for side in (0, 1)
    )
    if only_opposite < max(1, only_own) and not was_turned:
        return set()
    return {
        text
        for text, (own, opposite) in both_ways.items()
        if Misfit not in (own, opposite) and own != opposite
    }
