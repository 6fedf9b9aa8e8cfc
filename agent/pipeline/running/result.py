"""The result of a run, as JSON."""

from collections.abc import Iterable, Iterator

from agent.pipeline.running.outcome import Outcome
from agent.pipeline.running.tally import Tally
from agent.values import jsontext
from agent.values.columns import writable


def result_pieces(outcomes: Iterable[Outcome], tally: Tally) -> Iterator[bytes | memoryview]:
    """Give the result's JSON in pieces. Each batch is written as it is done, so events never pile up."""
    errors: list[bytes] = []
    set_aside: list[bytes] = []
    separator = b""
    yield b'{"events":['
    for outcome in outcomes:
        if outcome.held:
            yield from (separator, memoryview(jsontext.encode(writable(outcome.held)))[1:-1])
            separator = b","
        for pieces, items in ((errors, outcome.errors), (set_aside, outcome.set_aside)):
            if items:
                pieces.append((b"," if pieces else b"") + jsontext.encode(items)[1:-1])
    yield from (b'],"errors":[', *errors, b'],"set_aside":[', *set_aside)
    yield b'],"counts":%s,"warnings":%s}' % (jsontext.encode(tally.counts), jsontext.encode(tally.warnings))
