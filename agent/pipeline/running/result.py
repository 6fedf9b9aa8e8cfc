"""The result of a run, as JSON."""

from collections.abc import Iterable, Iterator

from agent.errors import LimitError
from agent.limits import Limits
from agent.pipeline.running.outcome import Outcome
from agent.pipeline.running.tally import Tally
from agent.values import jsontext
from agent.values.columns import writable


def result_pieces(outcomes: Iterable[Outcome], tally: Tally, limits: Limits) -> Iterator[bytes | memoryview]:
    """Give the result's JSON in pieces. Each batch is written as it is done, so events never pile up."""
    errors: list[bytes] = []
    set_aside: list[bytes] = []
    separator, error_bytes = b"", 0
    yield b'{"events":['
    for outcome in outcomes:
        if outcome.held:
            yield from (separator, memoryview(jsontext.encode(writable(outcome.held)))[1:-1])
            separator = b","
        for pieces, items in ((errors, outcome.errors), (set_aside, outcome.set_aside)):
            if items:
                pieces.append((b"," if pieces else b"") + jsontext.encode(items)[1:-1])
        if outcome.failed and (error_bytes := error_bytes + len(errors[-1])) > limits.max_errors:
            raise _too_many_errors(outcome, tally, limits)
    yield from (b'],"errors":[', *errors, b'],"set_aside":[', *set_aside)
    yield b'],"counts":%s,"warnings":%s}' % (jsontext.encode(tally.counts), jsontext.encode(tally.warnings))


def _too_many_errors(latest: Outcome, tally: Tally, limits: Limits) -> LimitError:
    return LimitError(
        f"Of the first {tally.counts['received']:,} records, {tally.counts['failed']:,} failed, which is more than "
        f"a reply can list. The last one's reason is: {latest.errors[-1]['message']}. {limits.describe('max_errors')}"
    )
