"""Writing events in a user's format."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, time
from decimal import Decimal
from typing import Any

from agent.errors import Misfit
from agent.formats.plugged.format import Plugged
from agent.limits import Limits
from agent.plugins.blame import FAULTS, as_misfit, in_this_process
from agent.schema.cells import Refused
from agent.values import jsontext
from agent.values.columns import Events
from agent.values.jsontext import Event

_WORD = re.compile(r"\w*")  # a value that can hold no separator


class PluggedWriter:
    """A value may hold a line break or a separator, and must forge no record or field. So each record is read back."""

    def __init__(self, kind: type[Plugged]) -> None:
        self._plugin, self._source = kind.plugin, kind.model_construct(format=kind.plugin.name)
        self._limits = Limits()

    def __call__(self, events: Events) -> tuple[bytes, Refused]:
        records, refused = [], {}
        for place, event in enumerate(events):
            try:
                records.append(self._record_of(event))
            except FAULTS as error:
                refused[place] = as_misfit(error, type(self._plugin).__module__)
        return b"".join(records), refused

    def _record_of(self, event: Event) -> bytes:
        text = in_this_process(self._plugin.write, jsontext.copy_of(event))
        data = (text + (self._plugin.line_end or "\n")).encode()
        # The record is read back twice over, as it must also stay apart from the next one.
        batches = list(self._source.read(data * 2, self._limits))
        if any(each.faults for each in batches) or sum(len(each.inputs) for each in batches) != 2:
            raise Misfit.without_values(f"the format {self._plugin.name} does not read it back as one record")
        again = list(_values_in(next(each for batch in batches for each in batch.events)))
        for value in _values_in(event):
            may_forge = isinstance(value, str) and value in text and not _WORD.fullmatch(value)
            if may_forge and not any(_is_whole_in(each, value.strip()) for each in again):
                raise Misfit.of_value(value, f"is not read back whole by the format {self._plugin.name}")
        return data


def _values_in(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _values_in(item)
    else:
        yield value


def _is_whole_in(read_back: Any, text: str) -> bool:
    """A format may read a number or a time as such, and so give it another spelling."""
    again = jsontext.as_text(read_back)
    for parse in (Decimal, datetime.fromisoformat, time.fromisoformat):
        with suppress(ValueError, ArithmeticError):
            if parse(again) == parse(text):
                return True
    return text in again
