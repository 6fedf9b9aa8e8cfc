"""A column with many distinct values.

It is typed by a spread of its cells. Every cell is then checked against that type, and it is typed again with those
that did not fit, that are written in a new way, or that lie at its ends.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from agent.formats.documents.jsonscan import parsed
from agent.scrutinizer.columns.profile import TOP, clipped, commonest, histogram
from agent.scrutinizer.columns.reading import ColumnReading
from agent.scrutinizer.columns.survey import Survey
from agent.scrutinizer.columns.values import NUMBERS, Values, blocks_of, texts_of
from agent.scrutinizer.report import ColumnReport
from agent.values.numbers import is_number

LONG, MANY = 12_000, 4000  # cells, and distinct values among them

_SPREAD = 1000  # cells, at the least
_ROUNDS = 4  # after which a column whose reading keeps changing stays text


class Crowded:
    def __init__(self, cells: Sequence[Any], read: Callable[[Values], ColumnReading]) -> None:
        self._cells, self._step = cells, (len(cells) // _SPREAD - 1) | 1
        self._picked: dict[int, Any] = dict(
            zip(range(0, len(cells), self._step), cells[:: self._step], strict=True)
        )
        """By their places."""
        self.values = self._picked_values()
        self.reading = read(self.values)
        for _ in range(_ROUNDS):
            checked = self.reading
            self._check()
            self.reading = read(self.values)
            if _way_of(self.reading) == _way_of(checked):
                return
        self.reading = ColumnReading("text")
        self._check()

    @property
    def needs_all_values(self) -> bool:
        """For a year that runs on; or to settle what these leave open, if they are few enough to hold."""
        is_open = self.reading.ambiguity is not None and self._survey.occurrences.is_exact
        return is_open or isinstance(self.reading.options.get("year"), int)

    def _picked_values(self) -> Values:
        """A cell of the spread stands for those that were passed over."""
        values, places = Values(), sorted(self._picked)
        values.add(picked := [self._picked[place] for place in places])
        for place, text in zip(places, texts_of(picked), strict=True):
            values.counts[text] += 0 if place % self._step else self._step - 1
        return values.without_blanks()

    def _check(self) -> None:
        self._survey, start = Survey(self.reading, self.values.counts, len(self._cells)), 0
        for block in blocks_of(self._cells):
            self._picked |= {start + place: block[place] for place in self._survey.look_at(block)}
            start += len(block)
        self.values = self._picked_values()
        self.values.kinds = self._survey.kinds

    def correct(self, report: ColumnReport, total: int) -> None:
        """With what is known of all the cells. From then on, `values` has true counts."""
        survey, reading, counts = self._survey, self.reading, self._survey.occurrences.counts
        for marker in reading.nulls:
            del counts[marker]
        is_exact = survey.occurrences.is_exact
        self.values.counts = (
            counts if is_exact else Counter({text: counts[text] or 1 for text in self.values.counts})
        )
        report.count = len(self._cells) - survey.nulls
        report.nulls, report.misfit_count = max(0, total - report.count), survey.misfits
        report.distinct, report.rising = min(report.count, survey.occurrences.distinct), survey.rises
        top = {text: seen for text, seen in commonest(counts, TOP) if seen}
        values = {} if reading.ambiguity else self.values_of(list(top))
        report.top = [{"value": clipped(values.get(text, text)), "count": seen} for text, seen in top.items()]
        report.estimates = [] if is_exact else ["distinct", "top"]
        if report.histogram:
            self._bin(report)

    def values_of(self, texts: list[str]) -> dict[str, Any]:
        """Of those that fit."""
        came_as_numbers = self.reading.type in NUMBERS and self.values.held != "text"
        numbers = {text: number for text in texts if came_as_numbers and is_number(number := parsed(text))}
        return dict(zip(*self.reading.converted(texts), strict=True)) | numbers

    def _bin(self, report: ColumnReport) -> None:
        survey = self._survey
        is_thinned = survey.stride > 1
        report.histogram = histogram([report.min, report.max] * is_thinned + survey.binned, report.type)
        if is_thinned:
            report.estimates.append("histogram")
            scale = (report.count - report.misfit_count) / (len(survey.binned) + 2)
            for each in report.histogram:
                each["count"] = round(each["count"] * scale)


def _way_of(reading: ColumnReading) -> object:
    return reading.type, reading.options, reading.ambiguity is None
