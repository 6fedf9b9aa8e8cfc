"""Noticing that a feed has changed its notation, although some values can be read either way."""

from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from agent.errors import Misfit, attempt
from agent.pipeline.batch import Batch
from agent.schema import Field

Read = Callable[[str], Any]


class Opposites(NamedTuple):
    """How to read a text in a step's own notation, and in the opposite one. Neither function keeps state."""

    own: Read
    opposite: Read
    name: str
    """The name of the step's own notation, such as its formats."""
    difference: str
    """What sets the opposite notation apart, in words for a message."""


def convert_unless_opposite(batch: Batch, target: Field, convert: Read, opposites: Opposites) -> None:
    """Convert a field, but fail the values that fit both notations if the feed seems to have changed to the other.

    It seems so if at least as many values fit only the opposite notation as fit only the step's own.
    """
    given, ledger = batch.column(target), batch.ledger
    failed, note = len(ledger.failures), f"{target.text} may not be in {opposites.name}"
    was_opposite = ledger.is_replay and note in ledger.notes
    batch.convert(target, convert)
    if len(ledger.failures) == failed and not was_opposite:
        return
    texts = list(map(_texts_in, given))
    doubtful = _doubtful(Counter(text for some in texts for text in some), opposites, was_opposite)
    message = f"other values here have {opposites.difference}, so this one may too"
    for origin, some in zip(batch.origins, texts, strict=True):
        if not doubtful.isdisjoint(some):
            ledger.notes[note] = True
            ledger.fail(origin, Misfit.without_values(message), target.text)


def _texts_in(value: Any) -> list[str]:
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)]


def _doubtful(counts: Counter[str], opposites: Opposites, was_opposite: bool) -> set[str]:
    """The texts that the two notations read differently, if the feed seems to be in the opposite one."""
    only_own, only_opposite, ambiguous = 0, 0, set()
    for text, count in counts.items():
        own, opposite = attempt(opposites.own, text), attempt(opposites.opposite, text)
        if own == opposite:
            continue
        if opposite is Misfit:
            only_own += count
        elif own is Misfit:
            only_opposite += count
        else:
            ambiguous.add(text)
    return ambiguous if was_opposite or only_opposite >= max(1, only_own) else set()
