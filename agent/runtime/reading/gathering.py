"""Larger batches of a command's files, for a pipeline that is little more than a window."""

from collections.abc import Iterable, Iterator

from agent.formats import Records
from agent.pipeline import Pipeline
from agent.pipeline.abilities import Absorbs, Converts, Unpacks
from agent.pipeline.running.made import Quiet

_BATCHES_AS_ONE = 6


def gains_by_larger_batches(pipeline: Pipeline) -> bool:
    """Whether only conversions come before a window. Other steps may add to a batch, whose growth has a limit."""
    step = next((each for each in pipeline.steps if not isinstance(each, Converts | Unpacks)), None)
    return isinstance(step, Absorbs) and not step.when


def in_larger_batches(batches: Iterable[Records | Quiet | None]) -> Iterator[Records | Quiet | None]:
    """Join batches. A window works once for each key in each batch, so this saves about a tenth of a run."""
    gathered: Records | None = None
    count = 0
    for records in batches:
        has_room = count < _BATCHES_AS_ONE
        if gathered and has_room and isinstance(records, Records) and _are_alike(gathered, records):
            gathered.extend(records)
            count += 1
            continue
        yield from filter(None, [gathered])
        if isinstance(records, Records):
            gathered, count = records, 1
        else:
            gathered = None
            yield records
    yield from filter(None, [gathered])


def _are_alike(one: Records, other: Records) -> bool:
    return (one.file, one.notes) == (other.file, other.notes)
