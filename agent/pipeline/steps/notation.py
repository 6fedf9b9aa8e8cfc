"""Noticing that a feed has changed its notation, although some values can be read either way."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from agent.errors import Misfit, attempt
from agent.pipeline.batch import Batch
from agent.schema import Field

Read = Callable[[str], Any]


def convert_unless_turned(
    batch: Batch, target: Field, convert: Read, readings: tuple[Read, Read], what: str
) -> None:
    """`readings` are the step's own and the opposite one, and remember nothing.

    If as many values fit only the opposite one as fit only its own, those that fit both cannot be trusted.
    """
    given, failures = batch.column(target), batch.ledger.failures
    failed = len(failures)
    batch.convert(target, convert)
    if len(failures) == failed:
        return
    texts = [
        [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)]
        for value in given
    ]
    doubtful = _doubtful(Counter(text for some in texts for text in some), readings)
    message = f"other values here have {what}, so this one may too"
    for origin, some in zip(batch.origins, texts, strict=True):
        if not doubtful.isdisjoint(some):
            batch.ledger.fail(origin, Misfit.without_values(message), target.text)


def _doubtful(counts: Counter[str], readings: tuple[Read, Read]) -> set[str]:
    both_ways = {text: [attempt(read, text) for read in readings] for text in counts}
    only_own, only_opposite = (
        sum(
            counts[text]
            for text, values in both_ways.items()
            if values[side] is not Misfit and values[1 - side] is Misfit
        )
        for side in (0, 1)
    )
    if only_opposite < max(1, only_own):
        return set()
    return {
        text
        for text, (own, opposite) in both_ways.items()
        if Misfit not in (own, opposite) and own != opposite
    }
