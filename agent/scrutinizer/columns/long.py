"""Typing a column with many distinct values, in bounded memory.

A spread of its cells gives a reading. `survey.py` checks every cell against that reading, and picks those that do
not fit, that are written in a new way, or that lie at its ends. The column is then read again with those.
"""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from agent.formats.documents.jsonscan import parsed
from agent.scrutinizer.columns.statistics import TOP, clipped, histogram, sort_key
from agent.scrutinizer.columns.survey import Survey
from agent.scrutinizer.columns.types.codes import deciding_forms, have_twins, twins_would_decide
from agent.scrutinizer.columns.types.reading import ColumnReading
from agent.scrutinizer.columns.values import Values, texts_of
from agent.scrutinizer.report import ColumnReport
from agent.sdk import Column
from agent.values.columns import blocks_of
from agent.values.numeric.numbers import NUMBERS, is_number

_SPREAD = 1000  # cells, at the least
_MISFIT_SHARE_OF_A_SPREAD = 0.2  # by chance, it may have more than the column
_ROUNDS = 4  # after which a column whose reading keeps changing is typed by all its values


class LongColumn:
    def __init__(self, cells: Sequence[Any], read: Callable[[Values], ColumnReading], view: Column) -> None:
        self._cells, self._view, self._step = cells, view, len(cells) // _SPREAD
        self._spread = {place: cells[place] for place in _one_in_each(self._step, len(cells))}
        self._picked = dict(self._spread)
        """The cells of the spread and those that stood out, by their places."""
        self.values = self._picked_values()
        self.values.misfit_share = _MISFIT_SHARE_OF_A_SPREAD
        self.reading = read(self.values)
        self.needs_all_values = not self._settles(read) or self._leaves_a_doubt()

    def _settles(self, read: Callable[[Values], ColumnReading]) -> bool:
        """Whether a check of every cell bears out a reading. Dates whose year runs on cannot be checked that way."""
        for _ in range(_ROUNDS):
            if isinstance(self.reading.options.get("year"), int):
                return False
            checked = self.reading
            self._check()
            self.reading = read(self.values)
            if self._is_still(checked):
                return True
        return False

    def _is_still(self, checked: ColumnReading) -> bool:
        """Whether the reading agrees with the one that was checked, also on the cells that stood out."""
        reading = self.reading
        asks_alike = bool(reading.ambiguity) == bool(checked.ambiguity)
        if (reading.type, reading.options) != (checked.type, checked.options) or not asks_alike:
            return False
        odd = texts_of([cell for place, cell in self._picked.items() if place not in self._spread])
        are_still_misfits = self._survey.picked_misfits.issubset(reading.misfits)
        return are_still_misfits and reading.converted(odd) == checked.converted(odd)

    def _leaves_a_doubt(self) -> bool:
        """Whether all the values could settle a doubt.

        A question may stay open if they are too many; a cast may not.
        """
        reading, occurrences = self.reading, self._survey.occurrences
        if reading.ambiguity:
            return occurrences.is_exact
        may_be_versions = reading.type == "decimal" and twins_would_decide(reading.values, self._view)
        return may_be_versions and (not occurrences.is_exact or have_twins(occurrences.counts))

    def _picked_values(self) -> Values:
        """A cell of the spread stands for those that were passed over."""
        values, places = Values(), sorted(self._picked)
        values.add(picked := [self._picked[place] for place in places])
        for place, text in zip(places, texts_of(picked), strict=True):
            values.counts[text] += self._step - 1 if place in self._spread else 0
        return values.without_blanks()

    def _check(self) -> None:
        sought = deciding_forms(self._view) if self.reading.type == "decimal" else ()
        self._survey, start = Survey(self.reading, self.values.counts, len(self._cells), sought), 0
        for block in blocks_of(self._cells):
            self._picked |= {start + place: block[place] for place in self._survey.look_at(block)}
            start += len(block)
        self.values = self._picked_values()
        self.values.kinds = self._survey.kinds
        self._weigh_misfits()

    def _weigh_misfits(self) -> None:
        """Make the picked misfits count for as many as the survey found."""
        survey, counts = self._survey, self.values.counts
        known = survey.picked_misfits.union(self.reading.misfits)
        misfits = [text for text in counts if text in known]
        for place, text in enumerate(misfits):
            counts[text] = max(1, len(range(place, survey.misfits, len(misfits))))

    def correct(self, report: ColumnReport, total: int) -> None:
        """Correct the report by what the survey found in all the cells. From then on, `values` has true counts."""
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
        top = {text: seen for text, seen in counts.most_common(TOP) if seen}
        values = {} if reading.ambiguity else self.values_of(list(top))
        report.top = [{"value": clipped(values.get(text, text)), "count": seen} for text, seen in top.items()]
        report.estimates = [] if is_exact else ["distinct", "top"]
        if report.histogram:
            self._bin(report)

    def values_of(self, texts: list[str]) -> dict[str, Any]:
        """The converted value of each text that fits."""
        came_as_numbers = self.reading.type in NUMBERS and self.values.held != "text"
        fitting = set(texts).difference(self.reading.misfits) if came_as_numbers else ()
        numbers = {text: number for text in fitting if is_number(number := parsed(text))}
        return dict(zip(*self.reading.converted(texts), strict=True)) | numbers

    def _bin(self, report: ColumnReport) -> None:
        survey = self._survey
        is_thinned = survey.stride > 1
        ends = [report.min, report.max] if is_thinned else []
        binned = ends + survey.binned
        key = sort_key(binned, report.type)
        report.histogram = histogram(sorted(binned, key=key), key)
        if is_thinned:
            report.estimates.append("histogram")
            scale = (report.count - report.misfit_count) / len(binned)
            for each in report.histogram:
                each["count"] = round(each["count"] * scale)


def _one_in_each(step: int, length: int) -> list[int]:
    """The first place, and one of each further stretch: a fixed stride could meet a period of the data."""
    chance = random.Random(0)
    return [0, *(chance.randrange(start, min(start + step, length)) for start in range(step, length, step))]
