"""Finding the records beyond a sample that could change what is made of it."""

import re
from collections import Counter, defaultdict
from functools import lru_cache
from typing import Any

from agent.connectors.files.reading import STANDARD_INPUT
from agent.formats.detection.proving import allowing
from agent.formats.resend import Kept
from agent.pipeline import Outcome
from agent.pipeline.running.outcome import Excerpt, excerpt_with
from agent.schema import Field
from agent.values.columns import as_dicts, fields_among, values_of
from agent.values.jsontext import as_text

_OF_ONE_REASON, _OF_ONE_OUTLINE, _MOST_RECORDS = 300, 30, 5000  # records that are kept
_MOST_OUTLINES = 40  # of one field
_MONTHS = 12
_TELLING_CHARACTERS = 10  # of a value; the times of one day tell no more than one of them


class Surprises:
    """Collects records that fail, and records with a new value in a field that has no type yet, or an open question."""

    def __init__(self, typed: set[str], asked: list[Field], whole: set[str]) -> None:
        """`whole` names the files that the sample has all of."""
        self._typed, self._asked, self._whole = typed, asked, whole
        self.inputs: dict[str, None] = {}
        """The names of the files and archives that had a surprise."""
        self.records = defaultdict[str | None, list[Kept]](list)
        """The surprising records, by the names of their files."""
        self.undecoded = defaultdict[str | None, bytes](bytes)
        """The bytes of records that do not fit the encoding, by the names of their files."""
        self.beyond_ascii = set[str | None]()
        """The files in which other records go beyond ASCII, and so confirm the encoding."""
        self._last: dict[str | None, Excerpt] = {}
        self._reasons = Counter[str]()
        self._values = defaultdict[str, dict[str, set[str]]](lambda: defaultdict(set))
        """The starts of the values that were seen, by field and then by outline."""
        self._count = 0

    def note(self, outcome: Outcome) -> None:
        if all((each.provenance.name or STANDARD_INPUT) in self._whole for each in outcome.excerpts):
            return
        for records, provenance in outcome.excerpts:
            is_known = provenance.name in self.beyond_ascii
            if not is_known and not all(map(str.isascii, map(str, records.inputs))):
                self.beyond_ascii.add(provenance.name)
        for each in outcome.failed:
            self._reasons[each.failure.redacted] += 1
            self._keep(each.record, outcome, has_room=self._reasons[each.failure.redacted] <= _OF_ONE_REASON)
        if self._count >= _MOST_RECORDS:
            return
        for name in sorted(fields_among(outcome.held) - self._typed):
            self._keep_new_values(name, values_of(name, outcome.held), outcome)
        for field in self._asked:
            values = (
                values_of(field.name, outcome.held) if field.name else field.column(as_dicts(outcome.held))
            )
            self._keep_new_values(field.text, values, outcome)

    def _keep_new_values(self, field: str, values: list[Any], outcome: Outcome) -> None:
        seen = self._values[field]
        if len(seen) >= _MOST_OUTLINES:
            return
        for record, value in zip(outcome.origins, values, strict=True):
            if value not in (None, ""):
                alike = seen[_outline_of(start := as_text(value)[:_TELLING_CHARACTERS])]
                if len(alike) < _OF_ONE_OUTLINE and start not in alike:
                    alike.add(start)
                    self._keep(record, outcome)

    def _keep(self, record: int, outcome: Outcome, has_room: bool = True) -> None:
        records, provenance = excerpt = excerpt_with(record, outcome.excerpts)
        self.inputs[outcome.input_name], self._last[provenance.name] = None, excerpt
        place = record - records.first
        if has_room and place in records.undecoded:
            self.undecoded[provenance.name] += records.undecoded[place] + b"\n"
        if has_room and place not in records.faults and self._count < _MOST_RECORDS:
            self._count += 1
            self.records[provenance.name].append((records.header_of(place), records.inputs[place]))

    def needed_keys(self) -> dict[str | None, dict[str, Any]]:
        """For each file whose reader has met what the source does not allow, the keys that would allow it."""
        return {
            name: dict(records.shown)
            for name, (records, provenance) in self._last.items()
            if provenance.source and allowing(provenance.source, records.shown, ()) is not provenance.source
        }


@lru_cache(maxsize=4096)
def _outline_of(text: str) -> str:
    """Values of one outline settle the same questions: 03/07/2022 and 04/08/2021 have one, and 25/07/2022 another."""

    def kind_of(number: re.Match[str]) -> str:
        return "1" if len(number[0]) <= 2 and int(number[0]) <= _MONTHS else "9" * len(number[0])

    return re.sub(r"[^\W\d]+", "a", re.sub(r"\d+", kind_of, text))
