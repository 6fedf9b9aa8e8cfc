"""Making a source take as normal what its sample holds, such as a footer."""

from collections.abc import Collection
from typing import Any

from agent.formats.abilities import Binary
from agent.formats.format import Format
from agent.limits import Limits

READINGS_TO_SETTLE = 2


def allowing(source: Format, shown: dict[str, Any], given: Collection[str]) -> Format:
    """The source, with the keys that a reader found the sample to need. The same object if nothing changes."""
    changes = {
        key: value for key, value in shown.items() if key not in given and value != getattr(source, key)
    }
    fields = type(source).model_fields
    kept = {
        key: value
        for key, value in (source.keys | changes).items()
        if key not in changes or value != fields[key].default
    }
    return source.model_construct(**kept) if changes else source


def proved_on(source: Format, data: bytes, given: Collection[str], limits: Limits) -> Format:
    """The source, with the keys that a whole sample needs. What one key sets aside may change what others need."""
    if source.typed and isinstance(source, Binary):  # such a file holds nothing but records
        return source
    for _ in range(READINGS_TO_SETTLE):
        reader = source.reader(limits)
        reader.skim(data, final=True)
        if (wider := allowing(source, reader.shown, given)) is source:
            break
        source = wider
    return source
